//! A workspace and what is attached to it.

use std::collections::{BTreeMap, BTreeSet};

use super::settings::{Reference, Settings};
use super::{Lock, Variable, Variables};

/// Attributes of something that is copied and compared whole, under the API's names.
pub(crate) type Attributes = BTreeMap<String, serde_json::Value>;

/// A workspace as it was read. Other things are referred to by name.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Workspace {
    /// The server's ID, which survives a rename.
    pub id: String,
    /// Its name.
    pub name: String,
    /// Its project's name, or the ID where the name was not read.
    pub project: Option<String>,
    /// Its own variables, sorted by category and key.
    pub variables: Variables,
    /// Winners that come from sets which the token cannot list.
    pub(crate) unlisted: Variables,
    /// An unknown for each key on which sets disagree, where nothing says which of them wins.
    pub(crate) undecided: Vec<Variable>,
    pub(crate) settings: Settings,
    pub(crate) tags: BTreeSet<String>,
    pub(crate) tag_bindings: BTreeMap<String, String>,
    pub(crate) inherited_tag_bindings: BTreeMap<String, String>,
    /// By team.
    pub(crate) access: BTreeMap<String, Attributes>,
    /// The workspaces whose applies start a run here.
    pub(crate) triggers: BTreeSet<String>,
    /// The workspaces that may read this one's state.
    pub(crate) consumers: BTreeSet<String>,
    pub(crate) notifications: BTreeMap<String, Notification>,
    pub(crate) lock: Option<Lock>,
    /// The ID of its current state version, where the server gives that along.
    pub(crate) state_version: Option<String>,
    /// Whether the server says that it has state. It may have some all the same.
    pub(crate) claims_state: bool,
}

/// What to create a workspace with, or to change in one.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Configuration {
    pub name: Option<String>,
    pub project: Option<String>,
    pub settings: Settings,
    pub tags: BTreeSet<String>,
    pub tag_bindings: BTreeMap<String, String>,
}

#[derive(Clone, Default, PartialEq, Eq)]
pub(crate) struct Notification {
    pub id: String,
    /// Holds the URL, which is a secret.
    pub attributes: Attributes,
    /// Whether it is sent to members of the organization, whose IDs mean nothing elsewhere.
    pub has_users: bool,
}

impl std::fmt::Debug for Notification {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Notification").finish_non_exhaustive()
    }
}

impl Workspace {
    /// `tag` is a flat tag, a binding's key, or `key=value`.
    pub(crate) fn has_tag(&self, tag: &str) -> bool {
        let binding = |key: &str| {
            self.tag_bindings
                .get(key)
                .or(self.inherited_tag_bindings.get(key))
        };
        self.tags.contains(tag)
            || binding(tag).is_some()
            || tag
                .split_once('=')
                .is_some_and(|(key, value)| binding(key).is_some_and(|bound| bound == value))
    }

    /// The server treats project names without regard to case.
    pub(crate) fn is_in_project(&self, project: &str) -> bool {
        self.project
            .as_ref()
            .is_some_and(|own| own.eq_ignore_ascii_case(project))
    }

    /// The agent pool, SSH key, VCS connection and teams that it refers to.
    pub(crate) fn references(&self) -> impl Iterator<Item = (Reference, &str)> {
        let in_settings = self
            .settings
            .iter()
            .filter_map(|(setting, value)| Some((setting.refers_to?, value.as_str()?)));
        in_settings.chain(
            self.access
                .keys()
                .map(|team| (Reference::Team, team.as_str())),
        )
    }

    pub(crate) fn runs_locally(&self) -> bool {
        *self.settings.get("execution-mode") == "local"
    }
}
