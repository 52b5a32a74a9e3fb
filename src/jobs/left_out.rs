//! Keeping secrets out of snapshots and folders, which are made to be committed.

use std::collections::BTreeSet;

use super::Session;
use crate::model::{Masking, Organization, Subject, Variable, looks_secret};
use crate::remedy::Remedy;
use crate::text::counted;
use crate::{Code, Diagnostic, Result};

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
            variable.is_secret |= masking.is_declared(&variable.category, &variable.key)
                || !looks_secret(&variable.key, &text);
            omitted.push(format!("{} in {}", variable.subject(), target.short_name()));
        });
    }
    omitted
}

/// Marks as secrets the values that `earlier` kept out on better grounds than a guess. Whoever wrote it may have had a
/// module that declares them sensitive. That goes by name, so it also holds wherever the name turns up anew.
///
/// `names` are more such variables, from files that could not be read whole.
pub(super) fn mark_as_before(
    session: &Session,
    organization: &mut Organization,
    earlier: &Organization,
    mut names: BTreeSet<Subject>,
) {
    for (target, variables) in earlier.holders() {
        for written in variables.iter().filter(|variable| variable.text.is_none()) {
            let subject = written.subject();
            let stays_out = match &earlier.folder {
                None => written.is_left_out() && written.is_secret,
                Some(_) if session.reveal => false,
                // A folder does not say why a value is missing. If the guess does not explain it, something else did.
                Some(_) => match Variable::find(organization.variables_in(&target), &subject) {
                    Some(now) => now
                        .text
                        .as_ref()
                        .is_some_and(|text| !looks_secret(&now.key, text)),
                    None => written.is_left_out(),
                },
            };
            if stays_out {
                names.insert(subject);
            }
        }
    }
    if names.is_empty() {
        return;
    }
    let masking = Masking::of_names(names);
    for (target, variables) in organization.holders_mut() {
        let before = earlier.variables_in(&target);
        let must_stay_out = |variable: &Variable| {
            variable.text.is_some()
                && masking.hides(variable)
                && Variable::find(before, &variable.subject())
                    .is_none_or(|written| written.text.is_none())
        };
        variables.change_where(must_stay_out, |variable| variable.is_secret = true);
    }
}
