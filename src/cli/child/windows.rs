//! The console sends Ctrl-C to every process attached to it, so there is nothing to pass on.

use std::io;

use tokio::process::Command;
use tokio::signal::windows::{CtrlBreak, CtrlC, ctrl_break, ctrl_c};

const INTERRUPTED: i32 = 130;

/// While this exists, requests to stop no longer end the process.
pub struct Signals(CtrlC, CtrlBreak);

impl Signals {
    pub fn catch() -> crate::Result<Self> {
        Ok(Self(
            ctrl_c().map_err(super::cannot_listen)?,
            ctrl_break().map_err(super::cannot_listen)?,
        ))
    }

    pub async fn next(&mut self) {
        tokio::select! {
            _ = self.0.recv() => {}
            _ = self.1.recv() => {}
        }
    }
}

/// Returns the child's status. After a request to stop, that is never 0.
pub async fn run(mut command: Command, mut signals: Signals) -> io::Result<i32> {
    let mut child = command.spawn()?;
    let mut was_stopped = false;
    loop {
        tokio::select! {
            biased;
            () = signals.next() => was_stopped = true,
            status = child.wait() => {
                let code = status?.code().unwrap_or(1);
                return Ok(if was_stopped && code == 0 { INTERRUPTED } else { code });
            }
        }
    }
}
