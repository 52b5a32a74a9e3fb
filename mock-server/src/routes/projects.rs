//! Projects.

use serde_json::{Value as Json, json};

use super::api::Api;
use super::reply::{Outcome, Reply, identifier};
use super::tags::{bindings_in, render_bindings};
use crate::Project;
use crate::world::fresh_id;

pub(super) fn render_project(project: &Project) -> Json {
    json!({
        "id": project.id,
        "type": "projects",
        "attributes": {
            "name": project.name,
            "description": project.description,
            "auto-destroy-activity-duration": project.auto_destroy,
        },
        "relationships": { "organization": { "data": identifier("organizations", &project.organization) } },
    })
}

impl Api<'_> {
    pub(super) fn list_projects(&self, organization: &str) -> Outcome {
        let is_wanted = |project: &&Project| {
            let is_named = match (
                self.call.parameter("filter[names]"),
                self.call.parameter("q"),
            ) {
                (Some(names), _) => names
                    .split(',')
                    .any(|name| name.eq_ignore_ascii_case(&project.name)),
                (None, Some(part)) => project.name.to_lowercase().contains(&part.to_lowercase()),
                (None, None) => true,
            };
            project.organization == organization && is_named
        };
        Ok(self.paged(
            self.world.projects.iter().filter(is_wanted).collect(),
            |project, _| render_project(project),
        ))
    }

    pub(super) fn create_project(&mut self, organization: &str) -> Outcome {
        let project = Project {
            id: fresh_id("prj"),
            organization: organization.to_owned(),
            ..Project::default()
        };
        let project = self.changed_project(project)?;
        Ok(Reply::data(
            201,
            render_project(self.world.projects.push_mut(project)),
        ))
    }

    pub(super) fn project(&mut self, id: &str, path: &[&str]) -> Outcome {
        let index = self
            .world
            .projects
            .iter()
            .position(|project| project.id == id)
            .ok_or_else(Reply::not_found)?;
        let project = &self.world.projects[index];
        match (self.call.method, path) {
            ("GET", []) => Ok(Reply::data(200, render_project(project))),
            ("PATCH", []) => {
                self.world.projects[index] = self.changed_project(project.clone())?;
                Ok(Reply::data(
                    200,
                    render_project(&self.world.projects[index]),
                ))
            }
            ("DELETE", [])
                if self
                    .world
                    .workspaces
                    .iter()
                    .any(|workspace| workspace.project == id) =>
            {
                Err(Reply::invalid("The project still has workspaces"))
            }
            ("DELETE", []) => {
                self.world.projects.remove(index);
                self.world
                    .sets
                    .retain(|set| set.parent.as_deref() != Some(id));
                for set in &mut self.world.sets {
                    set.projects.remove(id);
                }
                Ok(Reply::empty(204))
            }
            ("GET", [kind @ ("tag-bindings" | "effective-tag-bindings")])
                if self.profile.has_tag_bindings() =>
            {
                Ok(Reply::data(
                    200,
                    render_bindings(kind, id, &project.bindings).into(),
                ))
            }
            ("PATCH", ["tag-bindings"]) if self.profile.has_tag_bindings() => {
                let bindings = &mut self.world.projects[index].bindings;
                bindings.extend(bindings_in(&self.call.data()));
                Ok(Reply::data(
                    200,
                    render_bindings("tag-bindings", id, bindings).into(),
                ))
            }
            ("POST", ["relationships", "workspaces"]) => {
                let moved =
                    self.all_known(&project.organization, "workspaces", &self.call.data())?;
                for workspace in self
                    .world
                    .workspaces
                    .iter_mut()
                    .filter(|workspace| moved.contains(&workspace.id))
                {
                    workspace.project = id.to_owned();
                }
                Ok(Reply::empty(204))
            }
            ("GET", ["varsets"]) if self.profile.sets => self.list_sets(|set| {
                set.organization == project.organization
                    && (set.global || set.projects.contains(id))
            }),
            _ => Err(Reply::not_found()),
        }
    }

    fn changed_project(&self, mut project: Project) -> Result<Project, Reply> {
        let data = self.call.data();
        let attributes = &data["attributes"];
        if let Some(name) = attributes["name"].as_str() {
            project.name = name.to_owned();
        }
        if let Some(description) = attributes["description"].as_str() {
            project.description = description.to_owned();
        }
        if let Some(duration) = attributes.get("auto-destroy-activity-duration") {
            project.auto_destroy = duration.as_str().map(str::to_owned);
        }
        if let Some(bindings) = data["relationships"].get("tag-bindings") {
            project.bindings = bindings_in(&bindings["data"]).collect();
        }
        let is_namesake = |other: &Project| {
            other.id != project.id
                && other.organization == project.organization
                && other.name.eq_ignore_ascii_case(&project.name)
        };
        if !(3..=40).contains(&project.name.len()) {
            Err(Reply::invalid("Name is invalid"))
        } else if self.world.projects.iter().any(is_namesake) {
            Err(Reply::invalid("Name has already been taken"))
        } else {
            Ok(project)
        }
    }
}
