//! Workspaces: listing, settings, tags and locks.

use serde_json::{Value as Json, json};

use super::reply::{Included, Outcome, Reply, identifier, to_many, with_included};
use super::{Api, render_project, variables};
use crate::world::fresh_id;
use crate::{Include, Lock, Product, Workspace};

/// The writable attributes that a product has, with their defaults.
fn defaults(product: Product) -> Json {
    let mut settings = json!({
        "description": null, "working-directory": null, "terraform-version": "latest", "execution-mode": "remote", "vcs-repo": null,
        "auto-apply": false, "queue-all-runs": false, "allow-destroy-plan": true, "speculative-enabled": true,
        "file-triggers-enabled": true, "structured-run-output-enabled": true, "trigger-prefixes": [], "trigger-patterns": [],
        "global-remote-state": false, "source-name": null, "source-url": null,
    });
    let newer = match product {
        Product::Hcp => json!({
            "assessments-enabled": false, "auto-apply-run-trigger": false, "project-remote-state": false, "hyok-enabled": false,
            "auto-destroy-at": null, "auto-destroy-activity-duration": null, "inherits-project-auto-destroy": true,
        }),
        Product::OlderTfe => json!({ "assessments-enabled": false, "description": "" }),
        _ => json!({}),
    };
    merge(&mut settings, &newer);
    settings
}

fn merge(target: &mut Json, changes: &Json) {
    changes.as_object().into_iter().flatten().for_each(|(name, value)| target[name] = value.clone());
}

pub(super) fn bindings_in(list: &Json) -> impl Iterator<Item = (String, String)> {
    let text = |binding: &Json, name: &str| binding["attributes"][name].as_str().unwrap_or_default().to_owned();
    list.as_array().into_iter().flatten().map(move |binding| (text(binding, "key"), text(binding, "value")))
}

