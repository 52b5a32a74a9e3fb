//! The workspaces and sets of one organization, read together.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::{Effective, Host, Location, Selection, VariableSet, Workspace, resolve};
use crate::Error;

/// Something that a scan reads only when asked.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Part {
    Sets,
    Access,
    Triggers,
    Consumers,
    Notifications,
}

/// What a scan found, or what a snapshot holds.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Organization {
    /// The host that it is on.
    pub host: Host,
    /// Its name.
    pub name: String,
    /// Which workspaces were asked for.
    pub selection: Selection,
    /// The selected workspaces that could be read, by name.
    pub workspaces: BTreeMap<String, Workspace>,
    /// The selected workspaces that could not, and why.
    pub unreadable: BTreeMap<String, Error>,
    pub(crate) sets: Vec<VariableSet>,
    pub(crate) parts: BTreeSet<Part>,
}

impl Organization {
    pub(crate) fn empty(host: Host, name: &str, selection: Selection) -> Self {
        let (workspaces, unreadable, sets, parts) = Default::default();
        Self { host, name: name.to_owned(), selection, workspaces, unreadable, sets, parts }
    }

    /// The variables that a remote run of `workspace` would get, sorted by category and key.
    pub fn effective<'a>(&'a self, workspace: &'a Workspace) -> Vec<Effective<'a>> {
        resolve(workspace, &self.sets)
    }

    pub(crate) fn location(&self, name: &str) -> Location {
        Location { host: self.host.clone(), organization: self.name.clone(), name: name.to_owned() }
    }

    /// Fails unless every selected workspace could be read.
    pub(crate) fn require_complete(&self) -> crate::Result<()> {
        Error::collect(self.unreadable.values().cloned().map(Err::<(), _>)).map(drop)
    }

    pub(crate) fn is_same_as(&self, other: &Self) -> bool {
        self.host == other.host && self.name.eq_ignore_ascii_case(&other.name)
    }
}
