//! Running Terraform as a child, and signals.
//!
//! Killed, or interrupted twice, Terraform leaves its workspace locked. So we never kill it, pass
//! on at most one interrupt, and outlive it to clean up.
//!
//! At a terminal the child shares our process group, as it must to read the keyboard. Ctrl-C then
//! reaches it directly, and we pass on nothing. Anywhere else it gets a group of its own, so that
//! a signal to ours reaches it only through us: once, and as an interrupt.

use std::ffi::OsString;
use std::io;
use std::path::Path;

use tokio::process::Command;

use crate::Result;
use crate::local::files;

pub(super) use platform::Signals;

/// Returns the status that a shell would report.
pub(super) async fn run(
    program: &Path,
    arguments: &[OsString],
    environment: Vec<(OsString, OsString)>,
    mut signals: Signals,
) -> Result<i32> {
    let mut command = Command::new(program);
    command.args(arguments).env_clear().envs(environment);
    let mut must_forward = platform::isolate(&mut command);
    let mut child = command.spawn().map_err(|error| files::failure("start", program, error))?;
    loop {
        tokio::select! {
            status = child.wait() => return status.map(platform::shell_status).map_err(|error| files::failure("wait for", program, error)),
            () = signals.next() => {
                if let (true, Some(id)) = (std::mem::take(&mut must_forward), child.id()) {
                    platform::interrupt_group(id);
                }
            }
        }
    }
}

fn cannot_listen(error: io::Error) -> crate::Error {
    files::failure("listen for", Path::new("signals"), error)
}

#[cfg(unix)]
mod platform {
    use std::os::unix::process::ExitStatusExt;

    use nix::sys::signal::{Signal, killpg};
    use nix::unistd::{Pid, getpgrp, tcgetpgrp};
    use tokio::signal::unix::{self, SignalKind};

    /// While this exists, requests to stop no longer end the process.
    pub struct Signals([unix::Signal; 4]);

    impl Signals {
        pub fn catch() -> crate::Result<Self> {
            let listen = |kind| unix::signal(kind).map_err(super::cannot_listen);
            Ok(Self([
                listen(SignalKind::interrupt())?,
                listen(SignalKind::terminate())?,
                listen(SignalKind::hangup())?,
                listen(SignalKind::quit())?,
            ]))
        }

        pub async fn next(&mut self) {
            futures_util::future::select_all(self.0.iter_mut().map(|signal| Box::pin(signal.recv()))).await;
        }
    }

    /// Returns whether the child is out of the reach of signals to our group.
    pub fn isolate(command: &mut tokio::process::Command) -> bool {
        let is_foreground = std::fs::File::open("/dev/tty").is_ok_and(|terminal| tcgetpgrp(terminal) == Ok(getpgrp()));
        if !is_foreground {
            command.process_group(0);
        }
        !is_foreground
    }

    pub fn interrupt_group(id: u32) {
        let _already_gone = killpg(Pid::from_raw(id.cast_signed()), Signal::SIGINT);
    }

    pub fn shell_status(status: std::process::ExitStatus) -> i32 {
        status.code().or(status.signal().map(|signal| 128 + signal)).unwrap_or(1)
    }
}

/// The console sends Ctrl-C to every process attached to it, so there is nothing to pass on.
#[cfg(windows)]
mod platform {
    use tokio::signal::windows::{CtrlBreak, CtrlC, ctrl_break, ctrl_c};

    pub struct Signals(CtrlC, CtrlBreak);

    impl Signals {
        pub fn catch() -> crate::Result<Self> {
            Ok(Self(ctrl_c().map_err(super::cannot_listen)?, ctrl_break().map_err(super::cannot_listen)?))
        }

        pub async fn next(&mut self) {
            tokio::select! {
                _ = self.0.recv() => {}
                _ = self.1.recv() => {}
            }
        }
    }

    pub fn isolate(_: &mut tokio::process::Command) -> bool {
        false
    }

    pub fn interrupt_group(_: u32) {}

    pub fn shell_status(status: std::process::ExitStatus) -> i32 {
        status.code().unwrap_or(1)
    }
}
