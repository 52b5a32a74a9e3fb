//! Moving state: lock, upload, unlock, download and compare.

use std::cell::RefCell;
use std::collections::{BTreeSet, HashMap};

use tokio::sync::{Semaphore, SemaphorePermit};

use crate::jobs::stop::Stop;
use crate::model::{Target, Workspace};
use crate::plan::migration::{Choices, Draft, Kind};
use crate::plan::step::Action;
use crate::server::{Absent, Client, StateIdentity, StateVersion};
use crate::{Code, Diagnostic, Error, Result};

/// By this reason, a later run knows a lock that an earlier one was killed holding.
const COPYING: &str = "tfvarsync migrate: copying state";
const FROZEN: &str = "tfvarsync migrate: this workspace has been migrated";
/// State in memory at one time, in MiB. A larger state is handled alone.
const MEMORY: u32 = 128;
const ATTEMPTS: u32 = 5;

pub(in crate::jobs) struct StateMover {
    source: Client,
    organization: String,
    target: Client,
    history: usize,
    memory: Semaphore,
    /// By version ID, so that no state is downloaded twice to be compared.
    identities: RefCell<HashMap<(bool, String), StateIdentity>>,
    /// IDs of the sources whose state this run has copied and proved.
    proved: RefCell<BTreeSet<String>>,
}

pub(in crate::jobs) struct Transfer<'a> {
    pub source_id: &'a str,
    pub source_name: &'a str,
    pub target_id: &'a str,
    pub over: Option<&'a Option<String>>,
    pub is_locked: bool,
}

fn conflict(summary: impl Into<String>, help: &str) -> Error {
    Diagnostic::error(Code::Conflict, summary).help(help).into()
}

/// Whether the lock is one that a migration left behind.
pub(super) fn is_ours(workspace: &Workspace) -> bool {
    workspace.lock.as_deref() == Some(COPYING)
}

impl StateMover {
    pub(super) fn new(source: Client, organization: &str, target: Client, history: usize) -> Self {
        let (identities, proved) = Default::default();
        Self {
            source,
            organization: organization.to_owned(),
            target,
            history,
            memory: Semaphore::new(MEMORY as usize),
            identities,
            proved,
        }
    }

    /// The step that locks the source, if that is wanted and not yet so.
    pub(super) fn plan_freeze(source: &Workspace, target: &Target, draft: &mut Draft) {
        match source.lock.as_deref() {
            None => draft.plan.add(
                target,
                format!("lock the source, {}", source.name),
                Action::LockSource { source_id: source.id.clone() },
                Vec::new(),
            ),
            Some(FROZEN) => {}
            Some(_) => draft.plan.notes.extend(conflict(
                format!("The source {} is locked by someone else", source.name),
                "Wait for the run to end, or leave out --lock-source.",
            )),
        }
    }

    /// The serial and the action that bring the target's state up to the source's, if any is needed.
    pub(super) async fn plan_copy(
        &self,
        source: &Workspace,
        existing: Option<&Workspace>,
        choices: &Choices,
    ) -> Result<Option<(u64, Action)>> {
        if !choices.moves(Kind::State) || choices.state == Some(false) || self.proved.borrow().contains(&source.id) {
            return Ok(None);
        }
        let Some(theirs) = current(&self.source, source).await? else { return Ok(None) };
        if choices.state.is_none() && !choices.only.contains(&Kind::State) {
            return Err(Diagnostic::error(Code::Usage, "There is state, so say --state or --no-state")
                .detail("Copied into a clone, state makes two workspaces own the same resources. Left out of a move, it orphans them.")
                .into());
        }
        let ours = match existing {
            Some(existing) => current(&self.target, existing).await?,
            None => None,
        };
        if self.history > 0 {
            self.older_versions(&source.name, &source.id, &theirs).await?;
        }
        // A version that an earlier run made, and did not get to fill, has nothing to compare.
        if let Some(ours) = ours.as_ref().filter(|ours| !ours.awaits_upload() || ours.serial > theirs.serial) {
            let (theirs, ours) = (self.identity(true, &theirs).await?, self.identity(false, ours).await?);
            let objection = match () {
                () if ours == theirs => return Ok(None),
                () if ours.lineage != theirs.lineage => Some("has another lineage than the source's".to_owned()),
                () if ours.serial >= theirs.serial => {
                    Some(format!("has serial {}, and the source's only {}", ours.serial, theirs.serial))
                }
                () => None,
            };
            objection.map_or(Ok(()), |objection| {
                Err(conflict(
                    format!("The target's state {objection}"),
                    "It is not overwritten. Pass --no-state, or choose another target.",
                ))
            })?;
        }
        if existing.is_some_and(|existing| existing.lock.is_some() && !is_ours(existing)) {
            return Err(conflict(
                "The target is locked by someone else, so its state cannot be written",
                "Wait for the run to end, or unlock it.",
            ));
        }
        let (source_id, source_name, over) =
            (source.id.clone(), source.name.clone(), existing.map(|_| ours.map(|version| version.id)));
        Ok(Some((
            theirs.serial,
            Action::CopyState { source_id, source_name, over, is_locked: existing.is_some_and(is_ours) },
        )))
    }

