//! Variable sets.

use serde_json::{Value as Json, json};

use super::api::{Api, relate};
use super::projects::render_project;
use super::reply::{Included, Outcome, Reply, identifier, to_many, with_data};
use super::variables;
use crate::world::fresh_id;
use crate::{Product, Var, VarSet};

impl Api<'_> {
    pub(super) fn list_sets(&self, wanted: impl Fn(&VarSet) -> bool) -> Outcome {
        if self.user.cannot_list_sets {
            return Err(self.forbidden());
        }
        let is_listed = |set: &&VarSet| {
            wanted(set)
                && !self.user.hidden_sets.contains(&set.name)
                && self
                    .call
                    .parameter("q")
                    .is_none_or(|part| set.name.contains(part))
        };
        let sets = self.world.sets.iter().filter(is_listed).collect();
        let render = |set, included: &mut Included| {
            let mut row = self.render_set(set, included);
            if !self.profile.set_rows_have_ids
                && let Some(relationships) = row["relationships"].as_object_mut()
            {
                relationships.retain(|name, _| name != "workspaces" && name != "projects");
            }
            row
        };
        let is_unpaged = matches!(self.profile.product, Product::Otf | Product::Terrapod);
        Ok(if is_unpaged {
            self.unpaged(sets, render)
        } else {
            self.paged(sets, render)
        })
    }

    fn render_set(&self, set: &VarSet, included: &mut Included) -> Json {
        let mut attributes =
            json!({ "name": set.name, "description": set.description, "global": set.global });
        let mut relationships =
            json!({ "organization": { "data": identifier("organizations", &set.organization) } });
        if !self.profile.is(Product::OlderTfe) {
            attributes["priority"] = (set.priority && self.profile.has_priority()).into();
        }
        if !self.profile.is(Product::Otf) {
            attributes["var-count"] = set.vars.len().into();
            attributes["workspace-count"] = set.workspaces.len().into();
        }
        if !self.profile.is(Product::Terrapod) {
            relationships["vars"] = to_many("vars", set.vars.iter().map(|var| &var.id));
        }
        if !set.global || !self.profile.is_hashicorp() {
            relationships["workspaces"] = to_many("workspaces", &set.workspaces);
        }
        if !set.global && self.profile.has_projects() {
            attributes["project-count"] = set.projects.len().into();
            relationships["projects"] = to_many("projects", &set.projects);
        }
        if self.profile.is(Product::Hcp) {
            attributes["stack-count"] = set.stacks.into();
        }
        if self.has_project_sets() {
            let parent = match &set.parent {
                Some(project) => identifier("projects", project),
                None => identifier("organizations", &set.organization),
            };
            relationships["parent"] = json!({ "data": parent });
        }
        if self.profile.is_hashicorp() {
            self.include_with_set(set, included);
        }
        json!({ "id": set.id, "type": "varsets", "attributes": attributes, "relationships": relationships })
    }

    fn include_with_set(&self, set: &VarSet, included: &mut Included) {
        if self.call.includes("vars") {
            for var in &set.vars {
                included.add(
                    &var.id,
                    variables::resource(var, ("varsets", &set.id), self.profile),
                );
            }
        }
        if self.call.includes("workspaces") {
            for workspace in self
                .world
                .workspaces
                .iter()
                .filter(|workspace| set.workspaces.contains(&workspace.id))
            {
                included.add(
                    &workspace.id,
                    self.render_workspace(workspace, &mut Included::default()),
                );
            }
        }
        if self.call.includes("projects") {
            for project in self
                .world
                .projects
                .iter()
                .filter(|project| set.projects.contains(&project.id))
            {
                included.add(&project.id, render_project(project));
            }
        }
    }

    fn has_project_sets(&self) -> bool {
        matches!(self.profile.product, Product::Hcp | Product::Terrence)
    }

    pub(super) fn create_set(&mut self, organization: &str) -> Outcome {
        let data = self.call.data();
        let mut set = VarSet {
            id: fresh_id("varset"),
            organization: organization.to_owned(),
            ..VarSet::default()
        };
        let (relationships, parent) = (
            &data["relationships"],
            &data["relationships"]["parent"]["data"],
        );
        if parent["type"] == "projects" && self.has_project_sets() {
            set.parent = Some(self.known(organization, "projects", &parent["id"])?);
        }
        // OTF ignores whatever is sent inline.
        if self.profile.is_hashicorp() {
            set.workspaces.extend(self.all_known(
                organization,
                "workspaces",
                &relationships["workspaces"]["data"],
            )?);
            set.projects.extend(self.all_known(
                organization,
                "projects",
                &relationships["projects"]["data"],
            )?);
            for inline in relationships["vars"]["data"]
                .as_array()
                .into_iter()
                .flatten()
            {
                set.vars.push(variables::changed(
                    Var::new("", ""),
                    &inline["attributes"],
                    &set.vars,
                    self.profile,
                )?);
            }
        }
        self.store_set(set, &data["attributes"], self.profile.created_status)
    }

    pub(super) fn set(&mut self, id: &str, path: &[&str]) -> Outcome {
        let is_visible = |set: &&VarSet| {
            set.id == id
                && !self.user.cannot_list_sets
                && !self.user.hidden_sets.contains(&set.name)
        };
        let mut set = self
            .world
            .sets
            .iter()
            .find(is_visible)
            .cloned()
            .ok_or_else(|| self.forbidden())?;
        let data = self.call.data();
        let reply = match (self.call.method, path) {
            ("GET", []) => {
                let mut included = Included::default();
                let data = self.render_set(&set, &mut included);
                return Ok(included.beside(200, with_data(data)));
            }
            ("PATCH", []) => {
                for (kind, related) in [
                    ("workspaces", &mut set.workspaces),
                    ("projects", &mut set.projects),
                ] {
                    if self.profile.has_projects()
                        && let Some(list) = data["relationships"].get(kind)
                    {
                        relate(
                            related,
                            "PATCH",
                            self.all_known(&set.organization, kind, &list["data"])?,
                        );
                    }
                }
                return self.store_set(set, &data["attributes"], 200);
            }
            ("DELETE", []) => {
                self.world.sets.retain(|other| other.id != id);
                return Ok(Reply::empty(204));
            }
            ("GET", ["relationships", "vars"]) => {
                let render =
                    |var, _: &mut Included| variables::render(var, ("varsets", id), self.profile);
                if !self.profile.pages_set_variables {
                    return Ok(self.unpaged(set.vars.iter().collect(), render));
                }
                let (mut document, _) = self.page(set.vars.iter().collect(), render);
                document
                    .as_object_mut()
                    .map(|document| document.remove("meta"));
                return Ok(Reply::document(200, &document));
            }
            (_, ["relationships", "vars", rest @ ..]) => {
                variables::one(&mut set.vars, ("varsets", id), rest, self.call)?
            }
            (method @ ("POST" | "DELETE"), ["relationships", "workspaces"]) => {
                relate(
                    &mut set.workspaces,
                    method,
                    self.all_known(&set.organization, "workspaces", &data)?,
                );
                Reply::empty(204)
            }
            (method @ ("POST" | "DELETE"), ["relationships", "projects"])
                if self.profile.has_projects() =>
            {
                relate(
                    &mut set.projects,
                    method,
                    self.all_known(&set.organization, "projects", &data)?,
                );
                Reply::empty(204)
            }
            _ => return Err(Reply::not_found()),
        };
        self.store_set(set, &Json::Null, 200).map(|_| reply)
    }

    fn store_set(&mut self, mut set: VarSet, attributes: &Json, status: u16) -> Outcome {
        set.name = attributes["name"].as_str().map_or(set.name, str::to_owned);
        set.description = attributes["description"]
            .as_str()
            .map_or(set.description, str::to_owned);
        set.global = attributes["global"].as_bool().unwrap_or(set.global);
        set.priority = attributes["priority"]
            .as_bool()
            .filter(|_| self.profile.has_priority())
            .unwrap_or(set.priority);

        let mut others = self
            .world
            .sets
            .iter()
            .filter(|other| other.organization == set.organization && other.id != set.id);
        let shares_key = |other: &VarSet| {
            other.vars.iter().any(|a| {
                set.vars
                    .iter()
                    .any(|b| a.key == b.key && a.category == b.category)
            })
        };
        let strays = |parent: &String| {
            let is_outside = |id: &String| {
                self.world
                    .workspaces
                    .iter()
                    .any(|workspace| workspace.id == *id && workspace.project != *parent)
            };
            set.global
                || set.projects.iter().any(|project| project != parent)
                || set.workspaces.iter().any(is_outside)
        };
        if set.name.is_empty()
            || others
                .clone()
                .any(|other| other.name == set.name && other.parent == set.parent)
        {
            return Err(Reply::invalid("Name has already been taken"));
        } else if set.global && others.any(|other| other.global && shares_key(other)) {
            return Err(Reply::invalid("Another global set has the same variable"));
        } else if set.parent.as_ref().is_some_and(strays) {
            return Err(Reply::invalid(
                "A project's set applies only inside that project",
            ));
        }

        let reply = Reply::data(status, self.render_set(&set, &mut Included::default()));
        match self
            .world
            .sets
            .iter_mut()
            .find(|stored| stored.id == set.id)
        {
            Some(stored) => *stored = set,
            None => self.world.sets.push(set),
        }
        Ok(reply)
    }
}