impl Api<'_> {
    pub(super) fn workspace(&mut self, index: usize, path: &[&str]) -> Outcome {
        let (data, is_hcp) = (self.call.data(), self.profile.is(Product::Hcp));
        match (self.call.method, path) {
            ("GET", []) => self.check_includes().map(|()| self.show_workspace(index, 200)),
            ("PATCH", []) => {
                self.world.workspaces[index] = self.configured(self.world.workspaces[index].clone(), &data)?;
                Ok(self.show_workspace(index, 200))
            }
            ("POST", ["actions", action]) => self.lock_action(index, action),
            (_, ["vars" | "all-vars", ..]) => self.workspace_variables(index, path),
            ("GET", ["varsets"]) if self.profile.sets => {
                self.list_sets(|set| set.applies_to(&self.world.workspaces[index]))
            }
            ("GET", ["current-state-version"]) => self.current_state(index),
            ("POST", ["state-versions"]) => self.create_state(index, &data["attributes"]),
            ("GET", ["effective-tag-bindings"]) if is_hcp => {
                Ok(Reply::data(200, self.effective_bindings(&self.world.workspaces[index]).into()))
            }
            ("PATCH", ["tag-bindings"]) if is_hcp => {
                self.world.workspaces[index].bindings.extend(bindings_in(&data));
                Ok(Reply::data(200, data))
            }
            ("POST", ["relationships", "tags"]) => {
                let names = data.as_array().into_iter().flatten().filter_map(|tag| tag["attributes"]["name"].as_str());
                self.world.workspaces[index].tags.extend(names.map(str::to_owned));
                Ok(Reply::empty(204))
            }
            ("PATCH", ["relationships", "ssh-key"]) => {
                let (id, organization) = (&data["attributes"]["id"], &self.world.workspaces[index].organization);
                self.world.workspaces[index].ssh_key =
                    if id.is_null() { None } else { Some(self.known(organization, "ssh-keys", id)?) };
                Ok(self.show_workspace(index, 200))
            }
            _ if self.profile.is(Product::Terrakube) => Err(Reply::not_found()),
            _ => self.attachment(index, path, &data),
        }
    }

    fn check_includes(&self) -> Result<(), Reply> {
        let is_refused = self.call.includes("vars") && self.profile.include_vars == Include::Refused
            || self.call.includes("effective_tag_bindings") && self.profile.is(Product::OlderTfe);
        if is_refused { Err(Reply::error(400, "Invalid include parameter")) } else { Ok(()) }
    }

    pub(super) fn list_workspaces(&self, organization: &str) -> Outcome {
        self.check_includes()?;
        let (name, tags) = (self.call.parameter("search[name]"), self.call.parameter("search[tags]"));
        let is_wanted = |workspace: &&Workspace| {
            workspace.organization == organization
                && name.is_none_or(|part| workspace.name.contains(part))
                && tags.is_none_or(|tags| {
                    tags.split(',').all(|tag| workspace.tags.contains(tag) || workspace.bindings.contains_key(tag))
                })
                && (name.or(tags).is_some() || !self.profile.is(Product::Terrakube))
        };
        Ok(self.paged(self.world.workspaces.iter().filter(is_wanted).collect(), |workspace, included| {
            self.render_workspace(workspace, included)
        }))
    }

    fn show_workspace(&self, index: usize, status: u16) -> Reply {
        let mut included = Included::new();
        let data = self.render_workspace(&self.world.workspaces[index], &mut included);
        Reply::document(status, &with_included(data, included))
    }

    pub(super) fn render_workspace(&self, workspace: &Workspace, included: &mut Included) -> Json {
        let may_read = !self.user.closed_workspaces.contains(&workspace.name);
        let mut attributes = defaults(self.profile.product);
        for (name, value) in &workspace.settings {
            attributes.get_mut(name).into_iter().for_each(|attribute| *attribute = value.clone());
        }
        let reported = json!({
            "name": workspace.name, "tag-names": workspace.tags, "operations": attributes["execution-mode"] != "local",
            "locked": workspace.lock.is_some(), "locked-reason": workspace.lock.as_ref().and_then(|lock| lock.reason.as_ref()),
            "created-at": "2026-01-05T09:00:00.000Z", "resource-count": usize::from(workspace.current_state().is_some()),
            "permissions": { "can-read-variable": may_read, "can-update-variable": may_read, "can-lock": true, "can-queue-run": true },
        });
        merge(&mut attributes, &reported);
        let pool = workspace.settings.get("agent-pool-id").and_then(Json::as_str);
        let mut relationships = json!({
            "organization": { "data": identifier("organizations", &workspace.organization) },
            "agent-pool": { "data": pool.map(|id| identifier("agent-pools", id)) },
            "ssh-key": { "data": workspace.ssh_key.as_ref().map(|id| identifier("ssh-keys", id)) },
        });

        let project = self.world.projects.iter().find(|project| project.id == workspace.project);
        if self.profile.is_hashicorp() {
            let vars = if may_read { &workspace.vars[..] } else { &[] };
            relationships["vars"] = to_many("vars", vars.iter().map(|var| &var.id));
            relationships["project"] = json!({ "data": identifier("projects", &workspace.project) });
            included.extend(
                project
                    .filter(|_| self.call.includes("project"))
                    .map(|project| (project.id.clone(), render_project(project))),
            );
            if self.call.includes("vars") && self.profile.include_vars == Include::Honoured {
                included.extend(
                    vars.iter().map(|var| {
                        (var.id.clone(), variables::render(var, ("workspaces", &workspace.id), self.profile))
                    }),
                );
            }
        }
        if self.profile.is(Product::Hcp) {
            let is_pinned = workspace.settings.contains_key("execution-mode");
            attributes["setting-overwrites"] = json!({ "execution-mode": is_pinned, "agent-pool": is_pinned });
            if attributes["inherits-project-auto-destroy"] == true {
                attributes["auto-destroy-activity-duration"] =
                    project.and_then(|project| project.auto_destroy.clone()).into();
            }
            relationships["effective-tag-bindings"] = json!({ "links": { "related": format!("/api/v2/workspaces/{}/effective-tag-bindings", workspace.id) } });
            if self.call.includes("effective_tag_bindings") {
                let by_id: Included = self
                    .effective_bindings(workspace)
                    .into_iter()
                    .map(|tag| (tag["id"].as_str().unwrap_or_default().to_owned(), tag))
                    .collect();
                relationships["effective-tag-bindings"] = to_many("effective-tag-bindings", by_id.keys());
                included.extend(by_id);
            }
        }
        Json::from_iter([
            ("id", json!(workspace.id)),
            ("type", json!("workspaces")),
            ("attributes", attributes),
            ("relationships", relationships),
        ])
    }

    fn effective_bindings(&self, workspace: &Workspace) -> Vec<Json> {
        let render = |owner: &str, (key, value): (&String, &String)| {
            let links = if owner == workspace.id {
                json!({})
            } else {
                json!({ "inherited-from": format!("/api/v2/projects/{owner}") })
            };
            json!({ "id": format!("tb-{owner}-{key}"), "type": "effective-tag-bindings", "attributes": { "key": key, "value": value }, "links": links })
        };
        let inherited = self
            .world
            .projects
            .iter()
            .filter(|project| project.id == workspace.project)
            .flat_map(|project| &project.bindings);
        let inherited = inherited
            .filter(|(key, _)| !workspace.bindings.contains_key(*key))
            .map(|binding| render(&workspace.project, binding));
        workspace.bindings.iter().map(|binding| render(&workspace.id, binding)).chain(inherited).collect()
    }

    pub(super) fn create_workspace(&mut self, organization: &str) -> Outcome {
        let (data, project) = (self.call.data(), self.world.project(organization, "Default Project").id.clone());
        let mut workspace =
            Workspace { id: fresh_id("ws"), organization: organization.to_owned(), project, ..Workspace::default() };
        for name in ["source-name", "source-url"] {
            workspace.settings.extend(data["attributes"].get(name).map(|value| (name.to_owned(), value.clone())));
        }
        let tags = data["relationships"]["tags"]["data"].as_array().into_iter().flatten();
        workspace.tags.extend(tags.filter_map(|tag| tag["attributes"]["name"].as_str()).map(str::to_owned));
        let workspace = self.configured(workspace, &data)?;
        self.world.workspaces.push(workspace);
        Ok(self.show_workspace(self.world.workspaces.len() - 1, 201))
    }

    fn configured(&self, mut workspace: Workspace, data: &Json) -> Result<Workspace, Reply> {
        let (attributes, relationships, known) =
            (&data["attributes"], &data["relationships"], defaults(self.profile.product));
        let is_hcp = self.profile.is(Product::Hcp);
        for (name, value) in attributes.as_object().into_iter().flatten() {
            match name.as_str() {
                "name" => workspace.name = value.as_str().unwrap_or_default().to_owned(),
                "source-name" | "source-url" => {}
                "vcs-repo" if value.is_object() => merge(workspace.settings.entry(name).or_insert(Json::Null), value),
                _ if known.get(name).is_some() || name == "agent-pool-id" => {
                    drop(workspace.settings.insert(name.clone(), value.clone()))
                }
                _ => {}
            }
        }
        if attributes.get("auto-destroy-activity-duration").is_some_and(Json::is_string) {
            workspace.settings.insert("inherits-project-auto-destroy".into(), false.into());
        }
        match (
            attributes["setting-overwrites"]["execution-mode"].as_bool().filter(|_| is_hcp),
            attributes.get("execution-mode"),
        ) {
            (Some(true), None) => return Err(Reply::invalid("An overwritten execution mode needs a value")),
            (Some(false), None) => {
                workspace.settings.retain(|name, _| name != "execution-mode" && name != "agent-pool-id")
            }
            _ => {}
        }
        if let Some(project) = relationships.get("project").filter(|_| self.profile.is_hashicorp()) {
            workspace.project = self.known(&workspace.organization, "projects", &project["data"]["id"])?;
        }
        if let Some(bindings) = relationships.get("tag-bindings").filter(|_| is_hcp) {
            workspace.bindings = bindings_in(&bindings["data"]).collect();
        }
        if attributes.get("operations").is_some() && attributes.get("execution-mode").is_some() {
            return Err(Reply::invalid("Send operations or execution-mode, not both"));
        }
        self.validate(&workspace).map(|()| workspace)
    }

    fn validate(&self, workspace: &Workspace) -> Result<(), Reply> {
        let setting = |name: &str| workspace.settings.get(name).unwrap_or(&Json::Null);
        let (organization, repository, versions) =
            (&workspace.organization, setting("vcs-repo"), &self.world.terraform_versions);
        let is_taken = |other: &Workspace| {
            other.id != workspace.id
                && other.organization == *organization
                && other.name.eq_ignore_ascii_case(&workspace.name)
        };
        let filters = ["trigger-prefixes", "trigger-patterns"]
            .iter()
            .filter(|name| setting(name).as_array().is_some_and(|list| !list.is_empty()))
            .count();
        let has_regex = repository["tags-regex"].as_str().is_some_and(|regex| !regex.is_empty());
        let problems = [
            (
                workspace.name.is_empty()
                    || !workspace.name.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c)),
                "Name is invalid",
            ),
            (
                setting("terraform-version").as_str().is_some_and(|wanted| {
                    wanted != "latest" && !versions.is_empty() && !versions.iter().any(|known| known == wanted)
                }),
                "Terraform version is not available",
            ),
            (
                (setting("execution-mode") == "agent") != setting("agent-pool-id").is_string(),
                "An agent pool goes with agent mode, and only with it",
            ),
            (
                filters + usize::from(has_regex) > 1 || has_regex && *setting("file-triggers-enabled") != false,
                "Only one kind of trigger may be set",
            ),
            (
                *setting("global-remote-state") == true && *setting("project-remote-state") == true,
                "State is shared globally or by project",
            ),
            (
                repository.is_object()
                    && repository["oauth-token-id"].is_string() == repository["github-app-installation-id"].is_string(),
                "A repository needs one connection",
            ),
        ];
        if self.world.workspaces.iter().any(is_taken) {
            return Err(Reply::error(
                if self.profile.is(Product::Otf) { 409 } else { 422 },
                "Name has already been taken",
            ));
        }
        if let Some((_, detail)) = problems.iter().find(|(applies, _)| *applies) {
            return Err(Reply::invalid(detail));
        }
        let references = [("agent-pools", setting("agent-pool-id")), ("oauth-tokens", &repository["oauth-token-id"])];
        references
            .iter()
            .filter(|(_, id)| id.is_string())
            .try_for_each(|(kind, id)| self.known(organization, kind, id).map(drop))
    }

    fn lock_action(&mut self, index: usize, action: &str) -> Outcome {
        let document = self.call.document();
        let reason =
            document["reason"].as_str().or(document["data"]["attributes"]["reason"].as_str()).map(str::to_owned);
        let workspace = &mut self.world.workspaces[index];
        let is_pending = workspace.states.last().is_some_and(|version| version.bytes.is_none());
        workspace.lock = match (action, &workspace.lock) {
            ("lock", None) => Some(Lock { user: self.user.name.clone(), reason }),
            ("lock", Some(_)) => {
                return Err(Reply::error(409, "Unable to lock workspace. The workspace is already locked."));
            }
            ("unlock" | "force-unlock", None) => {
                return Err(Reply::error(409, "Unable to unlock workspace. The workspace is not locked."));
            }
            ("unlock", Some(lock)) if lock.user != self.user.name => {
                return Err(Reply::error(409, "The workspace is locked by User"));
            }
            ("unlock", Some(_)) if is_pending => {
                return Err(Reply::error(503, "The latest state version is still pending"));
            }
            ("unlock" | "force-unlock", Some(_)) => None,
            _ => return Err(Reply::not_found()),
        };
        workspace.states.retain(|version| version.bytes.is_some());
        Ok(self.show_workspace(index, 200))
    }
}
