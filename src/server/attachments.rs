//! Team access, run triggers, remote-state consumers and notifications.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value as Json, json};

use super::Client;
use super::request::Request;
use super::wire::{Resource, identifiers, to_one};
use crate::model::{Attributes, Notification, Part, Workspace};
use crate::{Code, Diagnostic, Result};

/// These may be sent only with `custom` access. Any other level implies them.
const CUSTOM_ACCESS: [&str; 8] = [
    "access",
    "runs",
    "variables",
    "state-versions",
    "sentinel-mocks",
    "workspace-locking",
    "run-tasks",
    "policy-overrides",
];
const NOTIFICATION: [&str; 6] = [
    "name",
    "enabled",
    "destination-type",
    "url",
    "triggers",
    "email-addresses",
];

/// The named attributes that are set, with lists sorted.
fn picked(resource: &Resource, names: &[&str]) -> Attributes {
    let pick = |name: &&str| match resource.attributes()[name].clone() {
        Json::Null => None,
        Json::Array(mut items) => {
            items.sort_by_key(Json::to_string);
            (!items.is_empty()).then(|| (name.to_string(), items.into()))
        }
        value => Some((name.to_string(), value)),
    };
    names.iter().filter_map(pick).collect()
}

fn grants_of(workspace: &str) -> Request {
    Request::get(&["team-workspaces"]).query("filter[workspace][id]", workspace)
}

fn triggers_of(workspace: &str) -> Request {
    Request::get(&["workspaces", workspace, "run-triggers"])
        .query("filter[run-trigger][type]", "inbound")
}

impl Client {
    /// Reads one part into `workspace`. Teams appear as IDs, for the caller to name.
    pub(crate) async fn read_part(&self, workspace: &mut Workspace, part: Part) -> Result<()> {
        let id = &workspace.id;
        match part {
            Part::Access => {
                workspace.access = self
                    .grants(id)
                    .await?
                    .into_iter()
                    .map(|(_, team, access)| (team, access))
                    .collect()
            }
            Part::Triggers => workspace.triggers = self.triggers(id).await?,
            Part::Consumers if workspace.settings.shares_state_widely() => {}
            Part::Consumers => workspace.consumers = self.consumers(id).await?,
            Part::Notifications => workspace.notifications = self.notifications(id).await?,
            Part::Sets => {}
        }
        Ok(())
    }

    pub(crate) async fn grant_access(
        &self,
        workspace: &str,
        team: &str,
        access: &Attributes,
        is_new: bool,
    ) -> Result<()> {
        let mut data = json!({ "type": "team-workspaces", "attributes": access });
        if is_new {
            data["relationships"] = json!({ "workspace": to_one("workspaces", workspace), "team": to_one("teams", team) });
            return self
                .create(
                    Request::post(&["team-workspaces"], data),
                    grants_of(workspace),
                    |grant| {
                        grant.related("team") == Some(team)
                            && !grant.belongs_elsewhere("workspace", workspace)
                    },
                )
                .await
                .map(drop);
        }
        let grant = self
            .grants(workspace)
            .await?
            .into_iter()
            .find(|(_, holder, _)| holder == team);
        let (id, ..) = grant.ok_or_else(|| {
            Diagnostic::error(
                Code::Conflict,
                "The team's access was removed in the meantime",
            )
        })?;
        self.perform(Request::patch(&["team-workspaces", &id], data))
            .await
    }

    pub(crate) async fn add_trigger(&self, workspace: &str, source: &str) -> Result<()> {
        let data = json!({ "type": "run-triggers", "relationships": { "sourceable": to_one("workspaces", source) } });
        let is_it = |trigger: &Resource| {
            trigger.related("sourceable") == Some(source)
                && !trigger.belongs_elsewhere("workspace", workspace)
        };
        let request = Request::post(&["workspaces", workspace, "run-triggers"], data);
        self.create(request, triggers_of(workspace), is_it)
            .await
            .map(drop)
    }

    pub(crate) async fn add_consumers(&self, workspace: &str, ids: &[String]) -> Result<()> {
        let path = [
            "workspaces",
            workspace,
            "relationships",
            "remote-state-consumers",
        ];
        self.perform(Request::post(&path, identifiers("workspaces", ids)).repeatable())
            .await
    }

