//! Moving state: lock, upload, unlock, download and compare.

use std::collections::HashMap;
use std::sync::{Mutex, MutexGuard, PoisonError};

use tokio::sync::{Semaphore, SemaphorePermit};

use super::locks::{ATTEMPTS, Locking, Upload, pause};
use super::state_source::StateSource;
use super::stop::Stop;
use crate::model::{Lock, StateIdentity, Workspace};
use crate::plan::intent::{Choices, Kind};
use crate::plan::{PresentState, SourceState, StateCopy, TargetState};
use crate::remedy::Remedy;
use crate::server::{Absent, Client, StateVersion};
use crate::{Code, Diagnostic, Error, Result};

/// State in memory at one time, in MiB. A larger state is handled alone.
const MEMORY: u32 = 128;

pub(in crate::jobs) struct StateMover {
    source: StateSource,
    target: Client,
    history: usize,
    memory: Semaphore,
    /// By version ID, so that no state is downloaded twice to be compared.
    identities: Mutex<HashMap<(End, String), StateIdentity>>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum End {
    Source,
    Target,
}

fn conflict(summary: impl Into<String>, help: &str) -> Error {
    Diagnostic::error(Code::Conflict, summary).help(help).into()
}

impl StateMover {
    pub fn new(source: StateSource, target: Client, history: usize) -> Self {
        Self {
            source,
            target,
            history,
            memory: Semaphore::new(MEMORY as usize),
            identities: Mutex::default(),
        }
    }

    /// The source's state and the counterpart's, as far as a plan needs them. `None` if the source has none.
    pub async fn look(
        &self,
        source: &Workspace,
        existing: Option<&Workspace>,
        choices: &Choices,
    ) -> Result<Option<(SourceState, Option<PresentState>)>> {
        let state = |serial, identity| SourceState {
            workspace_id: source.id.clone(),
            workspace_name: source.name.clone(),
            serial,
            identity,
        };
        if let (Some((_, theirs)), Some((version_id, ours))) = (
            self.known(End::Source, Some(source)),
            self.known(End::Target, existing),
        ) {
            return Ok(Some((
                state(theirs.serial, Some(theirs)),
                Some(PresentState {
                    version_id,
                    identity: Some(ours),
                }),
            )));
        }
        let Some(theirs) = self.source.readable(source).await.map_err(or_go_without)? else {
            return Ok(None);
        };
        if choices.state.is_none() && !choices.only.contains(&Kind::State) {
            let problem = Diagnostic::error(Code::Usage, "There is state, and nothing says whether to copy it")
                .detail("Copied into a clone, state makes two workspaces own the same resources. Left out of a move, it orphans them.");
            return Err(problem.remedy(Remedy::DecideOnState).into());
        }
        let ours = match existing {
            Some(existing) => self
                .target
                .readable_state(existing)
                .await
                .map_err(or_go_without)?,
            None => None,
        };
        if self.history > 0 {
            self.older_versions(&source.name, &source.id, &theirs)
                .await?;
        }
        let Some(ours) = ours else {
            return Ok(Some((state(theirs.serial, None), None)));
        };
        let (mut wanted, mut present) = (
            state(theirs.serial, None),
            PresentState {
                version_id: ours.id.clone(),
                identity: None,
            },
        );
        // A version that an earlier run made, and did not get to fill, has nothing to compare.
        if !ours.awaits_upload() || ours.serial > theirs.serial {
            wanted.identity = Some(self.identity(End::Source, &theirs).await?);
            present.identity = Some(self.identity(End::Target, &ours).await?);
        }
        Ok(Some((wanted, Some(present))))
    }

    fn identities(&self) -> MutexGuard<'_, HashMap<(End, String), StateIdentity>> {
        self.identities
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
    }

    /// The workspace's current version, if it names one that has been downloaded already.
    fn known(&self, end: End, workspace: Option<&Workspace>) -> Option<(String, StateIdentity)> {
        let id = workspace?.state_version.clone()?;
        let identity = self.identities().get(&(end, id.clone()))?.clone();
        Some((id, identity))
    }

    /// The wanted part of the history, oldest first.
    async fn older_versions(
        &self,
        name: &str,
        id: &str,
        newest: &StateVersion,
    ) -> Result<Vec<StateVersion>> {
        let StateSource::Server {
            client,
            organization,
        } = &self.source
        else {
            return Ok(Vec::new());
        };
        let mut older = client
            .state_history(organization, name, id)
            .await
            .optional()?
            .ok_or_else(|| {
                Diagnostic::error(
                    Code::Unreadable,
                    format!("The state history of {name} cannot be read on the source"),
                )
                .detail("Either the server keeps none, or the token may not see it.")
                .remedy(Remedy::GoWithoutHistory)
            })?;
        older.retain(|version| version.serial < newest.serial);
        Ok(older.split_off(older.len().saturating_sub(self.history)))
    }

