//! The workspaces and sets of one organization, read together.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::{Effective, Host, Location, Selection, VariableSet, Workspace, resolve};
use crate::{Code, Diagnostic, Error};

/// Something that a scan reads only when asked.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Part {
    /// Variable sets
    #[cfg_attr(feature = "cli", value(skip))]
    Sets,
    /// Teams' access
    Access,
    /// Run triggers
    Triggers,
    /// Remote-state consumers
    Consumers,
    /// Notifications, which no snapshot holds since their URLs are secrets
    #[cfg_attr(feature = "cli", value(skip))]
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
    pub(crate) unreadable_ids: BTreeSet<String>,
    pub(crate) sets: Vec<VariableSet>,
    /// False if the token is known to miss some.
    pub(crate) lists_all_sets: bool,
    pub(crate) parts: BTreeSet<Part>,
}

impl Organization {
    pub(crate) fn empty(host: Host, name: &str, selection: Selection) -> Self {
        let (workspaces, unreadable, unreadable_ids, sets, parts) = Default::default();
        Self {
            host,
            name: name.to_owned(),
            selection,
            workspaces,
            unreadable,
            unreadable_ids,
            sets,
            lists_all_sets: true,
            parts,
        }
    }

    /// The variables that a remote run of `workspace` would get, sorted by category and key.
    pub fn effective<'a>(&'a self, workspace: &'a Workspace) -> Vec<Effective<'a>> {
        resolve(workspace, &self.sets)
    }

    pub(crate) fn location(&self, name: &str) -> Location {
        Location { host: self.host.clone(), organization: self.name.clone(), name: name.to_owned() }
    }

    pub(crate) fn mark_unreadable(&mut self, name: String, id: String, cause: Error) {
        let explain = |problem: Diagnostic| problem.source(format!("workspace {name}"));
        let cause = cause.map(explain);
        self.unreadable.insert(name, cause);
        self.unreadable_ids.insert(id);
    }

    /// Keeps the workspaces that `narrower` selects too. None is an error.
    pub(crate) fn narrowed(mut self, narrower: Selection) -> crate::Result<Self> {
        self.workspaces.retain(|_, workspace| narrower.matches(workspace));
        self.selection.project = narrower.project.or(self.selection.project);
        self.selection.tags.extend(narrower.tags);
        if self.workspaces.is_empty() {
            return Err(Diagnostic::error(Code::NotFound, "No workspace in the snapshot matches").into());
        }
        Ok(self)
    }

    /// Fails unless every selected workspace could be read.
    pub(crate) fn require_complete(&self) -> crate::Result<()> {
        Error::collect(self.unreadable.values().cloned().map(Err::<(), _>)).map(drop)
    }

    pub(crate) fn is_same_as(&self, other: &Self) -> bool {
        self.is_at(&other.host, &other.name)
    }

    pub(crate) fn is_at(&self, host: &Host, name: &str) -> bool {
        self.host == *host && self.name.eq_ignore_ascii_case(name)
    }
}
