//! Making sure that no set which applies to a workspace is missed.
//!
//! A list holds only the sets that the token may see, and some servers' lists leave out more. So
//! three answers are held against each other: the organization's list, the workspace's own list,
//! and `all-vars`, which gives the winners whichever set they come from.

use std::collections::{BTreeSet, HashSet};

use super::sets::OrganizationSets;
use crate::model::{Effective, Names, Organization, Product, Variable, VariableSet, Workspace};
use crate::server::sets::{SetRow, WithVariables};
use crate::server::{Absent, Client};
use crate::{Code, Diagnostic, Error, Result};

/// Up to this many workspaces are all part of the sample. Of more, only the first.
const FEW_WORKSPACES: usize = 8;

/// Which workspaces of a scan are asked what they inherit.
#[derive(Clone, Copy)]
pub(crate) enum CrossCheck<'a> {
    /// A sample if the token may read all sets, and otherwise every one.
    AsNeeded,
    /// The same, and for each of a baseline's sets that seems gone, a workspace that it would apply to.
    Against(&'a [VariableSet]),
    Every,
    /// For a scan that needs no values.
    None,
}

/// What the server says that one workspace inherits. `None` is an answer that it did not give.
pub(super) struct Inheritance {
    winners: Option<Vec<Variable>>,
    sets: Option<Vec<SetRow>>,
}

impl Inheritance {
    pub fn has_winners(&self) -> bool {
        self.winners.is_some()
    }
}

/// How far the organization's list can be relied on.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Listing {
    Missing,
    Restricted,
    Whole,
}

impl OrganizationSets {
    fn listing(&self) -> Listing {
        match (&self.rows, self.may_read_all) {
            (None, _) => Listing::Missing,
            (Some(_), Some(false)) => Listing::Restricted,
            (Some(_), _) => Listing::Whole,
        }
    }
}

impl Client {
    pub(super) async fn inheritance(&self, workspace: &Workspace) -> Result<Inheritance> {
        let (winners, sets) = tokio::try_join!(
            async { self.winning_variables(&workspace.id).await.optional() },
            async {
                self.sets_of_workspace(&workspace.id, WithVariables::Yes)
                    .await
                    .optional()
            },
        )?;
        Ok(Inheritance { winners, sets })
    }

    /// Gives the organization's only workspace its sets. Returns whether none can be missing.
    pub(super) async fn inherit_one(
        &self,
        organization: &mut Organization,
        names: &Names,
        listed: Option<OrganizationSets>,
        inheritance: Inheritance,
    ) -> Result<bool> {
        let Some(workspace) = organization.workspaces.values().next() else {
            return Ok(true);
        };
        let listing = listed
            .as_ref()
            .map_or(Listing::Missing, OrganizationSets::listing);
        let has_whole_list = inheritance
            .sets
            .as_ref()
            .is_some_and(|rows| self.lists_inherited_sets(rows));
        let mut rows = listed.and_then(|listed| listed.rows).unwrap_or_default();
        rows.retain(|row| row.names(workspace) || row.lacks_scope && !has_whole_list);
        organization.server.all_vars = inheritance.has_winners();
        let answers = vec![(workspace.name.clone(), inheritance)];
        self.reconcile(organization, names, rows, listing, answers)
            .await
    }

    /// Gives a scan's workspaces their sets. Returns whether none can be missing.
    pub(super) async fn inherit_many(
        &self,
        organization: &mut Organization,
        names: &Names,
        listed: OrganizationSets,
        cross_check: CrossCheck<'_>,
    ) -> Result<bool> {
        let (listing, may_read_all) = (listed.listing(), listed.may_read_all == Some(true));
        organization.server.lists_all_sets = listing != Listing::Missing;
        organization.server.may_read_all_sets = listing == Listing::Whole;
        self.adopt_sets(organization, names, listed.rows.unwrap_or_default())
            .await?;
        if listing == Listing::Whole && self.lists_all_sets_or_none()
            || matches!(cross_check, CrossCheck::None)
        {
            return Ok(true);
        }

        let sample = sample(organization, cross_check);
        let rest: BTreeSet<_> = organization
            .workspaces
            .keys()
            .filter(|name| !sample.contains(*name))
            .cloned()
            .collect();
        if !self
            .cross_check(organization, names, listing, &sample)
            .await?
        {
            return Ok(false);
        }
        let is_sample_enough = may_read_all
            && organization.server.lists_all_sets
            && !matches!(cross_check, CrossCheck::Every);
        if is_sample_enough {
            Ok(true)
        } else {
            self.cross_check(organization, names, listing, &rest).await
        }
    }