    /// The wanted part of the history, oldest first.
    async fn older_versions(&self, name: &str, id: &str, newest: &StateVersion) -> Result<Vec<StateVersion>> {
        let mut older = self.source.state_history(&self.organization, name, id).await.optional()?.ok_or_else(|| {
            Diagnostic::error(Code::Unreadable, format!("The state history of {name} cannot be read on the source"))
                .detail("Either the server keeps none, or the token may not see it.")
                .help("Leave out --state-history.")
        })?;
        older.retain(|version| version.serial < newest.serial);
        Ok(older.split_off(older.len().saturating_sub(self.history)))
    }

    async fn identity(&self, of_source: bool, version: &StateVersion) -> Result<StateIdentity> {
        let key = (of_source, version.id.clone());
        if !self.identities.borrow().contains_key(&key) {
            let _room = self.room_for(version).await;
            let state = if of_source { &self.source } else { &self.target }.download_state(version).await?;
            self.identities.borrow_mut().insert(key.clone(), state.identity);
        }
        Ok(self.identities.borrow()[&key].clone())
    }

    async fn room_for(&self, version: &StateVersion) -> Option<SemaphorePermit<'_>> {
        let size = version.size.map_or(16, |bytes| bytes.div_ceil(1 << 20));
        self.memory.acquire_many(size.min(MEMORY.into()) as u32).await.ok()
    }

    pub(in crate::jobs) async fn freeze(&self, source_id: &str) -> Result<()> {
        self.source.lock(source_id, FROZEN).await
    }

    pub(in crate::jobs) async fn copy(&self, transfer: Transfer<'_>, stop: &Stop<'_>) -> Result<()> {
        let locked = if transfer.is_locked { Ok(()) } else { self.target.lock(transfer.target_id, COPYING).await };
        let uploaded = match locked {
            Ok(()) => stop.limit(self.upload(&transfer, stop)).await,
            // Someone else has it. Any other failure may have left it with us.
            Err(error) if error.code() == Code::Conflict => return Err(error),
            Err(error) => {
                return Error::collect([Err(error), release_if_ours(&self.target, transfer.target_id).await]).map(drop);
            }
        };
        let released = release(&self.target, transfer.target_id).await;
        Error::collect([uploaded.clone().map(drop), released])?;
        stop.limit(self.prove(&transfer, uploaded?)).await
    }

    /// Uploads the versions that the target lacks, oldest first, and returns what the newest is.
    async fn upload(&self, transfer: &Transfer<'_>, stop: &Stop<'_>) -> Result<StateIdentity> {
        let present = if transfer.over.is_some() { self.target.current_state(transfer.target_id).await? } else { None };
        if present.as_ref().map(|version| &version.id) != transfer.over.and_then(Option::as_ref) {
            return Err(conflict("The target's state changed after the plan was made", "Run the command again."));
        }
        let newest = self
            .source
            .current_state(transfer.source_id)
            .await?
            .ok_or_else(|| conflict("The source's state is gone", "Run the command again."))?;
        if self.history > 0 {
            let lineage = self.identity(true, &newest).await?.lineage;
            let is_missing = |version: &&StateVersion| match &present {
                Some(present) => {
                    version.serial > present.serial || version.serial == present.serial && present.awaits_upload()
                }
                None => true,
            };
            for version in
                self.older_versions(transfer.source_name, transfer.source_id, &newest).await?.iter().filter(is_missing)
            {
                stop.check()?;
                self.carry(version, transfer.target_id, Some(&lineage)).await?;
            }
        }
        self.carry(&newest, transfer.target_id, None).await
    }

    /// With a `lineage`, a version from before the state was replaced by another is passed over.
    async fn carry(&self, version: &StateVersion, target_id: &str, lineage: Option<&String>) -> Result<StateIdentity> {
        let _room = self.room_for(version).await;
        let state = self.source.download_state(version).await?;
        if lineage.is_none_or(|lineage| *lineage == state.identity.lineage) {
            self.target.upload_state(target_id, &state).await?;
        }
        Ok(state.identity)
    }

    async fn prove(&self, transfer: &Transfer<'_>, sent: StateIdentity) -> Result<()> {
        let mut stored = None;
        // A server may take a moment to make a new version current.
        for attempt in 0..ATTEMPTS {
            pause(attempt).await;
            stored =
                self.target.current_state(transfer.target_id).await?.filter(|version| version.serial == sent.serial);
            if stored.is_some() {
                break;
            }
        }
        let differs = || {
            conflict(
                "The state that the target gives back is not the one that was sent",
                "Look at its state versions before anything runs there.",
            )
        };
        if self.identity(false, &stored.ok_or_else(differs)?).await? != sent {
            return Err(differs());
        }
        if self.source.current_state(transfer.source_id).await?.map(|version| version.serial) != Some(sent.serial) {
            return Err(conflict(
                "The source's state changed while it was being copied",
                "Run the command again, with --lock-source.",
            ));
        }
        self.proved.borrow_mut().insert(transfer.source_id.to_owned());
        Ok(())
    }
}

