//! Reading many workspaces at once: the one reader behind list, snapshot, audit and migrate.

use std::collections::BTreeSet;

use super::fetch::sets_unreadable;
use crate::model::Names;
use crate::model::settings::Reference;
use crate::model::{Organization, Part, Selection, VariableSet, Workspace};
use crate::server::{Absent, Client, Listed};
use crate::text::{did_you_mean, listed};
use crate::{Code, Diagnostic, Error, Result};

/// Up to this many workspaces are each cross-checked for hidden sets. Of more, only the first.
const FEW_WORKSPACES: usize = 8;

/// An organization, and the IDs of all that was seen while reading it.
pub(super) struct Scanned {
    pub organization: Organization,
    pub names: Names,
}

impl Client {
    /// Reads the selected workspaces, their variables and the organization's variable sets.
    ///
    /// A workspace that cannot be read is named in [`Organization::unreadable`].
    /// A selection that matches nothing is an error.
    pub async fn scan(&self, organization: &str, selection: Selection) -> Result<Organization> {
        self.scan_parts(organization, selection, [Part::Sets].into()).await
    }

    pub(crate) async fn scan_parts(
        &self,
        name: &str,
        selection: Selection,
        parts: BTreeSet<Part>,
    ) -> Result<Organization> {
        let search = selection.name.split(['*', '?']).max_by_key(|literal| literal.len()).map(str::to_owned);
        let Scanned { mut organization, names } =
            self.scan_where(name, selection, search.as_deref(), parts, |_| true).await?;
        if organization.workspaces.is_empty() && organization.unreadable.is_empty() {
            return Err(self.nothing_matches(&organization, &names).await);
        }
        let sample = if organization.workspaces.len() <= FEW_WORKSPACES { FEW_WORKSPACES } else { 1 };
        let sample = organization.workspaces.keys().take(sample).cloned().collect();
        self.look_for_hidden_sets(&mut organization, sample).await?;
        Ok(organization)
    }

    /// Filters are applied here whatever was asked of the server, since some servers ignore them.
    pub(super) async fn scan_where(
        &self,
        name: &str,
        selection: Selection,
        search: Option<&str>,
        parts: BTreeSet<Part>,
        wanted: impl Fn(&Workspace) -> bool,
    ) -> Result<Scanned> {
        let mut organization = Organization { parts, ..Organization::empty(self.host().clone(), name, selection) };
        let sets = async {
            if organization.parts.contains(&Part::Sets) {
                self.sets_of_organization(name).await.optional()
            } else {
                Ok(Some(Vec::new()))
            }
        };
        let (found, sets) = tokio::try_join!(async { self.workspaces(name, search).await.optional() }, sets)?;
        self.require_variables()?;
        let mut found = found.ok_or_else(|| {
            Diagnostic::error(
                Code::NotFound,
                format!("No organization {}/{name}, or the token may not see it", self.host()),
            )
        })?;
        organization.lists_all_sets = sets.is_some();
        organization.sets = sets.unwrap_or_default();
        let mut names = self.name_projects(&mut found, &mut organization).await?;

        // Tags may still be incomplete, so they are judged once the rest has been read.
        let untagged = Selection { tags: Vec::new(), ..organization.selection.clone() };
        found.retain(|listed| wanted(&listed.workspace) && untagged.matches(&listed.workspace));
        let identities: Vec<_> =
            found.iter().map(|listed| (listed.workspace.name.clone(), listed.workspace.id.clone())).collect();
        let outcomes = self
            .observer()
            .track("Reading workspaces", found.into_iter().map(|listed| self.read_the_rest(listed, &organization)))
            .await;
        for ((name, id), outcome) in identities.into_iter().zip(outcomes) {
            match outcome {
                Ok(workspace) => organization.workspaces.extend(workspace.map(|workspace| (name, workspace))),
                Err(error) if error.code() == Code::Unauthorized => return Err(error),
                Err(error) => organization.mark_unreadable(name, id, error),
            }
        }

        self.spell_out(name, organization.workspaces.values_mut().collect(), &mut names).await?;
        for set in &mut organization.sets {
            let attached = set.workspaces.iter().filter_map(|id| names.name(id));
            set.workspaces =
                attached.filter(|name| organization.workspaces.contains_key(*name)).map(str::to_owned).collect();
            names.sets.insert(set.name.clone(), set.id.clone());
        }
        Ok(Scanned { organization, names })
    }