    async fn cross_check(
        &self,
        organization: &mut Organization,
        names: &Names,
        listing: Listing,
        chosen: &BTreeSet<String>,
    ) -> Result<bool> {
        let questions: Vec<_> = chosen
            .iter()
            .map(|name| self.unexplained(&organization.workspaces[name], organization))
            .collect();
        let outcomes = Error::collect(
            self.observer()
                .track("Checking variable sets", questions)
                .await,
        )?;
        let mut answers = Vec::new();
        for (name, outcome) in chosen.iter().zip(outcomes) {
            answers.extend(outcome.map(|inheritance| (name.clone(), inheritance)));
        }
        if !chosen.is_empty()
            && answers.len() == chosen.len()
            && !answers.iter().any(|(_, answer)| answer.has_winners())
        {
            organization.server.all_vars = false;
        }
        self.reconcile(organization, names, Vec::new(), listing, answers)
            .await
    }

    /// `None` if the sets already known account for all of the server's winners.
    async fn unexplained(
        &self,
        workspace: &Workspace,
        organization: &Organization,
    ) -> Result<Option<Inheritance>> {
        let mut winners = None;
        if organization.server.all_vars {
            winners = self.winning_variables(&workspace.id).await.optional()?;
        }
        if let Some(winners) = &winners
            && unlisted_winners(&organization.effective(workspace), winners).is_empty()
            && are_all_winners(winners, workspace)
        {
            return Ok(None);
        }
        let sets = self
            .sets_of_workspace(&workspace.id, WithVariables::No)
            .await
            .optional()?;
        Ok(Some(Inheritance { winners, sets }))
    }

    /// Adds `rows` and whatever else `answers` reveal. Returns whether no set can still be missing.
    async fn reconcile(
        &self,
        organization: &mut Organization,
        names: &Names,
        mut rows: Vec<SetRow>,
        listing: Listing,
        answers: Vec<(String, Inheritance)>,
    ) -> Result<bool> {
        let mut own_lists = Vec::new();
        for (name, Inheritance { winners, sets }) in answers {
            let is_whole = sets
                .as_ref()
                .is_some_and(|rows| self.lists_inherited_sets(rows));
            let scopes = sets.as_ref().map(|rows| {
                rows.iter()
                    .map(|row| (row.set.id.clone(), row.has_no_projects))
            });
            own_lists.push((
                name,
                winners,
                scopes.map(Iterator::collect::<Vec<_>>),
                is_whole,
            ));
            for row in sets.into_iter().flatten() {
                if let Some(known) = rows.iter_mut().find(|known| known.set.id == row.set.id) {
                    known.listed_for = row.listed_for;
                } else if !organization.sets.iter().any(|set| set.id == row.set.id) {
                    organization.server.lists_all_sets = false;
                    rows.push(row);
                }
            }
        }
        self.adopt_sets(organization, names, rows).await?;

        let mut is_complete = true;
        for (name, winners, own_list, is_own_list_whole) in own_lists {
            let workspace = &organization.workspaces[&name];
            let mut lists_every_set = own_list.is_some() || listing == Listing::Missing;
            for set in &mut organization.sets {
                match own_list.iter().flatten().find(|(id, _)| *id == set.id) {
                    Some(&(_, has_no_projects)) => attach(set, workspace, has_no_projects),
                    None => lists_every_set &= !set.applies_to(workspace) || own_list.is_none(),
                }
            }
            // HashiCorp's servers list for a workspace every set that applies to it.
            if !lists_every_set && winners.is_none() {
                self.rule_out_hashicorp();
            }
            let has_all_winners =
                winners.is_some_and(|winners| self.adopt_unlisted(organization, &name, &winners));
            is_complete &= has_all_winners || is_own_list_whole || listing == Listing::Whole;
        }
        Ok(is_complete)
    }

