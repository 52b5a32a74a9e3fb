//! Workspaces. What they refer to appears as IDs, for the caller to name.

use serde_json::Value as Json;

use super::Client;
use super::request::Request;
use super::wire::{Included, Resource};
use crate::model::Workspace;
use crate::model::settings::{SETTINGS, Setting};
use crate::{Code, Result};

/// From most to least. A server refuses the whole list for one name that it does not know.
const INCLUDES: [&str; 5] =
    ["vars,project,effective_tag_bindings", "project,effective_tag_bindings", "vars,project", "project", ""];

/// A workspace as a list or a lookup shows it, which may not be all of it.
pub(crate) struct Listed {
    pub workspace: Workspace,
    pub project_name: Option<String>,
    pub has_variables: bool,
    pub has_tag_bindings: bool,
    /// Whether the server says that the token may not read the variables.
    pub is_forbidden: bool,
}

impl Client {
    pub(crate) async fn find_workspace(&self, organization: &str, name: &str) -> Result<Listed> {
        let (resource, included) = self.one(Request::get(&["organizations", organization, "workspaces", name])).await?;
        self.listed(&resource, &included)
    }

    /// With as much included as the server allows. `search` only narrows: servers may ignore it.
    pub(crate) async fn workspaces(&self, organization: &str, search: Option<&str>) -> Result<Vec<Listed>> {
        let mut outcome = Ok(Vec::new());
        for include in INCLUDES {
            let mut request = Request::get(&["organizations", organization, "workspaces"]);
            for (name, value) in [("include", include), ("search[name]", search.unwrap_or_default())] {
                request = if value.is_empty() { request } else { request.query(name, value) };
            }
            outcome = self.list(request, |resource, included| self.listed(resource, included)).await;
            if !outcome.as_ref().is_err_and(|error| error.code() == Code::BadRequest) {
                break;
            }
        }
        outcome
    }

    pub(crate) async fn read_tag_bindings(&self, workspace: &mut Workspace) -> Result<()> {
        let request = Request::get(&["workspaces", &workspace.id, "effective-tag-bindings"]);
        self.list(request, |resource, _| Ok(binding(resource)))
            .await?
            .into_iter()
            .flatten()
            .for_each(|tag| bind(workspace, tag));
        Ok(())
    }

    /// Whether the organization runs operations on the server at all.
    pub(crate) async fn has_remote_operations(&self, organization: &str) -> Result<bool> {
        let (entitlements, _) = self.one(Request::get(&["organizations", organization, "entitlement-set"])).await?;
        Ok(entitlements.attributes()["operations"] != false)
    }

    fn listed(&self, resource: &Resource, included: &Included) -> Result<Listed> {
        let may_read = resource.attributes()["permissions"]["can-read-variable"].as_bool();
        // An empty list may also be what a token without access is shown.
        let variables = resource.all_included("vars", included).filter(|found| may_read.unwrap_or(!found.is_empty()));
        let bindings = resource.all_included("effective-tag-bindings", included);
        let mentions_bindings =
            ["tag-bindings", "effective-tag-bindings"].iter().any(|name| resource.linkage(name).is_some());
        let tags = resource.attributes()["tag-names"].as_array().into_iter().flatten().filter_map(Json::as_str);
        let mut listed = Listed {
            project_name: resource.related("project").and_then(|id| included.get(id)?.text("name")).map(str::to_owned),
            has_variables: variables.is_some(),
            has_tag_bindings: bindings.is_some() || !mentions_bindings,
            is_forbidden: may_read == Some(false),
            workspace: Workspace {
                id: resource.id.clone(),
                name: self.name_of(resource, "name")?,
                project: resource.related("project").map(str::to_owned),
                variables: self.read_variables(variables.unwrap_or_default())?,
                settings: SETTINGS.iter().filter_map(|setting| Some((setting, reported(resource, setting)?))).collect(),
                tags: tags.map(str::to_owned).collect(),
                lock: lock_reason(resource),
                claims_state: resource.related("current-state-version").is_some()
                    || resource.attributes()["resource-count"].as_u64() > Some(0),
                lacks_tag_bindings: !mentions_bindings,
                ..Workspace::default()
            },
        };
        bindings.into_iter().flatten().filter_map(binding).for_each(|tag| bind(&mut listed.workspace, tag));
        Ok(listed)
    }
}

/// The attribute that carries a setting, and its parent if it is nested.
pub(super) fn wire_name(setting: &Setting) -> (Option<&'static str>, String) {
    let (parent, name) =
        setting.name.split_once('.').map_or((None, setting.name), |(parent, name)| (Some(parent), name));
    (parent, if setting.refers_to.is_some() { format!("{name}-id") } else { name.to_owned() })
}

/// `None` if it is not locked.
pub(super) fn lock_reason(workspace: &Resource) -> Option<String> {
    workspace.flag("locked").then(|| workspace.text("locked-reason").unwrap_or_default().to_owned())
}

fn reported(resource: &Resource, setting: &Setting) -> Option<Json> {
    match wire_name(setting) {
        (Some(parent), name) => resource.attributes()[parent].get(name).cloned(),
        (None, _) if setting.refers_to.is_some() => Some(resource.linkage(setting.name)?["id"].clone()),
        (None, name) => resource.attributes().get(name).cloned(),
    }
}

/// Key, value, and whether it comes from the project.
fn binding(resource: &Resource) -> Option<(String, String, bool)> {
    let is_inherited = !resource.link("inherited-from").is_null() || resource.related("inherited-from").is_some();
    Some((resource.text("key")?.to_owned(), resource.text("value").unwrap_or_default().to_owned(), is_inherited))
}

fn bind(workspace: &mut Workspace, (key, value, is_inherited): (String, String, bool)) {
    if is_inherited { &mut workspace.inherited_tag_bindings } else { &mut workspace.tag_bindings }.insert(key, value);
}
