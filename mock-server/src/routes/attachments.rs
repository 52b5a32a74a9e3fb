//! Team access, run triggers, remote-state consumers and notifications.

use serde_json::{Value as Json, json};

use super::api::{Api, relate};
use super::reply::{Outcome, Reply, identifier};
use crate::world::fresh_id;
use crate::{Product, Workspace};

const CUSTOM_PERMISSIONS: [&str; 6] = [
    "runs",
    "variables",
    "state-versions",
    "sentinel-mocks",
    "workspace-locking",
    "run-tasks",
];

fn render_notification((id, attributes): &(String, Json)) -> Json {
    let mut attributes = attributes.clone();
    attributes["token"] = Json::Null;
    json!({ "id": id, "type": "notification-configurations", "attributes": attributes })
}

fn render_access(workspace: &Workspace, team: &str) -> Json {
    // A named level reads back with the permissions that it implies.
    let mut attributes = json!({ "runs": "read", "variables": "read", "state-versions": "read", "sentinel-mocks": "none", "workspace-locking": false, "run-tasks": false });
    for (name, value) in workspace.access[team].as_object().into_iter().flatten() {
        attributes[name] = value.clone();
    }
    let relationships = json!({ "team": { "data": identifier("teams", team) }, "workspace": { "data": identifier("workspaces", &workspace.id) } });
    json!({ "id": format!("{}_{team}", workspace.id), "type": "team-workspaces", "attributes": attributes, "relationships": relationships })
}

impl Api<'_> {
    pub(super) fn attachment(&mut self, index: usize, path: &[&str], data: &Json) -> Outcome {
        let workspace = &self.world.workspaces[index];
        let others = self.world.workspaces.iter().filter(|other| {
            other.organization == workspace.organization && other.id != workspace.id
        });
        let is_shared = workspace
            .settings
            .get("global-remote-state")
            .is_some_and(|flag| *flag == true);
        let is_otf = self.profile.is(Product::Otf);
        let render_trigger = |source: &Workspace| {
            let names = json!({ "workspace-name": workspace.name, "sourceable-name": source.name });
            json!({
                "id": format!("rt-{}", source.id), "type": "run-triggers",
                "attributes": if is_otf { json!({}) } else { names },
                "relationships": {
                    "workspace": { "data": identifier("workspaces", &workspace.id) },
                    "sourceable": { "data": identifier("workspaces", &source.id) },
                },
            })
        };
        match (self.call.method, path) {
            ("GET", ["run-triggers"])
                if self.call.parameter("filter[run-trigger][type]") == Some("inbound") =>
            {
                Ok(self.paged(
                    others
                        .filter(|other| workspace.triggers.contains(&other.id))
                        .collect(),
                    |source, _| render_trigger(source),
                ))
            }
            ("GET", ["run-triggers"]) => Err(Reply::error(400, "The type filter is required")),
            ("POST", ["run-triggers"]) if is_otf && data["type"] != "run-triggers" => {
                Err(Reply::invalid("error unmarshalling request parameters"))
            }
            ("POST", ["run-triggers"]) => {
                let source = self.known(
                    &workspace.organization,
                    "workspaces",
                    &data["relationships"]["sourceable"]["data"]["id"],
                )?;
                let reply = Reply::data(
                    201,
                    render_trigger(&self.world.workspaces[self.workspace_index(&source)?]),
                );
                if self.world.workspaces[index].triggers.insert(source) {
                    Ok(reply)
                } else {
                    Err(Reply::invalid("The trigger exists"))
                }
            }
            (_, ["relationships", "remote-state-consumers"]) if !self.profile.has_projects() => {
                Err(Reply::not_found())
            }
            ("GET", ["relationships", "remote-state-consumers"]) => {
                let consumers =
                    others.filter(|other| is_shared || workspace.consumers.contains(&other.id));
                Ok(self.paged(consumers.collect(), |consumer, included| {
                    self.render_workspace(consumer, included)
                }))
            }
            (_, ["relationships", "remote-state-consumers"]) if is_shared => {
                Err(Reply::invalid("State is shared globally"))
            }
            (method, ["relationships", "remote-state-consumers"]) => {
                let consumers = self.all_known(&workspace.organization, "workspaces", data)?;
                relate(
                    &mut self.world.workspaces[index].consumers,
                    method,
                    consumers,
                );
                Ok(Reply::empty(204))
            }
            ("GET", ["notification-configurations"]) => Ok(self
                .paged(workspace.notifications.iter().collect(), |entry, _| {
                    render_notification(entry)
                })),
            ("POST", ["notification-configurations"]) if data["attributes"]["name"].is_string() => {
                let entry = (fresh_id("nc"), data["attributes"].clone());
                Ok(Reply::data(
                    201,
                    render_notification(self.world.workspaces[index].notifications.push_mut(entry)),
                ))
            }
            _ => Err(Reply::not_found()),
        }
    }

    pub(super) fn update_notification(&mut self, id: &str) -> Outcome {
        let mut all = self
            .world
            .workspaces
            .iter_mut()
            .flat_map(|workspace| &mut workspace.notifications);
        let entry = all
            .find(|(known, _)| known == id)
            .ok_or_else(Reply::not_found)?;
        for (name, value) in self.call.data()["attributes"]
            .as_object()
            .into_iter()
            .flatten()
        {
            entry.1[name] = value.clone();
        }
        Ok(Reply::data(200, render_notification(entry)))
    }

    pub(super) fn team_access(&mut self, path: &[&str]) -> Outcome {
        let data = self.call.data();
        let related = |name: &str| {
            data["relationships"][name]["data"]["id"]
                .as_str()
                .unwrap_or_default()
        };
        let (workspace, team, status) = match (self.call.method, path) {
            ("GET", []) => {
                let workspace = &self.world.workspaces[self.workspace_index(
                    self.call
                        .parameter("filter[workspace][id]")
                        .unwrap_or_default(),
                )?];
                return Ok(self.paged(workspace.access.keys().collect(), |team, _| {
                    render_access(workspace, team)
                }));
            }
            ("POST", []) => (related("workspace"), related("team"), 201),
            ("PATCH", [id]) if let Some((workspace, team)) = id.split_once('_') => {
                (workspace, team, 200)
            }
            _ => return Err(Reply::not_found()),
        };
        let (index, attributes) = (self.workspace_index(workspace)?, &data["attributes"]);
        let team = self.known(
            &self.world.workspaces[index].organization,
            "teams",
            &team.into(),
        )?;
        let workspace = &mut self.world.workspaces[index];
        if attributes["access"] != "custom"
            && CUSTOM_PERMISSIONS
                .iter()
                .any(|name| attributes.get(name).is_some())
        {
            return Err(Reply::invalid(
                "Single permissions go only with custom access",
            ));
        } else if status == 201 && workspace.access.contains_key(&team) {
            return Err(Reply::invalid("The team already has access"));
        }
        workspace.access.insert(team.clone(), attributes.clone());
        Ok(Reply::data(status, render_access(workspace, &team)))
    }
}