    /// Whether a workspace's own list can be taken to hold the sets that are not attached to it directly.
    fn lists_inherited_sets(&self, rows: &[SetRow]) -> bool {
        self.is_named_hashicorp()
            || self.product() == Product::Otf
            || rows.iter().any(|row| row.set.global)
    }

    /// Takes from `winners` those that come from no known set. Returns whether they can be trusted to be all.
    fn adopt_unlisted(
        &self,
        organization: &mut Organization,
        name: &str,
        winners: &[Variable],
    ) -> bool {
        let workspace = &organization.workspaces[name];
        let effective = organization.effective(workspace);
        let mut unlisted = unlisted_winners(&effective, winners);
        for winner in &mut unlisted {
            // Whether all-vars honours priority is not documented. Unless the winner has beaten a
            // workspace variable, it may be an ordinary set's, which a priority set beats.
            let Some(rivals) = Effective::find(&effective, &winner.category, &winner.key) else {
                continue;
            };
            if rivals.winner.has_priority()
                && !rivals.candidates().any(|candidate| candidate.is_own())
            {
                (winner.text, winner.hcl) = (None, true);
                let summary = format!(
                    "Cannot tell whether a priority set or a set that this token cannot list wins {}",
                    winner.subject()
                );
                let help = "Use a token that may read all variable sets.";
                self.observer()
                    .report([Diagnostic::warning(Code::HiddenSet, summary).help(help)]);
            }
        }
        let is_trusted = are_all_winners(winners, workspace)
            || has_own_keys(winners, workspace) && !unlisted.is_empty();
        organization.server.lists_all_sets &= unlisted.is_empty();
        if let Some(workspace) = organization.workspaces.get_mut(name) {
            workspace.unlisted = unlisted.into();
        }
        is_trusted
    }
}

fn sample(organization: &Organization, cross_check: CrossCheck) -> BTreeSet<String> {
    let size = if organization.workspaces.len() <= FEW_WORKSPACES {
        FEW_WORKSPACES
    } else {
        1
    };
    let mut sample: BTreeSet<_> = organization.workspaces.keys().take(size).cloned().collect();
    if let CrossCheck::Against(earlier_sets) = cross_check {
        for old in earlier_sets {
            if organization.set(&old.name).is_none() {
                let mut workspaces = organization.workspaces.values();
                let witness = workspaces.find(|workspace| old.applies_to(workspace));
                sample.extend(witness.map(|workspace| workspace.name.clone()));
            }
        }
    }
    sample
}

/// The server's winners that are none of the known candidates.
fn unlisted_winners(effective: &[Effective], winners: &[Variable]) -> Vec<Variable> {
    let known: HashSet<_> = effective
        .iter()
        .flat_map(Effective::candidates)
        .map(|known| &known.variable.id)
        .collect();
    winners
        .iter()
        .filter(|winner| !known.contains(&winner.id))
        .cloned()
        .collect()
}

/// It is not documented whether a workspace in local mode is shown what it inherits.
fn are_all_winners(winners: &[Variable], workspace: &Workspace) -> bool {
    has_own_keys(winners, workspace) && !workspace.runs_locally()
}

fn has_own_keys(winners: &[Variable], workspace: &Workspace) -> bool {
    let keys: HashSet<_> = winners.iter().map(Variable::identity).collect();
    workspace
        .variables
        .iter()
        .all(|own| keys.contains(&own.identity()))
}

/// The server listed `set` for `workspace`, so it applies even if its scope was not spelled out.
fn attach(set: &mut VariableSet, workspace: &Workspace, has_no_projects: bool) {
    if set.applies_to(workspace) {
        return;
    }
    match &workspace.project {
        Some(project) if !has_no_projects => set.projects.insert(project.clone()),
        _ => set.workspaces.insert(workspace.name.clone()),
    };
}
