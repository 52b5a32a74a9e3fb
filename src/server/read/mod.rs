//! The one reader. A single workspace is a small case of many: only the first request differs.

mod inheritance;
mod missing;
mod scan;
mod sets;

pub(crate) use inheritance::CrossCheck;
use inheritance::Inheritance;
pub(crate) use missing::sets_unreadable;
pub(crate) use scan::{Lists, Scan, Scanned};
use sets::OrganizationSets;

use super::learnt::Identity;
use super::workspaces::WorkspaceRow;
use super::{Absent, Client, Owner};
use crate::model::settings::{Reference, SETTINGS};
use crate::model::{
    Address, Capabilities, Fetched, Location, Names, Organization, Product, Selection, Variables,
    Workspace,
};
use crate::{Code, Diagnostic, Result};

/// How much to read about one workspace.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Depth {
    Stored,
    /// Also what else decides a run's values: its project's name, and where operations run.
    ForRun,
}

impl Client {
    /// Reads a workspace and its variable sets.
    pub async fn fetch(&self, organization: &str, workspace: &str) -> Result<Fetched> {
        let location = Location {
            host: self.host().clone(),
            organization: organization.to_owned(),
            name: workspace.to_owned(),
        };
        self.read_workspace(&location, true, Depth::ForRun).await
    }

    /// Takes two round trips where the server has `all-vars`: the workspace, then all its lists at once.
    pub(crate) async fn read_workspace(
        &self,
        location: &Location,
        with_sets: bool,
        depth: Depth,
    ) -> Result<Fetched> {
        let row = self.look_up(location).await?;
        let mut organization = self.start(
            &location.organization,
            Selection::named(&location.name),
            &[&row],
        );
        let mut names = Names::default();
        names.insert(Reference::Workspace, &row.workspace.id, &row.workspace.name);

        let inherited = async {
            if with_sets {
                self.ask_about_one(&location.organization, &row.workspace)
                    .await
                    .map(Some)
            } else {
                Ok(None)
            }
        };
        let project_name = async {
            match &row.workspace.project {
                Some(id) if depth == Depth::ForRun => self.project_name(id).await,
                _ => Ok(None),
            }
        };
        let remote_operations = async {
            if depth == Depth::ForRun {
                self.has_remote_operations(&location.organization).await
            } else {
                Ok(true)
            }
        };
        let (variables, inherited, project_name, remote_operations) = tokio::try_join!(
            self.own_variables(location, &row),
            inherited,
            project_name,
            remote_operations
        )?;
        organization.server.remote_operations = remote_operations;
        organization.workspaces.insert(
            location.name.clone(),
            Workspace {
                variables,
                ..*row.workspace
            },
        );
        if let Some((listed, inheritance)) = inherited {
            let has_every_winner = self
                .inherit_one(&mut organization, &names, listed, inheritance)
                .await?;
            if !has_every_winner {
                return Err(sets_unreadable(location));
            }
        }
        self.finish(&mut organization);
        self.observer()
            .report(organization.undecided_warnings(organization.workspaces.values()));
        let mut sets = std::mem::take(&mut organization.sets);
        let workspace = organization
            .workspaces
            .remove(&location.name)
            .unwrap_or_default();
        // A project's set applies only inside it, so no other project's name is needed.
        for set in &mut sets {
            if set.name.project == workspace.project && project_name.is_some() {
                set.name.project.clone_from(&project_name);
            }
        }
        Ok(Fetched {
            project_name,
            ..organization.fetched(workspace, sets)
        })
    }

