//! Writing an organization as a folder of plain files.

pub(super) mod edits;
mod state;

use std::path::Path;

use serde::Serialize;

use super::Session;
use super::left_out::{fit_to_commit, mark_as_before};
use super::snapshot::loss_in_replacing;
use crate::format::folder::{self, Files, Folder, Layout, Rendering, Update};
use crate::limits::{FILE_BYTES, WORKSPACE_BYTES};
use crate::local::files;
use crate::local::folder::Contents;
use crate::model::{Organization, SecretNames, Target, Variable, looks_secret};
use crate::remedy::Remedy;
use crate::{Code, Diagnostic, Error, Result};

/// The usual `.gitignore` for Terraform drops `*.tfvars`, and many drop `*.env`.
const GITIGNORE: [&str; 7] = [
    "!/workspaces/*.tfvars",
    "!/workspaces/*.env",
    "!/sets/*.tfvars",
    "!/sets/*.env",
    "*.tfstate",
    "*.tfstate.*",
    ".tfvarsync-*",
];

/// How to export. The default writes no state, and overwrites nothing that a person typed.
#[derive(Clone, Debug, Default)]
pub struct Export {
    /// Whether to write each workspace's effective values, and no sets.
    pub flatten_sets: bool,
    /// Whether to write each workspace's state too.
    pub state: bool,
    /// Whether to overwrite edits that neither the server nor git has.
    pub force: bool,
}

/// What an export did.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Exported {
    /// How many workspaces the folder holds.
    pub workspaces: usize,
    /// How many variable sets.
    pub sets: usize,
    /// How many states were downloaded and verified.
    pub states: usize,
    /// The files that were created or changed, by their paths inside the folder.
    pub written: Vec<String>,
    /// The files that were deleted.
    pub deleted: Vec<String>,
    /// The variables whose values the folder does not hold.
    pub secrets: Vec<ListedSecret>,
}

/// A variable that a folder only names.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct ListedSecret {
    /// The workspace or set that has it.
    pub target: Target,
    /// Such as `var.db_password`.
    pub subject: String,
}

pub(super) async fn export(
    session: &Session,
    mut organization: Organization,
    root: &Path,
    request: &Export,
) -> Result<Exported> {
    if root.exists() && !root.is_dir() {
        return Err(
            Diagnostic::error(Code::Usage, format!("{} is not a folder", root.display())).into(),
        );
    }
    if request.flatten_sets {
        organization.require_sets()?;
        organization.flatten_sets();
    }
    let mut contents = Contents::load(root)?;
    Error::check(contents.problems.clone())?;
    let faulty = if request.force {
        contents.forget_faulty()
    } else {
        Files::new()
    };
    let present = read_present(&contents, &organization, root, request)?;
    let names = faulty.values().flat_map(folder::secrets_in_faulty);
    let names = SecretNames(names.collect());
    let nothing = organization.without_contents();
    let earlier = present
        .as_ref()
        .map_or(&nothing, |folder| &folder.organization);
    mark_as_before(&mut organization, earlier, names);
    let organization = fit_to_commit(session, organization, "folder")?;
    require_within_limit(&organization)?;
    session
        .observer()
        .report(secrets_in_descriptions(&organization));

    let layout = present
        .as_ref()
        .map_or_else(Layout::default, |folder| folder.layout.clone());
    let after = Rendering::of(&organization, &layout);
    let recorded = edits::recorded(root)?;

    let mut update = match &present {
        Some(folder) => {
            let before = Rendering::of(&folder.organization, &layout);
            let update = Update::between(&contents.files, &before, &after);
            if !request.force
                && let Some(loss) = edits::loss(session, root, &contents, &update, &recorded)
            {
                return Err(loss.problem.remedy(Remedy::Overwrite).into());
            }
            update
        }
        None => Update::anew(&after),
    };
    let needless = faulty
        .into_keys()
        .filter(|path| !update.written.contains_key(path));
    update.deleted.extend(needless.collect::<Vec<_>>());
    update.require_readable(&contents.files)?;

    let mut downloads = None;
    if request.state {
        let states = downloads.insert(state::download(session, &organization, &after, root).await?);
        if !request.force {
            states.refuse_to_lose(&recorded)?;
        }
    }

    // Nothing has been changed up to here. Git must ignore state before there is any.
    let ignores = with_ignore_rules(&root.join(".gitignore"))?;
    update
        .written
        .extend(ignores.map(|text| (".gitignore".to_owned(), text)));
    update.carry_out(root)?;
    let mut written: Vec<_> = update.written.into_keys().collect();
    let mut checksums = update.wanted;
    checksums.keep_states_of(recorded);
    let mut states = 0;
    if let Some(downloads) = downloads {
        states = downloads.len();
        written.extend(downloads.put_in_place(&mut checksums)?);
    }
    edits::record(root, &checksums)?;

    Ok(Exported {
        workspaces: organization.workspaces.len(),
        sets: organization.sets.len(),
        states,
        written,
        deleted: update.deleted,
        secrets: listed_secrets(&organization),
    })
}

