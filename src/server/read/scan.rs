//! Reading many workspaces: first the organization's lists, then whatever those leave out.

use std::collections::BTreeSet;

use super::sets::OrganizationSets;
use super::{CrossCheck, missing, sets_unreadable};
use crate::model::settings::Reference;
use crate::model::{Names, Organization, Part, Selection, Workspace};
use crate::server::names::referred_kinds;
use crate::server::workspaces::WorkspaceRow;
use crate::server::{Absent, Client};
use crate::{Code, Result};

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

/// An organization's lists of workspaces and sets. They are most of a scan's requests.
pub(crate) struct Lists {
    organization: String,
    rows: Vec<WorkspaceRow>,
    sets: Option<OrganizationSets>,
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
        let lists = self
            .read_lists(name, &scan.selection, scan.parts.contains(&Part::Sets))
            .await?;
        self.complete_selection(lists, scan).await
    }

    /// The rest of [`Self::read_selection`], for lists that have been read already.
    pub(crate) async fn complete_selection(
        &self,
        lists: Lists,
        scan: Scan<'_>,
    ) -> Result<Organization> {
        let Scanned {
            organization,
            names,
            has_every_winner,
        } = self.complete_scan(lists, scan).await?;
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

    pub(crate) async fn read_workspaces(&self, name: &str, scan: Scan<'_>) -> Result<Scanned> {
        let lists = self
            .read_lists(name, &scan.selection, scan.parts.contains(&Part::Sets))
            .await?;
        self.complete_scan(lists, scan).await
    }

    pub(crate) async fn read_lists(
        &self,
        name: &str,
        selection: &Selection,
        with_sets: bool,
    ) -> Result<Lists> {
        let search = selection
            .name
            .split(['*', '?'])
            .max_by_key(|literal| literal.len())
            .unwrap_or_default();
        let sets = async {
            if with_sets {
                self.organization_sets(name).await.map(Some)
            } else {
                Ok(None)
            }
        };
        let (rows, sets) = tokio::try_join!(
            async { self.workspaces(name, search).await.optional() },
            sets
        )?;
        self.require_variables()?;
        Ok(Lists {
            organization: name.to_owned(),
            rows: rows.ok_or_else(|| missing::no_such_organization(self.host(), name))?,
            sets,
        })
    }

    /// Filters are applied here whatever was asked of the server, since some servers ignore them.
    async fn complete_scan(&self, lists: Lists, scan: Scan<'_>) -> Result<Scanned> {
        let Scan {
            selection,
            parts,
            wanted,
            cross_check,
            with_variables,
        } = scan;
        let (name, mut rows, listed) = (&lists.organization, lists.rows, lists.sets);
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
}