    async fn identity(&self, end: End, version: &StateVersion) -> Result<StateIdentity> {
        let key = (end, version.id.clone());
        if !self.identities().contains_key(&key) {
            let _room = self.room_for(version).await;
            let state = match end {
                End::Source => self.source.download(version).await?,
                End::Target => self.target.download_state(version).await?,
            };
            self.identities().insert(key.clone(), state.identity);
        }
        Ok(self.identities()[&key].clone())
    }

    async fn room_for(&self, version: &StateVersion) -> Option<SemaphorePermit<'_>> {
        let size = version.size.map_or(16, |bytes| bytes.div_ceil(1 << 20));
        self.memory
            .acquire_many(size.min(MEMORY.into()) as u32)
            .await
            .ok()
    }

    /// `None` if the state comes from files.
    pub fn source_server(&self) -> Option<&Client> {
        match &self.source {
            StateSource::Server { client, .. } => Some(client),
            StateSource::Files(_) => None,
        }
    }

    pub(super) async fn copy(
        &self,
        copy: &StateCopy,
        target_id: &str,
        stop: &Stop<'_>,
    ) -> Result<()> {
        let locking = Locking {
            client: &self.target,
            workspace: target_id,
            lock: Lock::Copying,
        };
        if !copy.holds_lock {
            locking.take(stop).await?;
        }
        let uploaded = stop.limit(self.upload(copy, target_id, stop)).await;
        let released = locking
            .release(
                if uploaded.is_ok() {
                    Upload::Finished
                } else {
                    Upload::Unfinished
                },
                stop,
            )
            .await;
        Error::collect([uploaded.clone().map(drop), released])?;
        stop.limit(self.prove(copy, target_id, uploaded?)).await
    }

    /// Uploads the versions that the target lacks, oldest first, and returns what the newest is.
    async fn upload(
        &self,
        copy: &StateCopy,
        target_id: &str,
        stop: &Stop<'_>,
    ) -> Result<StateIdentity> {
        let mut present = None;
        if copy.over != TargetState::NewWorkspace {
            present = self.target.current_state(target_id).await?;
            if copy.over
                != present.as_ref().map_or(TargetState::Empty, |version| {
                    TargetState::Version(version.id.clone())
                })
            {
                return Err(conflict(
                    "The target's state changed after the plan was made",
                    "Run the command again.",
                ));
            }
        }
        let Some(newest) = self
            .source
            .current(&copy.source_id, &copy.source_name)
            .await?
        else {
            return Err(conflict(
                "The source's state is gone",
                "Run the command again.",
            ));
        };
        if self.history > 0 {
            let lineage = self.identity(End::Source, &newest).await?.lineage;
            for version in self
                .older_versions(&copy.source_name, &copy.source_id, &newest)
                .await?
            {
                let is_missing = present.as_ref().is_none_or(|present| {
                    version.serial > present.serial
                        || version.serial == present.serial && present.awaits_upload()
                });
                if is_missing {
                    stop.check()?;
                    self.carry(&version, target_id, Some(&lineage)).await?;
                }
            }
        }
        let identity = self.carry(&newest, target_id, None).await?;
        self.identities()
            .insert((End::Source, newest.id), identity.clone());
        Ok(identity)
    }

    /// With a `lineage`, a version from before the state was replaced by another is passed over.
    async fn carry(
        &self,
        version: &StateVersion,
        target_id: &str,
        lineage: Option<&String>,
    ) -> Result<StateIdentity> {
        let _room = self.room_for(version).await;
        let state = self.source.download(version).await?;
        if lineage.is_none_or(|lineage| *lineage == state.identity.lineage) {
            self.target.upload_state(target_id, &state).await?;
        }
        Ok(state.identity)
    }

    async fn prove(&self, copy: &StateCopy, target_id: &str, sent: StateIdentity) -> Result<()> {
        let mut stored = None;
        // A server may take a moment to make a new version current.
        for attempt in 0..ATTEMPTS {
            pause(attempt).await;
            stored = self
                .target
                .current_state(target_id)
                .await?
                .filter(|version| version.serial == sent.serial);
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
        if self
            .identity(End::Target, &stored.ok_or_else(differs)?)
            .await?
            != sent
        {
            return Err(differs());
        }
        if self
            .source
            .current(&copy.source_id, &copy.source_name)
            .await?
            .map(|version| version.serial)
            != Some(sent.serial)
        {
            let problem = Diagnostic::error(
                Code::Conflict,
                "The source's state changed while it was being copied",
            );
            return Err(problem
                .help("Run the command again.")
                .remedy(Remedy::LockSource)
                .into());
        }
        Ok(())
    }
}

fn or_go_without(error: Error) -> Error {
    error.map(|problem| match problem.code {
        Code::Unreadable => problem.remedy(Remedy::GoWithoutState),
        _ => problem,
    })
}
