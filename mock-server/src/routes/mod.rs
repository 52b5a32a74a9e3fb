//! The API: which handler serves which request.

mod attachments;
mod reply;
mod sets;
mod state;
mod variables;
mod workspaces;

use std::collections::BTreeMap;

use serde_json::{Value as Json, json};

pub(crate) use reply::Reply;
use reply::{Outcome, identifier};
pub(crate) use state::md5_hex;

use crate::{Product, Profile, Project, User, World};

pub(crate) struct Call<'a> {
    pub method: &'a str,
    pub path: &'a str,
    pub query: BTreeMap<String, String>,
    pub token: Option<&'a str>,
    pub content_type: Option<&'a str>,
    pub body: &'a [u8],
    pub profile: &'a Profile,
    pub origin: String,
    pub blob_origin: String,
}

impl Call<'_> {
    pub fn document(&self) -> Json {
        serde_json::from_slice(self.body).unwrap_or_default()
    }

    pub fn data(&self) -> Json {
        self.document().get_mut("data").map(Json::take).unwrap_or_default()
    }

    fn parameter(&self, name: &str) -> Option<&str> {
        self.query.get(name).map(String::as_str)
    }

    fn includes(&self, name: &str) -> bool {
        self.parameter("include").is_some_and(|list| list.split(',').any(|entry| entry == name))
    }
}

/// One authenticated request in progress.
struct Api<'a> {
    world: &'a mut World,
    call: &'a Call<'a>,
    profile: &'a Profile,
    user: User,
}

pub(crate) fn serve(world: &mut World, call: &Call) -> Reply {
    let (profile, user) = (call.profile, call.token.and_then(|token| world.users.get(token)).cloned());
    let everything: Vec<_> = call.path.trim_matches('/').split('/').collect();
    let outcome = match (call.method, &everything[..], call.path.strip_prefix(profile.base_path), user) {
        ("GET", [".well-known", "terraform.json"], ..) => {
            let mut services = json!({ "tfe.v2": profile.base_path, "tfe.v2.1": profile.base_path, "state.v2": profile.base_path, "login.v1": { "client": "demo" } });
            if !profile.is(Product::Terrakube) {
                services["tfe.v2.2"] = profile.base_path.into();
            }
            Ok(Reply::bytes(services.to_string().into(), "application/json; charset=utf-8"))
        }
        (_, ["blob", id, kind], ..) => state::blob(world, call, id, kind),
        (_, _, Some("ping"), _) => Ok(Reply::empty(if profile.is(Product::Terrakube) { 404 } else { 204 })),
        (_, ["api", "state-versions", id, "hosted_state"], _, Some(_)) => state::download(world, call, id),
        (_, ["api", "state-versions", ..], ..) | (_, _, Some(_), None) => Err(Reply::error(401, "unauthorized")),
        ("POST" | "PATCH" | "DELETE", ..) if call.content_type != Some("application/vnd.api+json") => {
            Err(Reply::error(415, "unsupported media type"))
        }
        (_, _, Some(path), Some(user)) => {
            Api { world, call, profile, user }.route(&path.split('/').collect::<Vec<_>>())
        }
        _ => Err(Reply::not_found()),
    };
    outcome.unwrap_or_else(|refusal| refusal)
}

