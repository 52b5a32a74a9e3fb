//! The API: which handler serves which request.

mod api;
mod attachments;
mod locks;
mod paging;
mod projects;
mod reply;
mod sets;
mod settings;
mod state;
mod tags;
mod variables;
mod workspaces;

use serde_json::{Value as Json, json};

use api::Api;
pub(crate) use api::Call;
pub(crate) use reply::Reply;
use reply::{Outcome, identifier};

use crate::{Product, User, World};

pub(crate) fn serve(world: &mut World, call: &Call) -> Reply {
    let (profile, user) = (
        call.profile,
        call.token.and_then(|token| world.users.get(token)).cloned(),
    );
    let everything: Vec<_> = call.path.trim_matches('/').split('/').collect();
    let outcome = match (
        call.method,
        &everything[..],
        call.path.strip_prefix(profile.base_path),
        user,
    ) {
        ("GET", [".well-known", "terraform.json"], ..) => {
            let mut services = json!({ "tfe.v2": profile.base_path, "tfe.v2.1": profile.base_path, "state.v2": profile.base_path, "login.v1": { "client": "demo" }, "modules.v1": "/api/registry/v1/modules/" });
            if !profile.is(Product::Terrakube) {
                services["tfe.v2.2"] = profile.base_path.into();
            }
            Ok(Reply::bytes(
                services.to_string().into(),
                "application/json; charset=utf-8",
            ))
        }
        (_, ["blob", id, kind], ..) => state::blob(world, call, id, kind),
        (_, _, Some("ping"), _) => Ok(Reply::empty(if profile.is(Product::Terrakube) {
            404
        } else {
            204
        })),
        (_, ["api", "state-versions", id, "hosted_state"], _, Some(_)) => {
            state::download(world, call, id)
        }
        (_, ["api", "state-versions", ..], ..) | (_, _, Some(_), None) => {
            Err(Reply::error(401, "unauthorized"))
        }
        ("POST" | "PATCH" | "DELETE", ..)
            if !call.body.is_empty() && call.content_type != Some("application/vnd.api+json") =>
        {
            Err(Reply::error(415, "unsupported media type"))
        }
        (_, _, Some(path), Some(user)) => Api {
            world,
            call,
            profile,
            user,
        }
        .route(&path.trim_end_matches('/').split('/').collect::<Vec<_>>()),
        _ => Err(Reply::not_found()),
    };
    match outcome {
        Ok(reply) => reply,
        Err(refusal) if profile.is(Product::Terrapod) => refusal.with_bare_detail(),
        Err(refusal) => refusal,
    }
}

