//! Migrating: plan, build, read back, go live, and read back again.

mod pairing;
mod reading;
mod report;
pub(super) mod state;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use reading::{Gaps, PARTS};
pub use report::{Migrated, Row};
use state::StateMover;

use super::Session;
use super::execute::{Applied, Executor};
use super::stop::Stop;
use super::survey::Survey;
use crate::diff::Comparison;
use crate::format::map::NameMap;
use crate::format::secrets::Secrets;
use crate::hcl::Budget;
use crate::jobs::survey::survey_parts;
use crate::limits::FILE_BYTES;
use crate::local::{exposure, files};
use crate::model::{Address, Location, Masking, Organization, Target};
use crate::plan::migration::{Choices, Destination, Draft, Inputs, Kind};
use crate::plan::step::{Action, Phase, Plan, Step};
use crate::server::{Client, CrossCheck};
use crate::value::Value;
use crate::{Code, Diagnostic, Result};

/// What to migrate, where to, and how.
#[derive(Clone, Debug)]
pub struct Migration {
    /// Workspaces on a server, or a snapshot to restore.
    pub source: Survey,
    /// A `*` in it stands for what `*` matched in the source.
    pub target: Address,
    /// A file that gives the target's names for projects, pools, teams, keys and connections.
    pub map: Option<PathBuf>,
    /// Files or folders with the values of secrets.
    pub secrets: Vec<PathBuf>,
    /// What may and may not be done.
    pub choices: Choices,
}

/// A migration that has been planned and checked. Nothing has been written yet.
pub struct PreparedMigration {
    job: Job,
    reading: Reading,
    draft: Draft,
}

/// What stays the same from the first plan to the last.
struct Job {
    source: Organization,
    source_gaps: Gaps,
    pairs: BTreeMap<String, String>,
    target: Location,
    client: Client,
    /// `None` when the source is a snapshot.
    mover: Option<StateMover>,
    map: NameMap,
    secrets: Secrets,
    choices: Choices,
    masking: Masking,
}

/// The target at one moment, with the steps for state and locks.
struct Reading {
    destination: Destination,
    gaps: Gaps,
    seed: Draft,
}

pub(super) async fn prepare_migration(session: &Session, migration: Migration) -> Result<PreparedMigration> {
    let Migration { source: survey, target, map, secrets, mut choices } = migration;
    let map = map.map(|path| NameMap::parse(&files::read(&path)?)).transpose()?.unwrap_or_default();
    let (target, address) = (session.workdir.locate(Some(&target))?, survey.source.address());
    if address.is_none() && (choices.state == Some(true) || choices.lock_source) {
        return Err(Diagnostic::error(Code::Usage, "A snapshot holds no state, and cannot be locked").into());
    }
    choices.skip.extend((!session.sets).then_some(Kind::Sets));
    if let Some(contradiction) = choices.contradiction() {
        return Err(Diagnostic::error(Code::Usage, contradiction).into());
    }
    let client = session.servers.client(&target.host).await?;

    let mut source = survey_parts(session, &survey, &[], choices.moves(Kind::Sets), CrossCheck::Every).await?;
    source.require_complete()?;
    // Aimed at the pattern that it was taken with, a snapshot keeps its names.
    let of_snapshot = if source.selection.name == target.name { &target.name } else { "*" };
    let pattern = address.map_or(of_snapshot, |address| &address.name);
    let pairs = pairing::pair(&mut source, pattern, &target, address.is_some(), session.observer())?;
    let secrets = reading::read_secrets(&secrets, &source)?;
    let (mut mover, mut source_gaps) = (None, Gaps::new());
    if address.is_some() {
        let source_client = session.servers.client(&source.host).await?;
        source_gaps = source_client.complete_source(&mut source, &choices).await?;
        mover = Some(StateMover::new(source_client, &source.name, client.clone(), choices.state_history));
    }
    if !choices.flatten_sets {
        source.require_all_sets()?;
    }

    let mut job = Job {
        source,
        source_gaps,
        pairs,
        target,
        client,
        mover,
        map,
        secrets,
        choices,
        masking: session.partial_masking(),
    };
    let mut reading = job.read().await?;
    let Organization { host, name, server, .. } = &reading.destination.organization;
    job.source.interpret_as_on(host, name, server);
    let draft = job.checked_draft(&mut reading).await?;
    Ok(PreparedMigration { job, reading, draft })
}

