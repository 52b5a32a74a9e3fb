//! An organization's variable sets.

use std::collections::BTreeSet;

use serde::Serialize;

use super::page::Page;
use crate::model::Organization;

/// What `varset list` finds.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct SetListing {
    /// Sorted by name.
    pub sets: Vec<ListedSet>,
    /// False if the token may not see every set.
    pub is_complete: bool,
}

/// One variable set.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct ListedSet {
    /// The server's ID.
    pub id: String,
    /// Its name.
    pub name: String,
    /// The project that owns it. `None` is the organization.
    pub owner_project: Option<String>,
    /// Its description.
    pub description: String,
    /// Whether its values beat a workspace's own.
    pub priority: bool,
    /// Whether it applies to every workspace.
    pub global: bool,
    /// The projects that it is attached to.
    pub projects: BTreeSet<String>,
    /// The workspaces that it is attached to, of those that the token sees.
    pub workspaces: BTreeSet<String>,
    /// How many stacks it is attached to.
    pub stacks: usize,
    /// How many workspaces it applies to, by any route.
    pub applies_to: usize,
    /// How many variables it holds.
    pub variables: usize,
    #[serde(skip)]
    reach: Option<String>,
}

impl SetListing {
    pub(crate) fn of(organization: &Organization) -> Self {
        let mut sets = Vec::new();
        for set in &organization.sets {
            let workspaces = organization.workspaces.values();
            sets.push(ListedSet {
                id: set.id.clone(),
                name: set.name.name.clone(),
                owner_project: set.name.project.clone(),
                description: set.description.clone(),
                priority: set.priority,
                global: set.global,
                projects: set.projects.clone(),
                workspaces: set.workspaces.clone(),
                stacks: set.stacks,
                applies_to: workspaces
                    .filter(|workspace| set.applies_to(workspace))
                    .count(),
                variables: set.variables.len(),
                reach: set.reach(),
            });
        }
        Self {
            sets,
            is_complete: organization.server.may_read_all_sets,
        }
    }

    pub(crate) fn table(&self) -> Page {
        let cells = |set: &ListedSet| {
            vec![
                set.name.clone(),
                set.owner_project
                    .as_ref()
                    .map_or("organization".into(), |name| format!("project {name}")),
                if set.priority { "yes" } else { "no" }.to_owned(),
                set.reach.clone().unwrap_or("unattached".into()),
                set.applies_to.to_string(),
                set.variables.to_string(),
            ]
        };
        let mut page = Page::default();
        page.table(
            &[
                "NAME",
                "OWNER",
                "PRIORITY",
                "REACH",
                "WORKSPACES",
                "VARIABLES",
            ],
            self.sets.iter().map(cells),
        );
        page
    }
}
