//! The one executor of plans.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Mutex, MutexGuard, PoisonError};

use tokio::sync::watch;

use super::applied::Applied;
use super::locks::{Locking, Upload};
use super::state::StateMover;
use super::stop::Stop;
use crate::model::settings::Reference;
use crate::model::{Configuration, Lock, Names, Target};
use crate::plan::{Action, Phase, Step};
use crate::server::{Client, Owner};
use crate::{Code, Diagnostic, Error, Result};

pub(super) struct Executor<'a, 's> {
    pub client: &'a Client,
    pub organization: &'a str,
    /// Grows as things are created.
    pub names: Mutex<Names>,
    pub stop: Stop<'s>,
    /// For a migration from a server.
    pub mover: Option<&'a StateMover>,
}

impl Executor<'_, '_> {
    /// Runs every step, phase by phase. One step's failure does not stop the others. `left` counts them down.
    pub async fn run(&self, steps: Vec<Step>, left: &watch::Sender<usize>) -> Applied {
        let mut phases: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for step in steps {
            phases.entry(step.action.phase()).or_default().push(step);
        }
        let mut applied = Applied::default();
        for steps in phases.into_values() {
            // Nothing is copied from a source that could not be locked, nor made for a secret that has no mark.
            let unprepared: BTreeSet<_> = applied
                .failed
                .iter()
                .filter(|(step, _)| step.action.phase() == Phase::Preparation)
                .map(|(step, _)| step.target.clone())
                .collect();
            let attempts = steps.iter().map(|step| async {
                let outcome = match self.stop.check() {
                    Ok(()) if unprepared.contains(&step.target) => Err(Diagnostic::error(
                        Code::Conflict,
                        "The step that had to come first has failed",
                    )
                    .into()),
                    Ok(()) => self.perform(step).await,
                    stopped => stopped,
                };
                left.send_modify(|left| *left -= 1);
                outcome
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

    fn names(&self) -> MutexGuard<'_, Names> {
        self.names.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn id(&self, target: &Target) -> Result<String> {
        let names = self.names();
        match target {
            Target::Project(name) => names.id(Reference::Project, name),
            Target::Workspace(name) | Target::Rule(name) => names.id(Reference::Workspace, name),
            Target::Set(name) => names.set_id(name),
        }
    }

    fn ids(&self, kind: Reference, names: &BTreeSet<String>) -> Result<Vec<String>> {
        names
            .iter()
            .map(|name| self.names().id(kind, name))
            .collect()
    }

    /// A step that takes a lock sees to its own interruption, since it has to release that lock.
    async fn perform(&self, Step { target, action, .. }: &Step) -> Result<()> {
        match (action, self.mover) {
            (Action::LockSource { id, .. }, Some(mover))
                if let Some(client) = mover.source_server() =>
            {
                Locking {
                    client,
                    workspace: id,
                    lock: Lock::Frozen,
                }
                .take(&self.stop)
                .await
            }
            (Action::UnlockSource { id, .. }, Some(mover))
                if let Some(client) = mover.source_server() =>
            {
                Locking {
                    client,
                    workspace: id,
                    lock: Lock::Frozen,
                }
                .release(Upload::Finished, &self.stop)
                .await
            }
            (Action::CopyState(copy), Some(mover)) => {
                mover.copy(copy, &self.id(target)?, &self.stop).await
            }
            (Action::ReleaseLock { has_state }, _) => {
                let locking = Locking {
                    client: self.client,
                    workspace: &self.id(target)?,
                    lock: Lock::Copying,
                };
                locking
                    .release(
                        if *has_state {
                            Upload::Finished
                        } else {
                            Upload::Unfinished
                        },
                        &self.stop,
                    )
                    .await
            }
            (Action::CreateProject(_) | Action::CreateWorkspace(_) | Action::CreateSet(_), _) => {
                self.stop.limit(self.create(target, action)).await
            }
            _ => {
                self.stop
                    .limit(self.change(target, &self.id(target)?, action))
                    .await
            }
        }
    }

    async fn create(&self, target: &Target, action: &Action) -> Result<()> {
        let (client, organization) = (self.client, self.organization);
        match (target, action) {
            (Target::Project(name), Action::CreateProject(tag_bindings)) => {
                let id = client
                    .create_project(organization, name, tag_bindings)
                    .await?;
                self.names().insert(Reference::Project, &id, name);
            }
            (Target::Workspace(name), Action::CreateWorkspace(configuration)) => {
                let configuration = self.names().with_ids(configuration)?;
                let id = client
                    .create_workspace(organization, name, &configuration)
                    .await?;
                self.names().insert(Reference::Workspace, &id, name);
            }
            (Target::Set(name), Action::CreateSet(set)) => {
                let owner = name
                    .project
                    .as_ref()
                    .map(|project| self.names().id(Reference::Project, project))
                    .transpose()?;
                let id = client
                    .create_set(organization, set, owner.as_deref())
                    .await?;
                self.names().sets.insert(name.clone(), id);
            }
            _ => return Err(misplanned(target)),
        }
        Ok(())
    }

    async fn configure(&self, id: &str, configuration: &Configuration) -> Result<()> {
        let configuration = self.names().with_ids(configuration)?;
        self.client.update_workspace(id, &configuration).await
    }

    async fn change(&self, target: &Target, id: &str, action: &Action) -> Result<()> {
        let client = self.client;
        let owner = if matches!(target, Target::Set(_)) {
            Owner::Set(id)
        } else {
            Owner::Workspace(id)
        };
        let id_of = |kind, name: &str| self.names().id(kind, name);
        match action {
            Action::CreateVariable(variable) => client.create_variable(owner, variable).await,
            Action::UpdateVariable { before, after } | Action::MarkVariable { before, after } => {
                client.update_variable(owner, before, after).await
            }
            Action::DeleteVariable(variable) | Action::RetireVariable(variable) => {
                client.delete_variable(owner, variable).await
            }
            Action::Configure(configuration) => self.configure(id, configuration).await,
            Action::ConnectRepository(settings)
            | Action::DisconnectRepository(settings)
            | Action::ScheduleDestroy(settings)
            | Action::CallOffDestroy(settings) => {
                self.configure(
                    id,
                    &Configuration {
                        settings: settings.clone(),
                        ..Configuration::default()
                    },
                )
                .await
            }
            Action::AddTags(configuration) => client.add_tags(id, configuration).await,
            Action::RemoveTags { flat, remaining } => {
                client.remove_tags(id, flat, remaining.as_ref()).await
            }
            Action::SetSshKey(key) => {
                client
                    .set_ssh_key(
                        id,
                        key.as_ref()
                            .map(|name| id_of(Reference::SshKey, name))
                            .transpose()?,
                    )
                    .await
            }
            Action::UpdateSet(set) => client.update_set(id, set).await,
            Action::DeleteSet => client.delete_set(id).await,
            Action::Detach(kind, names) => {
                client.detach_set(id, *kind, &self.ids(*kind, names)?).await
            }
            Action::Attach(kind, names) => {
                // One workspace that could not be created must not keep the set from the others.
                let present = names
                    .iter()
                    .filter(|name| id_of(*kind, name).is_ok())
                    .cloned()
                    .collect();
                client
                    .attach_set(id, *kind, &self.ids(*kind, &present)?)
                    .await
                    .and_then(|()| self.ids(*kind, names).map(drop))
            }
            Action::Grant {
                team,
                access,
                is_new,
            } => {
                client
                    .grant_access(id, &id_of(Reference::Team, team)?, access, *is_new)
                    .await
            }
            Action::AddConsumers(names) => {
                client
                    .add_consumers(id, &self.ids(Reference::Workspace, names)?)
                    .await
            }
            Action::AddTrigger(source) => {
                client
                    .add_trigger(id, &id_of(Reference::Workspace, source)?)
                    .await
            }
            Action::Notify { notification, .. } => {
                client.write_notification(id, notification).await
            }
            _ => Err(misplanned(target)),
        }
    }
}

fn misplanned(target: &Target) -> Error {
    Diagnostic::error(
        Code::Unsupported,
        format!("This step does not apply to {target}"),
    )
    .into()
}
