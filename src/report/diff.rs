//! The differences between two groups of workspaces. One that many pairs share is said once.

use std::collections::BTreeMap;

use super::names::wrapped;
use super::page::{DIM, Page, YELLOW};
use crate::diff::{Change, PairedDiff};
use crate::text::counted;

impl Page {
    pub fn paired_diff(&mut self, diff: &PairedDiff) -> &mut Self {
        let mut sharers: BTreeMap<_, (&[Change], Vec<&str>)> = BTreeMap::new();
        for pair in &diff.pairs {
            for changes in pair.changes.chunk_by(|a, b| a.subject == b.subject) {
                let key = (&changes[0].subject, Change::appearance(changes));
                sharers
                    .entry(key)
                    .or_insert((changes, Vec::new()))
                    .1
                    .push(&pair.left);
            }
        }
        // The rare come first.
        let mut groups: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for (changes, names) in sharers.into_values() {
            groups
                .entry((names.len(), names))
                .or_default()
                .extend(changes);
        }

        let partners: BTreeMap<_, _> = diff
            .pairs
            .iter()
            .map(|pair| (pair.left.as_str(), &pair.right))
            .collect();
        for ((count, names), changes) in groups {
            self.gap();
            if let [only] = names[..] {
                self.line(DIM, format!("{only} -> {}", partners[only]));
            } else if count == diff.pairs.len() {
                self.line(DIM, format!("All {count} pairs"));
            } else {
                self.line(DIM, format!("{count} pairs, by their left sides:"));
                self.names(names);
            }
            self.changes(2, changes);
        }
        for (side, names) in [("left", &diff.only_left), ("right", &diff.only_right)] {
            if !names.is_empty() {
                self.gap().line(
                    YELLOW,
                    format!(
                        "{} on the {side} with no partner:",
                        counted(names.len(), "workspace")
                    ),
                );
                self.names(names);
            }
        }
        self.gap()
    }

    pub fn names(&mut self, names: impl IntoIterator<Item = impl AsRef<str>>) {
        for line in wrapped(names) {
            self.line(DIM, format!("    {line}"));
        }
    }
}
