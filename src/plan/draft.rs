//! A plan in the making, with what it cannot do.

use std::collections::{BTreeMap, BTreeSet};

use super::step::{Action, Phase, Plan};
use crate::format::secrets::Holder;
use crate::model::settings::Reference;
use crate::model::{Target, Variable};
use crate::{Code, Diagnostic};

/// A plan whose notes may still hold errors.
#[derive(Clone, Default)]
pub(crate) struct Draft {
    pub plan: Plan,
    /// What will not be as it should even after the plan.
    pub outstanding: Vec<(Target, Diagnostic)>,
    /// The secrets that nobody has supplied, under the source's names.
    pub missing: Vec<(Holder, Variable)>,
    /// How many secrets are on both ends, with nothing to show that their values are the same.
    pub secrets_not_compared: usize,
    /// What is not fit to be run with.
    pub incomplete: BTreeSet<Target>,
    /// For each workspace, itself and the sets that must be complete before it may run.
    pub prerequisites: BTreeMap<Target, Vec<Target>>,
}

impl Diagnostic {
    pub(crate) fn outstanding(summary: impl Into<String>) -> Self {
        Self::warning(Code::Outstanding, summary)
    }
}

impl Draft {
    pub fn leave_outstanding(&mut self, target: &Target, problem: Diagnostic) {
        let problem = Diagnostic {
            code: Code::Outstanding,
            ..problem.into_warning()
        };
        self.outstanding
            .push((target.clone(), problem.source(target)));
    }

    pub fn stays_behind(&mut self, target: &Target, summary: impl Into<String>) {
        self.note(target, Diagnostic::note(Code::NotMigrated, summary));
    }

    pub fn note(&mut self, target: &Target, diagnostic: Diagnostic) {
        self.plan.notes.push(diagnostic.source(target));
    }

    /// Whether a step could change the values of a workspace that the plan is not about.
    pub fn may_have_side_effects(&self) -> bool {
        self.plan.steps.iter().any(|step| {
            matches!(step.target, Target::Set(_))
                && !matches!(
                    step.action,
                    Action::Attach(Reference::Workspace, _)
                        | Action::Detach(Reference::Workspace, _)
                )
        })
    }

    pub fn waits_for(&self, target: &Target, unfinished: &BTreeSet<Target>) -> bool {
        self.prerequisites
            .get(target)
            .is_some_and(|needed| needed.iter().any(|needed| unfinished.contains(needed)))
    }

    /// Takes out the steps that could start a run on a workspace that waits for one of `unfinished`.
    pub fn hold_back(&mut self, unfinished: &BTreeSet<Target>) {
        for step in std::mem::take(&mut self.plan.steps) {
            if step.action.phase() == Phase::GoLive && self.waits_for(&step.target, unfinished) {
                let held = Diagnostic::outstanding(format!("Held back: {}", step.summary)).help(
                    match step.action {
                        Action::RetireVariable(_) => {
                            "It waits until the secret is in place under its new key."
                        }
                        _ => "It could start a run, so it waits until the rest is in place.",
                    },
                );
                self.leave_outstanding(&step.target, held);
            } else {
                self.plan.steps.push(step);
            }
        }
    }

    pub(super) fn finish(mut self) -> Self {
        self.hold_back(&self.incomplete.clone());
        self.plan
            .steps
            .sort_by(|a, b| (&a.target, a.action.phase()).cmp(&(&b.target, b.action.phase())));
        self.missing
            .sort_by(|a, b| (&a.0, a.1.identity()).cmp(&(&b.0, b.1.identity())));
        self.missing
            .dedup_by(|a, b| a.0 == b.0 && a.1.identity() == b.1.identity());
        self
    }
}