fn require_within_limit(organization: &Organization) -> Result<()> {
    for (target, variables) in organization.holders() {
        if variables.iter().map(Variable::size).sum::<usize>() > WORKSPACE_BYTES {
            let summary = format!(
                "The values of {target} pass the limit of {} MiB in all",
                WORKSPACE_BYTES >> 20
            );
            return Err(Diagnostic::error(Code::Limit, summary)
                .help("A snapshot can hold them.")
                .into());
        }
    }
    Ok(())
}

/// `None` if there is nothing to keep.
fn read_present(
    contents: &Contents,
    new: &Organization,
    root: &Path,
    request: &Export,
) -> Result<Option<Folder>> {
    if contents.files.is_empty() {
        return Ok(None);
    }
    let refusal = |reason: &str| {
        Diagnostic::error(
            Code::WouldOverwrite,
            format!("{} was not changed: {reason}", root.display()),
        )
    };
    let mut folder = match contents.read(false) {
        Ok(folder) => folder,
        Err(error) => {
            let last = refusal("it cannot be read")
                .help("Put the files right.")
                .remedy(Remedy::Overwrite);
            return Error::check(error.into_iter().chain([last]).collect()).map(|_| None);
        }
    };
    folder.organization.adopt_place_of(new);
    let loss = match (folder.organization.is_flattened(), new.is_flattened()) {
        (false, true) => Some("its sets are not flattened".to_owned()),
        (true, false) => Some("its sets are flattened".to_owned()),
        _ => loss_in_replacing(&folder.organization, new),
    };
    match loss {
        Some(loss) if !request.force => Err(refusal(&loss)
            .help("Choose another folder.")
            .remedy(Remedy::Overwrite)
            .into()),
        _ => Ok(Some(folder)),
    }
}

/// The file with our rules added. `None` if it has them all.
fn with_ignore_rules(path: &Path) -> Result<Option<String>> {
    let present = files::read_if_present(path, FILE_BYTES)?.map(|file| file.text);
    let mut text = present
        .clone()
        .unwrap_or("# Variable files are committed. State and checksums are not.\n".to_owned());
    for rule in GITIGNORE {
        if !text.lines().any(|line| line.trim() == rule) {
            text = format!("{}\n{rule}\n", text.trim_end());
        }
    }
    Ok((present.as_ref() != Some(&text)).then_some(text))
}

/// No server hides a description, so it is written as it is.
fn secrets_in_descriptions(organization: &Organization) -> Vec<Diagnostic> {
    let mut warnings = Vec::new();
    for (target, variables) in organization.holders() {
        for variable in variables
            .iter()
            .filter(|variable| looks_secret("", &variable.description))
        {
            let summary = format!(
                "The description of {} may hold a secret",
                variable.subject()
            );
            let warning = Diagnostic::warning(Code::ReadableSecret, summary).source(&target);
            warnings
                .push(warning.help("Change it on the server, and export again before you commit."));
        }
    }
    warnings
}

fn listed_secrets(organization: &Organization) -> Vec<ListedSecret> {
    let mut secrets = Vec::new();
    for (target, variables) in organization.holders() {
        for variable in variables.iter().filter(|variable| variable.text.is_none()) {
            secrets.push(ListedSecret {
                target: target.clone(),
                subject: variable.subject().to_string(),
            });
        }
    }
    secrets
}
