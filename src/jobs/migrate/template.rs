//! A file of blanks for a migration's missing secrets.

use std::path::Path;

use super::PreparedMigration;
use crate::format::secrets::Secrets;
use crate::jobs::Session;
use crate::limits::FILE_BYTES;
use crate::local::{exposure, files};
use crate::{Code, Diagnostic, Result};

pub(in crate::jobs) fn write_template(
    session: &Session,
    migration: &PreparedMigration,
    path: &Path,
) -> Result<usize> {
    let is_folder = path.is_dir() || path.extension().is_none();
    let path = if is_folder {
        path.join("secrets.hcl")
    } else {
        path.to_owned()
    };
    if !path
        .extension()
        .is_some_and(|extension| extension.eq_ignore_ascii_case("hcl"))
    {
        return Err(Diagnostic::error(
            Code::Usage,
            format!(
                "{} must be a folder, or a file that ends in .hcl",
                path.display()
            ),
        )
        .into());
    }
    let template = Secrets::template(&migration.0.draft.missing);
    if files::read_if_written(&path, FILE_BYTES)?.is_some_and(|old| old.text != template) {
        let problem = Diagnostic::error(
            Code::WouldOverwrite,
            format!("{} was not replaced: it may hold secrets", path.display()),
        );
        return Err(problem
            .help("Choose another name. A migration takes any number of such files.")
            .into());
    }
    files::write_private(&path, &template)?;
    session.observer().report(exposure::warnings(
        &path,
        &session.workdir.environment,
        session.workdir.has_remote_backend(),
    ));
    Ok(migration.0.draft.missing.len())
}
