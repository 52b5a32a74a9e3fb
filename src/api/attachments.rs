//! Team access, run triggers, remote-state consumers and notifications.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value as Json;

use super::Client;
use super::request::Request;
use super::wire::Resource;
use crate::Result;
use crate::model::{Attributes, Notification, Part, Workspace};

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
const NOTIFICATION: [&str; 6] = ["name", "enabled", "destination-type", "url", "triggers", "email-addresses"];

/// The named attributes that are set, with lists sorted.
fn picked(resource: &Resource, names: &[&str]) -> Attributes {
    let pick = |name: &&str| match resource.attributes[name].clone() {
        Json::Null => None,
        Json::Array(mut items) => {
            items.sort_by_key(Json::to_string);
            (!items.is_empty()).then(|| (name.to_string(), items.into()))
        }
        value => Some((name.to_string(), value)),
    };
    names.iter().filter_map(pick).collect()
}

impl Client {
    /// Reads one part into `workspace`. Teams appear as IDs, for the caller to name.
    pub(crate) async fn read_part(&self, workspace: &mut Workspace, part: Part) -> Result<()> {
        let id = &workspace.id;
        match part {
            Part::Access => {
                workspace.access = self.grants(id).await?.into_iter().map(|(_, team, access)| (team, access)).collect()
            }
            Part::Triggers => workspace.triggers = self.triggers(id).await?.into_iter().map(|(_, name)| name).collect(),
            // With state shared globally, the list is every other workspace and says nothing.
            Part::Consumers if *workspace.settings.get("global-remote-state") == true => {}
            Part::Consumers => workspace.consumers = self.consumers(id).await?,
            Part::Notifications => workspace.notifications = self.notifications(id).await?,
            Part::Sets => {}
        }
        Ok(())
    }

    /// Each grant's ID, its team's ID, and what it allows.
    async fn grants(&self, workspace: &str) -> Result<Vec<(String, String, Attributes)>> {
        let request = Request::get(&["team-workspaces"]).query("filter[workspace][id]", workspace);
        self.list(request, |grant, _| {
            let team = grant.related("team").ok_or_else(|| self.malformed("A grant of access names no team."))?;
            let names = if grant.text("access") == Some("custom") { &CUSTOM_ACCESS[..] } else { &CUSTOM_ACCESS[..1] };
            Ok((grant.id.clone(), team.to_owned(), picked(grant, names)))
        })
        .await
    }

    /// The ID and the name of each workspace that triggers this one.
    async fn triggers(&self, workspace: &str) -> Result<Vec<(String, String)>> {
        let request =
            Request::get(&["workspaces", workspace, "run-triggers"]).query("filter[run-trigger][type]", "inbound");
        self.list(request, |trigger, _| {
            Ok((
                trigger.related("sourceable").unwrap_or_default().to_owned(),
                self.name_of(trigger, "sourceable-name")?,
            ))
        })
        .await
    }

    async fn consumers(&self, workspace: &str) -> Result<BTreeSet<String>> {
        let request = Request::get(&["workspaces", workspace, "relationships", "remote-state-consumers"]);
        Ok(self.list(request, |consumer, _| self.name_of(consumer, "name")).await?.into_iter().collect())
    }

    /// By name. Namesakes are numbered, in an order that does not depend on the server.
    async fn notifications(&self, workspace: &str) -> Result<BTreeMap<String, Notification>> {
        let read = |resource: &Resource, _: &_| {
            let has_users = resource.all_related("users").is_some_and(|users| !users.is_empty());
            Ok((
                self.name_of(resource, "name")?,
                Notification { id: resource.id.clone(), attributes: picked(resource, &NOTIFICATION), has_users },
            ))
        };
        let mut found =
            self.list(Request::get(&["workspaces", workspace, "notification-configurations"]), read).await?;
        found.sort_by_cached_key(|(name, notification)| {
            (name.clone(), Json::from_iter(notification.attributes.clone()).to_string())
        });
        found.dedup_by(|a, b| a.1.attributes == b.1.attributes);
        let numbered = found.chunk_by(|a, b| a.0 == b.0).flat_map(|namesakes| namesakes.iter().enumerate());
        Ok(numbered
            .map(|(index, (name, notification))| {
                (if index == 0 { name.clone() } else { format!("{name} ({})", index + 1) }, notification.clone())
            })
            .collect())
    }
}
