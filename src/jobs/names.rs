//! Between the API's IDs and the names that people and snapshots use.

use std::collections::{BTreeMap, BTreeSet};

use crate::api::{Absent, Client};
use crate::model::settings::Reference;
use crate::model::{SetName, Workspace};
use crate::{Code, Diagnostic, Result};

/// What one organization's things are called.
#[derive(Clone, Debug, Default)]
pub(crate) struct Names {
    by_id: BTreeMap<String, String>,
    ids: BTreeMap<(Reference, String), String>,
    pub sets: BTreeMap<SetName, String>,
    loaded: BTreeSet<Reference>,
}

impl Names {
    pub fn insert(&mut self, kind: Reference, id: &str, name: &str) {
        self.by_id.insert(id.to_owned(), name.to_owned());
        self.ids.insert((kind, name.to_owned()), id.to_owned());
    }

    /// Lists each kind, once. What may not be listed, or shares its name, goes by its ID.
    pub async fn load(
        &mut self,
        client: &Client,
        organization: &str,
        kinds: impl IntoIterator<Item = Reference>,
    ) -> Result<()> {
        let kinds: Vec<_> = kinds.into_iter().filter(|kind| self.loaded.insert(*kind)).collect();
        let lists = futures_util::future::join_all(kinds.iter().map(|kind| client.names(organization, *kind))).await;
        for (kind, list) in kinds.into_iter().zip(lists) {
            let mut list = list.optional()?.unwrap_or_default();
            list.sort_by(|a, b| a.1.cmp(&b.1));
            for namesakes in list.chunk_by(|a, b| a.1 == b.1) {
                namesakes
                    .iter()
                    .for_each(|(id, name)| self.insert(kind, id, if namesakes.len() == 1 { name } else { id }));
            }
        }
        Ok(())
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
        self.ids.get(&(kind, name.to_owned())).cloned().ok_or_else(|| absent(format!("{} \"{name}\"", kind.noun())))
    }

    pub fn set_id(&self, name: &SetName) -> Result<String> {
        self.sets.get(name).cloned().ok_or_else(|| absent(name.to_string()))
    }

    /// Replaces the IDs in the workspaces' settings and team access by names.
    pub async fn spell_out(
        &mut self,
        client: &Client,
        organization: &str,
        mut workspaces: Vec<&mut Workspace>,
    ) -> Result<()> {
        let kinds: BTreeSet<_> =
            workspaces.iter().flat_map(|workspace| workspace.references()).map(|(kind, _)| kind).collect();
        self.load(client, organization, kinds).await?;
        for workspace in &mut workspaces {
            let named = workspace.settings.iter().map(|(setting, value)| {
                match value.as_str().filter(|_| setting.refers_to.is_some()) {
                    Some(id) => (setting, self.name_or_id(id).into()),
                    None => (setting, value.clone()),
                }
            });
            workspace.settings = named.collect();
            workspace.access = std::mem::take(&mut workspace.access)
                .into_iter()
                .map(|(team, access)| (self.name_or_id(&team), access))
                .collect();
        }
        Ok(())
    }
}

fn absent(what: String) -> crate::Error {
    Diagnostic::error(Code::Unmatched, format!("It needs {what}, which does not exist")).into()
}
