//! What became of a plan's steps.

use std::collections::{BTreeMap, BTreeSet};

use crate::plan::{Action, Plan, Step};
use crate::{Code, Diagnostic, Error};

/// What became of a plan's steps.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Applied {
    /// The steps that took effect.
    pub done: Vec<Step>,
    /// The steps that did not, and why.
    pub failed: Vec<(Step, Error)>,
    /// Why the result could not be read back. If so, a failed step may have taken effect after all.
    pub unverified: Option<Error>,
    /// What no write could put right, or was held back.
    pub outstanding: Vec<Diagnostic>,
}

impl Applied {
    /// Corrects the record by what a fresh plan says is still to do.
    pub(super) fn verify(&mut self, remaining: &Plan) {
        let remaining: BTreeMap<_, _> = remaining
            .steps
            .iter()
            .map(|step| (step.key(), step))
            .collect();
        let is_left = |step: &Step| remaining.contains_key(&step.key());
        // If something else is asked for now, it is the source that has changed.
        let had_no_effect = |step: &Step| {
            remaining
                .get(&step.key())
                .is_some_and(|left| left.repeats(step))
        };
        // A fresh plan cannot see an overwritten secret, or a lock or a state that failed its own check.
        let is_opaque = |step: &Step| match &step.action {
            Action::UpdateVariable { before, .. } => before.sensitive,
            action => matches!(action, Action::CopyState(_) | Action::LockSource { .. }),
        };
        let may_have_landed = |step: &Step, error: &Error| match error.code() {
            Code::Network => true,
            // An earlier attempt may have deleted it.
            Code::NotFound => matches!(
                step.action,
                Action::DeleteVariable(_) | Action::RetireVariable(_) | Action::DeleteSet
            ),
            _ => false,
        };
        let landed: Vec<_> = self
            .failed
            .extract_if(.., |(step, error)| {
                may_have_landed(step, error) && !is_left(step) && !is_opaque(step)
            })
            .collect();
        let undone = self
            .done
            .extract_if(.., |step| had_no_effect(step))
            .map(|step| {
                let problem = Diagnostic::error(
                    Code::BadResponse,
                    "The server accepted this, but reads back something else",
                )
                .help("Some servers ignore what they do not support.");
                (step, problem.into())
            });
        self.failed.extend(undone);
        self.done.extend(landed.into_iter().map(|(step, _)| step));
    }

    /// Counts as failed what a fresh plan asks for and the first did not.
    pub(super) fn add_unplanned(&mut self, remaining: Plan) {
        let planned: BTreeSet<_> = self.failed.iter().map(|(step, _)| step.key()).collect();
        let unplanned: Vec<_> = remaining
            .steps
            .into_iter()
            .filter(|step| !planned.contains(&step.key()))
            .collect();
        let problem = Diagnostic::error(
            Code::Conflict,
            "This became necessary while the plan was being applied",
        );
        self.failed.extend(
            unplanned
                .into_iter()
                .map(|step| (step, problem.clone().into())),
        );
    }
}
