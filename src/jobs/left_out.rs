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

/// Marks as secrets the values that `earlier` left out. Whoever wrote it may have known more, such as a module that
/// declares them sensitive.
///
/// `strays` were left out of some workspace or set, and nothing says which.
pub(super) fn mark_as_before(
    session: &Session,
    organization: &mut Organization,
    earlier: &Organization,
    mut strays: BTreeSet<Subject>,
) {
    // Only a snapshot says which values were more than a guess.
    let may_be_declared = earlier.folder.is_some() && !session.reveal;
    let stays_out =
        |variable: &Variable| variable.is_left_out() && (variable.is_secret || may_be_declared);
    for (target, variables) in earlier.holders() {
        // It may only have been renamed.
        if !organization.holds(&target) {
            let left_out = variables.iter().filter(|variable| stays_out(variable));
            strays.extend(left_out.map(Variable::subject));
        }
    }
    for (target, variables) in organization.holders_mut() {
        let before = earlier.variables_in(&target);
        let was_left_out = |variable: &Variable| {
            let subject = variable.subject();
            match Variable::find(before, &subject) {
                Some(written) => stays_out(written),
                None => strays.contains(&subject),
            }
        };
        variables.change_where(
            |variable| !variable.sensitive && was_left_out(variable),
            |variable| variable.is_secret = true,
        );
    }
}
