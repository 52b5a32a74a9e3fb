//! Reading a migration's source, and reading it again for the proof.

use std::collections::BTreeMap;
use std::path::PathBuf;

use super::pairing::Pairing;
use super::reading::{Gaps, PARTS};
use crate::jobs::Session;
use crate::jobs::survey::{self, Survey, SurveySource};
use crate::local::folder::Contents;
use crate::model::{Organization, Part, Selection, Target};
use crate::plan::intent::{Choices, Kind};
use crate::server::{Client, CrossCheck, Scan};
use crate::{Observer, Result};

#[derive(Clone)]
pub(super) struct Source {
    pub organization: Organization,
    /// The target's name for each of its workspaces.
    pub pairs: BTreeMap<String, String>,
    pub gaps: Gaps,
}

/// The workspaces that are to move, with their variables and sets. For a folder, also each one's state file.
pub(super) async fn survey(
    session: &Session,
    survey: &Survey,
    choices: &Choices,
) -> Result<(Organization, BTreeMap<String, PathBuf>)> {
    let moves_sets = choices.moves(Kind::Sets);
    let mut state_files = BTreeMap::new();
    let snapshot = match &survey.source {
        SurveySource::Address(_) => {
            let organization = survey::begin(session, survey, moves_sets)
                .await?
                .finish(&[], CrossCheck::Every)
                .await?;
            organization.require_complete()?;
            return Ok((organization, state_files));
        }
        SurveySource::Snapshot(path) if path.is_dir() => {
            let mut contents = Contents::open(path)?;
            let folder = contents.read(true)?;
            for (target, stem) in folder.layout.stems {
                if let (Target::Workspace(name), Some(file)) =
                    (target, contents.states.remove(&stem))
                {
                    state_files.insert(name, file);
                }
            }
            folder.organization
        }
        SurveySource::Snapshot(path) => Organization::open(path)?,
        SurveySource::Organization(organization) => {
            organization.require_complete()?;
            Organization::clone(organization)
        }
    };
    // Even sets that do not move say which values are right.
    let with_sets = moves_sets || session.sets && snapshot.parts.contains(&Part::Sets);
    let name = choices.workspaces.clone().unwrap_or("*".into());
    let snapshot = snapshot.with_sets(with_sets)?.narrowed(Selection {
        name,
        project: survey.project.clone(),
        tags: survey.tags.clone(),
    })?;
    session
        .observer()
        .report(snapshot.undecided_warnings(snapshot.workspaces.values()));
    Ok((snapshot, state_files))
}

impl Source {
    /// How many requests [`Self::with_fresh_parts`] takes.
    pub fn part_requests(&self, choices: &Choices) -> usize {
        let is_read = |part: &&Part| {
            choices.moves(Kind::of(**part)) && self.organization.server.has_part(**part)
        };
        self.organization.workspaces.len() * PARTS.iter().filter(is_read).count()
    }

    pub async fn with_fresh_parts(&self, client: &Client, choices: &Choices) -> Result<Self> {
        let mut fresh = self.clone();
        fresh.gaps = client
            .read_source_parts(&mut fresh.organization, choices)
            .await?;
        Ok(fresh)
    }

    /// The list of workspaces and all that a scan gives, read again. Their parts stay as they were last read.
    pub async fn scanned_again(&self, client: &Client, pairing: &Pairing<'_>) -> Result<Self> {
        let earlier = &self.organization;
        let mut scan = Scan::of(earlier.selection.clone(), earlier.parts.clone());
        if !earlier.server.lists_all_sets {
            scan.cross_check = CrossCheck::Every;
        }
        let mut organization = client.read_selection(&earlier.name, scan).await?;
        organization.require_complete()?;
        let pairs = pairing.pair(&mut organization, &Observer::default())?;

        let by_id: BTreeMap<_, _> = earlier
            .workspaces
            .values()
            .map(|workspace| (&workspace.id, workspace))
            .collect();
        for workspace in organization.workspaces.values_mut() {
            let Some(known) = by_id.get(&workspace.id) else {
                continue;
            };
            workspace.access.clone_from(&known.access);
            workspace.triggers.clone_from(&known.triggers);
            workspace.consumers.clone_from(&known.consumers);
            workspace.notifications.clone_from(&known.notifications);
            workspace.claims_state |= known.claims_state && !organization.server.reports_state;
        }
        let gaps = self
            .gaps
            .iter()
            .filter(|(name, _)| pairs.contains_key(name))
            .cloned()
            .collect();
        Ok(Self {
            organization,
            pairs,
            gaps,
        })
    }
}
