//! Workspaces: listing, showing, creating and deleting them.

use std::collections::BTreeMap;

use serde_json::{Value as Json, json};

use super::api::Api;
use super::projects::render_project;
use super::reply::{Included, Outcome, Reply, identifier, to_many, with_data};
use super::settings::{defaults, merge};
use super::variables;
use crate::{Include, Product, Workspace};

const LONG_AGO: &str = "2026-01-05T09:00:00.000Z";

impl Api<'_> {
    pub(super) fn workspace(&mut self, index: usize, path: &[&str]) -> Outcome {
        let data = self.call.data();
        let workspace = &self.world.workspaces[index];
        match (self.call.method, path) {
            ("GET", []) => self
                .check_includes()
                .map(|()| self.show_workspace(index, 200)),
            ("PATCH", []) => {
                self.world.workspaces[index] = self.configured(workspace.clone(), &data)?;
                Ok(self.show_workspace(index, 200))
            }
            ("POST", ["actions", "safe-delete"])
                if workspace.lock.is_some() || workspace.current_state().is_some() =>
            {
                Err(Reply::error(
                    409,
                    "The workspace is locked, or still manages resources",
                ))
            }
            ("DELETE", []) | ("POST", ["actions", "safe-delete"]) => {
                self.delete_workspace(index);
                Ok(Reply::empty(204))
            }
            ("POST", ["actions", action]) => self.lock_action(index, action),
            (_, ["vars" | "all-vars", ..]) => self.workspace_variables(index, path),
            ("GET", ["varsets"]) if self.profile.sets => match self.profile.product {
                Product::Terrapod => Err(Reply::not_found()),
                Product::Terrence => self.list_sets(|set| set.workspaces.contains(&workspace.id)),
                _ => self.list_sets(|set| set.applies_to(workspace)),
            },
            ("GET", ["current-state-version"]) => self.current_state(index),
            ("GET", ["state-versions"]) if self.profile.is(Product::Terrapod) => {
                self.states_of(|of| of.id == workspace.id)
            }
            ("POST", ["state-versions"]) => self.create_state(index, &data["attributes"]),
            (_, ["tag-bindings" | "effective-tag-bindings"] | ["relationships", "tags"]) => {
                self.workspace_tags(index, path)
            }
            ("PATCH", ["relationships", "ssh-key"]) if !self.profile.is(Product::Terrapod) => {
                let id = &data["attributes"]["id"];
                let key = if id.is_null() {
                    None
                } else {
                    Some(self.known(&workspace.organization, "ssh-keys", id)?)
                };
                self.world.workspaces[index].ssh_key = key;
                Ok(self.show_workspace(index, 200))
            }
            _ if self.profile.is(Product::Terrakube) => Err(Reply::not_found()),
            _ => self.attachment(index, path, &data),
        }
    }

    fn check_includes(&self) -> Result<(), Reply> {
        let is_refused = self.call.includes("vars")
            && self.profile.include_vars == Include::Refused
            || self.call.includes("effective_tag_bindings") && self.profile.is(Product::OlderTfe);
        if is_refused {
            Err(Reply::error(400, "Invalid include parameter"))
        } else {
            Ok(())
        }
    }

    pub(super) fn list_workspaces(&self, organization: &str) -> Outcome {
        self.check_includes()?;
        let mut found: Vec<_> = self
            .world
            .workspaces
            .iter()
            .filter(|workspace| {
                workspace.organization == organization && self.passes_filters(workspace)
            })
            .collect();
        if self.call.parameter("sort") == Some("name") {
            found.sort_by_key(|workspace| &workspace.name);
        }
        Ok(self.paged(found, |workspace, included| {
            self.render_workspace(workspace, included)
        }))
    }

    fn passes_filters(&self, workspace: &Workspace) -> bool {
        let (name, tags) = (
            self.call.parameter("search[name]"),
            self.call.parameter("search[tags]"),
        );
        let has_tag =
            |tag: &str| workspace.tags.contains(tag) || workspace.bindings.contains_key(tag);
        if self.profile.is(Product::Terrakube) && name.or(tags).is_none() {
            return false;
        }
        if !name.is_none_or(|part| workspace.name.contains(part))
            || !tags.is_none_or(|tags| tags.split(',').all(has_tag))
        {
            return false;
        }
        if !self.profile.is_hashicorp() {
            return true;
        }
        let matches_wildcard =
            |pattern: &str| match (pattern.starts_with('*'), pattern.ends_with('*')) {
                (true, true) => workspace.name.contains(pattern.trim_matches('*')),
                (true, false) => workspace.name.ends_with(&pattern[1..]),
                (false, true) => workspace.name.starts_with(pattern.trim_end_matches('*')),
                (false, false) => workspace.name == pattern,
            };
        self.call
            .parameter("search[wildcard-name]")
            .is_none_or(matches_wildcard)
            && self
                .call
                .parameter("search[exclude-tags]")
                .is_none_or(|tags| !tags.split(',').any(has_tag))
            && self
                .call
                .parameter("filter[project][id]")
                .is_none_or(|id| workspace.project == id)
    }

    pub(super) fn show_workspace(&self, index: usize, status: u16) -> Reply {
        let mut included = Included::default();
        let data = self.render_workspace(&self.world.workspaces[index], &mut included);
        included.beside(status, with_data(data))
    }

    pub(super) fn render_workspace(&self, workspace: &Workspace, included: &mut Included) -> Json {
        Json::from_iter([
            ("id", json!(workspace.id)),
            ("type", json!("workspaces")),
            ("attributes", self.workspace_attributes(workspace)),
            (
                "relationships",
                self.workspace_relationships(workspace, included),
            ),
        ])
    }

    fn workspace_attributes(&self, workspace: &Workspace) -> Json {
        let may_read = !self.user.closed_workspaces.contains(&workspace.name);
        let mut attributes = defaults(self.profile.product);
        for (name, value) in &workspace.settings {
            if let Some(attribute) = attributes.get_mut(name) {
                *attribute = value.clone();
            }
        }
        let created = workspace
            .created
            .map_or(LONG_AGO.to_owned(), |time| time.to_string());
        let everywhere = json!({
            "name": workspace.name, "operations": attributes["execution-mode"] != "local",
            "locked": workspace.lock.is_some(), "created-at": created,
            "updated-at": workspace.updated.map_or(created.clone(), |time| time.to_string()),
            "permissions": { "can-read-variable": may_read, "can-update-variable": may_read, "can-lock": true, "can-queue-run": true },
        });
        merge(&mut attributes, &everywhere);

        let pool = workspace.settings.get("agent-pool-id");
        let is_pinned = workspace.settings.contains_key("execution-mode");
        let reason = workspace
            .lock
            .as_ref()
            .and_then(|lock| lock.reason.as_ref());
        let resources = usize::from(workspace.current_state().is_some());
        let tags = self.tag_names(workspace);
        let has_any = |name: &str| {
            attributes[name]
                .as_array()
                .is_some_and(|list| !list.is_empty())
        };
        let particular = match self.profile.product {
            Product::Hcp => json!({
                "tag-names": tags, "locked-reason": reason, "resource-count": resources,
                "setting-overwrites": { "execution-mode": is_pinned, "agent-pool": is_pinned },
            }),
            Product::OlderTfe | Product::Terrakube => {
                json!({ "tag-names": tags, "locked-reason": reason, "resource-count": resources })
            }
            Product::Otf => json!({
                "tag-names": tags, "resource-count": 0, "agent-pool-id": pool,
                "file-triggers-enabled": has_any("trigger-patterns") || has_any("trigger-prefixes"),
                "setting-overwrites": { "execution-mode": false, "agent-pool": false },
                "permissions": { "can-update-variable": may_read, "can-lock": true, "can-queue-run": true },
            }),
            Product::Terrapod => json!({ "labels": workspace.bindings, "agent-pool-id": pool }),
            Product::Terrence => json!({
                "tag-names": tags, "locked-reason": reason, "agent-pool-id": pool,
                "setting-overwrites": { "execution-mode": is_pinned, "agent-pool": pool.is_some_and(Json::is_string) },
            }),
        };
        merge(&mut attributes, &particular);
        match self.profile.product {
            Product::Hcp if attributes["inherits-project-auto-destroy"] == true => {
                let project = self
                    .world
                    .projects
                    .iter()
                    .find(|project| project.id == workspace.project);
                attributes["auto-destroy-activity-duration"] =
                    json!(project.and_then(|found| found.auto_destroy.as_ref()));
            }
            Product::Terrapod => attributes["execution-backend"] = json!("tofu"),
            Product::Terrence if !self.profile.anonymous => {
                attributes["iac-binary"] = json!("terraform")
            }
            _ => {}
        }
        // Beside a duration the date is computed, from the last state write.
        if attributes["auto-destroy-activity-duration"].is_string() {
            attributes["auto-destroy-at"] =
                format!("{}-01-01T00:00:00Z", 2030 + workspace.states.len()).into();
        }
        attributes
    }

    fn workspace_relationships(&self, workspace: &Workspace, included: &mut Included) -> Json {
        let mut relationships = json!({ "organization": { "data": identifier("organizations", &workspace.organization) } });
        if !self.profile.is(Product::Terrapod) {
            relationships["ssh-key"] =
                json!({ "data": workspace.ssh_key.as_ref().map(|id| identifier("ssh-keys", id)) });
        }
        if self.profile.has_projects() {
            relationships["project"] =
                json!({ "data": identifier("projects", &workspace.project) });
        }
        if self.profile.has_tag_bindings() && !self.profile.is(Product::Terrapod) {
            let link = format!("/api/v2/workspaces/{}/effective-tag-bindings", workspace.id);
            relationships["effective-tag-bindings"] = json!({ "links": { "related": link } });
        }
        if !self.profile.is_hashicorp() {
            return relationships;
        }

        let pool = workspace
            .settings
            .get("agent-pool-id")
            .and_then(Json::as_str);
        let state = workspace
            .current_state()
            .map(|version| identifier("state-versions", &version.id));
        relationships["current-state-version"] = json!({ "data": state });
        relationships["agent-pool"] =
            json!({ "data": pool.map(|id| identifier("agent-pools", id)) });
        let may_read = !self.user.closed_workspaces.contains(&workspace.name);
        let vars = if may_read { &workspace.vars[..] } else { &[] };
        relationships["vars"] = to_many("vars", vars.iter().map(|var| &var.id));
        if self.call.includes("vars") && self.profile.include_vars == Include::Honoured {
            for var in vars {
                included.add(
                    &var.id,
                    variables::resource(var, ("workspaces", &workspace.id), self.profile),
                );
            }
        }
        if self.call.includes("project")
            && let Some(project) = self
                .world
                .projects
                .iter()
                .find(|project| project.id == workspace.project)
        {
            included.add(&project.id, render_project(project));
        }
        if self.call.includes("effective_tag_bindings") && self.profile.is(Product::Hcp) {
            let with_id = |tag: Json| (tag["id"].as_str().unwrap_or_default().to_owned(), tag);
            let by_id: BTreeMap<_, _> = self
                .effective_bindings(workspace)
                .into_iter()
                .map(with_id)
                .collect();
            relationships["effective-tag-bindings"] =
                to_many("effective-tag-bindings", by_id.keys());
            for (id, tag) in by_id {
                included.add(&id, tag);
            }
        }
        relationships
    }

    pub(super) fn create_workspace(&mut self, organization: &str) -> Outcome {
        let data = self.call.data();
        let mut workspace = self.world.blank_workspace(organization);
        for name in ["source-name", "source-url"] {
            workspace.settings.extend(
                data["attributes"]
                    .get(name)
                    .map(|value| (name.to_owned(), value.clone())),
            );
        }
        if !matches!(self.profile.product, Product::Terrapod | Product::Terrence) {
            workspace
                .tags
                .extend(self.tags_in(&data["relationships"]["tags"]["data"]));
        }
        let workspace = self.configured(workspace, &data)?;
        self.world.workspaces.push(workspace);
        Ok(self.show_workspace(self.world.workspaces.len() - 1, 201))
    }

    fn delete_workspace(&mut self, index: usize) {
        let gone = self.world.workspaces.remove(index).id;
        for set in &mut self.world.sets {
            set.workspaces.remove(&gone);
        }
        for workspace in &mut self.world.workspaces {
            workspace.triggers.remove(&gone);
            workspace.consumers.remove(&gone);
        }
    }
}
