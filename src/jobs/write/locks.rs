//! Releasing a workspace's lock.

use crate::model::Lock;
use crate::server::Client;
use crate::{Code, Result};

pub(super) const ATTEMPTS: u32 = 5;

pub(super) async fn pause(attempt: u32) {
    tokio::time::sleep(std::time::Duration::from_millis(100 * u64::from(attempt * attempt))).await;
}

pub(super) async fn release_if_ours(client: &Client, workspace: &str) -> Result<()> {
    if client.lock_of(workspace).await? == Some(Lock::Copying) { release(client, workspace).await } else { Ok(()) }
}

/// Releases a lock that we hold. Before each further attempt, the reason must show that we still do.
pub(super) async fn release(client: &Client, workspace: &str) -> Result<()> {
    let mut outcome = client.unlock(workspace, false).await;
    for attempt in 1..=ATTEMPTS {
        let Err(error) = &outcome else { break };
        pause(attempt).await;
        match client.lock_of(workspace).await {
            Ok(Some(Lock::Copying)) => {
                outcome = client.unlock(workspace, attempt == ATTEMPTS && error.code() == Code::Network).await
            }
            Ok(Some(Lock::Unexplained)) if error.code() == Code::Network => {
                outcome = client.unlock(workspace, false).await
            }
            Ok(_) => return Ok(()),
            Err(_) => {}
        }
    }
    outcome.map_err(|error| {
        error
            .map(|problem| problem.help("The workspace may still be locked. Run the same command again to release it."))
    })
}
