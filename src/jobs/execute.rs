//! The one executor of plans.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};

use super::migrate::state::{StateMover, Transfer, release};
use super::stop::Stop;
use crate::model::settings::Reference;
use crate::model::{Names, Target};
use crate::plan::step::{Action, Phase, Plan, Step};
use crate::server::{Client, Owner};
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
        let remaining: BTreeSet<_> = remaining.steps.iter().map(Step::identity).collect();
        let is_left = |step: &Step| remaining.contains(&step.identity());
        // A fresh plan cannot see an overwritten secret, or a lock or a state that failed its own check.
        let is_opaque = |step: &Step| match &step.action {
            Action::UpdateVariable { before, .. } => before.sensitive,
            action => matches!(action, Action::CopyState { .. } | Action::LockSource { .. }),
        };
        let may_have_landed = |step: &Step, error: &Error| match error.code() {
            Code::Network => true,
            // An earlier attempt may have deleted it.
            Code::NotFound => matches!(step.action, Action::DeleteVariable(_)),
            _ => false,
        };
        let landed: Vec<_> = self
            .failed
            .extract_if(.., |(step, error)| may_have_landed(step, error) && !is_left(step) && !is_opaque(step))
            .collect();
        let undone = self.done.extract_if(.., |step| is_left(step)).map(|step| {
            let problem =
                Diagnostic::error(Code::BadResponse, "The server accepted this, but reads back something else")
                    .help("Some servers ignore what they do not support.");
            (step, problem.into())
        });
        self.failed.extend(undone);
        self.done.extend(landed.into_iter().map(|(step, _)| step));
    }

    /// Counts as failed what a fresh plan asks for and the first did not.
    pub(super) fn add_unplanned(&mut self, remaining: Plan) {
        let planned: BTreeSet<_> =
            self.done.iter().chain(self.failed.iter().map(|(step, _)| step)).map(Step::identity).collect();
        let unplanned: Vec<_> =
            remaining.steps.into_iter().filter(|step| !planned.contains(&step.identity())).collect();
        let problem = Diagnostic::error(Code::Conflict, "This became necessary while the plan was being applied");
        self.failed.extend(unplanned.into_iter().map(|step| (step, problem.clone().into())));
    }
}

pub(super) struct Executor<'a, 's> {
    pub client: &'a Client,
    pub organization: &'a str,
    /// Grows as things are created.
    pub names: RefCell<Names>,
    pub stop: Stop<'s>,
    /// For a migration from a server.
    pub mover: Option<&'a StateMover>,
}

