//! The rules for writing variables, in a workspace or in a set.

use std::collections::BTreeSet;

use super::desired::{DesiredVariable, DesiredVariables};
use super::draft::Draft;
use super::policy::{Obstacles, Planner, Prune};
use super::step::{Action, StepKey};
use crate::check::against_module;
use crate::diff::{Change, ChangeKind, attributes};
use crate::format::secrets::Holder;
use crate::limits::{DESCRIPTION_CHARS, KEY_CHARS, VALUE_BYTES};
use crate::model::{
    Assignments, Category, Effective, Module, Subject, Target, Unstorable, Variable, looks_secret,
};
use crate::remedy::Remedy;
use crate::text::shortened;
use crate::{Code, Diagnostic};

/// One workspace's or set's variables, as they are planned.
struct Store<'a> {
    planner: &'a Planner<'a>,
    target: &'a Target,
    /// For a workspace, the winner of each key.
    effective: Vec<Effective<'a>>,
    draft: &'a mut Draft,
}

impl Planner<'_> {
    /// `stored` is sorted by category and key.
    pub(super) fn plan_variables(
        &self,
        target: &Target,
        desired: &DesiredVariables,
        stored: &[Variable],
        draft: &mut Draft,
    ) {
        self.policy.comparison.renew();
        let first_step = draft.plan.steps.len();
        let mut store = Store {
            planner: self,
            target,
            effective: self.current.organization.effective_in(target),
            draft,
        };
        let mut written = Assignments::new();
        // A value that a snapshot left out, and that may be gone, may live on under another key.
        let may_be_renamed = desired.iter().find_map(|(subject, wanted)| match wanted {
            DesiredVariable::Copy { variable, .. }
                if variable.text.is_none() && !variable.sensitive =>
            {
                let is_same =
                    |present| self.policy.comparison.is_same_value(present, variable) == Some(true);
                (!Variable::find(stored, subject).is_some_and(is_same)).then_some(subject)
            }
            _ => None,
        });
        for (subject, wanted) in desired {
            let present = Variable::find(stored, subject);
            let steps = store.draft.plan.steps.len();
            match (wanted, present) {
                (
                    DesiredVariable::Given {
                        variable,
                        assignment,
                    },
                    _,
                ) => {
                    store.write_given(present, variable.clone());
                    if store.draft.plan.steps.len() > steps
                        && let Some(assignment) = assignment.as_deref()
                    {
                        written.insert(subject.key.clone(), assignment.clone());
                    }
                }
                (DesiredVariable::Copy { variable, holder }, _) => {
                    store.write_copy(present, variable, holder)
                }
                (DesiredVariable::Unlisted, Some(extra)) => store.prune(extra, may_be_renamed),
                (DesiredVariable::Absent, Some(unwanted)) => store.delete(unwanted),
                (DesiredVariable::Unlisted | DesiredVariable::Absent, None) => {}
            }
        }
        if !written.is_empty()
            && let Some(module) = self.policy.module
        {
            let declared = Module {
                declarations: module.declarations.clone(),
                ..Module::default()
            };
            let findings = against_module(
                &written,
                Vec::new(),
                &declared,
                self.policy.comparison.masking,
            );
            draft.plan.notes.extend(
                findings
                    .into_iter()
                    .filter(|finding| finding.code != Code::MissingValue),
            );
        }
        if self.current.server().precedence.categories_compete {
            refuse_shared_keys(target, stored, first_step, draft);
        }
    }
}