impl Api<'_> {
    fn route(&mut self, path: &[&str]) -> Outcome {
        let (is_hashicorp, is_terrakube) = (self.profile.is_hashicorp(), self.profile.is(Product::Terrakube));
        match (self.call.method, path) {
            ("GET", ["account", "details"]) if !is_terrakube => Ok(Reply::data(
                200,
                json!({ "id": "user-1", "type": "users", "attributes": { "username": self.user.name } }),
            )),
            (_, ["organizations", organization, rest @ ..]) if self.world.organizations.contains(*organization) => {
                self.organization(organization, rest)
            }
            (_, ["workspaces", id, rest @ ..]) => self.workspace(self.workspace_index(id)?, rest),
            (_, ["varsets", id, rest @ ..]) if self.profile.sets => self.set(id, rest),
            ("GET", ["state-versions"]) if !is_terrakube => self.list_states(),
            ("GET", ["state-versions", id]) => self.show_state(id),
            (_, ["team-workspaces", rest @ ..]) if is_hashicorp => self.team_access(rest),
            ("PATCH", ["notification-configurations", id]) => self.update_notification(id),
            ("GET", ["github-app", "installations"]) if is_hashicorp => {
                self.list_named(None, "github-app-installations")
            }
            _ => Err(Reply::not_found()),
        }
    }

    fn organization(&mut self, organization: &str, path: &[&str]) -> Outcome {
        let is_hashicorp = self.profile.is_hashicorp();
        match (self.call.method, path) {
            ("GET", ["entitlement-set"]) => Ok(Reply::data(
                200,
                json!({ "id": "org-1", "type": "entitlement-sets", "attributes": { "operations": true, "state-storage": true } }),
            )),
            ("GET", ["workspaces"]) => self.list_workspaces(organization),
            ("POST", ["workspaces"]) => self.create_workspace(organization),
            (_, ["workspaces", name]) => {
                let index = self
                    .world
                    .workspaces
                    .iter()
                    .position(|found| found.organization == organization && found.name.eq_ignore_ascii_case(name));
                self.workspace(index.ok_or_else(Reply::not_found)?, &[])
            }
            ("GET", ["varsets"]) if self.profile.sets => self.list_sets(|set| set.organization == organization),
            ("POST", ["varsets"]) if self.profile.sets => self.create_set(organization),
            ("GET", ["projects"]) if is_hashicorp => {
                let projects = self.world.projects.iter().filter(|project| project.organization == organization);
                Ok(self.paged(projects.collect(), |project, _| render_project(project)))
            }
            ("POST", ["projects"]) if is_hashicorp => self.create_project(organization),
            ("GET", [kind @ ("agent-pools" | "ssh-keys" | "teams" | "oauth-tokens")]) => {
                self.list_named(Some(organization), kind)
            }
            _ => Err(Reply::not_found()),
        }
    }

    fn create_project(&mut self, organization: &str) -> Outcome {
        let data = self.call.data();
        let name = data["attributes"]["name"]
            .as_str()
            .filter(|name| (3..=40).contains(&name.len()))
            .ok_or_else(|| Reply::invalid("Name is invalid"))?;
        if self
            .world
            .projects
            .iter()
            .any(|project| project.organization == organization && project.name.eq_ignore_ascii_case(name))
        {
            return Err(Reply::invalid("Name has already been taken"));
        }
        let project = self.world.project(organization, name);
        project.bindings.extend(workspaces::bindings_in(&data["relationships"]["tag-bindings"]["data"]));
        Ok(Reply::data(201, render_project(project)))
    }

    fn list_named(&self, organization: Option<&str>, kind: &str) -> Outcome {
        let found = self
            .world
            .named
            .iter()
            .filter(|named| named.kind == kind && organization.is_none_or(|name| named.organization == name));
        let label = if kind == "oauth-tokens" { "service-provider-user" } else { "name" };
        Ok(self.paged(
            found.collect(),
            |named, _| json!({ "id": named.id, "type": kind, "attributes": { label: named.name } }),
        ))
    }

    fn workspace_index(&self, id: &str) -> Result<usize, Reply> {
        self.world.workspaces.iter().position(|workspace| workspace.id == id).ok_or_else(Reply::not_found)
    }

    /// The ID in `value`, if the organization has such a thing.
    fn known(&self, organization: &str, kind: &str, value: &Json) -> Result<String, Reply> {
        let id = value.as_str().unwrap_or_default();
        let exists = match kind {
            "projects" => {
                self.world.projects.iter().any(|project| project.id == id && project.organization == organization)
            }
            "workspaces" => self
                .world
                .workspaces
                .iter()
                .any(|workspace| workspace.id == id && workspace.organization == organization),
            _ => self
                .world
                .named
                .iter()
                .any(|named| named.id == id && named.kind == kind && named.organization == organization),
        };
        if exists { Ok(id.to_owned()) } else { Err(Reply::invalid(&format!("No such {kind}: {id}"))) }
    }

    fn all_known(&self, organization: &str, kind: &str, identifiers: &Json) -> Result<Vec<String>, Reply> {
        identifiers
            .as_array()
            .into_iter()
            .flatten()
            .map(|identifier| self.known(organization, kind, &identifier["id"]))
            .collect()
    }
}

fn render_project(project: &Project) -> Json {
    json!({
        "id": project.id,
        "type": "projects",
        "attributes": { "name": project.name, "auto-destroy-activity-duration": project.auto_destroy },
        "relationships": { "organization": { "data": identifier("organizations", &project.organization) } },
    })
}