impl Executor<'_, '_> {
    /// Runs every step, phase by phase. One step's failure does not stop the others.
    pub async fn run(&self, steps: Vec<Step>) -> Applied {
        let mut phases: BTreeMap<_, Vec<_>> = BTreeMap::new();
        steps.into_iter().for_each(|step| phases.entry(step.action.phase()).or_default().push(step));
        let mut applied = Applied::default();
        for steps in phases.into_values() {
            // Nothing is copied from a source that was to be frozen and is not.
            let unfrozen: BTreeSet<_> = applied
                .failed
                .iter()
                .filter(|(step, _)| step.action.phase() == Phase::FreezeSource)
                .map(|(step, _)| step.target.clone())
                .collect();
            let attempts = steps.iter().map(|step| async {
                self.stop.check()?;
                if unfrozen.contains(&step.target) {
                    return Err(Diagnostic::error(Code::Conflict, "Its source could not be locked").into());
                }
                self.perform(step).await
            });
            let outcomes = self.client.observer().track("Writing", attempts).await;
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

    fn ids(&self, kind: Reference, names: &BTreeSet<String>) -> Result<Vec<String>> {
        names.iter().map(|name| self.names.borrow().id(kind, name)).collect()
    }

    /// A step that takes a lock sees to its own interruption, since it has to release that lock.
    async fn perform(&self, Step { target, action, .. }: &Step) -> Result<()> {
        match (action, self.mover) {
            (Action::LockSource { source_id }, Some(mover)) => mover.freeze(source_id).await,
            (Action::CopyState { source_id, source_name, over, is_locked }, Some(mover)) => {
                mover
                    .copy(
                        Transfer {
                            source_id,
                            source_name,
                            target_id: &self.id(target)?,
                            over: over.as_ref(),
                            is_locked: *is_locked,
                        },
                        &self.stop,
                    )
                    .await
            }
            (Action::ReleaseLock, _) => release(self.client, &self.id(target)?).await,
            (Action::CreateProject(_) | Action::CreateWorkspace(_) | Action::CreateSet(_), _) => {
                self.stop.limit(self.create(target, action)).await
            }
            _ => self.stop.limit(self.change(target, &self.id(target)?, action)).await,
        }
    }

    async fn create(&self, target: &Target, action: &Action) -> Result<()> {
        let (client, organization) = (self.client, self.organization);
        match (target, action) {
            (Target::Project(name), Action::CreateProject(tag_bindings)) => {
                let id = client.create_project(organization, name, tag_bindings).await?;
                self.names.borrow_mut().insert(Reference::Project, &id, name);
            }
            (Target::Workspace(name), Action::CreateWorkspace(configuration)) => {
                let configuration = self.names.borrow().with_ids(configuration)?;
                let id = client.create_workspace(organization, name, &configuration).await?;
                self.names.borrow_mut().insert(Reference::Workspace, &id, name);
            }
            (Target::Set(name), Action::CreateSet(set)) => {
                let owner = name
                    .project
                    .as_ref()
                    .map(|project| self.names.borrow().id(Reference::Project, project))
                    .transpose()?;
                let id = client.create_set(organization, set, owner.as_deref()).await?;
                self.names.borrow_mut().sets.insert(name.clone(), id);
            }
            _ => return Err(misplanned(target)),
        }
        Ok(())
    }

    async fn change(&self, target: &Target, id: &str, action: &Action) -> Result<()> {
        let client = self.client;
        let owner = if matches!(target, Target::Set(_)) { Owner::Set(id) } else { Owner::Workspace(id) };
        let id_of = |kind, name: &str| self.names.borrow().id(kind, name);
        match action {
            Action::CreateVariable(variable) => client.create_variable(owner, variable).await,
            Action::UpdateVariable { before, after } => client.update_variable(owner, before, after).await,
            Action::DeleteVariable(variable) => client.delete_variable(owner, variable).await,
            Action::Configure(configuration) | Action::GoLive(configuration) => {
                let configuration = self.names.borrow().with_ids(configuration)?;
                client.update_workspace(id, &configuration).await
            }
            Action::AddTags(configuration) => client.add_tags(id, configuration).await,
            Action::SetSshKey(key) => {
                client.set_ssh_key(id, key.as_ref().map(|name| id_of(Reference::SshKey, name)).transpose()?).await
            }
            Action::UpdateSet(set) => client.update_set(id, set).await,
            Action::Attach(kind, names) => {
                // One workspace that could not be created must not keep the set from the others.
                let present = names.iter().filter(|name| id_of(*kind, name).is_ok()).cloned().collect();
                client
                    .attach_set(id, *kind, &self.ids(*kind, &present)?)
                    .await
                    .and_then(|()| self.ids(*kind, names).map(drop))
            }
            Action::Grant { team, access, is_new } => {
                client.grant_access(id, &id_of(Reference::Team, team)?, access, *is_new).await
            }
            Action::AddConsumers(names) => client.add_consumers(id, &self.ids(Reference::Workspace, names)?).await,
            Action::AddTrigger(source) => client.add_trigger(id, &id_of(Reference::Workspace, source)?).await,
            Action::Notify(notification) => client.write_notification(id, notification).await,
            _ => Err(misplanned(target)),
        }
    }
}

fn misplanned(target: &Target) -> Error {
    Diagnostic::error(Code::Unsupported, format!("This step does not apply to {target}")).into()
}
