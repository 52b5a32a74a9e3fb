//! What is to be written.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use crate::diff::Change;
use crate::model::settings::{Reference, Settings};
use crate::model::{
    Attributes, Configuration, Notification, Subject, Target, Variable, VariableSet,
};
use crate::text::counted;
use crate::{Diagnostic, Error, Result};

/// The writes that a job would make, and what it leaves alone.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Plan {
    /// The writes.
    pub steps: Vec<Step>,
    /// For each variable set that is written to or uncovered, whose values that changes.
    pub effects: Vec<Effect>,
    /// What is skipped or stays behind, and why.
    pub notes: Vec<Diagnostic>,
}

/// What the writes to one variable set do to the workspaces that exist already.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Effect {
    /// The set.
    pub set: Target,
    /// The workspaces whose runs get another value.
    pub workspaces: Vec<String>,
    /// How those values change.
    pub values: Vec<ValueChange>,
}

/// How one variable changes for the runs of some workspaces.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct ValueChange {
    /// What they get now and what they will get, with secrets masked.
    pub changes: Vec<Change>,
    /// The workspaces.
    pub workspaces: Vec<String>,
}

/// One write.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Step {
    /// What it is made to.
    pub target: Target,
    /// What it does, such as "update var.region".
    pub summary: String,
    /// What it changes, with secrets masked.
    pub changes: Vec<Change>,
    #[serde(skip)]
    pub(crate) action: Action,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Action {
    CreateVariable(Variable),
    /// Only what differs is sent, and a value only if `after` has text.
    UpdateVariable {
        before: Variable,
        after: Variable,
    },
    DeleteVariable(Variable),
    /// Notes in a secret's description that it is being renamed.
    MarkVariable {
        before: Variable,
        after: Variable,
    },
    /// Deletes a renamed secret, once the new one has been read back.
    RetireVariable(Variable),
    /// With these key-value tags.
    CreateProject(BTreeMap<String, String>),
    CreateWorkspace(Configuration),
    Configure(Configuration),
    ConnectRepository(Settings),
    DisconnectRepository(Settings),
    ScheduleDestroy(Settings),
    CallOffDestroy(Settings),
    AddTags(Configuration),
    /// `remaining` is all that stays, if a key-value tag is to go.
    RemoveTags {
        flat: BTreeSet<String>,
        remaining: Option<Configuration>,
    },
    SetSshKey(Option<String>),
    /// Its own attributes only.
    CreateSet(VariableSet),
    UpdateSet(VariableSet),
    DeleteSet,
    Attach(Reference, BTreeSet<String>),
    Detach(Reference, BTreeSet<String>),
    Grant {
        team: String,
        access: Attributes,
        is_new: bool,
    },
    AddConsumers(BTreeSet<String>),
    AddTrigger(String),
    Notify {
        name: String,
        notification: Notification,
    },
    CopyState(StateCopy),
    /// `has_state` is whether the earlier run's upload is known to have finished.
    ReleaseLock {
        has_state: bool,
    },
    UnlockSource {
        id: String,
        name: String,
    },
    LockSource {
        id: String,
        name: String,
    },
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct StateCopy {
    pub source_id: String,
    pub source_name: String,
    pub serial: u64,
    pub over: TargetState,
    /// Whether an earlier run has left the target locked for this.
    pub holds_lock: bool,
}

/// What a plan has found in the workspace that state is copied to.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum TargetState {
    NewWorkspace,
    Empty,
    /// The ID of its current version.
    Version(String),
}

/// Steps of one phase run together, after all those of earlier phases.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Phase {
    Preparation,
    Projects,
    Containers,
    Contents,
    /// A set gets its scope once it is whole.
    Scopes,
    /// After what takes a set's place has been attached.
    Detachments,
    /// Only for a workspace or a set that has been read back and found complete.
    GoLive,
}

