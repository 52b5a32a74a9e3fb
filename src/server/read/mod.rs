//! The one reader. A single workspace is a small case of many: only the first request differs.

mod inheritance;
mod missing;
mod sets;

use std::collections::BTreeSet;

pub(crate) use inheritance::CrossCheck;
use inheritance::Inheritance;
pub(crate) use missing::sets_unreadable;
use sets::OrganizationSets;

use super::learnt::Identity;
use super::names::referred_kinds;
use super::workspaces::WorkspaceRow;
use super::{Absent, Client, Owner};
use crate::model::settings::{Reference, SETTINGS};
use crate::model::{
    Address, Capabilities, Fetched, Location, Names, Organization, Part, Product, Selection,
    Variables, Workspace,
};
use crate::{Code, Diagnostic, Result};

/// What to read of an organization.
pub(crate) struct Scan<'a> {
    pub selection: Selection,
    pub parts: BTreeSet<Part>,
    /// Narrows the selection by what the list of workspaces shows.
    pub wanted: &'a (dyn Fn(&Workspace) -> bool + Sync),
    pub cross_check: CrossCheck<'a>,
    /// Without this, a workspace's own variables may be left unread.
    pub with_variables: bool,
}

/// How much to read about one workspace.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Depth {
    Stored,
    /// Also what else decides a run's values: its project's name, and where operations run.
    ForRun,
}

/// An organization, and the IDs of all that was seen while reading it.
pub(crate) struct Scanned {
    pub organization: Organization,
    pub names: Names,
    /// Whether something has shown, for each workspace, that no set of its is missing.
    pub has_every_winner: bool,
}

