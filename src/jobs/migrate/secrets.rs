//! The files that give a migration its secrets.

use std::path::{Path, PathBuf};

use super::PreparedMigration;
use crate::format::VariableFile;
use crate::format::secrets::{Holder, Secrets};
use crate::jobs::Session;
use crate::limits::FILE_BYTES;
use crate::local::{exposure, files};
use crate::model::{Organization, SetName};
use crate::remedy::Remedy;
use crate::{Code, Diagnostic, Error, Result};

/// Each path is a file or a folder. An `.hcl` file has a block for each workspace and set. Any
/// other is a variable file: for the workspace that it is named after, under `sets/` for that set,
/// and on its own for the only workspace.
pub(super) fn read(paths: &[PathBuf], source: &Organization) -> Result<Secrets> {
    let mut secrets = Secrets::default();
    let mut outcomes = Vec::new();
    for path in paths {
        if !path.is_dir() {
            let only = source
                .workspaces
                .keys()
                .next()
                .filter(|_| source.workspaces.len() == 1);
            outcomes.push(add(
                &mut secrets,
                path,
                only.map(|name| Holder::workspace(name)),
            ));
            continue;
        }
        for (is_set, folder) in [(false, path.clone()), (true, path.join("sets"))] {
            for (name, file) in files::list(&folder)? {
                let suffix = [".tfvars.json", ".tfvars", ".json", ".env", ".hcl"]
                    .into_iter()
                    .find(|suffix| name.to_ascii_lowercase().ends_with(suffix));
                let Some(stem) = suffix.map(|suffix| &name[..name.len() - suffix.len()]) else {
                    continue;
                };
                let namesake = source.sets.iter().find(|set| set.name.name == stem).map_or(
                    SetName {
                        name: stem.to_owned(),
                        project: None,
                    },
                    |set| set.name.clone(),
                );
                outcomes.push(add(
                    &mut secrets,
                    &file,
                    Some(if is_set {
                        Holder::set(&namesake)
                    } else {
                        Holder::workspace(stem)
                    }),
                ));
            }
        }
    }
    Error::collect(outcomes).map(|_| secrets)
}

fn add(secrets: &mut Secrets, path: &Path, holder: Option<Holder>) -> Result<()> {
    if path
        .extension()
        .is_some_and(|extension| extension.eq_ignore_ascii_case("hcl"))
    {
        return secrets.add_blocks(&files::read(path)?);
    }
    let Some(holder) = holder else {
        let problem = Diagnostic::error(
            Code::Usage,
            format!("Nothing says which workspace {} is for", path.display()),
        );
        return Err(problem
            .help("Name a folder of WORKSPACE.tfvars and WORKSPACE.env files.")
            .remedy(Remedy::NameSecretsFolder)
            .into());
    };
    secrets.add_file(&holder, VariableFile::open(path)?);
    Ok(())
}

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
    if files::holds_foreign_text(&path, FILE_BYTES, |old| old == template)? {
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
