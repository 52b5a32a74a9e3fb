//! The file that says what a migration's workspaces, projects, pools, teams, keys and connections are called on the target.

use std::collections::BTreeMap;

use super::Source;
use super::body::{Body, Syntax};
use crate::Result;
use crate::hcl::render;
use crate::model::settings::Reference;
use crate::value::Value;

/// A kind of name that a [`NameMap`] translates.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Section {
    /// Projects.
    Projects,
    /// Agent pools.
    AgentPools,
    /// SSH keys.
    SshKeys,
    /// VCS connections.
    VcsConnections,
    /// Teams.
    Teams,
    /// Workspaces.
    Workspaces,
    /// Terraform versions, or constraints on them.
    TerraformVersions,
}

impl Section {
    const ALL: [Self; 7] = [
        Self::Projects,
        Self::AgentPools,
        Self::SshKeys,
        Self::VcsConnections,
        Self::Teams,
        Self::Workspaces,
        Self::TerraformVersions,
    ];

    fn of(kind: Reference) -> Self {
        match kind {
            Reference::Project => Self::Projects,
            Reference::Workspace => Self::Workspaces,
            Reference::AgentPool => Self::AgentPools,
            Reference::SshKey => Self::SshKeys,
            Reference::OauthToken | Reference::GithubApp => Self::VcsConnections,
            Reference::Team => Self::Teams,
        }
    }

    fn attribute(self) -> &'static str {
        match self {
            Self::Projects => "projects",
            Self::AgentPools => "agent_pools",
            Self::SshKeys => "ssh_keys",
            Self::VcsConnections => "vcs_connections",
            Self::Teams => "teams",
            Self::Workspaces => "workspaces",
            Self::TerraformVersions => "terraform_versions",
        }
    }
}

/// What things are called on a migration's target. Whatever it does not mention keeps its name.
#[derive(Clone, Debug, Default)]
pub struct NameMap(BTreeMap<(Section, String), Option<String>>);

impl NameMap {
    /// Says what the source's `from` is called on the target. `None` says to go without it.
    pub fn insert(&mut self, section: Section, from: &str, to: Option<&str>) {
        // A blank that was never filled in is no entry.
        if to != Some("") {
            self.0
                .insert((section, from.to_owned()), to.map(str::to_owned));
        }
    }

    pub(crate) fn parse(source: &Source) -> Result<Self> {
        let (mut body, mut map) = (Body::parse(source, Syntax::Hcl), Self::default());
        body.allow_only(&Section::ALL.map(Section::attribute));
        for section in Section::ALL {
            let entries = body.read(
                section.attribute(),
                "a map from names to names or null",
                |value| {
                    let entries = value.entries()?;
                    let is_valid = entries
                        .values()
                        .all(|to| to.is_null() || to.as_str().is_some());
                    is_valid.then(|| entries.clone())
                },
            );
            for (from, to) in entries.unwrap_or_default() {
                map.insert(section, &from, to.as_str());
            }
        }
        source.refuse(&body.faults).map(|()| map)
    }

    /// The target's name for `name`: the same, unless the map says otherwise.
    pub(crate) fn translate<'a>(&'a self, kind: Reference, name: &'a str) -> Option<&'a str> {
        self.0
            .get(&(Section::of(kind), name.to_owned()))
            .map_or(Some(name), Option::as_deref)
    }

    /// The source's workspaces that it has an entry for.
    pub(crate) fn workspaces(&self) -> impl Iterator<Item = &str> {
        self.0
            .keys()
            .filter(|(section, _)| *section == Section::Workspaces)
            .map(|(_, name)| name.as_str())
    }

    /// The version or constraint that takes the place of `version`. Null, like no entry, keeps it.
    pub(crate) fn terraform_version<'a>(&'a self, version: &'a str) -> &'a str {
        self.0
            .get(&(Section::TerraformVersions, version.to_owned()))
            .and_then(Option::as_deref)
            .unwrap_or(version)
    }

    /// The entries to fill in for things that have no counterpart.
    pub(crate) fn blanks<'a>(
        unmatched: impl IntoIterator<Item = &'a (Reference, String)>,
    ) -> String {
        let mut sections: BTreeMap<_, BTreeMap<_, _>> = BTreeMap::new();
        for (kind, name) in unmatched {
            sections
                .entry(Section::of(*kind).attribute())
                .or_default()
                .insert(name.clone(), Value::string(""));
        }
        sections
            .into_iter()
            .map(|(section, entries)| {
                format!(
                    "{section} = {}\n",
                    render::expanded(&Value::Object(entries))
                )
            })
            .collect()
    }
}