impl Scan<'_> {
    pub fn of(selection: Selection, parts: BTreeSet<Part>) -> Self {
        Self {
            selection,
            parts,
            wanted: &|_| true,
            cross_check: CrossCheck::AsNeeded,
            with_variables: true,
        }
    }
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

    /// Reads the selected workspaces, their variables and the organization's variable sets.
    ///
    /// A workspace that cannot be read is named in [`Organization::unreadable`].
    /// A selection that matches nothing is an error.
    pub async fn scan(&self, organization: &str, selection: Selection) -> Result<Organization> {
        self.read_selection(organization, Scan::of(selection, [Part::Sets].into()))
            .await
    }

    /// Like [`Self::read_workspaces`], but it must find a workspace, and every set that applies.
    pub(crate) async fn read_selection(&self, name: &str, scan: Scan<'_>) -> Result<Organization> {
        let Scanned {
            organization,
            names,
            has_every_winner,
        } = self.read_workspaces(name, scan).await?;
        if organization.workspaces.is_empty() && organization.unreadable.is_empty() {
            return Err(self.nothing_matches(&organization, names).await);
        }
        if !has_every_winner {
            return Err(sets_unreadable(
                &organization.location(&organization.selection.name),
            ));
        }
        self.observer()
            .report(organization.undecided_warnings(organization.workspaces.values()));
        Ok(organization)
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

    /// Filters are applied here whatever was asked of the server, since some servers ignore them.
    pub(crate) async fn read_workspaces(&self, name: &str, scan: Scan<'_>) -> Result<Scanned> {
        let Scan {
            selection,
            parts,
            wanted,
            cross_check,
            with_variables,
        } = scan;
        let search = selection
            .name
            .split(['*', '?'])
            .max_by_key(|literal| literal.len())
            .unwrap_or_default();
        let sets = async {
            if parts.contains(&Part::Sets) {
                self.organization_sets(name).await.map(Some)
            } else {
                Ok(None)
            }
        };
        let (rows, listed) = tokio::try_join!(
            async { self.workspaces(name, search).await.optional() },
            sets
        )?;
        self.require_variables()?;
        let mut rows = rows.ok_or_else(|| missing::no_such_organization(self.host(), name))?;

        let mut organization = self.start(name, selection, &rows.iter().collect::<Vec<_>>());
        organization.parts = parts;
        let mut names = self.name_projects(name, &mut rows, listed.as_ref()).await?;

        // Tags may still be incomplete, so they are judged once the rest has been read.
        let untagged = Selection {
            tags: Vec::new(),
            ..organization.selection.clone()
        };
        rows.retain(|row| wanted(&row.workspace) && untagged.matches(&row.workspace));
        for row in &mut rows {
            row.lacks_variables &= with_variables;
        }
        self.complete_workspaces(&mut organization, rows).await?;

        let kinds = referred_kinds(organization.workspaces.values());
        let inherited = async {
            match listed {
                Some(listed) => {
                    self.inherit_many(&mut organization, &names, listed, cross_check)
                        .await
                }
                None => Ok(true),
            }
        };
        let (has_every_winner, lists) = tokio::try_join!(inherited, self.list_names(name, kinds))?;
        for (kind, list) in lists {
            names.insert_all(kind, list);
        }
        for workspace in organization.workspaces.values_mut() {
            names.spell_out(workspace);
        }
        for set in &organization.sets {
            names.sets.insert(set.name.clone(), set.id.clone());
        }
        self.finish(&mut organization);
        Ok(Scanned {
            organization,
            names,
            has_every_winner,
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

    /// Projects mostly come along with the workspaces, so they are listed only if one did not.
    async fn name_projects(
        &self,
        organization: &str,
        rows: &mut [WorkspaceRow],
        sets: Option<&OrganizationSets>,
    ) -> Result<Names> {
        let mut names = Names::default();
        for WorkspaceRow {
            workspace,
            project_name,
            ..
        } in &*rows
        {
            names.insert(Reference::Workspace, &workspace.id, &workspace.name);
            if let (Some(id), Some(name)) = (&workspace.project, project_name) {
                names.insert(Reference::Project, id, name);
            }
        }
        let mut ids = rows.iter().filter_map(|row| row.workspace.project.as_ref());
        if ids.any(|id| names.name(id).is_none())
            || sets.is_some_and(|sets| sets.has_unnamed_project(&names))
        {
            self.load_names(organization, [Reference::Project], &mut names)
                .await?;
        }
        for row in rows {
            if let Some(project) = &mut row.workspace.project {
                *project = names.name_or_id(project);
            }
        }
        Ok(names)
    }

    async fn complete_workspaces(
        &self,
        organization: &mut Organization,
        mut rows: Vec<WorkspaceRow>,
    ) -> Result<()> {
        // Mostly a row is the whole workspace, and need not wait in line.
        let needs_parts = organization.parts.iter().any(|part| *part != Part::Sets);
        let is_whole = |row: &mut WorkspaceRow| {
            !needs_parts && !row.lacks_variables && !row.lacks_tag_bindings
        };
        for WorkspaceRow { workspace, .. } in rows.extract_if(.., is_whole) {
            if organization.selection.matches(&workspace) {
                organization
                    .workspaces
                    .insert(workspace.name.clone(), *workspace);
            }
        }

        let identities: Vec<_> = rows
            .iter()
            .map(|row| (row.workspace.name.clone(), row.workspace.id.clone()))
            .collect();
        // Boxed, so that a workspace which is waiting for its turn takes no more memory than its row.
        let listed = &*organization;
        let complete = |row| async move { Box::pin(self.complete_workspace(row, listed)).await };
        let completions: Vec<_> = rows.into_iter().map(complete).collect();
        let outcomes = self
            .observer()
            .track("Reading workspaces", completions)
            .await;
        for ((name, id), outcome) in identities.into_iter().zip(outcomes) {
            match outcome {
                Ok(Some(workspace)) => {
                    organization.workspaces.insert(name, workspace);
                }
                Ok(None) => {}
                Err(error) if error.code() == Code::Unauthorized => return Err(error),
                Err(error) => organization.mark_unreadable(name, id, error),
            }
        }
        Ok(())
    }

    /// `None` if its tags turn out to exclude it.
    async fn complete_workspace(
        &self,
        mut row: WorkspaceRow,
        organization: &Organization,
    ) -> Result<Option<Workspace>> {
        if row.lacks_tag_bindings {
            self.read_tag_bindings(&mut row.workspace).await?;
        }
        if !organization.selection.matches(&row.workspace) {
            return Ok(None);
        }
        if row.lacks_variables {
            row.workspace.variables = self
                .own_variables(&organization.location(&row.workspace.name), &row)
                .await?;
        }
        for &part in &organization.parts {
            self.read_part(&mut row.workspace, part).await?;
        }
        Ok(Some(*row.workspace))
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