impl Store<'_> {
    fn write_given(&mut self, stored: Option<&Variable>, mut wanted: Variable) {
        let (subject, policy) = (wanted.subject(), self.planner.policy);
        let stored_secret = stored.filter(|stored| stored.sensitive);
        let inherited = Effective::inherited(&self.effective, &subject, policy.module);
        let replaces_secret =
            stored_secret.is_some() || inherited.is_some_and(|(winner, _)| winner.text.is_none());
        if replaces_secret && wanted.text.is_some() {
            if !policy.overwrites.admits(&subject.key) && !self.was_written(&subject) {
                let reason = if stored_secret.is_some() {
                    "its stored value is a secret"
                } else {
                    "it would override a secret"
                };
                let summary = format!("{subject} is skipped: {reason}");
                let note = Diagnostic::note(Code::ValueUnavailable, summary).subject(subject);
                return self
                    .draft
                    .plan
                    .notes
                    .push(note.remedy(Remedy::OverwriteSecrets));
            }
            if stored_secret.is_some() && self.was_written(&subject) {
                wanted.text = None;
            } else if is_blank(&wanted) {
                let problem = Diagnostic::error(
                    Code::Conflict,
                    format!("{subject} is blank, and would replace a secret"),
                );
                return self.obstruct(
                    problem
                        .subject(subject)
                        .help("Fill it in, or take it out of the file."),
                );
            }
        }

        let is_exposed =
            !wanted.sensitive && wanted.text.is_some() && policy.comparison.masking.hides(&wanted);
        let Some(spelled) = self.storable(stored, &wanted) else {
            return;
        };
        if !self.write(stored, spelled) {
            return;
        }
        if is_exposed {
            let warning = Diagnostic::warning(
                Code::ReadableSecret,
                format!("{subject} looks like a secret, and will be readable"),
            );
            self.draft
                .plan
                .notes
                .push(warning.subject(&subject).remedy(Remedy::StoreAsSecret));
        }
        if subject.category == Category::Env
            && let Some(twin) = wanted.twin()
            && Effective::find(&self.effective, &twin.category, &twin.key).is_some()
        {
            let summary =
                format!("Terraform will not take its value from {subject}: {twin} hides it");
            let warning = Diagnostic::warning(Code::Overridden, summary).subject(&subject);
            self.draft
                .plan
                .notes
                .push(warning.help(format!("To change what runs get, write {twin}.")));
        }
        if let Some(rivals) = Effective::find(&self.effective, &subject.category, &subject.key)
            && (rivals.winner.has_priority()
                || rivals.hidden.iter().any(|candidate| candidate.is_own()))
        {
            let summary = format!(
                "Runs will not see {subject}: {} hides it",
                rivals.winner.origin()
            );
            self.draft
                .plan
                .notes
                .push(Diagnostic::warning(Code::HiddenByPriority, summary).subject(subject));
        }
    }

    fn write_copy(&mut self, stored: Option<&Variable>, source: &Variable, holder: &Holder) {
        let subject = source.subject();
        if matches!(source.category, Category::Other(_)) {
            return self.draft.stays_behind(
                self.target,
                format!("{subject} stays behind: its category cannot be written"),
            );
        }
        let Some(mut wanted) = self.storable(stored, source) else {
            return;
        };
        if wanted.text.is_none() {
            return self.write_withheld(stored, wanted, holder);
        }
        let policy = self.planner.policy;
        if let Some(secret) = stored.filter(|stored| stored.sensitive)
            && (self.was_written(&subject) || !policy.overwrites.admits(&subject.key))
        {
            wanted.text = None;
            if self.was_written(&subject) {
                self.draft.secrets_not_compared += 1;
            } else if self.is_unchanged_as_far_as_known(secret, &wanted) {
                let note = Diagnostic::note(
                    Code::ValueUnavailable,
                    format!("{subject} is left alone: the target has that secret already"),
                );
                self.draft
                    .note(self.target, note.remedy(Remedy::OverwriteSecrets));
            }
        }
        // Once its text is known, the version that stood in for it says nothing more.
        self.write(
            stored,
            Variable {
                version: None,
                ..wanted
            },
        );
    }

    /// A withheld value is never created empty, and no other value is made to pass for it.
    fn write_withheld(&mut self, stored: Option<&Variable>, wanted: Variable, holder: &Holder) {
        let subject = wanted.subject();
        let Some(stored) = stored.filter(|stored| stored.sensitive == wanted.sensitive) else {
            let problem = Diagnostic::outstanding(format!("The secret {subject} is missing"));
            self.draft.missing.push((holder.clone(), wanted));
            return self.obstruct(problem.remedy(Remedy::SupplyToMigration));
        };
        if wanted.sensitive {
            if !self.is_unchanged_as_far_as_known(stored, &wanted) {
                self.draft.missing.push((holder.clone(), wanted.clone()));
            }
            self.write(Some(stored), wanted);
            return;
        }

        // A snapshot left it out. Its flags mean nothing without its value, so nothing about it is written.
        let summary = match self
            .planner
            .policy
            .comparison
            .is_same_value(stored, &wanted)
        {
            Some(true) => return,
            Some(false) => {
                format!("{subject} was written since the snapshot, which does not hold its value")
            }
            None => format!("{subject} cannot be compared: the snapshot does not hold its value"),
        };
        self.draft.leave_outstanding(
            self.target,
            Diagnostic::outstanding(summary).remedy(Remedy::SupplyToMigration),
        );
        self.draft.missing.push((holder.clone(), wanted));
    }

    /// For a secret that stays as it is. One that is known to have been written since is left outstanding.
    fn is_unchanged_as_far_as_known(&mut self, stored: &Variable, wanted: &Variable) -> bool {
        match self.planner.policy.comparison.is_same_value(stored, wanted) {
            Some(true) => true,
            None => {
                self.draft.secrets_not_compared += 1;
                true
            }
            Some(false) => {
                let problem = Diagnostic::outstanding(format!(
                    "The secret {} was written since the snapshot",
                    wanted.subject()
                ))
                .help("If its new value is right, take a new snapshot.");
                self.draft.leave_outstanding(
                    self.target,
                    problem
                        .remedy(Remedy::SupplyToMigration)
                        .remedy(Remedy::OverwriteSecrets),
                );
                false
            }
        }
    }

    fn was_written(&self, subject: &Subject) -> bool {
        self.planner
            .policy
            .written
            .contains(&(self.target.clone(), StepKey::Variable(subject.clone())))
    }

    /// `wanted` as this server has to be given it. `None` if it cannot take the place of `stored`.
    fn storable(&mut self, stored: Option<&Variable>, wanted: &Variable) -> Option<Variable> {
        let (subject, server) = (wanted.subject(), self.planner.current.server());
        let problem = match (server.spell(wanted, self.target.syntax(server)), stored.filter(|stored| stored.sensitive)) {
            (Err(reason), _) => {
                let problem = Diagnostic::error(Code::Unsupported, format!("{subject} cannot be stored: {reason}"));
                let is_migration = self.planner.policy.obstacles == Obstacles::LeaveOutstanding;
                match reason {
                    Unstorable::Expression if is_migration => problem.remedy(Remedy::FlattenSets),
                    _ => problem.help(reason.way_out()),
                }
            }
            (Ok(spelled), Some(_)) if !spelled.sensitive => {
                let summary = format!("{subject} is a secret on the target, so its flags cannot be made to match");
                Diagnostic::error(Code::Conflict, summary).help("Delete it there first.").remedy(Remedy::Unset)
            }
            (Ok(spelled), Some(secret)) if secret.is_expression() != spelled.is_expression() => {
                Diagnostic::error(Code::Conflict, format!("{subject} is sensitive, so its HCL flag cannot change"))
                    .detail(format!("It is stored as {}.", if secret.is_expression() { "HCL" } else { "a string" }))
                    .help("Check the new value's type. If that is really to change, the variable must be deleted and stored anew.")
                    .remedy(Remedy::Unset)
            }
            (Ok(spelled), _) => return Some(spelled),
        };
        self.obstruct(problem.subject(subject));
        None
    }

    /// Makes `stored` into `wanted`, whose text may be left out. Returns whether that takes a step.
    fn write(&mut self, stored: Option<&Variable>, wanted: Variable) -> bool {
        let (subject, comparison) = (wanted.subject(), &self.planner.policy.comparison);
        for problem in past_limits(&wanted) {
            self.draft.note(self.target, problem.subject(&subject));
        }
        let is_new_text = stored.is_none_or(|stored| stored.text != wanted.text);
        if wanted.category == Category::Env
            && is_new_text
            && wanted.text.as_ref().is_some_and(|text| text.contains('\n'))
        {
            let warning = Diagnostic::warning(
                Code::Refused,
                format!("{subject} has a line break, which some servers refuse in an env variable"),
            );
            self.draft.note(
                self.target,
                warning
                    .subject(&subject)
                    .help("If it is JSON, put it on one line with `jq -c .`."),
            );
        }
        let Some(stored) = stored else {
            let mut changes = comparison.value(None, Some(&wanted));
            changes.extend(attributes(
                &Variable {
                    hcl: wanted.hcl,
                    ..Variable::default()
                },
                &wanted,
            ));
            self.draft
                .plan
                .add(self.target, Action::CreateVariable(wanted), changes);
            return true;
        };

        let mut changes = Vec::new();
        if wanted.text.is_some() {
            changes = comparison.value(Some(stored), Some(&wanted));
        }
        for change in changes.iter_mut().filter(|change| change.masked) {
            change.kind = ChangeKind::Changed;
        }
        changes.extend(attributes(stored, &wanted));
        if changes.is_empty() && wanted.text.is_some() && wanted.text != stored.text {
            changes
                .push(Change::masked(&subject, ChangeKind::Changed).of_attribute("spelling only"));
        }
        if changes.is_empty() {
            return false;
        }
        self.draft.plan.add(
            self.target,
            Action::UpdateVariable {
                before: stored.clone(),
                after: wanted,
            },
            changes,
        );
        true
    }

    /// `lost` is a variable that `extra` may be the only copy of.
    fn prune(&mut self, extra: &Variable, lost: Option<&Subject>) {
        let (subject, policy) = (extra.subject(), self.planner.policy);
        if policy.prune == Prune::Nothing || matches!(extra.category, Category::Other(_)) {
            return;
        }
        let is_left_out_of_snapshots = || {
            policy.comparison.masking.hides(extra)
                || extra
                    .text
                    .as_ref()
                    .is_some_and(|text| looks_secret(&extra.key, text))
        };
        let reason = match lost {
            _ if extra.sensitive => Some("it is a secret".to_owned()),
            _ if policy.prune == Prune::Readable => None,
            _ if is_left_out_of_snapshots() => {
                Some("it may be a secret, which no snapshot could bring back".to_owned())
            }
            Some(lost) => Some(format!(
                "it may be {lost} under a new name, whose value the snapshot does not hold"
            )),
            None => None,
        };
        if let Some(reason) = reason {
            let kept = Diagnostic::note(
                Code::ValueUnavailable,
                format!("{subject} is not pruned: {reason}"),
            );
            return self
                .draft
                .note(self.target, kept.subject(subject).remedy(Remedy::Unset));
        }
        self.delete(extra);
        if self.is_only_source_of_a_required_value(&subject) {
            let summary = format!("{subject} is pruned, although the module requires it");
            self.draft
                .plan
                .notes
                .push(Diagnostic::warning(Code::MissingValue, summary).subject(subject));
        }
    }

    fn delete(&mut self, stored: &Variable) {
        let changes = self.planner.policy.comparison.value(Some(stored), None);
        self.draft
            .plan
            .add(self.target, Action::DeleteVariable(stored.clone()), changes);
        if stored.sensitive {
            let summary = format!(
                "{} is a secret, and cannot be recovered once deleted",
                stored.subject()
            );
            self.draft
                .plan
                .notes
                .push(Diagnostic::warning(Code::ValueUnavailable, summary));
        }
    }

    fn is_only_source_of_a_required_value(&self, Subject { category, key }: &Subject) -> bool {
        let (Some(module), Category::Terraform) = (self.planner.policy.module, category) else {
            return false;
        };
        let is_alone = Effective::find(&self.effective, category, key)
            .is_some_and(|rivals| rivals.hidden.is_empty());
        let is_required = module
            .declarations
            .get(key)
            .is_some_and(|declaration| declaration.default.is_none());
        is_alone && is_required && !module.auto_values.contains_key(key)
    }

    fn obstruct(&mut self, problem: Diagnostic) {
        self.planner.obstruct(self.target, problem, self.draft);
    }
}