    /// An organization that holds only this set. What the set is attached to is left out.
    pub(crate) async fn read_set(&self, organization: &str, name: &str) -> Result<Organization> {
        let listed = self.organization_sets(organization).await?;
        self.require_variables()?;
        let mut names = Names::default();
        let mut rows: Vec<_> = listed.rows.into_iter().flatten().collect();
        if rows.iter().any(|row| row.set.name.project.is_some()) {
            self.load_names(organization, [Reference::Project], &mut names)
                .await?;
        }
        for row in &mut rows {
            // The others are needed only for a suggestion.
            row.lacks_variables &= name.ends_with(&row.set.name.name) || name == row.set.id;
            row.lacks_scope = false;
        }
        let mut organization = self.start(organization, Selection::named(""), &[]);
        self.adopt_sets(&mut organization, &names, rows).await?;
        self.finish(&mut organization);
        let id = organization.find_set(name)?.id.clone();
        organization.sets.retain(|set| set.id == id);
        Ok(organization)
    }

    /// An organization with nothing in it yet, but what `rows` show of its server.
    fn start(&self, name: &str, selection: Selection, rows: &[&WorkspaceRow]) -> Organization {
        let mut server = Capabilities::of(self.product());
        if !rows.is_empty() {
            let always_reported = SETTINGS
                .iter()
                .filter(|setting| setting.refers_to.is_none() && !setting.is_absent_when_unset());
            for setting in always_reported {
                if !rows
                    .iter()
                    .any(|row| row.workspace.settings.reports(setting.name))
                {
                    server.missing_settings.insert(setting.name);
                }
            }
            server.tag_bindings &= rows.iter().any(|row| row.mentions_tag_bindings);
        }
        if server.product == Product::Hashicorp
            && !server.has_setting("setting-overwrites.execution-mode")
        {
            // Both came to Terraform Enterprise after inherited settings did.
            (server.priority_sets, server.project_sets) = (false, false);
        }
        Organization {
            server,
            ..Organization::empty(self.host().clone(), name, selection)
        }
    }

    fn finish(&self, organization: &mut Organization) {
        // Reading may have shown that the server is not what it seemed at first.
        let product = Capabilities::of(self.product());
        organization.server.product = product.product;
        organization.server.precedence = product.precedence;
        organization.server.variable_versions = product.variable_versions;
        organization.sets.sort_by(|a, b| a.name.cmp(&b.name));
        organization.interpret();
    }

    fn is_named_hashicorp(&self) -> bool {
        self.identity() == Identity::Known(Product::Hashicorp)
    }

    /// The workspace of exactly this name.
    async fn look_up(&self, location: &Location) -> Result<WorkspaceRow> {
        if !Address::is_name(&location.name) {
            let summary = format!(
                "This needs one workspace's name, and not a glob such as {}",
                location.name
            );
            return Err(Diagnostic::error(Code::Usage, summary).into());
        }
        let found = self
            .find_workspace(&location.organization, &location.name)
            .await
            .optional()?;
        self.require_variables()?;
        match found {
            Some(row) if row.workspace.name == location.name => Ok(row),
            _ => Err(self.no_such_workspace(location).await),
        }
    }

    async fn own_variables(&self, location: &Location, row: &WorkspaceRow) -> Result<Variables> {
        match self
            .variables(Owner::Workspace(&row.workspace.id))
            .await
            .optional()?
        {
            Some(variables) if !row.is_forbidden || !variables.is_empty() => Ok(variables.into()),
            _ => Err(missing::variables_unreadable(location)),
        }
    }

    /// The organization's list of sets, if it is needed, and what the server says that `workspace` inherits.
    async fn ask_about_one(
        &self,
        organization: &str,
        workspace: &Workspace,
    ) -> Result<(Option<OrganizationSets>, Inheritance)> {
        // HashiCorp's servers mostly have all-vars, and then the organization's list adds nothing.
        if self.is_named_hashicorp() {
            let inheritance = self.inheritance(workspace).await?;
            if inheritance.has_winners() {
                return Ok((None, inheritance));
            }
            return Ok((
                Some(self.organization_sets(organization).await?),
                inheritance,
            ));
        }
        let (listed, inheritance) = tokio::try_join!(
            self.organization_sets(organization),
            self.inheritance(workspace)
        )?;
        Ok((Some(listed), inheritance))
    }
}