    /// Projects mostly come along with the workspaces, so they are listed only if one did not.
    async fn name_projects(&self, found: &mut [Listed], organization: &mut Organization) -> Result<Names> {
        let mut names = Names::default();
        for Listed { workspace, project_name, .. } in &*found {
            names.insert(Reference::Workspace, &workspace.id, &workspace.name);
            if let (Some(id), Some(name)) = (&workspace.project, project_name) {
                names.insert(Reference::Project, id, name);
            }
        }
        let in_sets = organization.sets.iter().flat_map(|set| set.projects.iter().chain(&set.name.project));
        if found
            .iter()
            .filter_map(|listed| listed.workspace.project.as_ref())
            .chain(in_sets)
            .any(|id| names.name(id).is_none())
        {
            self.load_names(&organization.name, [Reference::Project], &mut names).await?;
        }
        found
            .iter_mut()
            .filter_map(|listed| listed.workspace.project.as_mut())
            .for_each(|project| *project = names.name_or_id(project));
        for VariableSet { name, projects, .. } in &mut organization.sets {
            name.project = name.project.as_deref().map(|id| names.name_or_id(id));
            *projects = projects.iter().map(|id| names.name_or_id(id)).collect();
        }
        organization.sets.sort_by(|a, b| a.name.cmp(&b.name));
        Ok(names)
    }

    /// `None` if its tags turn out to exclude it.
    async fn read_the_rest(&self, listed: Listed, organization: &Organization) -> Result<Option<Workspace>> {
        let Listed { mut workspace, has_variables, has_tag_bindings, is_forbidden, .. } = listed;
        if !has_tag_bindings {
            self.read_tag_bindings(&mut workspace).await?;
        }
        if !organization.selection.matches(&workspace) {
            return Ok(None);
        }
        if !has_variables {
            workspace.variables =
                self.own_variables(&organization.location(&workspace.name), &workspace.id, is_forbidden).await?;
        }
        for &part in &organization.parts {
            self.read_part(&mut workspace, part).await?;
        }
        Ok(Some(workspace))
    }

    /// A list holds only the sets that the token may see. The server's own winners for the
    /// `sample` workspaces show whether it is hiding any, and if so, all workspaces are asked.
    pub(super) async fn look_for_hidden_sets(
        &self,
        organization: &mut Organization,
        sample: BTreeSet<String>,
    ) -> Result<()> {
        if !organization.parts.contains(&Part::Sets) {
            return Ok(());
        }
        let was_listed = organization.lists_all_sets;
        let mut is_covered = self.cross_check(organization, |name| sample.contains(name)).await?;
        if !organization.lists_all_sets && (is_covered || was_listed) {
            is_covered &= self.cross_check(organization, |_| true).await?;
        }
        if is_covered || was_listed {
            Ok(())
        } else {
            Err(sets_unreadable(&organization.location(&organization.selection.name)))
        }
    }

    /// Returns whether the server gave a whole list of winners for each chosen workspace.
    async fn cross_check(&self, organization: &mut Organization, is_chosen: impl Fn(&str) -> bool) -> Result<bool> {
        // A server that has answered for none so far does not have the endpoint.
        let answers: BTreeSet<_> =
            organization.workspaces.values().filter_map(|workspace| workspace.is_cross_checked).collect();
        if answers == [false].into() {
            return Ok(false);
        }
        let chosen = organization
            .workspaces
            .values_mut()
            .filter(|workspace| workspace.is_cross_checked.is_none() && is_chosen(&workspace.name));
        let sets = &organization.sets;
        let checks = chosen.map(|workspace| async move {
            let winners = self.winning_variables(&workspace.id).await.optional()?;
            workspace.is_cross_checked = Some(winners.is_some());
            Ok(winners.is_some_and(|winners| self.adopt_unlisted(workspace, sets, winners)))
        });
        let outcomes = Error::collect(self.observer().track("Checking variable sets", checks).await)?;
        organization.lists_all_sets &= organization.workspaces.values().all(|workspace| workspace.unlisted.is_empty());
        Ok(!outcomes.contains(&false))
    }

    async fn nothing_matches(&self, organization: &Organization, names: &Names) -> Error {
        let Selection { name, project, tags } = &organization.selection;
        let narrowing = project
            .iter()
            .map(|project| format!(" in project \"{project}\""))
            .chain((!tags.is_empty()).then(|| format!(" tagged {}", listed(tags))));
        let mut names = names.clone();
        let _best_effort = self.load_names(&organization.name, [Reference::Workspace], &mut names).await;
        let guess = |typed: &str, kind| did_you_mean(typed, names.all(kind)).filter(|_| names.id(kind, typed).is_err());
        Diagnostic::error(
            Code::NotFound,
            format!("No workspace matches {}{}", organization.location(name), narrowing.collect::<String>()),
        )
        .help("Only the workspaces that the token may see are considered.")
        .help_if(guess(name, Reference::Workspace).or_else(|| guess(project.as_ref()?, Reference::Project)))
        .into()
    }
}
