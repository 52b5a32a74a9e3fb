//! The one executor of plans.

use std::cell::RefCell;
use std::collections::BTreeMap;

use super::names::Names;
use crate::api::{Client, Owner};
use crate::compare::plan::{Action, Plan, Step, Target};
use crate::model::settings::Reference;
use crate::{Code, Diagnostic, Error, Result};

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
}

impl Applied {
    /// Corrects the record by what a fresh plan says is still to do.
    pub(super) fn verify(&mut self, remaining: &Plan) {
        let remaining: std::collections::BTreeSet<_> = remaining.steps.iter().map(Step::identity).collect();
        let is_left = |step: &Step| remaining.contains(&step.identity());
        // Overwriting a secret leaves no trace, so there the server's answer is all there is.
        let is_opaque = |step: &Step| matches!(&step.action, Action::UpdateVariable { before, .. } if before.sensitive);
        let landed: Vec<_> = self
            .failed
            .extract_if(.., |(step, error)| error.code() == Code::Network && !is_left(step) && !is_opaque(step))
            .collect();
        let undone = self.done.extract_if(.., |step| is_left(step)).map(|step| {
            let problem =
                Diagnostic::error(Code::BadResponse, "The server accepted this, but reads back something else")
                    .help("Some servers trim whitespace around values, and ignore what they do not support.");
            (step, problem.into())
        });
        self.failed.extend(undone);
        self.done.extend(landed.into_iter().map(|(step, _)| step));
    }
}

pub(super) struct Executor<'a> {
    pub client: &'a Client,
    /// Grows as things are created.
    pub names: RefCell<Names>,
}

impl Executor<'_> {
    /// Runs every step, phase by phase. One step's failure does not stop the others.
    pub async fn run(&self, steps: Vec<Step>) -> Applied {
        let mut phases: BTreeMap<_, Vec<_>> = BTreeMap::new();
        steps.into_iter().for_each(|step| phases.entry(step.action.phase()).or_default().push(step));
        let mut applied = Applied::default();
        for steps in phases.into_values() {
            let outcomes = self.client.observer().track("Writing", steps.iter().map(|step| self.perform(step))).await;
            for (step, outcome) in steps.into_iter().zip(outcomes) {
                match outcome {
                    Ok(()) => applied.done.push(step),
                    Err(error) => applied.failed.push((step, error)),
                }
            }
        }
        applied
    }

    fn id(&self, target: &Target) -> Result<String> {
        let names = self.names.borrow();
        match target {
            Target::Project(name) => names.id(Reference::Project, name),
            Target::Workspace(name) | Target::Rule(name) => names.id(Reference::Workspace, name),
            Target::Set(name) => names.set_id(name),
        }
    }

    async fn perform(&self, Step { target, action, .. }: &Step) -> Result<()> {
        let (client, id) = (self.client, self.id(target)?);
        let owner = if matches!(target, Target::Set(_)) { Owner::Set(&id) } else { Owner::Workspace(&id) };
        match action {
            Action::CreateVariable(variable) => client.create_variable(owner, variable).await,
            Action::UpdateVariable { before, after } => client.update_variable(owner, before, after).await,
            Action::DeleteVariable(variable) => client.delete_variable(owner, variable).await,
        }
    }
}