pub(super) fn write_secrets_template(session: &Session, migration: &PreparedMigration, path: &Path) -> Result<usize> {
    let is_folder = path.is_dir() || path.extension().is_none();
    let path = if is_folder { path.join("secrets.hcl") } else { path.to_owned() };
    if !path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("hcl")) {
        return Err(Diagnostic::error(
            Code::Usage,
            format!("{} must be a folder, or a file that ends in .hcl", path.display()),
        )
        .into());
    }
    let template = Secrets::template(&migration.draft.missing);
    if files::holds_foreign_text(&path, FILE_BYTES, |old| old == template)? {
        let problem = Diagnostic::error(
            Code::WouldOverwrite,
            format!("{} was not replaced: it may hold secrets", path.display()),
        );
        return Err(problem.help("Choose another name. --secrets may be given more than once.").into());
    }
    files::write_private(&path, &template)?;
    session.observer().report(exposure::warnings(
        &path,
        &session.workdir.environment,
        session.workdir.has_remote_backend(),
    ));
    Ok(migration.draft.missing.len())
}

impl Job {
    fn is_restore(&self) -> bool {
        self.mover.is_none() && self.source.is_at(&self.target.host, &self.target.organization)
    }

    async fn read(&self) -> Result<Reading> {
        let (destination, gaps) = self
            .client
            .read_destination(&self.target.organization, &self.source, &self.pairs, self.is_restore())
            .await?;
        let counterpart = |name: &String| destination.organization.workspaces.get(&self.pairs[name]);
        let copies = self.source.workspaces.values().map(|source| async {
            match &self.mover {
                Some(mover) => mover.plan_copy(source, counterpart(&source.name), &self.choices).await,
                None => Ok(None),
            }
        });
        let mut seed = Draft::default();
        for (source, copy) in
            self.source.workspaces.values().zip(self.client.observer().track("Comparing state", copies).await)
        {
            let target = Target::Workspace(self.pairs[&source.name].clone());
            if self.choices.lock_source {
                StateMover::plan_freeze(source, &target, &mut seed);
            }
            match copy {
                Ok(Some((serial, action))) => {
                    seed.plan.add(&target, format!("copy the state, serial {serial}"), action, Vec::new())
                }
                Ok(None) if counterpart(&source.name).is_some_and(state::is_ours) => {
                    seed.plan.add(&target, "release the lock of an earlier run", Action::ReleaseLock, Vec::new())
                }
                Ok(None) => {}
                Err(error) => {
                    // A question about the whole migration is asked once.
                    let placed = error
                        .map(|problem| if problem.code == Code::Usage { problem } else { problem.source(&target) });
                    let fresh: Vec<_> =
                        placed.into_iter().filter(|problem| !seed.plan.notes.contains(problem)).collect();
                    seed.plan.notes.extend(fresh);
                    seed.incomplete.insert(target);
                }
            }
        }
        Ok(Reading { destination, gaps, seed })
    }

    /// A plan made to verify an earlier one leaves secrets out: they never compare equal.
    fn draft(&self, reading: &Reading, is_verification: bool) -> Draft {
        let (mut source, mut seed) = (std::borrow::Cow::Borrowed(&self.source), reading.seed.clone());
        let sources: BTreeMap<_, _> = self.pairs.iter().map(|(source, target)| (target, source)).collect();
        let gaps = self
            .source_gaps
            .iter()
            .map(|(name, part)| (name, *part, "source"))
            .chain(reading.gaps.iter().map(|(name, part)| (sources[name], *part, "target")));
        for (name, part, side) in gaps {
            source.to_mut().workspaces.get_mut(name).into_iter().for_each(|workspace| workspace.forget(part));
            let word = PARTS.iter().find(|(known, ..)| *known == part).map_or("", |(.., word)| word);
            let summary =
                format!("Its {word} cannot be read on the {side}: the server lacks that, or the token may not see it");
            seed.leave_outstanding(
                &Target::Workspace(self.pairs[name].clone()),
                summary,
                &format!("Pass --skip {word} to go without."),
            );
        }
        if self.mover.is_some() && self.choices.moves(Kind::Access) && !self.source.server.team_access {
            let summary = "Team access stays behind: the source's API does not show it";
            seed.plan.notes.push(Diagnostic::note(Code::NotMigrated, summary));
        }
        if is_verification {
            seed.plan.steps.retain(|step| step.action.phase() != Phase::FreezeSource);
        }
        let choices =
            Choices { update_secrets: self.choices.update_secrets && !is_verification, ..self.choices.clone() };
        let mut comparison = Comparison::new(None, &self.masking);
        comparison.shares_versions = self.is_restore();
        let Self { pairs, map, secrets, .. } = self;
        Inputs {
            source: &source,
            destination: &reading.destination,
            pairs,
            map,
            secrets,
            choices: &choices,
            comparison,
            is_offline: self.mover.is_none(),
        }
        .plan(seed)
    }

