//! What a migration wants, and reading both its ends.

use std::collections::BTreeMap;

use super::Migration;
use super::pairing::Pairing;
use super::reading::{Gaps, read_target};
use super::source::{self, Source};
use crate::format::map::NameMap;
use crate::format::secrets::Secrets;
use crate::jobs::Session;
use crate::jobs::secrets::{self, Recipients};

use crate::jobs::write::{Goal, Reading, StateMover, StateSource};
use crate::model::{Location, Masking, Organization, Target};
use crate::plan::intent::{Choices, Kind, Round, SourceKind, Translation};
use crate::plan::{Current, Desired, Draft, Policy, SourceState};
use crate::remedy::Remedy;
use crate::server::Client;
use crate::{Code, Diagnostic, Result};

/// This many reads take about a second, which is not worth a head start.
const QUICK_READS: usize = 30;

/// What stays the same from the first plan to the last.
pub(super) struct MigrationGoal {
    target: Location,
    client: Client,
    /// `None` when the source has no state to give.
    mover: Option<StateMover>,
    source_kind: SourceKind,
    /// What a `*` in the target's name refers to.
    pattern: String,
    map: NameMap,
    pub secrets: Secrets,
    choices: Choices,
    masking: Masking,
}

#[derive(Clone)]
pub(super) struct Facts {
    pub source: Source,
    pub compared: Vec<Kind>,
    /// By the source's name, the state that is to be on the target.
    states: BTreeMap<String, SourceState>,
    /// What could not be read, on either side.
    remarks: Draft,
    target_gaps: Gaps,
}

impl MigrationGoal {
    pub async fn start(session: &Session, migration: Migration) -> Result<(Self, Reading<Facts>)> {
        let Migration {
            source: survey,
            target,
            map,
            secrets,
            mut choices,
        } = migration;
        let (target, address) = (
            session.workdir.locate(Some(&target))?,
            survey.source.address(),
        );
        let usage = |summary: &str| Err(Diagnostic::error(Code::Usage, summary).into());
        let is_folder = survey.source.is_folder();
        if address.is_none() && !is_folder && choices.state == Some(true) {
            return usage("A snapshot holds no state");
        }
        if address.is_none()
            && (choices.lock_source || choices.unlock_source || choices.state_history > 0)
        {
            return usage("A snapshot or a folder cannot be locked, and has no state history");
        }
        if address.is_some() && choices.workspaces.is_some() {
            return usage(
                "Only a snapshot's workspaces are chosen apart from it. In an address, use a glob",
            );
        }
        if !session.sets {
            choices.skip.push(Kind::Sets);
        }
        if let Some(contradiction) = choices.contradiction() {
            return usage(contradiction);
        }
        if choices.unlock_source {
            choices.skip = Kind::ALL.into();
        }
        let client = session.servers.client(&target.host).await?;

        let (mut organization, state_files) = source::survey(session, &survey, &choices).await?;
        let masking = session.partial_masking().with_secrets_of(&organization);
        if is_folder && state_files.is_empty() && choices.state == Some(true) {
            return usage("The folder holds no state: there is no workspaces/NAME.tfstate");
        }
        let (source_kind, pattern) = match (address, &choices.workspaces) {
            (Some(address), _) => (SourceKind::Server, address.name.clone()),
            (None, chosen) => {
                let is_own = organization.is_at(&target.host, &target.organization);
                // Aimed at the pattern that it was taken with, a snapshot keeps its names.
                let implied = if organization.selection.name == target.name {
                    &target.name
                } else {
                    "*"
                };
                let kind = match (is_folder, is_own) {
                    (true, _) => SourceKind::Folder,
                    (false, true) => SourceKind::OwnSnapshot,
                    (false, false) => SourceKind::Snapshot,
                };
                (kind, chosen.clone().unwrap_or(implied.to_owned()))
            }
        };
        let pairing = Pairing {
            pattern: &pattern,
            target: &target,
            map: &map,
            source_kind,
        };
        let pairs = pairing.pair(&mut organization, session.observer())?;
        if address.is_none()
            && organization.is_at(&target.host, &target.organization)
            && choices.workspaces.is_none()
        {
            pairing.refuse_ambiguity(&organization, &pairs)?;
        }
        let workspaces: Vec<_> = organization.workspaces.keys().map(String::as_str).collect();
        let recipients = Recipients {
            only: (workspaces.len() == 1).then(|| organization.location(workspaces[0])),
            workspaces,
            sets: &organization.sets,
        };
        let secrets = secrets::read(session, &secrets, &recipients)?;
        let (mut mover, mut gaps) = (None, Gaps::new());
        if source_kind == SourceKind::Server {
            let source_client = session.servers.client(&organization.host).await?;
            if !choices.moves(Kind::State) {
                source_client.look_for_state(&mut organization).await?;
            }
            gaps = source_client
                .read_source_parts(&mut organization, &choices)
                .await?;
            let source = StateSource::Server {
                client: source_client,
                organization: organization.name.clone(),
            };
            mover = Some(StateMover::new(
                source,
                client.clone(),
                choices.state_history,
            ));
        } else if !state_files.is_empty() {
            for workspace in organization.workspaces.values_mut() {
                workspace.claims_state = state_files.contains_key(&workspace.name);
            }
            mover = Some(StateMover::new(
                StateSource::Files(state_files),
                client.clone(),
                0,
            ));
        }

        let goal = Self {
            target,
            client,
            mover,
            source_kind,
            pattern,
            map,
            secrets,
            choices,
            masking,
        };
        let reading = goal
            .read_against(Source {
                organization,
                pairs,
                gaps,
            })
            .await?;
        Ok((goal, reading))
    }

