//! Workspaces. What they refer to appears as IDs, for the caller to name.

use serde_json::Value as Json;

use super::Client;
use super::learnt::Identity;
use super::request::Request;
use super::wire::{Included, Resource};
use crate::model::settings::{SETTINGS, Setting, Settings};
use crate::model::{Capabilities, Lock, Product, Workspace};
use crate::{Code, Result};

/// From most to least. A server refuses the whole list for one name that it does not know.
const INCLUDES: [&str; 5] = [
    "vars,project,effective_tag_bindings",
    "project,effective_tag_bindings",
    "vars,project",
    "project",
    "",
];

/// A workspace as a list or a lookup shows it, which may not be all of it.
pub(super) struct WorkspaceRow {
    /// Boxed, since a scan moves its rows from list to list.
    pub workspace: Box<Workspace>,
    pub project_name: Option<String>,
    pub lacks_variables: bool,
    pub lacks_tag_bindings: bool,
    pub mentions_tag_bindings: bool,
    /// Whether the server says that the token may not read the variables.
    pub is_forbidden: bool,
}

impl Client {
    pub(super) async fn find_workspace(
        &self,
        organization: &str,
        name: &str,
    ) -> Result<WorkspaceRow> {
        let (resource, included) = self
            .one(Request::get(&[
                "organizations",
                organization,
                "workspaces",
                name,
            ]))
            .await?;
        self.workspace_row(&resource, &included)
    }

    /// With as much included as the server allows. `search` only narrows: servers may ignore it.
    pub(super) async fn workspaces(
        &self,
        organization: &str,
        search: &str,
    ) -> Result<Vec<WorkspaceRow>> {
        let mut outcome = Ok(Vec::new());
        for include in INCLUDES {
            let mut request = all_workspaces(organization);
            if !include.is_empty() {
                request = request.query("include", include);
            }
            if !search.is_empty() {
                request = request.query("search[name]", search);
            }
            outcome = self
                .list(request, |resource, included| {
                    self.workspace_row(resource, included)
                })
                .await;
            if !outcome
                .as_ref()
                .is_err_and(|error| error.code() == Code::BadRequest)
            {
                break;
            }
        }
        outcome
    }

    pub(crate) async fn read_tag_bindings(&self, workspace: &mut Workspace) -> Result<()> {
        let request = Request::get(&["workspaces", &workspace.id, "effective-tag-bindings"]);
        for binding in self
            .list(request, |resource, _| Ok(binding(resource)))
            .await?
            .into_iter()
            .flatten()
        {
            self.bind(workspace, binding);
        }
        Ok(())
    }

    fn workspace_row(&self, resource: &Resource, included: &Included) -> Result<WorkspaceRow> {
        self.learn_from_shape(resource);
        let attributes = resource.attributes();
        let may_read = attributes["permissions"]["can-read-variable"].as_bool();
        // An empty list may also be what a token without access is shown.
        let variables = resource
            .all_included("vars", included)
            .filter(|found| may_read.unwrap_or(!found.is_empty()));
        let bindings = resource.all_included("effective-tag-bindings", included);
        let links_bindings = ["tag-bindings", "effective-tag-bindings"]
            .iter()
            .any(|name| resource.linkage(name).is_some());
        let labels = attributes["labels"].as_object();
        let tags = attributes["tag-names"]
            .as_array()
            .into_iter()
            .flatten()
            .filter_map(Json::as_str);
        let mut row = WorkspaceRow {
            project_name: resource
                .related("project")
                .and_then(|id| included.get(id)?.text("name"))
                .map(str::to_owned),
            lacks_variables: variables.is_none(),
            lacks_tag_bindings: links_bindings && bindings.is_none() && labels.is_none(),
            mentions_tag_bindings: links_bindings || labels.is_some(),
            is_forbidden: may_read == Some(false),
            workspace: Box::new(Workspace {
                id: resource.id.clone(),
                name: self.name_of(resource, "name")?,
                project: resource.related("project").map(str::to_owned),
                variables: self.read_variables(variables.unwrap_or_default())?,
                settings: self.settings(resource),
                tags: tags.map(str::to_owned).collect(),
                lock: lock_of(resource),
                state_version: resource.related("current-state-version").map(str::to_owned),
                claims_state: resource.related("current-state-version").is_some()
                    || attributes["resource-count"].as_u64() > Some(0),
                ..Workspace::default()
            }),
        };
        for binding in bindings.into_iter().flatten().filter_map(binding) {
            self.bind(&mut row.workspace, binding);
        }
        for (key, value) in labels.into_iter().flatten() {
            if let Some(value) = value.as_str() {
                row.workspace
                    .tag_bindings
                    .insert(key.clone(), value.to_owned());
            }
        }
        Ok(row)
    }

