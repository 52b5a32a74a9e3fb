//! Creating and changing projects and workspaces. Configurations arrive here with IDs, not names.

use std::collections::{BTreeMap, BTreeSet};

use reqwest::Method;

use serde_json::{Value as Json, json};

use super::request::Request;
use super::transport::once_only;
use super::wire::to_one;
use super::workspaces::wire_name;
use super::{Absent, Client};
use crate::Result;
use crate::model::settings::Blank;
use crate::model::{Configuration, Product};

impl Client {
    /// The projects that destroy their idle workspaces, each with the idle time.
    pub(crate) async fn auto_destroying_projects(
        &self,
        organization: &str,
    ) -> Result<BTreeMap<String, String>> {
        let read = |project: &super::wire::Resource, _: &_| {
            Ok(project
                .text("name")
                .zip(project.text("auto-destroy-activity-duration"))
                .map(|(name, idle)| (name.to_owned(), idle.to_owned())))
        };
        Ok(self
            .list(
                Request::get(&["organizations", organization, "projects"]),
                read,
            )
            .await?
            .into_iter()
            .flatten()
            .collect())
    }

    pub(crate) async fn create_project(
        &self,
        organization: &str,
        name: &str,
        tag_bindings: &BTreeMap<String, String>,
    ) -> Result<String> {
        let path = ["organizations", organization, "projects"];
        let mut data = json!({ "type": "projects", "attributes": { "name": name } });
        if !tag_bindings.is_empty() {
            data["relationships"]["tag-bindings"]["data"] = bindings(tag_bindings);
        }
        self.create(Request::post(&path, data), Request::get(&path), |project| {
            project.text("name") == Some(name)
        })
        .await
    }

    pub(crate) async fn create_workspace(
        &self,
        organization: &str,
        name: &str,
        configuration: &Configuration,
    ) -> Result<String> {
        let mut data = document(configuration);
        data["attributes"]["name"] = name.into();
        if !configuration.tags.is_empty() {
            data["relationships"]["tags"]["data"] = self.flat_tags(&configuration.tags);
        }
        if !configuration.tag_bindings.is_empty()
            || self.product() == Product::Terrence && !configuration.tags.is_empty()
        {
            self.put_tag_bindings(&mut data, configuration);
        }
        let request = Request::post(&["organizations", organization, "workspaces"], data);
        let look = || async {
            Ok(self
                .find_workspace(organization, name)
                .await
                .optional()?
                .map(|found| found.workspace.id))
        };
        once_only(|| async { Ok(self.one(request.clone()).await?.0.id) }, look).await
    }

    /// Leaves tags alone: sent here, key-value tags would replace those that are there.
    pub(crate) async fn update_workspace(
        &self,
        id: &str,
        configuration: &Configuration,
    ) -> Result<()> {
        self.perform(Request::patch(&["workspaces", id], document(configuration)))
            .await
    }

    pub(crate) async fn add_tags(&self, id: &str, configuration: &Configuration) -> Result<()> {
        if !configuration.tags.is_empty() {
            let path = ["workspaces", id, "relationships", "tags"];
            self.perform(Request::post(&path, self.flat_tags(&configuration.tags)).repeatable())
                .await?;
        }
        if configuration.tag_bindings.is_empty() {
            Ok(())
        } else if self.product() == Product::Terrapod {
            self.add_labels(id, &configuration.tag_bindings).await
        } else {
            self.perform(Request::patch(
                &["workspaces", id, "tag-bindings"],
                bindings(&configuration.tag_bindings),
            ))
            .await
        }
    }

    /// A key-value tag is removed by sending all that remain.
    pub(crate) async fn remove_tags(
        &self,
        id: &str,
        flat: &BTreeSet<String>,
        remaining: Option<&Configuration>,
    ) -> Result<()> {
        if !flat.is_empty() {
            let request =
                Request::new(Method::DELETE, &["workspaces", id, "relationships", "tags"]);
            self.perform(request.data(self.flat_tags(flat))).await?;
        }
        if let Some(remaining) = remaining {
            let mut data = json!({ "type": "workspaces", "attributes": {} });
            self.put_tag_bindings(&mut data, remaining);
            self.perform(Request::patch(&["workspaces", id], data))
                .await?;
        }
        Ok(())
    }

    /// Adds to a workspace's document the key-value tags that it is to have, and no others.
    fn put_tag_bindings(&self, data: &mut Json, configuration: &Configuration) {
        let mut tag_bindings = configuration.tag_bindings.clone();
        if self.product() == Product::Terrence {
            tag_bindings.extend(
                configuration
                    .tags
                    .iter()
                    .map(|tag| (tag.clone(), String::new())),
            );
        }
        if self.product() == Product::Terrapod {
            data["attributes"]["labels"] = json!(tag_bindings);
        } else {
            data["relationships"]["tag-bindings"]["data"] = bindings(&tag_bindings);
        }
    }

    /// The labels that are sent replace all others, so those go along.
    async fn add_labels(&self, id: &str, tags: &BTreeMap<String, String>) -> Result<()> {
        let (workspace, _) = self.one(Request::get(&["workspaces", id])).await?;
        let mut labels = workspace.attributes()["labels"]
            .as_object()
            .cloned()
            .unwrap_or_default();
        labels.extend(tags.iter().map(|(key, value)| (key.clone(), json!(value))));
        let data = json!({ "type": "workspaces", "attributes": { "labels": labels } });
        self.perform(Request::patch(&["workspaces", id], data))
            .await
    }

    fn flat_tags(&self, tags: &BTreeSet<String>) -> Json {
        let attribute = if self.product() == Product::Terrence {
            "key"
        } else {
            "name"
        };
        tags.iter()
            .map(|tag| json!({ "type": "tags", "attributes": { attribute: tag } }))
            .collect()
    }

    pub(crate) async fn set_ssh_key(&self, id: &str, key: Option<String>) -> Result<()> {
        self.perform(Request::patch(
            &["workspaces", id, "relationships", "ssh-key"],
            json!({ "type": "workspaces", "attributes": { "id": key } }),
        ))
        .await
    }
}

fn document(configuration: &Configuration) -> Json {
    let mut attributes: Json = configuration
        .name
        .iter()
        .map(|name| ("name", name.as_str()))
        .collect();
    for (setting, value) in configuration.settings.iter() {
        let value = match (value, setting.blank) {
            (Json::Null, Blank::Text) => json!(""),
            (Json::Null, Blank::List) => json!([]),
            _ => value.clone(),
        };
        match wire_name(setting) {
            (Some(parent), name) => attributes[parent][name] = value,
            (None, name) => attributes[name] = value,
        }
    }
    if attributes["vcs-repo"]
        .get("identifier")
        .is_some_and(Json::is_null)
    {
        attributes["vcs-repo"] = Json::Null;
    }
    let mut data = json!({ "type": "workspaces", "attributes": attributes });
    if let Some(project) = &configuration.project {
        data["relationships"]["project"] = to_one("projects", project);
    }
    data
}

fn bindings(tags: &BTreeMap<String, String>) -> Json {
    tags.iter()
        .map(|(key, value)| json!({ "type": "tag-bindings", "attributes": { "key": key, "value": value } }))
        .collect()
}
