//! Keeping secrets out of snapshots and folders, which are made to be committed.

use super::Session;
use crate::model::{Masking, Organization, SecretNames, Variable, holds_arguments, looks_secret};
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

/// What a snapshot or a folder keeps out on better grounds than a guess. Whoever wrote it may have had a module that
/// declares these sensitive.
pub(super) fn kept_out_of(written: &Organization) -> SecretNames {
    let variables = written.all_variables();
    let secrets = variables.filter(|variable| variable.is_left_out() && variable.is_secret);
    SecretNames(secrets.map(Variable::subject).collect())
}

/// Marks as secrets the values that `earlier` kept out. That goes by name, so it also holds wherever the name turns up
/// anew. `names` are more such variables, from parts of the earlier file that `earlier` does not hold.
pub(super) fn mark_as_before(
    organization: &mut Organization,
    earlier: &Organization,
    mut names: SecretNames,
) {
    names.0.extend(kept_out_of(earlier).0);
    if earlier.folder.is_some() {
        names
            .0
            .extend(yet_to_be_made_sensitive(earlier, organization).0);
    }
    if names.0.is_empty() {
        return;
    }
    for (target, variables) in organization.holders_mut() {
        let before = earlier.variables_in(&target);
        let must_stay_out = |variable: &Variable| {
            variable.text.is_some() && names.cover(variable) && !was_public(variable, before)
        };
        variables.change_where(must_stay_out, |variable| variable.is_secret = true);
    }
}

/// What someone has marked sensitive in a folder, and the server still shows.
fn yet_to_be_made_sensitive(folder: &Organization, current: &Organization) -> SecretNames {
    let mut names = SecretNames::default();
    for (target, variables) in folder.holders() {
        for written in variables.iter().filter(|variable| variable.sensitive) {
            let now = Variable::find(current.variables_in(&target), &written.subject());
            if now.is_some_and(|now| now.text.is_some()) {
                names.0.insert(written.subject());
            }
        }
    }
    names
}

/// A namesake whose value was written beside the secret is none itself. But a list of arguments can gain one.
fn was_public(variable: &Variable, before: &[Variable]) -> bool {
    match Variable::find(before, &variable.subject()) {
        Some(written) if holds_arguments(&variable.key) => written.text == variable.text,
        Some(written) => written.text.is_some(),
        None => false,
    }
}

/// Fails if `after` no longer names a secret that `current` still has elsewhere. The next audit would show its value.
pub(super) fn require_none_forgotten(
    before: &Organization,
    after: &Organization,
    current: &Organization,
) -> Result<()> {
    let (known, remembered) = (kept_out_of(before), kept_out_of(after));
    let mut problems = Vec::new();
    for (target, variables) in current.holders() {
        for variable in variables.iter().filter(|variable| variable.is_secret) {
            if known.cover(variable) && !remembered.cover(variable) {
                let subject = variable.subject();
                let summary = format!(
                    "Nothing was accepted: the baseline would forget that {subject} is a secret"
                );
                let problem = Diagnostic::error(Code::Conflict, summary);
                problems.push(problem.help(format!("Also accept its arrival in {target}.")));
            }
        }
    }
    crate::Error::check(problems).map(drop)
}
