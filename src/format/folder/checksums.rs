//! Telling a person's edits from what has merely drifted.

use std::collections::{BTreeMap, BTreeSet};

use compact_str::CompactString;
use md5::{Digest, Md5};
use serde::{Deserialize, Serialize};

use super::entry::{Content, Context, Entry};
use super::{Rendering, Syntax, settings};
use crate::text::hex;

type Parts = BTreeMap<CompactString, CompactString>;

/// By path, a checksum for the meaning of each thing that the file says.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Checksums(pub BTreeMap<String, Parts>);

impl Checksums {
    pub fn of(rendering: &Rendering) -> Self {
        let mut checksums = Self::default();
        for stem in rendering.all_stems() {
            for (path, entries) in rendering.files_of(stem) {
                checksums.add(&path, &entries);
            }
        }
        checksums
    }

    pub(super) fn add(&mut self, path: &str, entries: &[Entry]) {
        let mut parts = Vec::new();
        let mut add = |name: &str, text: String| {
            parts.push((name.into(), hex(&Md5::digest(text)[..6]).into()));
        };
        for entry in entries {
            match (&entry.content, &entry.label) {
                (Content::Value(value), _) => {
                    add(&entry.name, format!("{value}\n{}", entry.description));
                }
                (Content::Block(_), None) if entry.name == "settings" => {
                    for (name, value) in settings::values_in(entry) {
                        add(&name, value.to_string());
                    }
                }
                (Content::Block(_), label) => {
                    let name = format!("{} {}", entry.name, label.as_deref().unwrap_or_default());
                    add(name.trim_end(), Context::top(Syntax::Hcl).content(entry));
                }
            }
        }
        self.0.insert(path.to_owned(), parts.into_iter().collect());
    }

    pub fn get(&self, path: &str, part: &str) -> Option<&str> {
        Some(self.0.get(path)?.get(part)?)
    }

    /// The parts of the file at `path` that only one of the two has, or that differ.
    fn differences<'a>(&'a self, other: &'a Self, path: &str) -> BTreeSet<&'a str> {
        let sides = [self, other].into_iter();
        let parts = sides
            .filter_map(|side| side.0.get(path))
            .flat_map(Parts::keys);
        parts
            .map(CompactString::as_str)
            .filter(|part| self.get(path, part) != other.get(path, part))
            .collect()
    }

    /// Records the parts of one file that differ between `before` and `after`, as they are in `after`.
    pub(super) fn follow(&mut self, path: &str, before: &Self, after: &Self) {
        for part in before.differences(after, path) {
            let recorded = self.0.entry(path.to_owned()).or_default();
            match after.get(path, part) {
                Some(checksum) => recorded.insert(part.into(), checksum.into()),
                None => recorded.remove(part),
            };
        }
    }

    /// The parts of the file at `path` that differ in `wanted`, and that no earlier version in `known` has as they are.
    pub fn edits_lost<'a>(&'a self, path: &str, wanted: &'a Self, known: &[&Self]) -> Vec<&'a str> {
        let is_known = |part: &str| {
            let own = self.get(path, part);
            let mut versions = known
                .iter()
                .filter(|earlier| earlier.0.contains_key(path))
                .peekable();
            // Without any earlier version, a line that is missing was never there to be deleted.
            own.is_none() && versions.peek().is_none()
                || versions.any(|version| version.get(path, part) == own)
        };
        let differences = self.differences(wanted, path).into_iter();
        differences.filter(|part| !is_known(part)).collect()
    }
}