    /// Creates it if it has no ID.
    pub(crate) async fn write_notification(
        &self,
        workspace: &str,
        Notification { id, attributes, .. }: &Notification,
    ) -> Result<()> {
        let (mut data, url) = (
            json!({ "type": "notification-configurations", "attributes": attributes }),
            attributes.get("url").and_then(Json::as_str),
        );
        if !id.is_empty() {
            // A list that is left out would stay as it is.
            let lists = ["triggers", "email-addresses"]
                .into_iter()
                .take(if url.is_none() { 2 } else { 1 });
            for list in lists.filter(|list| !attributes.contains_key(*list)) {
                data["attributes"][list] = json!([]);
            }
            return self
                .perform(Request::patch(&["notification-configurations", id], data).hiding(url))
                .await;
        }
        let path = ["workspaces", workspace, "notification-configurations"];
        self.create(
            Request::post(&path, data).hiding(url),
            Request::get(&path),
            |found| picked(found, &NOTIFICATION) == *attributes,
        )
        .await
        .map(drop)
    }

    /// Each grant's ID, its team's ID, and what it allows.
    async fn grants(&self, workspace: &str) -> Result<Vec<(String, String, Attributes)>> {
        let read = |grant: &Resource, _: &_| {
            if grant.belongs_elsewhere("workspace", workspace) {
                return Ok(None);
            }
            let team = grant
                .related("team")
                .ok_or_else(|| self.malformed("A grant of access names no team."))?;
            let names = if grant.text("access") == Some("custom") {
                &CUSTOM_ACCESS[..]
            } else {
                &CUSTOM_ACCESS[..1]
            };
            Ok(Some((
                grant.id.clone(),
                team.to_owned(),
                picked(grant, names),
            )))
        };
        Ok(self
            .list(grants_of(workspace), read)
            .await?
            .into_iter()
            .flatten()
            .collect())
    }

    /// The names of the workspaces whose applies start a run in this one.
    async fn triggers(&self, workspace: &str) -> Result<BTreeSet<String>> {
        let read = |trigger: &Resource, _: &_| {
            let is_outbound = trigger.belongs_elsewhere("workspace", workspace)
                || trigger.related("sourceable") == Some(workspace);
            let text = |part: Option<&str>| part.map(str::to_owned);
            Ok((!is_outbound).then(|| {
                (
                    text(trigger.text("sourceable-name")),
                    text(trigger.related("sourceable")),
                )
            }))
        };
        let mut names = BTreeSet::new();
        for source in self
            .list(triggers_of(workspace), read)
            .await?
            .into_iter()
            .flatten()
        {
            names.insert(match source {
                (Some(name), _) => name,
                (None, Some(id)) => self.name_of(
                    &self.one(Request::get(&["workspaces", &id])).await?.0,
                    "name",
                )?,
                (None, None) => return Err(self.malformed("A run trigger names no source.")),
            });
        }
        Ok(names)
    }

    async fn consumers(&self, workspace: &str) -> Result<BTreeSet<String>> {
        let request = Request::get(&[
            "workspaces",
            workspace,
            "relationships",
            "remote-state-consumers",
        ]);
        Ok(self
            .list(request, |consumer, _| self.name_of(consumer, "name"))
            .await?
            .into_iter()
            .collect())
    }

    /// By name. Namesakes are numbered, in an order that does not depend on the server.
    async fn notifications(&self, workspace: &str) -> Result<BTreeMap<String, Notification>> {
        let read = |resource: &Resource, _: &_| {
            let has_users = resource
                .all_related("users")
                .is_some_and(|users| !users.is_empty());
            Ok((
                self.name_of(resource, "name")?,
                Notification {
                    id: resource.id.clone(),
                    attributes: picked(resource, &NOTIFICATION),
                    has_users,
                },
            ))
        };
        let mut found = self
            .list(
                Request::get(&["workspaces", workspace, "notification-configurations"]),
                read,
            )
            .await?;
        found.sort_by_cached_key(|(name, notification)| {
            (
                name.clone(),
                Json::from_iter(notification.attributes.clone()).to_string(),
            )
        });
        found.dedup_by(|a, b| a.1.attributes == b.1.attributes);
        let numbered = found
            .chunk_by(|a, b| a.0 == b.0)
            .flat_map(|namesakes| namesakes.iter().enumerate());
        Ok(numbered
            .map(|(index, (name, notification))| {
                (
                    if index == 0 {
                        name.clone()
                    } else {
                        format!("{name} ({})", index + 1)
                    },
                    notification.clone(),
                )
            })
            .collect())
    }
}
