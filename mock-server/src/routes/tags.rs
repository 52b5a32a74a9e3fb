//! Flat tags, and key-value tags, which the API calls bindings.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value as Json, json};

use super::api::Api;
use super::reply::{Outcome, Reply};
use crate::{Product, Workspace};

pub(super) fn bindings_in(list: &Json) -> impl Iterator<Item = (String, String)> {
    let text = |binding: &Json, name: &str| {
        binding["attributes"][name]
            .as_str()
            .unwrap_or_default()
            .to_owned()
    };
    list.as_array()
        .into_iter()
        .flatten()
        .map(move |binding| (text(binding, "key"), text(binding, "value")))
}

pub(super) fn render_bindings(
    kind: &str,
    owner: &str,
    bindings: &BTreeMap<String, String>,
) -> Vec<Json> {
    let render = |(key, value)| json!({ "id": format!("tb-{owner}-{key}"), "type": kind, "attributes": { "key": key, "value": value } });
    bindings.iter().map(render).collect()
}

fn render_tag(name: &str) -> Json {
    json!({ "id": format!("tag-{name}"), "type": "tags", "attributes": { "name": name } })
}

impl Api<'_> {
    pub(super) fn workspace_tags(&mut self, index: usize, path: &[&str]) -> Outcome {
        let data = self.call.data();
        let has_flat_tags = !self.profile.is(Product::Terrapod);
        let workspace = &self.world.workspaces[index];
        match (self.call.method, path) {
            ("GET", ["effective-tag-bindings"]) if self.profile.has_tag_bindings() => {
                Ok(Reply::data(200, self.effective_bindings(workspace).into()))
            }
            ("GET", ["tag-bindings"]) if self.profile.has_tag_bindings() => Ok(Reply::data(
                200,
                self.own_bindings("tag-bindings", workspace).into(),
            )),
            ("PATCH", ["tag-bindings"]) if self.profile.has_tag_bindings() && has_flat_tags => {
                let mut workspace = workspace.clone();
                self.bind(&mut workspace, &data);
                let reply = Reply::data(200, self.own_bindings("tag-bindings", &workspace).into());
                self.world.workspaces[index] = workspace;
                Ok(reply)
            }
            ("GET", ["relationships", "tags"]) if has_flat_tags => Ok(self.paged(
                self.tag_names(workspace).into_iter().collect(),
                |name, _| render_tag(name),
            )),
            ("POST", ["relationships", "tags"]) if has_flat_tags => {
                let names = self.tags_in(&data);
                self.world.workspaces[index].tags.extend(names);
                Ok(Reply::empty(if self.profile.is(Product::Terrence) {
                    201
                } else {
                    204
                }))
            }
            ("DELETE", ["relationships", "tags"]) if has_flat_tags => {
                let names = self.tags_in(&data);
                self.world.workspaces[index]
                    .tags
                    .retain(|tag| !names.contains(tag));
                Ok(Reply::empty(204))
            }
            _ => Err(Reply::not_found()),
        }
    }

    pub(super) fn organization_tags(&mut self, organization: &str) -> Outcome {
        let deleted = self.tags_in(&self.call.data());
        let workspaces = self
            .world
            .workspaces
            .iter_mut()
            .filter(|workspace| workspace.organization == organization);
        if self.call.method == "DELETE" {
            for workspace in workspaces {
                workspace.tags.retain(|tag| !deleted.contains(tag));
            }
            return Ok(Reply::empty(204));
        }
        let names: BTreeSet<_> = workspaces
            .flat_map(|workspace| workspace.tags.clone())
            .collect();
        Ok(self.paged(names.iter().collect(), |name, _| render_tag(name)))
    }

    pub(super) fn tag_workspaces(&mut self, tag_id: &str) -> Outcome {
        let name = tag_id.strip_prefix("tag-").ok_or_else(Reply::not_found)?;
        for identifier in self.call.data().as_array().into_iter().flatten() {
            let index = self.workspace_index(identifier["id"].as_str().unwrap_or_default())?;
            self.world.workspaces[index].tags.insert(name.to_owned());
        }
        Ok(Reply::empty(204))
    }

    /// Terrence takes a tag by its key, and drops one that is sent by name.
    pub(super) fn tags_in(&self, list: &Json) -> Vec<String> {
        let attribute = if self.profile.is(Product::Terrence) {
            "key"
        } else {
            "name"
        };
        let name = |tag: &Json| {
            let by_id = tag["id"].as_str().and_then(|id| id.strip_prefix("tag-"));
            tag["attributes"][attribute]
                .as_str()
                .or(by_id)
                .map(str::to_owned)
        };
        list.as_array()
            .into_iter()
            .flatten()
            .filter_map(name)
            .collect()
    }

    /// Terrence has one table for both kinds, in which a flat tag is a key without a value.
    pub(super) fn bind(&self, workspace: &mut Workspace, list: &Json) {
        for (key, value) in bindings_in(list) {
            if self.profile.is(Product::Terrence) && value.is_empty() {
                workspace.tags.insert(key);
            } else {
                workspace.bindings.insert(key, value);
            }
        }
    }

    pub(super) fn tag_names<'w>(&self, workspace: &'w Workspace) -> BTreeSet<&'w String> {
        let mut names: BTreeSet<_> = workspace.tags.iter().collect();
        if self.profile.is(Product::Terrence) {
            names.extend(workspace.bindings.keys());
        }
        names
    }

    fn own_bindings(&self, kind: &str, workspace: &Workspace) -> Vec<Json> {
        let mut bindings = workspace.bindings.clone();
        if self.profile.is(Product::Terrence) {
            bindings.extend(
                workspace
                    .tags
                    .iter()
                    .map(|tag| (tag.clone(), String::new())),
            );
        }
        let mut rows = render_bindings(kind, &workspace.id, &bindings);
        if self.profile.is(Product::Terrapod) {
            for row in rows.iter_mut().filter_map(Json::as_object_mut) {
                row.remove("id");
            }
        }
        rows
    }

    pub(super) fn effective_bindings(&self, workspace: &Workspace) -> Vec<Json> {
        let mut rows = self.own_bindings("effective-tag-bindings", workspace);
        if let Some(project) = self
            .world
            .projects
            .iter()
            .find(|project| project.id == workspace.project)
        {
            let mut inherited = project.bindings.clone();
            inherited.retain(|key, _| !workspace.bindings.contains_key(key));
            for mut row in render_bindings("effective-tag-bindings", &project.id, &inherited) {
                row["links"] =
                    json!({ "inherited-from": format!("/api/v2/projects/{}", project.id) });
                rows.push(row);
            }
        }
        rows
    }
}