    fn source_server(&self) -> Option<&Client> {
        self.mover.as_ref()?.source_server()
    }

    fn translation<'a, 'c>(
        &'a self,
        facts: &'a Facts,
        current: &'c Current,
    ) -> Translation<'a, 'c> {
        let Facts {
            source,
            states,
            target_gaps,
            ..
        } = facts;
        Translation {
            source: &source.organization,
            current,
            pairs: &source.pairs,
            states,
            map: &self.map,
            secrets: &self.secrets,
            choices: &self.choices,
            source_kind: self.source_kind,
            shows_state: self.mover.is_some(),
            gaps: source
                .gaps
                .iter()
                .chain(target_gaps)
                .map(|(name, part)| (name.as_str(), *part))
                .collect(),
        }
    }

    async fn read_against(&self, mut source: Source) -> Result<Reading<Facts>> {
        if !self.choices.flatten_sets {
            source.organization.require_all_sets()?;
        }
        let is_restore = self.source_kind == SourceKind::OwnSnapshot;
        let (mut current, target_gaps) = read_target(
            &self.client,
            &self.target.organization,
            &source.organization,
            &source.pairs,
            is_restore,
        )
        .await?;
        let Organization {
            host, name, server, ..
        } = &current.organization;
        source.organization.interpret_as_on(host, name, server);

        let (mut states, mut remarks) = (BTreeMap::new(), Draft::default());
        if self.choices.moves(Kind::State)
            && self.choices.state != Some(false)
            && let Some(mover) = self.mover.as_ref()
        {
            let workspaces = || source.organization.workspaces.values();
            let lookups = workspaces().map(|theirs| {
                mover.look(
                    theirs,
                    current
                        .organization
                        .workspaces
                        .get(&source.pairs[&theirs.name]),
                    &self.choices,
                )
            });
            let found = self
                .client
                .observer()
                .track("Comparing state", lookups)
                .await;
            for (theirs, found) in workspaces().zip(found) {
                let name = &source.pairs[&theirs.name];
                match found {
                    Ok(Some((state, present))) => {
                        states.insert(theirs.name.clone(), state);
                        current
                            .states
                            .extend(present.map(|present| (name.clone(), present)));
                    }
                    Ok(None) => {}
                    Err(error) => {
                        note_unreadable_state(Target::Workspace(name.clone()), error, &mut remarks)
                    }
                }
            }
        }
        let mut facts = Facts {
            source,
            compared: Vec::new(),
            states,
            remarks,
            target_gaps,
        };
        facts.compared = self.translation(&facts, &current).compared();
        Ok(Reading { current, facts })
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
        self.choices.policy(&self.masking, self.source_kind)
    }

    fn desired<'a>(
        &'a self,
        reading: &'a Reading<Facts>,
        _: &Policy,
        _: Round,
    ) -> Result<Desired<'a>> {
        let Facts {
            source,
            remarks,
            target_gaps,
            ..
        } = &reading.facts;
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
        if self.source_kind == SourceKind::Server
            && self.choices.moves(Kind::Access)
            && !source.organization.server.team_access
        {
            let summary = "Team access stays behind: the source's API does not show it";
            remarks
                .plan
                .notes
                .push(Diagnostic::note(Code::NotMigrated, summary));
        }
        Ok(self
            .translation(&reading.facts, &reading.current)
            .desired(remarks))
    }

    async fn read_again(&self, earlier: &Facts) -> Result<Reading<Facts>> {
        let pairing = Pairing {
            pattern: &self.pattern,
            target: &self.target,
            map: &self.map,
            source_kind: self.source_kind,
        };
        let source = match self.source_server() {
            Some(client) => earlier.source.scanned_again(client, &pairing).await?,
            None => earlier.source.clone(),
        };
        self.read_against(source).await
    }

    fn head_start(&self, facts: &Facts) -> usize {
        facts
            .source
            .part_requests(&self.choices)
            .saturating_sub(QUICK_READS)
    }

    async fn refresh(&self, facts: &Facts) -> Result<Option<Facts>> {
        let Some(client) = self.source_server() else {
            return Ok(None);
        };
        let source = facts.source.with_fresh_parts(client, &self.choices).await?;
        Ok(Some(Facts {
            source,
            ..facts.clone()
        }))
    }
}
