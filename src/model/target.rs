//! The workspace, set or project that a write or a finding concerns.

use std::fmt;

use serde::Serialize;

use super::capabilities::Syntax;
use super::{Capabilities, SetName};

/// What a write is made to, or a finding is in. In JSON, an object with `kind` and `name`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Target {
    /// A project, by name.
    Project(String),
    /// A workspace, by name.
    Workspace(String),
    /// A variable set.
    Set(SetName),
    /// An audit rule, by name.
    Rule(String),
}

impl Target {
    /// A workspace goes by its bare name.
    pub(crate) fn short_name(&self) -> String {
        match self {
            Self::Workspace(name) => name.clone(),
            other => other.to_string(),
        }
    }
    /// How the server's runs read the Terraform variables that are stored here.
    pub(crate) fn syntax(&self, server: &Capabilities) -> Syntax {
        if matches!(self, Self::Set(_)) {
            server.precedence.set_syntax
        } else {
            server.precedence.workspace_syntax
        }
    }
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Project(name) => write!(f, "project \"{name}\""),
            Self::Workspace(name) => write!(f, "workspace {name}"),
            Self::Set(name) => name.fmt(f),
            Self::Rule(name) => write!(f, "rule \"{name}\""),
        }
    }
}

impl Serialize for Target {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let (kind, name, owner) = match self {
            Self::Project(name) => ("project", name, None),
            Self::Workspace(name) => ("workspace", name, None),
            Self::Set(set) => ("set", &set.name, set.project.as_deref()),
            Self::Rule(name) => ("rule", name, None),
        };
        serializer.collect_map(
            [("kind", kind), ("name", name)]
                .into_iter()
                .chain(owner.map(|owner| ("owner_project", owner))),
        )
    }
}
