//! Keeping what a person has typed into a pulled file.

use crate::format::VariableFile;
use crate::format::pulled::{Filled, Record};
use crate::limits::RESPONSE_BYTES;
use crate::local::files;
use crate::model::Assignments;
use crate::remedy::Remedy;
use crate::text::listed;
use crate::{Code, Diagnostic, Result};
use std::path::Path;

/// What a person filled in at `path` and the new file can keep. Fails if anything else that a
/// person typed would be lost, unless forced.
pub(super) fn typed_in(
    path: &Path,
    new: &Record,
    values: &Assignments,
    force: bool,
) -> Result<Filled> {
    files::require_replaceable(path)?;
    let refuse = |reason: String| -> Result<Filled> {
        let problem = Diagnostic::error(
            Code::WouldOverwrite,
            format!("{} was not replaced", path.display()),
        );
        if force {
            Ok(Filled::new())
        } else {
            Err(problem
                .detail(reason)
                .help("Move it away.")
                .remedy(Remedy::Overwrite)
                .into())
        }
    };
    let source = match files::read_if_present(path, RESPONSE_BYTES) {
        Ok(Some(source)) if !source.text.trim().is_empty() => source,
        Ok(_) => return Ok(Filled::new()),
        Err(error) => return refuse(error.brief()),
    };
    let old = match Record::find(&source.text) {
        Some(old) if old.is_untouched(&source.text) => return Ok(Filled::new()),
        Some(old) => old,
        None => return refuse("It was not written by tfvarsync pull.".into()),
    };
    let file = match VariableFile::from_source(source, old.format) {
        Ok(file) => file,
        Err(error) => {
            return refuse(format!(
                "It was edited by hand, and is now malformed.\n{error}"
            ));
        }
    };
    if file.is_edited(&old) {
        refuse("It was edited by hand, beyond filling in placeholders.".into())?;
    }

    // A secret typed for one workspace must not end up in another's file.
    let is_same_file = old.source == new.source && old.format == new.format;
    let still_fits = |key: &String| {
        is_same_file
            && values
                .get(key)
                .is_some_and(|assignment| !assignment.value.is_known())
    };
    let (kept, lost): (Filled, Filled) = file
        .filled()
        .into_iter()
        .partition(|(key, _)| still_fits(key));
    let lost: Vec<_> = lost
        .into_keys()
        .filter(|key| {
            values
                .get(key)
                .is_none_or(|assignment| assignment.value != file.values[key].value)
        })
        .collect();
    if !lost.is_empty() {
        refuse(format!(
            "It holds values typed in for {}, which the new file has no place for: {}.",
            old.source,
            listed(lost)
        ))?;
    }
    Ok(kept)
}
