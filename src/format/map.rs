//! The file that says what a migration's workspaces, projects, pools, teams, keys and connections are called on the target.

use std::collections::BTreeMap;

use super::Source;
use super::body::{Body, Syntax};
use crate::Result;
use crate::hcl::render;
use crate::model::settings::Reference;
use crate::value::Value;

const VERSIONS: &str = "terraform_versions";
const SECTIONS: [&str; 7] = [
    "projects",
    "agent_pools",
    "ssh_keys",
    "vcs_connections",
    "teams",
    "workspaces",
    VERSIONS,
];

/// By section and source name. `None` says to go without.
#[derive(Clone, Debug, Default)]
pub(crate) struct NameMap(BTreeMap<(&'static str, String), Option<String>>);

fn section(kind: Reference) -> &'static str {
    match kind {
        Reference::Project => SECTIONS[0],
        Reference::Workspace => SECTIONS[5],
        Reference::AgentPool => SECTIONS[1],
        Reference::SshKey => SECTIONS[2],
        Reference::OauthToken | Reference::GithubApp => SECTIONS[3],
        Reference::Team => SECTIONS[4],
    }
}

impl NameMap {
    pub fn parse(source: &Source) -> Result<Self> {
        let (mut body, mut map) = (Body::parse(source, Syntax::Hcl), Self::default());
        body.allow_only(&SECTIONS);
        for section in SECTIONS {
            let entry = |(from, to): (&String, &Value)| {
                (to.is_null() || to.as_str().is_some())
                    .then(|| ((section, from.clone()), to.as_str().map(str::to_owned)))
            };
            let entries: Option<Vec<_>> =
                body.read(section, "a map from names to names or null", |value| {
                    value.entries()?.iter().map(entry).collect()
                });
            // A blank that was never filled in is no entry.
            map.0.extend(
                entries
                    .into_iter()
                    .flatten()
                    .filter(|(_, to)| to.as_deref() != Some("")),
            );
        }
        source.refuse(&body.faults).map(|()| map)
    }

    /// The target's name for `name`: the same, unless the map says otherwise.
    pub fn translate<'a>(&'a self, kind: Reference, name: &'a str) -> Option<&'a str> {
        self.0
            .get(&(section(kind), name.to_owned()))
            .map_or(Some(name), Option::as_deref)
    }

    /// The source's workspaces that it has an entry for.
    pub fn workspaces(&self) -> impl Iterator<Item = &str> {
        self.0
            .keys()
            .filter(|(found, _)| *found == section(Reference::Workspace))
            .map(|(_, name)| name.as_str())
    }

    /// The version or constraint that takes the place of `version`. Null, like no entry, keeps it.
    pub fn terraform_version<'a>(&'a self, version: &'a str) -> &'a str {
        self.0
            .get(&(VERSIONS, version.to_owned()))
            .and_then(Option::as_deref)
            .unwrap_or(version)
    }

    /// The entries to fill in for things that have no counterpart.
    pub fn blanks<'a>(unmatched: impl IntoIterator<Item = &'a (Reference, String)>) -> String {
        let mut sections: BTreeMap<_, BTreeMap<_, _>> = BTreeMap::new();
        for (kind, name) in unmatched {
            sections
                .entry(section(*kind))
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
