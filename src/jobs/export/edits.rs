//! Keeping an export from overwriting what a person has typed, and nobody else has a copy of.

use std::path::Path;

use crate::format::Source;
use crate::format::folder::{self, Checksums, Files, MANIFEST, Rendering, Update};
use crate::jobs::Session;
use crate::limits::SNAPSHOT_BYTES;
use crate::local::folder::Contents;
use crate::local::{files, git};

use crate::text::listed;
use crate::{Code, Diagnostic, Result};

/// What the last export wrote. Git ignores it, so that it never conflicts in a merge.
const CHECKSUMS: &str = ".tfvarsync-checksums";

/// A file that is missing or damaged shows nothing to be unedited.
pub(crate) fn recorded(root: &Path) -> Result<Checksums> {
    let file = files::read_if_present(&root.join(CHECKSUMS), SNAPSHOT_BYTES)?;
    Ok(file
        .and_then(|file| serde_json::from_str(&file.text).ok())
        .unwrap_or_default())
}

pub(crate) fn record(root: &Path, checksums: &Checksums) -> Result<()> {
    files::write_private(
        &root.join(CHECKSUMS),
        &serde_json::to_string(checksums).unwrap_or_default(),
    )
}

/// Edits that an update would overwrite.
pub(crate) struct Loss {
    pub problem: Diagnostic,
    /// If not, there is no earlier version to tell by, and they may just as well be drift.
    pub is_certain: bool,
}

pub(crate) fn loss(
    session: &Session,
    root: &Path,
    contents: &Contents,
    update: &Update,
    recorded: &Checksums,
) -> Option<Loss> {
    let Update {
        present, wanted, ..
    } = update;
    let lost_beside = |known: &[&Checksums], committed: &Files| {
        let mut lost = Vec::new();
        let changed = update.written.keys().chain(&update.deleted);
        for path in changed.filter(|path| contents.files.contains_key(*path)) {
            let mut parts = present.edits_lost(path, wanted, known);
            let is_committed = committed
                .get(path)
                .is_some_and(|file| file.text == contents.files[path].text);
            if parts.is_empty() && update.annotated.contains(path) && !is_committed {
                parts.push("its comments");
            }
            if !parts.is_empty() {
                lost.push(format!("{path}: {}", listed(parts)));
            }
        }
        lost
    };
    if lost_beside(&[recorded], &Files::new()).is_empty() {
        return None;
    }

    let paths: Vec<_> = contents.files.keys().collect();
    let mut committed = Files::new();
    for (path, bytes) in git::committed(root, &paths, &session.workdir.environment) {
        committed.extend(Source::decode(path.clone(), bytes).map(|source| (path.clone(), source)));
    }
    let in_git = match folder::read(&committed, []) {
        Ok(folder) if !committed.is_empty() => {
            Checksums::of(&Rendering::of(&folder.organization, &folder.layout))
        }
        _ => Checksums::default(),
    };
    let lost = lost_beside(&[recorded, &in_git], &committed);
    if lost.is_empty() {
        return None;
    }
    let summary = format!(
        "{} was not changed: it has edits that the server lacks, and that git has not recorded",
        root.display()
    );
    let mut detail = lost.join("\n");
    if present.get(MANIFEST, "defaults") != recorded.get(MANIFEST, "defaults")
        && !recorded.0.is_empty()
    {
        detail += &format!("\nThe defaults in {MANIFEST} have been edited too.");
    }
    let problem = Diagnostic::error(Code::WouldOverwrite, summary).detail(detail);
    Some(Loss {
        problem: problem
            .help("Apply them, or commit them. A value that is or looks like a secret cannot stay in the folder: delete its line."),
        is_certain: !recorded.0.is_empty() || !committed.is_empty(),
    })
}
