//! Variable sets. Projects and workspaces appear in them as IDs, for the caller to name.

use std::collections::BTreeSet;

use reqwest::Method;
use serde_json::{Value as Json, json};

use super::request::Request;
use super::wire::{Included, Resource, identifiers, to_one};
use super::{Absent, Client};
use crate::model::settings::Reference;
use crate::model::{SetName, VariableSet, Workspace};
use crate::{Code, Result};

/// A set as a list shows it, which may not be all of it.
pub(super) struct SetRow {
    pub set: VariableSet,
    pub lacks_variables: bool,
    /// Whether it may be attached to more than the row names.
    pub lacks_scope: bool,
    pub has_no_projects: bool,
    pub reports_priority: bool,
    pub reports_owner: bool,
    /// The ID of a workspace whose own list holds it.
    pub listed_for: Option<String>,
}

/// The IDs of what a set is attached to.
pub(super) struct Scope {
    pub workspaces: BTreeSet<String>,
    pub projects: BTreeSet<String>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum WithVariables {
    Yes,
    No,
}

impl SetRow {
    /// Whether the row itself shows that it applies to `workspace`, whose project is still an ID.
    pub fn names(&self, workspace: &Workspace) -> bool {
        self.set.global
            || self.set.workspaces.contains(&workspace.id)
            || workspace
                .project
                .as_ref()
                .is_some_and(|project| self.set.projects.contains(project))
    }
}

impl Client {
    pub(super) async fn sets_of_organization(&self, organization: &str) -> Result<Vec<SetRow>> {
        self.set_rows(
            &["organizations", organization, "varsets"],
            WithVariables::Yes,
        )
        .await
    }

    /// On HashiCorp's servers, the sets that apply by any route. Others may list fewer.
    pub(super) async fn sets_of_workspace(
        &self,
        id: &str,
        variables: WithVariables,
    ) -> Result<Vec<SetRow>> {
        let rows = self
            .set_rows(&["workspaces", id, "varsets"], variables)
            .await?;
        Ok(rows
            .into_iter()
            .map(|row| SetRow {
                listed_for: Some(id.to_owned()),
                ..row
            })
            .collect())
    }

    /// `None` if the server does not tell.
    pub(super) async fn scope_of_set(&self, id: &str) -> Result<Option<Scope>> {
        let request = Request::get(&["varsets", id]).query("include", "workspaces,projects");
        let Some((resource, _)) = self.one(request).await.optional()? else {
            return Ok(None);
        };
        let ids = |kind: &str, count: &str| match (
            resource.all_related(kind),
            resource.attributes()[count].as_u64(),
        ) {
            (Some(ids), _) => Some(ids.into_iter().map(str::to_owned).collect()),
            (None, Some(0)) => Some(BTreeSet::new()),
            (None, None) if kind == "projects" => Some(BTreeSet::new()),
            (None, _) => None,
        };
        let both = ids("workspaces", "workspace-count").zip(ids("projects", "project-count"));
        Ok(both.map(|(workspaces, projects)| Scope {
            workspaces,
            projects,
        }))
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
                && owner.is_none_or(|owner| {
                    owner["id"].as_str().filter(|_| owner["type"] == "projects") == owner_id
                })
        };
        self.create(Request::post(&path, data), Request::get(&path), is_it)
            .await
    }

    pub(crate) async fn update_set(&self, id: &str, set: &VariableSet) -> Result<()> {
        self.perform(Request::patch(
            &["varsets", id],
            json!({ "type": "varsets", "attributes": attributes(set) }),
        ))
        .await
    }

    pub(crate) async fn delete_set(&self, id: &str) -> Result<()> {
        self.perform(Request::new(Method::DELETE, &["varsets", id]))
            .await
    }

    /// Adds to the set's workspaces or projects.
    pub(crate) async fn attach_set(&self, id: &str, kind: Reference, ids: &[String]) -> Result<()> {
        self.perform(relating(Method::POST, id, kind, ids)).await
    }

    pub(crate) async fn detach_set(&self, id: &str, kind: Reference, ids: &[String]) -> Result<()> {
        self.perform(relating(Method::DELETE, id, kind, ids)).await
    }

    async fn set_rows(&self, path: &[&str], variables: WithVariables) -> Result<Vec<SetRow>> {
        let read = |resource: &Resource, included: &Included| self.set_row(resource, included);
        if variables == WithVariables::Yes {
            match self
                .list(Request::get(path).query("include", "vars"), read)
                .await
            {
                Err(error) if error.code() == Code::BadRequest => {}
                outcome => return outcome,
            }
        }
        self.list(Request::get(path), read).await
    }

    fn set_row(&self, resource: &Resource, included: &Included) -> Result<SetRow> {
        let count = |name: &str| resource.attributes()[name].as_u64();
        let variables = match (resource.all_included("vars", included), count("var-count")) {
            (_, Some(0)) => Some(Vec::new()),
            (Some(found), Some(count)) if found.len() as u64 != count => None,
            (found, _) => found,
        };
        let ids = |relationship| {
            resource
                .all_related(relationship)
                .into_iter()
                .flatten()
                .map(str::to_owned)
                .collect()
        };
        let is_project_owned = resource
            .linkage("parent")
            .is_some_and(|parent| parent["type"] == "projects");
        let lacks_variables = variables.is_none();
        let set = VariableSet {
            id: resource.id.clone(),
            name: SetName {
                name: self.name_of(resource, "name")?,
                project: if is_project_owned {
                    resource.related("parent").map(str::to_owned)
                } else {
                    None
                },
            },
            description: resource.text("description").unwrap_or_default().to_owned(),
            priority: resource.flag("priority"),
            global: resource.flag("global"),
            projects: ids("projects"),
            workspaces: ids("workspaces"),
            other_workspaces: 0,
            stacks: count("stack-count").map_or(
                resource.all_related("stacks").map_or(0, |ids| ids.len()),
                |count| count as usize,
            ),
            variables: self.read_variables(variables.unwrap_or_default())?,
        };
        let lacks_workspaces = match count("workspace-count") {
            Some(count) => count > set.workspaces.len() as u64,
            None => resource.all_related("workspaces").is_none(),
        };
        let lacks_projects =
            count("project-count").is_some_and(|count| count > set.projects.len() as u64);
        Ok(SetRow {
            lacks_variables,
            lacks_scope: !set.global && (lacks_workspaces || lacks_projects),
            has_no_projects: count("project-count") == Some(0),
            reports_priority: !resource.attributes()["priority"].is_null(),
            reports_owner: resource.related("parent").is_some(),
            listed_for: None,
            set,
        })
    }
}

fn relating(method: Method, set: &str, kind: Reference, ids: &[String]) -> Request {
    let kind = if kind == Reference::Project {
        "projects"
    } else {
        "workspaces"
    };
    Request::new(method, &["varsets", set, "relationships", kind])
        .data(identifiers(kind, ids))
        .repeatable()
}

fn attributes(set: &VariableSet) -> Json {
    json!({ "name": set.name.name, "description": set.description, "global": set.global, "priority": set.priority })
}