impl Api<'_> {
    fn route(&mut self, path: &[&str]) -> Outcome {
        let (has_projects, is_terrakube) = (
            self.profile.has_projects(),
            self.profile.is(Product::Terrakube),
        );
        match (self.call.method, path) {
            ("GET", ["account", "details"]) if !is_terrakube => Ok(Reply::data(
                200,
                json!({ "id": "user-1", "type": "users", "attributes": { "username": self.user.name } }),
            )),
            (_, ["organizations", organization, rest @ ..])
                if self.world.organizations.contains(*organization) =>
            {
                self.organization(organization, rest)
            }
            (_, ["workspaces", id, rest @ ..]) => self.workspace(self.workspace_index(id)?, rest),
            (_, ["varsets", id, rest @ ..]) if self.profile.sets => self.set(id, rest),
            (_, ["projects", id, rest @ ..]) if has_projects => self.project(id, rest),
            ("POST", ["tags", id, "relationships", "workspaces"]) => self.tag_workspaces(id),
            ("GET", ["state-versions"]) if !is_terrakube && !self.profile.is(Product::Terrapod) => {
                self.list_states()
            }
            ("GET", ["state-versions", id]) => self.show_state(id),
            (_, ["team-workspaces", rest @ ..]) if has_projects => self.team_access(rest),
            ("PATCH", ["notification-configurations", id]) => self.update_notification(id),
            ("GET", ["github-app", "installations"]) if self.profile.is_hashicorp() => {
                self.list_named(None, "github-app-installations")
            }
            _ => Err(Reply::not_found()),
        }
    }

    fn organization(&mut self, organization: &str, path: &[&str]) -> Outcome {
        let (has_projects, is_otf) = (self.profile.has_projects(), self.profile.is(Product::Otf));
        match (self.call.method, path) {
            ("GET", []) => Ok(Reply::data(200, self.render_organization(organization))),
            ("GET", ["entitlement-set"]) => Ok(Reply::data(
                200,
                json!({ "id": "org-1", "type": "entitlement-sets", "attributes": { "operations": true, "state-storage": true } }),
            )),
            ("GET", ["workspaces"]) => self.list_workspaces(organization),
            ("POST", ["workspaces"]) => self.create_workspace(organization),
            (_, ["workspaces", name, rest @ ..])
                if rest.is_empty() || rest == ["actions", "safe-delete"] =>
            {
                let index = self.world.workspaces.iter().position(|found| {
                    found.organization == organization && found.name.eq_ignore_ascii_case(name)
                });
                self.workspace(index.ok_or_else(Reply::not_found)?, rest)
            }
            ("GET", ["varsets"]) if self.profile.sets => {
                self.list_sets(|set| set.organization == organization)
            }
            ("POST", ["varsets"]) if self.profile.sets => self.create_set(organization),
            ("GET", ["projects"]) if has_projects => self.list_projects(organization),
            ("POST", ["projects"]) if has_projects => self.create_project(organization),
            ("GET" | "DELETE", ["tags"]) => self.organization_tags(organization),
            ("GET", ["oauth-tokens"]) if is_otf => Err(Reply::not_found()),
            ("GET", ["oauth-clients"]) if is_otf => {
                self.list_named(Some(organization), "oauth-tokens")
            }
            ("GET", [kind @ ("agent-pools" | "ssh-keys" | "teams" | "oauth-tokens")]) => {
                self.list_named(Some(organization), kind)
            }
            _ => Err(Reply::not_found()),
        }
    }

    fn render_organization(&self, name: &str) -> Json {
        let mut attributes = json!({ "name": name, "email": "owner@example.test", "permissions": { "can-update": true } });
        let mut relationships = json!({});
        if self.profile.has_projects() {
            let User {
                hidden_sets,
                cannot_list_sets,
                seems_to_read_all_sets,
                ..
            } = &self.user;
            let reads_all = *seems_to_read_all_sets || hidden_sets.is_empty() && !cannot_list_sets;
            attributes["permissions"]["can-read-varsets"] = reads_all.into();
            let default = self
                .world
                .projects
                .iter()
                .find(|project| project.organization == name);
            relationships["default-project"] =
                json!({ "data": default.map(|project| identifier("projects", &project.id)) });
        }
        match self.profile.product {
            Product::Hcp | Product::Otf => attributes["default-execution-mode"] = json!("remote"),
            Product::Terrence if !self.profile.anonymous => {
                attributes["default-iac-binary"] = json!("terraform")
            }
            _ => {}
        }
        json!({ "id": name, "type": "organizations", "attributes": attributes, "relationships": relationships })
    }

    fn list_named(&self, organization: Option<&str>, kind: &str) -> Outcome {
        let found = self.world.named.iter().filter(|named| {
            named.kind == kind && organization.is_none_or(|name| named.organization == name)
        });
        let label = if kind == "oauth-tokens" && !self.profile.is(Product::Otf) {
            "service-provider-user"
        } else {
            "name"
        };
        Ok(self.paged(
            found.collect(),
            |named, _| json!({ "id": named.id, "type": kind, "attributes": { label: named.name } }),
        ))
    }

    fn workspace_index(&self, id: &str) -> Result<usize, Reply> {
        self.world
            .workspaces
            .iter()
            .position(|workspace| workspace.id == id)
            .ok_or_else(Reply::not_found)
    }

    /// The ID in `value`, if the organization has such a thing.
    fn known(&self, organization: &str, kind: &str, value: &Json) -> Result<String, Reply> {
        let id = value.as_str().unwrap_or_default();
        let exists = match kind {
            "projects" => self
                .world
                .projects
                .iter()
                .any(|project| project.id == id && project.organization == organization),
            "workspaces" => self
                .world
                .workspaces
                .iter()
                .any(|workspace| workspace.id == id && workspace.organization == organization),
            _ => self.world.named.iter().any(|named| {
                named.id == id && named.kind == kind && named.organization == organization
            }),
        };
        if exists {
            Ok(id.to_owned())
        } else {
            Err(Reply::invalid(&format!("No such {kind}: {id}")))
        }
    }

    fn all_known(
        &self,
        organization: &str,
        kind: &str,
        identifiers: &Json,
    ) -> Result<Vec<String>, Reply> {
        identifiers
            .as_array()
            .into_iter()
            .flatten()
            .map(|identifier| self.known(organization, kind, &identifier["id"]))
            .collect()
    }
}