    /// Reads the target's other workspaces only if the plan could touch them.
    async fn checked_draft(&self, reading: &mut Reading) -> Result<Draft> {
        let mut draft = self.draft(reading, false);
        if draft.may_have_side_effects() && reading.destination.bystanders.is_none() {
            reading.destination.bystanders = Some(self.client.read_bystanders(&reading.destination).await?);
            draft = self.draft(reading, false);
        }
        Ok(Draft { plan: draft.plan.checked()?, ..draft })
    }

    /// Runs `steps`, then plans anew from what the target has become.
    async fn round(&self, steps: Vec<Step>, reading: &Reading, stop: &Stop<'_>) -> (Applied, Result<(Draft, Reading)>) {
        let names = reading.destination.names.clone().into();
        let executor = Executor {
            client: &self.client,
            organization: &self.target.organization,
            names,
            stop: stop.clone(),
            mover: self.mover.as_ref(),
        };
        let mut applied = executor.run(steps).await;
        let reread = match stop.check() {
            Ok(()) => stop.limit(self.read()).await,
            Err(error) => Err(error),
        };
        let next = reread.map(|reading| (self.draft(&reading, true), reading));
        next.iter().for_each(|(draft, _)| applied.verify(&draft.plan));
        (applied, next)
    }
}

impl PreparedMigration {
    /// What would be written, and what stays behind.
    pub fn plan(&self) -> &Plan {
        &self.draft.plan
    }

    /// What will not match the source even after the plan, such as secrets that nobody has supplied.
    pub fn outstanding(&self) -> impl Iterator<Item = &Diagnostic> {
        self.draft.outstanding.iter().map(|(_, diagnostic)| diagnostic)
    }

    /// The target's host and organization.
    pub fn place(&self) -> String {
        format!("{}/{}", self.job.target.host, self.job.target.organization)
    }

    /// Asks for each missing secret, by name, and plans again. An answer of `None` leaves it missing.
    pub async fn ask_for_secrets(&mut self, ask: impl Fn(&str) -> Result<Option<String>>) -> Result<()> {
        for (holder, secret) in &self.draft.missing {
            let Some(text) = ask(&format!("{} in {holder}", secret.subject()))? else { continue };
            let value = if secret.is_expression() {
                Budget::default().evaluate(&text)
            } else {
                Ok(Value::String(text.clone()))
            };
            let invalid = Diagnostic::invalid_expression(secret.subject());
            self.job.secrets.add(
                holder,
                &secret.category,
                [(secret.key.clone(), value.map_err(|fault| fault.explain(invalid, &text))?)],
            );
        }
        self.draft = self.job.checked_draft(&mut self.reading).await?;
        Ok(())
    }

    /// Reads the target again, and returns the new plan if it is another one.
    pub async fn changed(&self) -> Result<Option<Plan>> {
        let fresh = self.job.checked_draft(&mut self.job.read().await?).await?.plan;
        Ok(Some(fresh).filter(|fresh| fresh.steps != self.draft.plan.steps))
    }

    /// Writes, and proves the result. Once `stop` completes, it releases its locks and returns.
    pub async fn apply(self, stop: impl Future<Output = ()>) -> Migrated {
        let (Self { job, reading, draft }, stop) = (self, Stop::when(stop));
        let mut migrated = Migrated::of(job.pairs.values().cloned().map(Target::Workspace));
        if draft.plan.steps.is_empty() {
            return migrated.conclude(Ok(draft), &BTreeSet::new());
        }
        let (going_live, building): (Vec<_>, Vec<_>) =
            draft.plan.steps.into_iter().partition(|step| step.action.phase() == Phase::GoLive);
        let (built, next) = job.round(building, &reading, &stop).await;
        let mut unfinished: BTreeSet<_> = built.failed.iter().map(|(step, _)| step.target.clone()).collect();
        migrated.record(built);
        let (mut draft, reading) = match next {
            Ok(next) => next,
            Err(error) => return migrated.conclude(Err(error), &unfinished),
        };

        // Only what was approved goes live, and only where the target has been found complete.
        unfinished.extend(
            draft.plan.steps.iter().filter(|step| step.action.phase() != Phase::GoLive).map(|step| step.target.clone()),
        );
        draft.hold_back(&unfinished);
        let is_approved = |step: &&Step| going_live.iter().any(|approved| approved.identity() == step.identity());
        let ready: Vec<_> = draft.plan.steps.iter().filter(is_approved).cloned().collect();
        if ready.is_empty() {
            return migrated.conclude(Ok(draft), &unfinished);
        }
        let (live, last) = job.round(ready, &reading, &stop).await;
        migrated.record(live);
        migrated.conclude(last.map(|(draft, _)| draft), &unfinished)
    }
}
