//! What should be. It is silent about whatever it leaves empty.

use std::collections::{BTreeMap, BTreeSet};

use super::draft::Draft;
use crate::format::secrets::Holder;
use crate::model::settings::Settings;
use crate::model::{
    Assignment, Attributes, Effective, Lock, Notification, SetName, StateIdentity, Subject, Target,
    Variable, VariableSet,
};

pub(crate) type Tags = BTreeMap<String, String>;
pub(crate) type DesiredVariables = BTreeMap<Subject, DesiredVariable>;

#[derive(Default)]
pub(crate) struct Desired<'a> {
    /// The projects that must exist, with the tags to create each with.
    pub projects: BTreeMap<String, Tags>,
    pub workspaces: Vec<DesiredWorkspace<'a>>,
    pub sets: Vec<DesiredSet>,
    /// Sources that are to be unlocked, each under its counterpart.
    pub source_unlocks: Vec<(Target, SourceLock)>,
    /// What there was to say while this was worked out. It has no steps.
    pub remarks: Draft,
}

#[derive(Default)]
pub(crate) struct DesiredWorkspace<'a> {
    pub name: String,
    pub new_name: Option<String>,
    pub project: Option<String>,
    pub settings: Settings,
    pub tags: BTreeSet<String>,
    pub tag_bindings: Tags,
    /// Those that it has and the source lacks. The policy says whether they go.
    pub unlisted_tags: BTreeSet<String>,
    pub unlisted_tag_bindings: BTreeSet<String>,
    pub variables: DesiredVariables,
    pub access: BTreeMap<String, Attributes>,
    pub triggers: BTreeSet<String>,
    pub consumers: BTreeSet<String>,
    pub notifications: BTreeMap<String, Notification>,
    pub state: DesiredState,
    pub source_lock: Option<SourceLock>,
    pub original: Option<Original<'a>>,
}

#[derive(Default)]
pub(crate) struct DesiredSet {
    pub name: SetName,
    /// Its attributes, and attachments that it must have. With `None` it exists, and stays as it is.
    pub definition: Option<VariableSet>,
    pub detached_projects: BTreeSet<String>,
    pub detached_workspaces: BTreeSet<String>,
    pub variables: DesiredVariables,
    pub removal: Option<Removal>,
}

impl DesiredSet {
    pub fn named(name: &SetName) -> Self {
        Self {
            name: name.clone(),
            ..Self::default()
        }
    }

    pub fn defined_as(definition: VariableSet) -> Self {
        Self {
            name: definition.name.clone(),
            definition: Some(definition),
            ..Self::default()
        }
    }
}

#[derive(Clone, Copy)]
pub(crate) enum Removal {
    /// Only if it holds no secret, and applies to nothing.
    IfUnused,
    Forced,
}

pub(crate) enum DesiredVariable {
    /// As a person gave it. Without text, the stored value stays. `assignment` is what to check against a module.
    Given {
        variable: Variable,
        assignment: Option<Box<Assignment>>,
    },
    /// To the letter as the source has it. Without text, the source withholds it, and `holder` says where.
    Copy {
        variable: Variable,
        holder: Holder,
    },
    /// What is now stored under another key, if anything is. A secret takes its `value`.
    Renamed {
        from: Subject,
        value: Option<String>,
    },
    /// The source lacks it. The policy says whether it goes.
    Unlisted,
    Absent,
}

#[derive(Default)]
pub(crate) enum DesiredState {
    #[default]
    Unsaid,
    /// It may have state that this plan does not bring, and nobody has said to go without.
    Elsewhere,
    Copy(SourceState),
}

#[derive(Clone)]
pub(crate) struct SourceState {
    pub workspace_id: String,
    pub workspace_name: String,
    pub serial: u64,
    /// It takes a download, so it is known only where there is state to compare it with.
    pub identity: Option<StateIdentity>,
}

/// A source, and its lock as it is.
pub(crate) struct SourceLock {
    pub workspace_id: String,
    pub workspace_name: String,
    pub present: Option<Lock>,
}

/// The values that runs get in the workspace which this one is a copy of.
pub(crate) struct Original<'a> {
    pub effective: Vec<Effective<'a>>,
    /// Whether its sets were read, so that `effective` is all that its runs get.
    pub has_sets: bool,
    pub must_match: Extent,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Extent {
    Nothing,
    OwnVariables,
    Everything,
    /// Everything, all of it stored in the workspace.
    Flattened,
}
