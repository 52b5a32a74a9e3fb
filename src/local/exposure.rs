//! Where a file of values could end up without anyone meaning it to.

use std::path::{Path, PathBuf};

use super::directory::is_auto_loaded;
use super::{Environment, files, git};
use crate::remedy::Remedy;
use crate::{Code, Diagnostic};

/// Warnings for a file just written at `path`. `uploads` is whether the directory has a remote backend.
pub(crate) fn warnings(path: &Path, environment: &Environment, uploads: bool) -> Vec<Diagnostic> {
    let (Ok(file), Ok(module)) = (path.canonicalize(), environment.path(".").canonicalize()) else {
        return Vec::new();
    };
    let warning =
        |risk: &str| Diagnostic::warning(Code::RiskyPath, format!("{} {risk}", path.display()));
    let name = file.file_name().unwrap_or_default().to_string_lossy();
    let mut warnings = Vec::new();
    if is_auto_loaded(&name) {
        warnings.push(
            warning("is a name that Terraform loads by itself")
                .detail("Once stale, it overrides the workspace in imports and outlives deleted variables in runs.")
                .remedy(Remedy::PullToDefaultPath),
        );
    }
    if uploads
        && file
            .strip_prefix(&module)
            .is_ok_and(|relative| is_uploaded(&module, relative))
    {
        warnings.push(
            warning("will be uploaded with every remote plan")
                .help("List it in .terraformignore, or put it elsewhere."),
        );
    }
    if would_be_committed(&file, environment) {
        warnings.push(
            warning("is not ignored by git, so it could be committed")
                .help("List it in .gitignore."),
        );
    }
    warnings
}

fn is_uploaded(module: &Path, relative: &Path) -> bool {
    let mut rules = ignore::gitignore::GitignoreBuilder::new(module);
    let own = files::read(&module.join(".terraformignore"))
        .map(|file| file.text)
        .unwrap_or_default();
    for line in [".git/", ".terraform/"].into_iter().chain(own.lines()) {
        let _unusable_rule = rules.add_line(None::<PathBuf>, line);
    }
    !rules.build().is_ok_and(|rules| {
        rules
            .matched_path_or_any_parents(relative, false)
            .is_ignore()
    })
}

/// Git is asked because only it knows that a tracked file is not ignored, whatever the rules say.
fn would_be_committed(file: &Path, environment: &Environment) -> bool {
    let (Some(directory), Some(name)) = (file.parent(), file.file_name()) else {
        return false;
    };
    if !directory
        .ancestors()
        .any(|ancestor| ancestor.join(".git").exists())
    {
        return false;
    }
    git::command(directory, environment)
        .args(["check-ignore", "-q", "--"])
        .arg(name)
        .status()
        .is_ok_and(|status| status.code() == Some(1))
}