/// The API answers 404 both for "no state" and for "not yours to read".
async fn current(client: &Client, workspace: &Workspace) -> Result<Option<StateVersion>> {
    match client.current_state(&workspace.id).await? {
        // An upload that an earlier run left pending may count as state, too.
        None if workspace.claims_state && !is_ours(workspace) => Err(Diagnostic::error(
            Code::Unreadable,
            format!("{} on {} has state, but the token may not read it", workspace.name, client.host()),
        )
        .help("Use a token that may, or pass --no-state.")
        .into()),
        version => Ok(version),
    }
}

async fn pause(attempt: u32) {
    tokio::time::sleep(std::time::Duration::from_millis(100 * u64::from(attempt * attempt))).await;
}

async fn release_if_ours(client: &Client, workspace: &str) -> Result<()> {
    if client.lock_reason(workspace).await?.as_deref() == Some(COPYING) {
        release(client, workspace).await
    } else {
        Ok(())
    }
}

/// Releases a lock that we hold. Before each further attempt, the reason must show that we still do.
pub(in crate::jobs) async fn release(client: &Client, workspace: &str) -> Result<()> {
    let mut outcome = client.unlock(workspace, false).await;
    for attempt in 1..=ATTEMPTS {
        let Err(error) = &outcome else { break };
        pause(attempt).await;
        match client.lock_reason(workspace).await.as_ref().map(Option::as_deref) {
            // Only an upload that never finished blocks an unlock for good, and only force clears that.
            Ok(Some(COPYING)) => {
                outcome = client.unlock(workspace, attempt == ATTEMPTS && error.code() == Code::Network).await
            }
            // A server that keeps no reason gives no grounds for force.
            Ok(Some("")) if error.code() == Code::Network => outcome = client.unlock(workspace, false).await,
            Ok(_) => return Ok(()),
            Err(_) => {}
        }
    }
    outcome.map_err(|error| {
        error
            .map(|problem| problem.help("The workspace may still be locked. Run the same command again to release it."))
    })
}
