//! Taking and releasing a workspace's lock, and never anyone else's.

use std::time::{Duration, Instant};

use super::stop::Stop;
use crate::limits::UNLOCK_WAIT;
use crate::model::Lock;
use crate::server::{Client, Unlock};
use crate::{Code, Diagnostic, Error, Result};

pub(super) const ATTEMPTS: u32 = 5;
const LONGEST_PAUSE: Duration = Duration::from_secs(3);
const TIME_BETWEEN_NOTES: Duration = Duration::from_secs(30);

/// What has been sent under a lock.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Upload {
    /// The server may need long to acknowledge it, and force would throw it away.
    Finished,
    /// It blocks an unlock for good, and only force clears that.
    Unfinished,
}

pub(super) struct Locking<'a> {
    pub client: &'a Client,
    pub workspace: &'a str,
    pub lock: Lock,
}

pub(super) async fn pause(attempt: u32) {
    tokio::time::sleep((Duration::from_millis(100) * attempt * attempt).min(LONGEST_PAUSE)).await;
}

impl Locking<'_> {
    /// If it fails, the lock is not left with us.
    pub async fn take(&self, stop: &Stop<'_>) -> Result<()> {
        // Where no reason can show that a lock is ours, only having seen the workspace free just before can.
        if !self.client.reports_lock_reasons()
            && let Some(found) = self.client.lock_of(self.workspace).await?
        {
            return Err(
                Diagnostic::error(Code::Conflict, format!("The workspace is {found}")).into(),
            );
        }
        let holds_it = || async { Ok(self.is_held().await?.then_some(())) };
        match self.client.lock(self.workspace, &self.lock, holds_it).await {
            Err(error) if error.code() != Code::Conflict => {
                let released = match self.is_held().await {
                    Ok(true) => self.release(Upload::Finished, stop).await,
                    outcome => outcome.map(drop),
                };
                Error::collect([Err(error), released]).map(drop)
            }
            outcome => outcome,
        }
    }

    /// For a lock that we have asked for or hold, one without a reason counts as that lock.
    async fn is_held(&self) -> Result<bool> {
        let found = self.client.lock_of(self.workspace).await?;
        Ok(found.is_some_and(|found| found == self.lock || found == Lock::Unexplained))
    }

    /// Before each further attempt, the workspace must show that the lock is still ours.
    pub async fn release(&self, upload: Upload, stop: &Stop<'_>) -> Result<()> {
        let (started, mut notes) = (Instant::now(), 0);
        let mut outcome = self.client.unlock(self.workspace, Unlock::Plain).await;
        for attempt in 1.. {
            let Err(error) = &outcome else { break };
            let is_busy = error.code() == Code::Network;
            let keeps_waiting = upload == Upload::Finished
                && is_busy
                && started.elapsed() < UNLOCK_WAIT
                && stop.check().is_ok();
            if attempt > ATTEMPTS && !keeps_waiting {
                break;
            }
            if attempt >= ATTEMPTS
                && keeps_waiting
                && started.elapsed() >= TIME_BETWEEN_NOTES * notes
            {
                notes += 1;
                let summary = format!(
                    "Waiting for the server to acknowledge the state, {} s so far",
                    started.elapsed().as_secs()
                );
                self.client
                    .observer()
                    .report([Diagnostic::note(Code::Network, summary).source(self.workspace)]);
            }
            pause(attempt).await;
            let how = match self.client.lock_of(self.workspace).await {
                Ok(Some(found))
                    if found == self.lock
                        && attempt == ATTEMPTS
                        && is_busy
                        && upload == Upload::Unfinished =>
                {
                    Unlock::Force
                }
                Ok(Some(found)) if found == self.lock => Unlock::Plain,
                // A server that keeps no reason gives no grounds for force.
                Ok(Some(Lock::Unexplained)) => Unlock::Plain,
                Ok(_) => return Ok(()),
                Err(_) => continue,
            };
            outcome = self.client.unlock(self.workspace, how).await;
        }
        let help = if self.client.reports_lock_reasons() {
            "The workspace may still be locked. Run the same command again to release it."
        } else {
            "The workspace may still be locked, and a later run cannot tell that the lock is ours. Unlock it by hand."
        };
        outcome.map_err(|error| error.map(|problem| problem.help(help)))
    }
}