fn is_blank(variable: &Variable) -> bool {
    variable
        .value(&mut Default::default())
        .is_ok_and(|value| value.is_blank())
}

/// Where the categories compete, one key cannot be stored in both.
fn refuse_shared_keys(target: &Target, stored: &[Variable], first_step: usize, draft: &mut Draft) {
    let mut keys: BTreeSet<_> = stored.iter().map(|variable| &variable.key).collect();
    for step in &draft.plan.steps[first_step..] {
        if let Action::CreateVariable(variable) = &step.action
            && !keys.insert(&variable.key)
        {
            let summary = format!(
                "{} cannot be stored: the other category has that key",
                variable.subject()
            );
            let problem = Diagnostic::error(Code::Unsupported, summary)
                .subject(variable.subject())
                .source(target);
            draft.plan.notes.push(
                problem.help("This server takes each key once. Rename or delete one of the two."),
            );
        }
    }
}

fn past_limits(variable: &Variable) -> impl Iterator<Item = Diagnostic> {
    let sizes = [
        ("key", variable.key.chars().count(), KEY_CHARS, "characters"),
        (
            "value",
            variable.text.as_ref().map_or(0, String::len),
            VALUE_BYTES,
            "bytes",
        ),
        (
            "description",
            variable.description.chars().count(),
            DESCRIPTION_CHARS,
            "characters",
        ),
    ];
    let subject = variable.subject();
    sizes
        .into_iter()
        .filter(|(_, size, limit, _)| size > limit)
        .map(move |(part, size, limit, unit)| {
            Diagnostic::error(
                Code::Limit,
                format!(
                    "The {part} of {} is too long",
                    shortened(&subject.to_string(), 60)
                ),
            )
            .detail(format!(
                "It has {size} {unit}, and the server takes {limit}."
            ))
        })
}
