//! Variable files as Terraform reads them for a module.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::files;
use crate::format::{Format, VariableFile};
use crate::model::{Assignments, Declaration, Module};
use crate::{Code, Diagnostic, Result};

/// Whatever its name, it holds Terraform variables, and only the declared ones are evaluated.
pub(crate) fn read(
    path: &Path,
    declarations: &BTreeMap<String, Declaration>,
) -> Result<VariableFile> {
    let format = if path
        .extension()
        .is_some_and(|extension| extension == "json")
    {
        Format::Json
    } else {
        Format::Tfvars
    };
    VariableFile::as_terraform_reads(
        crate::format::Input::plain(files::read(path)?, format),
        declarations,
    )
}

/// The declared values in the file that a stored `-var-file` names. `holder` is where that is stored.
pub(crate) fn read_stored_argument(
    module: &Module,
    name: &str,
    holder: &str,
) -> Result<Assignments> {
    let refuse = |reason: &str| {
        Diagnostic::error(Code::Io, format!("A remote run reads {name}, {reason}")).source(holder)
    };
    let path = module.directory.join(name);
    let boundary = boundary(&module.directory)
        .map_err(|error| files::failure("find", &module.directory, error))?;
    match path.canonicalize() {
        // Whoever edits the workspace chooses the path, and must not get to read this machine's files.
        Ok(real) if !real.starts_with(&boundary) => {
            let detail = format!("Only files inside {} are read.", boundary.display());
            return Err(refuse("which is outside the repository")
                .detail(detail)
                .help("Work in a full checkout.")
                .into());
        }
        Ok(real) if real.is_file() => {}
        _ => {
            let help = format!("Put the file that runs get at {}.", path.display());
            return Err(refuse("and there is no such file here").help(help).into());
        }
    }
    let mut values = read(&path, &module.declarations)?.values;
    values.retain(|key, _| module.declarations.contains_key(key));
    Ok(values)
}

/// The repository that holds `directory`, or else that directory.
fn boundary(directory: &Path) -> std::io::Result<PathBuf> {
    let directory = directory.join(".").canonicalize()?;
    let repository = directory
        .ancestors()
        .find(|ancestor| ancestor.join(".git").exists());
    Ok(repository.unwrap_or(&directory).to_owned())
}