    /// A product may report a setting that it does not have, always with the same value.
    fn settings(&self, workspace: &Resource) -> Settings {
        let server = Capabilities::of(self.product());
        let mut settings: Settings = SETTINGS
            .iter()
            .filter(|setting| server.has_setting(setting.name))
            .filter_map(|setting| Some((setting, reported(workspace, setting)?)))
            .collect();
        // Terrence keeps two flags apart that HashiCorp's servers keep equal. Only the mode's can be copied.
        if self.identity() != Identity::Known(Product::Hashicorp)
            && let Some(pool_flag) = Setting::named("setting-overwrites.agent-pool")
            && settings.reports(pool_flag.name)
        {
            settings.set(
                pool_flag,
                settings.get("setting-overwrites.execution-mode").clone(),
            );
        }
        settings
    }

    fn bind(
        &self,
        workspace: &mut Workspace,
        Binding {
            key,
            value,
            is_inherited,
        }: Binding,
    ) {
        if is_inherited {
            workspace.inherited_tag_bindings.insert(key, value);
            return;
        }
        // Terrence has one table, and shows each of its rows as both kinds of tag.
        if self.product() == Product::Terrence {
            if value.is_empty() {
                return;
            }
            workspace.tags.remove(&key);
        }
        workspace.tag_bindings.insert(key, value);
    }
}

/// The default order moves whenever a run is created.
pub(super) fn all_workspaces(organization: &str) -> Request {
    Request::get(&["organizations", organization, "workspaces"]).query("sort", "name")
}

/// The attribute that carries a setting, and its parent if it is nested.
pub(super) fn wire_name(setting: &Setting) -> (Option<&'static str>, String) {
    let (parent, name) = setting
        .name
        .split_once('.')
        .map_or((None, setting.name), |(parent, name)| (Some(parent), name));
    (
        parent,
        if setting.refers_to.is_some() {
            format!("{name}-id")
        } else {
            name.to_owned()
        },
    )
}

/// `None` if it is not locked.
pub(super) fn lock_of(workspace: &Resource) -> Option<Lock> {
    if !workspace.flag("locked") {
        return None;
    }
    Some(match workspace.attributes().get("locked-reason") {
        Some(reason) => Lock::of_reason(reason.as_str().unwrap_or_default()),
        None => Lock::Unexplained,
    })
}

fn reported(resource: &Resource, setting: &Setting) -> Option<Json> {
    match wire_name(setting) {
        (Some(parent), name) => resource.attributes()[parent].get(name).cloned(),
        (None, name) if setting.refers_to.is_some() => match resource.related(setting.name) {
            Some(id) => Some(id.into()),
            None if let Some(attribute) = resource.attributes().get(name) => {
                Some(attribute.clone())
            }
            None => resource.linkage(setting.name).map(|_| Json::Null),
        },
        (None, name) => resource.attributes().get(name).cloned(),
    }
}

struct Binding {
    key: String,
    value: String,
    is_inherited: bool,
}

fn binding(resource: &Resource) -> Option<Binding> {
    Some(Binding {
        key: resource.text("key")?.to_owned(),
        value: resource.text("value").unwrap_or_default().to_owned(),
        is_inherited: !resource.link("inherited-from").is_null()
            || resource.related("inherited-from").is_some(),
    })
}
