//! Saving an organization as a snapshot.

use std::path::Path;

use super::Session;
use crate::format::snapshot;
use crate::limits::SNAPSHOT_BYTES;
use crate::local::files;
use crate::model::{Masking, Organization, Variable, looks_secret};
use crate::remedy::Remedy;
use crate::text::{counted, listed};
use crate::{Code, Diagnostic, Error, Result};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Replace {
    IfNothingIsLost,
    AnySnapshot,
}

pub(super) fn render(session: &Session, organization: Organization) -> Result<String> {
    let text = snapshot::render(&fit_to_commit(session, organization, "snapshot")?);
    files::require_within(Path::new("The snapshot"), text.len(), SNAPSHOT_BYTES)
        .map_err(advise_fewer)?;
    Ok(text)
}

fn advise_fewer(error: Error) -> Error {
    match error.code() {
        Code::Limit => error.map(|problem| problem.help("Take several, of fewer workspaces each.")),
        _ => error,
    }
}

/// What may be written of a scan: the sets that concern it, and no secret. `noun` is what it is written to.
pub(super) fn fit_to_commit(
    session: &Session,
    mut organization: Organization,
    noun: &str,
) -> Result<Organization> {
    organization.require_complete()?;
    organization.require_all_sets()?;
    if !organization.selection.is_everything() {
        let workspaces = &organization.workspaces;
        organization.sets.retain(|set| {
            workspaces
                .values()
                .any(|workspace| set.applies_to(workspace))
        });
    }
    let omitted = leave_out_secrets(&mut organization, &session.partial_masking());
    if !omitted.is_empty() {
        let summary = format!(
            "The {noun} leaves out {} that may be secret",
            counted(omitted.len(), "readable value")
        );
        session
            .observer()
            .report([Diagnostic::warning(Code::ReadableSecret, summary)
                .detail(omitted.join("\n"))
                .help("Mark them sensitive.")
                .remedy(Remedy::SaveLookAlikes)]);
    }
    Ok(organization)
}

/// Drops the text of each readable value that must not be shown, and says which those were.
pub(super) fn leave_out_secrets(organization: &mut Organization, masking: &Masking) -> Vec<String> {
    let mut omitted = Vec::new();
    for (target, variables) in organization.holders_mut() {
        let must_go = |variable: &Variable| variable.text.is_some() && masking.hides(variable);
        variables.change_where(must_go, |variable| {
            let text = variable.text.take().unwrap_or_default();
            variable.is_secret |= !looks_secret(&variable.key, &text);
            omitted.push(format!("{} in {}", variable.subject(), target.short_name()));
        });
    }
    omitted
}

pub(super) fn save(
    session: &Session,
    organization: Organization,
    path: &Path,
    replace: Replace,
) -> Result<()> {
    if let Some(present) = files::read_if_written(path, SNAPSHOT_BYTES)? {
        let refusal = |reason: &str| {
            Diagnostic::error(
                Code::WouldOverwrite,
                format!("{} was not replaced: {reason}", path.display()),
            )
            .help("Move it away, or choose another name.")
        };
        let loss = match snapshot::parse_outline(&present) {
            Ok((earlier, _)) => loss_in_replacing(&earlier, &organization),
            Err(_) if snapshot::is_one(&present.text) => {
                Some("it is a snapshot that this release cannot read".to_owned())
            }
            Err(_) => return Err(refusal("it is not a snapshot").into()),
        };
        if let Some(loss) = loss
            && replace == Replace::IfNothingIsLost
        {
            return Err(refusal(&loss).remedy(Remedy::Overwrite).into());
        }
    }
    let organization = fit_to_commit(session, organization, "snapshot")?;
    files::stream_private(path, SNAPSHOT_BYTES, |out| {
        snapshot::write(out, &organization)
    })
    .map_err(advise_fewer)
}

/// What later audits would no longer compare, if `new` took the place of `earlier`.
pub(super) fn loss_in_replacing(earlier: &Organization, new: &Organization) -> Option<String> {
    let dropped: Vec<_> = earlier.parts.difference(&new.parts).collect();
    if !earlier.is_same_as(new) {
        Some(format!(
            "it is of another organization, {}/{}",
            earlier.host, earlier.name
        ))
    } else if !new.selection.includes(&earlier.selection) {
        let name = &earlier.name;
        Some(format!(
            "it covers {name}/{}, and this would cover only {name}/{}",
            earlier.selection, new.selection
        ))
    } else if !dropped.is_empty() {
        Some(format!("it also holds {}", listed(dropped)))
    } else {
        None
    }
}
