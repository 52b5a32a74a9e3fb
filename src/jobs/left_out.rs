//! Keeping secrets out of snapshots and folders, which are made to be committed.

use std::collections::BTreeSet;

use super::Session;
use crate::model::{
    Masking, Organization, SecretNames, Subject, Target, Variable, holds_arguments, looks_secret,
};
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
    session.observer().report(omitted.warnings(noun));
    Ok(organization)
}

/// The readable values that were dropped, each with its place.
#[derive(Default)]
pub(super) struct Omitted {
    guessed: Vec<String>,
    known: Vec<String>,
}

impl Omitted {
    fn warnings(&self, noun: &str) -> Vec<Diagnostic> {
        let warning = |places: &[String], reason: &str| {
            let values = counted(places.len(), "readable value");
            let summary = format!("The {noun} leaves out {values} {reason}");
            Diagnostic::warning(Code::ReadableSecret, summary).detail(places.join("\n"))
        };
        let mut warnings = Vec::new();
        if !self.guessed.is_empty() {
            let guess = warning(&self.guessed, "that may be secret").help("Mark them sensitive.");
            warnings.push(guess.remedy(Remedy::SaveLookAlikes));
        }
        if !self.known.is_empty() {
            warnings.push(warning(&self.known, "known to be secret").help(format!(
                "Mark them sensitive. The {noun} remembers these names: if one is no longer a secret, delete its entries there."
            )));
        }
        warnings
    }
}

/// Drops the text of each readable value that must not be shown.
pub(super) fn leave_out_secrets(organization: &mut Organization, masking: &Masking) -> Omitted {
    let mut omitted = Omitted::default();
    for (target, variables) in organization.holders_mut() {
        let must_go = |variable: &Variable| variable.text.is_some() && masking.hides(variable);
        variables.change_where(must_go, |variable| {
            let text = variable.text.take().unwrap_or_default();
            variable.is_secret |= masking.is_declared(&variable.category, &variable.key)
                || !looks_secret(&variable.key, &text);
            let place = format!("{} in {}", variable.subject(), target.short_name());
            if variable.is_secret {
                omitted.known.push(place);
            } else {
                omitted.guessed.push(place);
            }
        });
    }
    omitted
}

/// Marks as secrets the values that `earlier` kept out. That goes by name, so it also holds wherever the name turns up
/// anew. `names` are more such variables, from parts of the earlier file that `earlier` does not hold.
pub(super) fn mark_as_before(
    organization: &mut Organization,
    earlier: &Organization,
    mut names: SecretNames,
) {
    names.0.extend(SecretNames::kept_out_of(earlier).0);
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
        variables.change_where(
            |variable| must_stay_out(variable, before, &names),
            |variable| variable.is_secret = true,
        );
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

/// `before` is what was written of the same workspace or set.
fn must_stay_out(variable: &Variable, before: &[Variable], names: &SecretNames) -> bool {
    let Some(text) = &variable.text else {
        return false;
    };
    let subject = variable.subject();
    match Variable::find(before, &subject).and_then(|written| written.text.as_ref()) {
        // A namesake whose value was written beside the secret is none itself. But a list of arguments can gain one.
        Some(written) => holds_arguments(&variable.key) && written != text && names.cover(variable),
        None => names.0.contains(&subject) || names.cover(variable),
    }
}

/// Fails if `after` no longer names a secret that may only have moved. The next audit would show its value.
///
/// `drifted` are the workspaces and sets of `current` that differ from `before`.
pub(super) fn require_none_forgotten(
    before: &Organization,
    after: &Organization,
    current: &Organization,
    drifted: &BTreeSet<&Target>,
) -> Result<()> {
    let [known, remembered] = [before, after].map(SecretNames::kept_out_of);
    let refusal = |subject: &Subject| {
        let summary =
            format!("Nothing was accepted: the baseline would forget that {subject} is a secret");
        Diagnostic::error(Code::Conflict, summary)
    };
    let mut problems = Vec::new();
    if !current.selection.includes(&before.selection) || !current.parts.is_superset(&before.parts) {
        for subject in known.0.difference(&remembered.0) {
            let help = "It may have moved. Accept its removal in an audit of all that the baseline covers.";
            problems.push(refusal(subject).help(help));
        }
    }
    for target in drifted {
        for variable in current.variables_in(target) {
            if variable.is_secret && known.cover(variable) && !remembered.cover(variable) {
                let help = format!("Also accept its arrival in {target}.");
                problems.push(refusal(&variable.subject()).help(help));
            }
        }
    }
    crate::Error::check(problems).map(drop)
}