impl Action {
    pub fn phase(&self) -> Phase {
        match self {
            Self::LockSource { .. } | Self::MarkVariable { .. } => Phase::Preparation,
            Self::Detach(..) | Self::DeleteSet | Self::RemoveTags { .. } => Phase::Detachments,
            Self::CreateProject(_) => Phase::Projects,
            Self::CreateWorkspace(_)
            | Self::Configure(_)
            | Self::CallOffDestroy(_)
            | Self::CreateSet(_) => Phase::Containers,
            Self::UpdateSet(_) | Self::Attach(..) => Phase::Scopes,
            Self::ConnectRepository(_)
            | Self::DisconnectRepository(_)
            | Self::ScheduleDestroy(_)
            | Self::RetireVariable(_)
            | Self::AddTrigger(_) => Phase::GoLive,
            _ => Phase::Contents,
        }
    }
}

/// Equal for steps on one target that stand for the same piece of work, however much of it is left.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum StepKey {
    Creation,
    Settings,
    Repository,
    AutoDestroy,
    Tags,
    TagRemoval,
    SshKey,
    Variable(Subject),
    Retirement(Subject),
    Deletion,
    Attachments(Reference),
    Detachments(Reference),
    Access(String),
    Consumers,
    Trigger(String),
    Notification(String),
    State,
    Lock,
    SourceLock,
}

impl Action {
    fn key(&self) -> StepKey {
        match self {
            Self::CreateVariable(variable)
            | Self::UpdateVariable {
                after: variable, ..
            }
            | Self::MarkVariable {
                after: variable, ..
            }
            | Self::DeleteVariable(variable) => StepKey::Variable(variable.subject()),
            Self::RetireVariable(variable) => StepKey::Retirement(variable.subject()),
            Self::DeleteSet => StepKey::Deletion,
            Self::Detach(kind, _) => StepKey::Detachments(*kind),
            Self::CreateProject(_) | Self::CreateWorkspace(_) | Self::CreateSet(_) => {
                StepKey::Creation
            }
            Self::Configure(_) | Self::UpdateSet(_) => StepKey::Settings,
            Self::ConnectRepository(_) | Self::DisconnectRepository(_) => StepKey::Repository,
            Self::ScheduleDestroy(_) | Self::CallOffDestroy(_) => StepKey::AutoDestroy,
            Self::AddTags(_) => StepKey::Tags,
            Self::RemoveTags { .. } => StepKey::TagRemoval,
            Self::SetSshKey(_) => StepKey::SshKey,
            Self::Attach(kind, _) => StepKey::Attachments(*kind),
            Self::Grant { team, .. } => StepKey::Access(team.clone()),
            Self::AddConsumers(_) => StepKey::Consumers,
            Self::AddTrigger(source) => StepKey::Trigger(source.clone()),
            Self::Notify { name, .. } => StepKey::Notification(name.clone()),
            Self::CopyState(_) => StepKey::State,
            Self::ReleaseLock { .. } => StepKey::Lock,
            Self::LockSource { .. } | Self::UnlockSource { .. } => StepKey::SourceLock,
        }
    }

    /// Whether it can change which of several values a workspace's runs get, with no write to a set.
    pub(super) fn may_uncover_values(&self) -> bool {
        match self {
            Self::DeleteVariable(_) | Self::RetireVariable(_) => true,
            Self::UpdateVariable { before, after } => before.key != after.key,
            Self::Configure(configuration) => configuration.project.is_some(),
            _ => false,
        }
    }

    pub(super) fn written_variable(&self) -> Option<&Variable> {
        match self {
            Self::CreateVariable(variable)
            | Self::UpdateVariable {
                after: variable, ..
            } => Some(variable),
            _ => None,
        }
    }

