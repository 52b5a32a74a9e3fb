//! Bringing a folder up to date.

use std::collections::{BTreeMap, BTreeSet};

use super::entry::{Context, Entry};
use super::patch::patch;
use super::{Checksums, EXTENSIONS, Files, MANIFEST, Rendering, Syntax, read, stem_of};
use crate::format::Source;
use crate::limits::{FILE_BYTES, FILE_ELEMENTS};
use crate::{Code, Diagnostic, Result};

/// The files to write and to delete.
#[derive(Default)]
pub(crate) struct Update {
    pub written: BTreeMap<String, String>,
    pub deleted: Vec<String>,
    /// Those of `deleted` that hold comments, or a layout, of someone's own.
    pub annotated: Vec<String>,
    /// What the manifest says now, and each file whose meaning changes.
    pub present: Checksums,
    /// What every file is to say.
    pub wanted: Checksums,
    /// The files whose meaning changes.
    changed: BTreeSet<String>,
}

impl Update {
    /// `before` is what `files` say. Whatever means the same in `after` stays as it is written.
    pub fn between(files: &Files, before: &Rendering, after: &Rendering) -> Self {
        let mut update = Self::default();
        let stems = before.all_stems().chain(after.all_stems());
        for stem in stems.collect::<BTreeSet<_>>() {
            let (mut old_files, mut new_files) = (before.files_of(stem), after.files_of(stem));
            for path in EXTENSIONS.map(|extension| format!("{stem}.{extension}")) {
                let [old, new] = [&mut old_files, &mut new_files].map(|side| side.remove(&path));
                update.take_checksums(&path, old.as_deref(), new.as_deref());
                let present = files.get(&path);
                if present.is_some() && old == new && after.has(stem) {
                    continue;
                }
                let old = before.as_written(&path, old.unwrap_or_default());
                match (present, new.map(|new| after.as_written(&path, new))) {
                    (None, None) => {}
                    (None, Some(new)) => update.create(path, &new),
                    (Some(present), _) if !after.has(stem) => update.delete(path, present, &old),
                    (Some(present), new) => {
                        update.edit(path, present, &old, &new.unwrap_or_default())
                    }
                }
            }
        }
        update.deleted.sort();
        update
    }

    /// Like [`Self::between`], but a missing file is written only if something in it has changed.
    pub fn among_changed(files: &Files, before: &Rendering, after: &Rendering) -> Self {
        let mut update = Self::between(files, before, after);
        update
            .written
            .retain(|path, _| path != MANIFEST && update.changed.contains(path));
        update
    }

    /// Every file, for a folder that has none.
    pub fn anew(after: &Rendering) -> Self {
        let mut update = Self::default();
        for stem in after.all_stems() {
            for (path, entries) in after.files_of(stem) {
                update.wanted.add(&path, &entries);
                let entries = after.as_written(&path, entries);
                update.create(path, &entries);
            }
        }
        update
    }

    fn take_checksums(&mut self, path: &str, old: Option<&[Entry]>, new: Option<&[Entry]>) {
        if old != new {
            self.changed.insert(path.to_owned());
        }
        if let Some(entries) = old
            && (old != new || path == MANIFEST)
        {
            self.present.add(path, entries);
        }
        if let Some(entries) = new {
            self.wanted.add(path, entries);
        }
    }

    fn create(&mut self, path: String, entries: &[Entry]) {
        let text = Context::top(Syntax::of(&path)).render(entries);
        self.written.insert(path, text);
    }

    fn delete(&mut self, path: String, present: &Source, entries: &[Entry]) {
        if present.text != Context::top(Syntax::of(&path)).render(entries) {
            self.annotated.push(path.clone());
        }
        self.deleted.push(path);
    }

    fn edit(&mut self, path: String, present: &Source, old: &[Entry], new: &[Entry]) {
        let text = patch(present, Syntax::of(&path), old, new);
        if text == present.text {
            return;
        }
        if text.trim().is_empty() && !path.ends_with(".hcl") {
            self.deleted.push(path);
        } else if present.had_crlf {
            self.written.insert(path, text.replace('\n', "\r\n"));
        } else {
            self.written.insert(path, text);
        }
    }

    /// Brings `recorded` up to date in the parts that this update changes, and in no others.
    pub fn record_changes(&self, recorded: &mut Checksums) {
        for path in &self.changed {
            recorded.follow(path, &self.present, &self.wanted);
        }
    }

    /// Fails if the folder could not be read afterwards. Only what is large, or joins `files`, can be at fault.
    pub fn require_readable(&self, files: &Files) -> Result<()> {
        let mut outcome = Files::new();
        for (path, text) in &self.written {
            if text.len() > FILE_BYTES {
                let summary = format!("{path} would pass the limit of {} MiB", FILE_BYTES >> 20);
                return Err(Diagnostic::error(Code::Limit, summary).into());
            }
            let stem = stem_of(path);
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
}
