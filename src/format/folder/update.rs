//! Bringing a folder up to date, and telling a person's edits from what has merely drifted.

use std::collections::{BTreeMap, BTreeSet};

use md5::{Digest, Md5};
use serde::{Deserialize, Serialize};

use super::entry::{Content, Context, Entry};
use super::patch::patch;
use super::{EXTENSIONS, Files, MANIFEST, Rendering, Syntax, read, settings};
use crate::format::Source;
use crate::limits::{FILE_BYTES, FILE_ELEMENTS};
use crate::text::hex;
use crate::{Code, Diagnostic, Result};

/// By path, a checksum for the meaning of each thing that the file says.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Checksums(pub BTreeMap<String, BTreeMap<String, String>>);

impl Checksums {
    pub fn of(rendering: &Rendering) -> Self {
        let checksum = |text: String| hex(&Md5::digest(text)[..6]);
        let mut files = BTreeMap::new();
        for (path, entries) in &rendering.files {
            let mut parts = BTreeMap::new();
            for entry in entries {
                match (&entry.content, &entry.label) {
                    (Content::Value(value), _) => {
                        parts.insert(
                            entry.name.clone(),
                            checksum(format!("{value}\n{}", entry.description)),
                        );
                    }
                    (Content::Block(_), None) if entry.name == "settings" => {
                        let values = settings::values_in(entry).into_iter();
                        parts.extend(
                            values.map(|(name, value)| (name, checksum(value.to_string()))),
                        );
                    }
                    (Content::Block(_), label) => {
                        let name =
                            format!("{} {}", entry.name, label.as_deref().unwrap_or_default());
                        parts.insert(
                            name.trim_end().to_owned(),
                            checksum(Context::top(Syntax::Hcl).content(entry)),
                        );
                    }
                }
            }
            files.insert(path.clone(), parts);
        }
        Self(files)
    }

    pub fn get(&self, path: &str, part: &str) -> Option<&String> {
        self.0.get(path)?.get(part)
    }

    /// Records the parts that differ between `before` and `after` as they are in `after`.
    pub fn follow(&mut self, before: &Self, after: &Self) {
        for (path, parts) in before.0.iter().chain(&after.0) {
            for part in parts
                .keys()
                .filter(|part| before.get(path, part) != after.get(path, part))
            {
                let recorded = self.0.entry(path.clone()).or_default();
                match after.get(path, part) {
                    Some(checksum) => recorded.insert(part.clone(), checksum.clone()),
                    None => recorded.remove(part),
                };
            }
        }
    }

    /// The parts of the file at `path` that differ in `wanted`, and that no earlier version in `known` has as they are.
    pub fn edits_lost<'a>(&'a self, path: &str, wanted: &'a Self, known: &[&Self]) -> Vec<&'a str> {
        let parts: BTreeSet<_> = [self, wanted]
            .into_iter()
            .filter_map(|side| side.0.get(path))
            .flat_map(BTreeMap::keys)
            .collect();
        let is_lost = |part: &&String| {
            let own = self.get(path, part);
            let mut versions = known
                .iter()
                .filter_map(|earlier| earlier.0.get(path))
                .peekable();
            // Without any earlier version, a line that is missing was never there to be deleted.
            let is_known = own.is_none() && versions.peek().is_none()
                || versions.any(|version| version.get(*part) == own);
            own != wanted.get(path, part) && !is_known
        };
        parts
            .into_iter()
            .filter(is_lost)
            .map(String::as_str)
            .collect()
    }
}

/// The files to write and to delete.
#[derive(Default)]
pub(crate) struct Update {
    pub written: BTreeMap<String, String>,
    pub deleted: Vec<String>,
    /// Those of `deleted` that hold comments, or a layout, of someone's own.
    pub annotated: Vec<String>,
}

impl Update {
    /// `before` is what `files` say. Whatever means the same in `after` stays as it is written.
    pub fn between(files: &Files, before: &Rendering, after: &Rendering) -> Self {
        let mut update = Self::default();
        let stems: BTreeSet<_> = after.stems.values().map(String::as_str).collect();
        for path in files
            .keys()
            .chain(after.files.keys())
            .collect::<BTreeSet<_>>()
        {
            let context = Context::top(Syntax::of(path));
            let Some(present) = files.get(path) else {
                update
                    .written
                    .insert(path.clone(), context.render(&after.entries(path)));
                continue;
            };
            let stem = path.rsplit_once('.').map_or("", |(stem, _)| stem);
            if path != MANIFEST && !stems.contains(stem) {
                update.deleted.push(path.clone());
                if present.text != context.render(&before.entries(path)) {
                    update.annotated.push(path.clone());
                }
            } else if before.files.get(path) != after.files.get(path) {
                let [old, new]: [Vec<Entry>; 2] = [before, after].map(|side| side.entries(path));
                match patch(present, context.syntax, &old, &new) {
                    text if text == present.text => {}
                    text if text.trim().is_empty() && !path.ends_with(".hcl") => {
                        update.deleted.push(path.clone())
                    }
                    text if present.had_crlf => update
                        .written
                        .extend([(path.clone(), text.replace('\n', "\r\n"))]),
                    text => update.written.extend([(path.clone(), text)]),
                }
            }
        }
        update
    }

    /// Like [`Self::between`], but a missing file is written only if something in it has changed.
    pub fn among_changed(files: &Files, before: &Rendering, after: &Rendering) -> Self {
        let mut update = Self::between(files, before, after);
        update
            .written
            .retain(|path, _| path != MANIFEST && before.files.get(path) != after.files.get(path));
        update
    }

    /// Fails if the folder could not be read afterwards. Only what is large, or joins `files`, can be at fault.
    pub fn require_readable(&self, files: &Files) -> Result<()> {
        let mut outcome = Files::new();
        for (path, text) in &self.written {
            if text.len() > FILE_BYTES {
                let summary = format!("{path} would pass the limit of {} MiB", FILE_BYTES >> 20);
                return Err(Diagnostic::error(Code::Limit, summary).into());
            }
            let stem = path.rsplit_once('.').map_or("", |(stem, _)| stem);
            let siblings = EXTENSIONS.map(|extension| format!("{stem}.{extension}"));
            if text.len() < FILE_ELEMENTS && !siblings.iter().any(|path| files.contains_key(path)) {
                continue;
            }
            for path in siblings
                .into_iter()
                .filter(|path| !self.deleted.contains(path))
            {
                let written = self
                    .written
                    .get(&path)
                    .map(|text| Source::new(&path, text.clone()));
                outcome.extend(
                    written
                        .or(files.get(&path).cloned())
                        .map(|source| (path, source)),
                );
            }
        }
        read(&outcome, []).map(drop).map_err(|error| {
            error.map(|problem| {
                problem.help("This is what would have been written. No file was changed.")
            })
        })
    }

    /// Every file, for a folder that has none.
    pub fn anew(after: &Rendering) -> Self {
        let render = |path: &String| {
            (
                path.clone(),
                Context::top(Syntax::of(path)).render(&after.entries(path)),
            )
        };
        Self {
            written: after.files.keys().map(render).collect(),
            ..Self::default()
        }
    }
}
