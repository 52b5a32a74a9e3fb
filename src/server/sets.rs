//! Variable sets. Projects and workspaces appear in them as IDs, for the caller to name.

use serde_json::{Value as Json, json};

use super::request::Request;
use super::wire::{Included, Resource, identifiers, to_one};
use super::{Absent, Client, Owner};
use crate::model::settings::Reference;
use crate::model::{SetName, VariableSet};
use crate::{Code, Diagnostic, Result};

impl Client {
    pub(crate) async fn sets_of_organization(&self, organization: &str) -> Result<Vec<VariableSet>> {
        self.sets(&["organizations", organization, "varsets"], None).await
    }

    /// The sets that apply to a workspace, by any route.
    pub(crate) async fn sets_of_workspace(&self, id: &str) -> Result<Vec<VariableSet>> {
        self.sets(&["workspaces", id, "varsets"], Some(id)).await
    }

    /// Creates it empty and unattached, since some servers ignore what is sent inline. Returns its ID.
    pub(crate) async fn create_set(
        &self,
        organization: &str,
        set: &VariableSet,
        owner_id: Option<&str>,
    ) -> Result<String> {
        let path = ["organizations", organization, "varsets"];
        let mut data = json!({ "type": "varsets", "attributes": attributes(set) });
        if let Some(project) = owner_id {
            data["relationships"] = json!({ "parent": to_one("projects", project) });
        }
        let is_it = |found: &Resource| {
            let owner = found.linkage("parent").filter(|parent| !parent.is_null());
            found.text("name") == Some(&set.name.name)
                && owner.is_none_or(|owner| owner["id"].as_str().filter(|_| owner["type"] == "projects") == owner_id)
        };
        self.create(Request::post(&path, data), Request::get(&path), is_it).await
    }

    pub(crate) async fn update_set(&self, id: &str, set: &VariableSet) -> Result<()> {
        self.perform(Request::patch(&["varsets", id], json!({ "type": "varsets", "attributes": attributes(set) })))
            .await
    }

    /// Adds to the set's workspaces or projects.
    pub(crate) async fn attach_set(&self, id: &str, kind: Reference, ids: &[String]) -> Result<()> {
        let kind = if kind == Reference::Project { "projects" } else { "workspaces" };
        self.perform(Request::post(&["varsets", id, "relationships", kind], identifiers(kind, ids)).repeatable()).await
    }

    async fn sets(&self, path: &[&str], workspace: Option<&str>) -> Result<Vec<VariableSet>> {
        let read = |resource: &Resource, included: &Included| self.set(resource, included);
        let listed = match self.list(Request::get(path).query("include", "vars"), read).await {
            Err(error) if error.code() == Code::BadRequest => self.list(Request::get(path), read).await,
            listed => listed,
        };
        let (mut sets, incomplete): (Vec<_>, Vec<_>) = listed?.into_iter().partition(|(_, is_complete)| *is_complete);
        let completions = incomplete.into_iter().map(|(set, _)| self.complete(set, workspace));
        for set in self.observer().track("Reading variable sets", completions).await {
            sets.push((set?, true));
        }
        let mut sets: Vec<_> = sets.into_iter().map(|(set, _)| set).collect();
        sets.sort_by(|a, b| a.name.cmp(&b.name));
        Ok(sets)
    }

    /// The set, and whether all its variables came along.
    fn set(&self, resource: &Resource, included: &Included) -> Result<(VariableSet, bool)> {
        let name = self.name_of(resource, "name")?;
        let count = resource.attributes()["var-count"].as_u64();
        let variables = resource
            .all_included("vars", included)
            .filter(|found| count.is_none_or(|count| count == found.len() as u64));
        let ids = |relationship| resource.all_related(relationship).into_iter().flatten().map(str::to_owned).collect();
        let is_project_owned = resource.linkage("parent").is_some_and(|parent| parent["type"] == "projects");
        let is_complete = variables.is_some();
        let set = VariableSet {
            id: resource.id.clone(),
            name: SetName { name, project: resource.related("parent").filter(|_| is_project_owned).map(str::to_owned) },
            description: resource.text("description").unwrap_or_default().to_owned(),
            priority: resource.flag("priority"),
            global: resource.flag("global"),
            lacks_owner: resource.related("parent").is_none(),
            lacks_priority: resource.attributes()["priority"].is_null(),
            projects: ids("projects"),
            workspaces: ids("workspaces"),
            variables: self.read_variables(variables.unwrap_or_default())?,
        };
        Ok((set, is_complete))
    }

    /// A token that may not open the set itself may still read it through a workspace.
    async fn complete(&self, set: VariableSet, workspace: Option<&str>) -> Result<VariableSet> {
        let mut variables = self.variables(Owner::Set(&set.id)).await.optional()?;
        if let (None, Some(workspace)) = (&variables, workspace) {
            variables = self
                .variables_at(&["workspaces", workspace, "varsets", &set.id, "relationships", "vars"])
                .await
                .optional()?;
        }
        let variables = variables.ok_or_else(|| {
            Diagnostic::error(Code::NotFound, format!("The variables of {} cannot be read", set.name))
        })?;
        Ok(VariableSet { variables, ..set })
    }
}

fn attributes(set: &VariableSet) -> Json {
    json!({ "name": set.name.name, "description": set.description, "global": set.global, "priority": set.priority })
}
