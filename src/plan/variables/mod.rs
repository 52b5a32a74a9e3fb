//! The rules for writing variables, in a workspace or in a set.

mod copy;
mod delete;
mod limits;
mod rename;

use limits::{past_limits, refuse_shared_keys};

use super::desired::{DesiredVariable, DesiredVariables};
use super::draft::Draft;
use super::policy::{Obstacles, Planner};
use super::step::{Action, StepKey};
use crate::check::against_module;
use crate::diff::{Change, ChangeKind, attributes};
use crate::model::{
    Assignments, Category, Effective, Module, Subject, Target, Unstorable, Variable,
};
use crate::remedy::Remedy;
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
                (DesiredVariable::Renamed { from, value }, _) => {
                    if let Some(old) = Variable::find(stored, from) {
                        store.rename(old, subject, present, value.as_deref());
                    }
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

        if let Some(spelled) = self.storable(stored, &wanted) {
            if self.write(stored, spelled) {
                self.warn_of_surprises(&wanted);
            }
            self.warn_if_hidden(wanted.subject());
        }
    }

    /// For a value that someone has asked for, and that is being written.
    fn warn_of_surprises(&mut self, wanted: &Variable) {
        let (subject, policy) = (wanted.subject(), self.planner.policy);
        if !wanted.sensitive && wanted.text.is_some() && policy.comparison.masking.hides(wanted) {
            let warning = Diagnostic::warning(
                Code::ReadableSecret,
                format!("{subject} looks like a secret, and will be readable"),
            );
            self.draft.note(
                self.target,
                warning.subject(&subject).remedy(Remedy::StoreAsSecret),
            );
        }
        if subject.category == Category::Env
            && let Some(twin) = wanted.twin()
            && Effective::find(&self.effective, &twin.category, &twin.key).is_some()
        {
            let summary =
                format!("Terraform will not take its value from {subject}: {twin} hides it");
            let warning = Diagnostic::warning(Code::Overridden, summary).subject(&subject);
            self.draft.note(
                self.target,
                warning.help(format!("To change what runs get, write {twin}.")),
            );
        }
    }

    /// Even where nothing is written, since the value is still not the one that runs get.
    fn warn_if_hidden(&mut self, subject: Subject) {
        if let Some(rivals) = Effective::find(&self.effective, &subject.category, &subject.key)
            && (rivals.winner.has_priority()
                || rivals.hidden.iter().any(|candidate| candidate.is_own()))
        {
            let summary = format!(
                "Runs will not see {subject}: {} hides it",
                rivals.winner.origin()
            );
            self.draft.note(
                self.target,
                Diagnostic::warning(Code::HiddenByPriority, summary).subject(subject),
            );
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
        let is_as_stored = |stored: &Variable| {
            stored.text.is_some()
                && (&stored.text, stored.hcl, stored.syntax)
                    == (&wanted.text, wanted.hcl, wanted.syntax)
        };
        if stored.is_some_and(is_as_stored) {
            return Some(wanted.clone());
        }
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
        let is_new_text = stored.is_none_or(|stored| stored.text != wanted.text);
        // What a server has taken once is not held against it.
        if is_new_text || stored.is_some_and(|stored| stored.description != wanted.description) {
            for problem in past_limits(&wanted) {
                self.draft.note(self.target, problem.subject(&subject));
            }
        }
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

    fn obstruct(&mut self, problem: Diagnostic) {
        self.planner.obstruct(self.target, problem, self.draft);
    }
}

fn is_blank(variable: &Variable) -> bool {
    variable
        .value(&mut Default::default())
        .is_ok_and(|value| value.is_blank())
}
