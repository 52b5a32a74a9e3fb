//! What a migration wants, and reading both its ends.

use std::collections::BTreeMap;

use super::reading::{Gaps, read_target};
use super::{Migration, pairing, secrets};
use crate::format::map::NameMap;
use crate::format::secrets::Secrets;
use crate::jobs::Session;
use crate::jobs::survey::survey_parts;
use crate::jobs::write::{Goal, Reading, StateMover};
use crate::local::files;
use crate::model::{Location, Masking, Organization, Target};
use crate::plan::intent::{Choices, Kind, Round, Translation};
use crate::plan::{Desired, Draft, Policy, SourceState};
use crate::remedy::Remedy;
use crate::server::{Client, CrossCheck};
use crate::{Code, Diagnostic, Result};

/// What stays the same from the first plan to the last.
pub(super) struct MigrationGoal {
    target: Location,
    client: Client,
    /// `None` when the source is a snapshot.
    mover: Option<StateMover>,
    /// Whether the source is a snapshot of the very organization that is written to.
    is_restore: bool,
    map: NameMap,
    pub secrets: Secrets,
    choices: Choices,
    masking: Masking,
}

#[derive(Clone)]
pub(super) struct Source {
    pub organization: Organization,
    /// The target's name for each of its workspaces.
    pub pairs: BTreeMap<String, String>,
    gaps: Gaps,
}

pub(super) struct Facts {
    pub source: Source,
    /// By the source's name, the state that is to be on the target.
    states: BTreeMap<String, SourceState>,
    /// What could not be read, on either side.
    remarks: Draft,
    target_gaps: Gaps,
}

impl MigrationGoal {
    pub async fn start(session: &Session, migration: Migration) -> Result<(Self, Reading<Facts>)> {
        let Migration { source: survey, target, map, secrets, mut choices } = migration;
        let map = map.map(|path| NameMap::parse(&files::read(&path)?)).transpose()?.unwrap_or_default();
        let (target, address) = (session.workdir.locate(Some(&target))?, survey.source.address());
        if address.is_none() && (choices.state == Some(true) || choices.lock_source) {
            return Err(Diagnostic::error(Code::Usage, "A snapshot holds no state, and cannot be locked").into());
        }
        if !session.sets {
            choices.skip.push(Kind::Sets);
        }
        if let Some(contradiction) = choices.contradiction() {
            return Err(Diagnostic::error(Code::Usage, contradiction).into());
        }
        let client = session.servers.client(&target.host).await?;

        let mut organization =
            survey_parts(session, &survey, &[], choices.moves(Kind::Sets), CrossCheck::Every).await?;
        organization.require_complete()?;
        // Aimed at the pattern that it was taken with, a snapshot keeps its names.
        let of_snapshot = if organization.selection.name == target.name { &target.name } else { "*" };
        let pattern = address.map_or(of_snapshot, |address| &address.name);
        let pairs = pairing::pair(&mut organization, pattern, &target, address.is_some(), session.observer())?;
        let secrets = secrets::read(&secrets, &organization)?;
        let (mut mover, mut gaps) = (None, Gaps::new());
        if address.is_some() {
            let source_client = session.servers.client(&organization.host).await?;
            gaps = source_client.complete_source(&mut organization, &choices).await?;
            mover = Some(StateMover::new(source_client, &organization.name, client.clone(), choices.state_history));
        }
        if !choices.flatten_sets {
            organization.require_all_sets()?;
        }

        let is_restore = address.is_none() && organization.is_at(&target.host, &target.organization);
        let goal =
            Self { target, client, mover, is_restore, map, secrets, choices, masking: session.partial_masking() };
        let reading = goal.read_against(Source { organization, pairs, gaps }).await?;
        Ok((goal, reading))
    }

    async fn read_against(&self, mut source: Source) -> Result<Reading<Facts>> {
        let (mut current, target_gaps) =
            read_target(&self.client, &self.target.organization, &source.organization, &source.pairs, self.is_restore)
                .await?;
        let Organization { host, name, server, .. } = &current.organization;
        source.organization.interpret_as_on(host, name, server);

        let (mut states, mut remarks) = (BTreeMap::new(), Draft::default());
        if let Some(mover) =
            self.mover.as_ref().filter(|_| self.choices.moves(Kind::State) && self.choices.state != Some(false))
        {
            let workspaces = || source.organization.workspaces.values();
            let lookups = workspaces().map(|theirs| {
                mover.look(theirs, current.organization.workspaces.get(&source.pairs[&theirs.name]), &self.choices)
            });
            let found = self.client.observer().track("Comparing state", lookups).await;
            for (theirs, found) in workspaces().zip(found) {
                let name = &source.pairs[&theirs.name];
                match found {
                    Ok(Some((state, present))) => {
                        states.insert(theirs.name.clone(), state);
                        current.states.extend(present.map(|present| (name.clone(), present)));
                    }
                    Ok(None) => {}
                    Err(error) => note_unreadable_state(Target::Workspace(name.clone()), error, &mut remarks),
                }
            }
        }
        for (name, part) in source.gaps.iter().chain(&target_gaps) {
            if let Some(workspace) = source.organization.workspaces.get_mut(name) {
                workspace.forget(*part);
            }
        }
        Ok(Reading { current, facts: Facts { source, states, remarks, target_gaps } })
    }
}

fn note_unreadable_state(target: Target, error: crate::Error, remarks: &mut Draft) {
    for problem in error {
        // A question about the whole migration is asked once.
        if problem.code != Code::Usage {
            remarks.note(&target, problem);
        } else if !remarks.plan.notes.contains(&problem) {
            remarks.plan.notes.push(problem);
        }
    }
    remarks.incomplete.insert(target);
}

impl Goal for MigrationGoal {
    type Facts = Facts;

    fn client(&self) -> &Client {
        &self.client
    }

    fn mover(&self) -> Option<&StateMover> {
        self.mover.as_ref()
    }

    fn policy(&self) -> Policy<'_> {
        self.choices.policy(&self.masking, self.is_restore)
    }

    fn desired<'a>(&'a self, reading: &'a Reading<Facts>, _: &Policy, round: Round) -> Result<Desired<'a>> {
        let Facts { source, states, remarks, target_gaps } = &reading.facts;
        let mut remarks = remarks.clone();
        for (gaps, side) in [(&source.gaps, "source"), (target_gaps, "target")] {
            for (name, part) in gaps {
                let word = Kind::of(*part).word();
                let summary = format!(
                    "Its {word} cannot be read on the {side}: the server lacks that, or the token may not see it"
                );
                let problem = Diagnostic::outstanding(summary).remedy(Remedy::Skip(word));
                remarks.leave_outstanding(&Target::Workspace(source.pairs[name].clone()), problem);
            }
        }
        if self.mover.is_some() && self.choices.moves(Kind::Access) && !source.organization.server.team_access {
            let summary = "Team access stays behind: the source's API does not show it";
            remarks.plan.notes.push(Diagnostic::note(Code::NotMigrated, summary));
        }
        let translation = Translation {
            source: &source.organization,
            current: &reading.current,
            pairs: &source.pairs,
            states,
            map: &self.map,
            secrets: &self.secrets,
            choices: &self.choices,
            is_snapshot: self.mover.is_none(),
        };
        let mut desired = translation.desired(remarks);
        if round == Round::Proving {
            desired.workspaces.iter_mut().for_each(|workspace| workspace.source_lock = None);
        }
        Ok(desired)
    }

    async fn read_again(&self, earlier: &Facts) -> Result<Reading<Facts>> {
        self.read_against(earlier.source.clone()).await
    }
}
