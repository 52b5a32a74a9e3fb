//! Between the API's IDs and the names that people and snapshots use.

use std::collections::{BTreeMap, BTreeSet};

use super::settings::Reference;
use super::{Configuration, SetName, Workspace};
use crate::{Code, Diagnostic, Result};

/// What one organization's things are called.
#[derive(Clone, Debug, Default)]
pub(crate) struct Names {
    by_id: BTreeMap<String, String>,
    ids: BTreeMap<(Reference, String), String>,
    pub sets: BTreeMap<SetName, String>,
    /// The kinds whose lists have been taken in whole.
    pub listed: BTreeSet<Reference>,
}

impl Names {
    pub fn insert(&mut self, kind: Reference, id: &str, name: &str) {
        self.by_id.insert(id.to_owned(), name.to_owned());
        self.ids.insert((kind, name.to_owned()), id.to_owned());
    }

    /// Takes in a whole list of IDs and names. Those that share a name go by their IDs.
    pub fn insert_all(&mut self, kind: Reference, mut list: Vec<(String, String)>) {
        self.listed.insert(kind);
        list.sort_by(|a, b| a.1.cmp(&b.1));
        for namesakes in list.chunk_by(|a, b| a.1 == b.1) {
            for (id, name) in namesakes.iter() {
                self.insert(kind, id, if namesakes.len() == 1 { name } else { id });
            }
        }
    }

    /// The name of what `given` is the name or the ID of. Projects match in any case.
    pub fn find(&self, kind: Reference, given: &str) -> Option<String> {
        let name = self.name(given).unwrap_or(given);
        let in_any_case = || {
            self.all(kind)
                .find(|known| kind == Reference::Project && known.eq_ignore_ascii_case(name))
        };
        self.ids
            .contains_key(&(kind, name.to_owned()))
            .then_some(name)
            .or_else(in_any_case)
            .map(str::to_owned)
    }

    pub fn name(&self, id: &str) -> Option<&str> {
        self.by_id.get(id).map(String::as_str)
    }

    pub fn name_or_id(&self, id: &str) -> String {
        self.name(id).unwrap_or(id).to_owned()
    }

    pub fn all(&self, kind: Reference) -> impl Iterator<Item = &str> {
        self.ids
            .range((kind, String::new())..)
            .take_while(move |((found, _), _)| *found == kind)
            .map(|((_, name), _)| name.as_str())
    }

    pub fn id(&self, kind: Reference, name: &str) -> Result<String> {
        let unlisted = || kind.is_id(name).then(|| name.to_owned());
        self.ids
            .get(&(kind, name.to_owned()))
            .cloned()
            .or_else(unlisted)
            .ok_or_else(|| absent(format!("{} \"{name}\"", kind.noun())))
    }

    pub fn set_id(&self, name: &SetName) -> Result<String> {
        self.sets
            .get(name)
            .cloned()
            .ok_or_else(|| absent(name.to_string()))
    }

    /// The configuration as the API takes it.
    pub fn with_ids(&self, configuration: &Configuration) -> Result<Configuration> {
        let settings = configuration.settings.iter().map(|(setting, value)| {
            match setting.refers_to.zip(value.as_str()) {
                Some((kind, name)) => Ok((setting, self.id(kind, name)?.into())),
                None => Ok((setting, value.clone())),
            }
        });
        let project = configuration
            .project
            .as_ref()
            .map(|name| self.id(Reference::Project, name))
            .transpose()?;
        Ok(Configuration {
            project,
            settings: settings.collect::<Result<_>>()?,
            ..configuration.clone()
        })
    }

    /// Replaces the IDs in the workspace's settings and team access by names.
    pub fn spell_out(&mut self, workspace: &mut Workspace) {
        // What a workspace refers to exists, even if it may not be listed.
        for (kind, id) in workspace.references() {
            if self.find(kind, id).is_none() {
                self.insert(kind, id, id);
            }
        }
        let ids = workspace.settings.iter().filter_map(|(setting, value)| {
            Some((
                setting,
                value.as_str().filter(|_| setting.refers_to.is_some())?,
            ))
        });
        for (setting, name) in ids
            .map(|(setting, id)| (setting, self.name_or_id(id)))
            .collect::<Vec<_>>()
        {
            workspace.settings.set(setting, name.into());
        }
        workspace.access = std::mem::take(&mut workspace.access)
            .into_iter()
            .map(|(team, access)| (self.name_or_id(&team), access))
            .collect();
    }
}

fn absent(what: String) -> crate::Error {
    Diagnostic::error(
        Code::Unmatched,
        format!("It needs {what}, which does not exist"),
    )
    .into()
}