    fn summary(&self) -> String {
        let words = match self {
            Self::CreateVariable(variable) => &format!("create {}", variable.subject()),
            Self::UpdateVariable { before, after } if before.key != after.key => {
                &format!("rename {} to {}", before.subject(), after.subject())
            }
            Self::UpdateVariable { after, .. } => &format!("update {}", after.subject()),
            Self::MarkVariable { after, .. } => {
                &format!("mark {} as being renamed", after.subject())
            }
            Self::RetireVariable(variable) => &format!(
                "delete {}, once the new one is in place",
                variable.subject()
            ),
            Self::DeleteSet => "delete the set",
            Self::Detach(kind, names) => {
                &format!("detach it from {}", counted(names.len(), kind.noun()))
            }
            Self::DeleteVariable(variable) => &format!("delete {}", variable.subject()),
            Self::CreateProject(_) => "create the project",
            Self::CreateWorkspace(_) => "create the workspace",
            Self::Configure(_) => "change settings",
            Self::ConnectRepository(_) => "connect the repository",
            Self::DisconnectRepository(_) => "disconnect the repository",
            Self::ScheduleDestroy(_) | Self::CallOffDestroy(_) => "change auto-destroy",
            Self::AddTags(_) => "add tags",
            Self::RemoveTags { .. } => "remove tags",
            Self::SetSshKey(_) => "set the SSH key",
            Self::CreateSet(_) => "create the set",
            Self::UpdateSet(_) => "change the set's attributes",
            Self::Attach(kind, names) => {
                &format!("attach it to {}", counted(names.len(), kind.noun()))
            }
            Self::Grant { team, .. } => &format!("grant access to team \"{team}\""),
            Self::AddConsumers(_) => "share the state",
            Self::AddTrigger(source) => &format!("add a run trigger from {source}"),
            Self::Notify { name, notification } if notification.id.is_empty() => {
                &format!("create notification \"{name}\"")
            }
            Self::Notify { name, .. } => &format!("update notification \"{name}\""),
            Self::CopyState(copy) => &format!("copy the state, serial {}", copy.serial),
            Self::UnlockSource { name, .. } => &format!("unlock the source, {name}"),
            Self::ReleaseLock { .. } => "release the lock of an earlier run",
            Self::LockSource { name, .. } => &format!("lock the source, {name}"),
        };
        words.to_owned()
    }
}

impl Step {
    pub(crate) fn key(&self) -> (Target, StepKey) {
        (self.target.clone(), self.action.key())
    }

    /// Whether it asks for nothing but what `earlier`, which has the same key, has asked for.
    pub(crate) fn repeats(&self, earlier: &Self) -> bool {
        match (
            self.action.written_variable(),
            earlier.action.written_variable(),
            &self.action,
            &earlier.action,
        ) {
            (Some(now), Some(then), ..) if now.text.is_some() && now.text != then.text => false,
            (Some(now), Some(then), ..) => {
                (now.hcl, &now.description) == (then.hcl, &then.description)
            }
            (
                ..,
                Action::Notify {
                    notification: now, ..
                },
                Action::Notify {
                    notification: then, ..
                },
            ) => now.attributes == then.attributes,
            (.., Action::CopyState(now), Action::CopyState(then)) => now.serial == then.serial,
            _ => self.changes.iter().all(|now| {
                earlier.changes.iter().any(|then| {
                    (&now.subject, &now.path, &now.after)
                        == (&then.subject, &then.path, &then.after)
                })
            }),
        }
    }
}

impl Plan {
    pub(super) fn add(&mut self, target: &Target, action: Action, mut changes: Vec<Change>) {
        if matches!(
            action,
            Action::CreateVariable(_) | Action::CreateWorkspace(_) | Action::CreateSet(_)
        ) {
            changes = changes.into_iter().map(Change::into_addition).collect();
        }
        self.steps.push(Step {
            target: target.clone(),
            summary: action.summary(),
            changes,
            action,
        });
    }

    /// The plan, unless a note in it is an error.
    pub(crate) fn checked(self) -> Result<Self> {
        Ok(Self {
            notes: Error::check(self.notes)?,
            ..self
        })
    }
}
