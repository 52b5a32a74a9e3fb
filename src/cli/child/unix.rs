//! At a terminal the child shares our process group, as it must to read the keyboard, and Ctrl-C reaches it directly.
//! Anywhere else it gets a group of its own, so that a signal to ours reaches it only through us.

use std::io;
use std::os::unix::process::ExitStatusExt;
use std::time::Duration;

use nix::sys::signal::Signal;
use nix::unistd::{getpgrp, tcgetpgrp};
use tokio::process::Command;
use tokio::signal::unix::{self, SignalKind};

use super::family::Family;

const CAUGHT: [Signal; 4] = [
    Signal::SIGINT,
    Signal::SIGTERM,
    Signal::SIGHUP,
    Signal::SIGQUIT,
];
/// How often to look whether a Terraform that is not our own child has ended.
const PATIENCE: Duration = Duration::from_millis(50);

/// While this exists, requests to stop no longer end the process.
pub struct Signals(Vec<unix::Signal>);

impl Signals {
    pub fn catch() -> crate::Result<Self> {
        let listeners = CAUGHT.map(|signal| unix::signal(SignalKind::from_raw(signal as i32)));
        listeners
            .into_iter()
            .collect::<io::Result<_>>()
            .map(Self)
            .map_err(super::cannot_listen)
    }

    pub async fn next(&mut self) {
        self.receive().await;
    }

    async fn receive(&mut self) -> Signal {
        let listeners = self.0.iter_mut().map(|listener| Box::pin(listener.recv()));
        CAUGHT[futures_util::future::select_all(listeners).await.1]
    }
}

/// Returns the status that a shell would report. After a request to stop, that is never 0.
pub async fn run(mut command: Command, mut signals: Signals) -> io::Result<i32> {
    let is_foreground =
        std::fs::File::open("/dev/tty").is_ok_and(|terminal| tcgetpgrp(terminal) == Ok(getpgrp()));
    if !is_foreground {
        command.process_group(0);
    }
    let (mut child, mut family) = Family::start(&mut command)?;

    let (mut request, mut status) = (None, None);
    let status = loop {
        tokio::select! {
            biased;
            signal = signals.receive() => {
                request.get_or_insert(signal);
                match signal {
                    Signal::SIGINT if is_foreground => family.note_interrupt(),
                    Signal::SIGINT => family.interrupt(),
                    _ => family.terminate(),
                }
            }
            ended = child.wait(), if status.is_none() => status = Some(ended?),
            () = tokio::time::sleep(PATIENCE), if request.is_some() => family.attend(),
        }
        if (request.is_none() || family.has_stopped())
            && let Some(status) = status
        {
            break status;
        }
    };
    Ok(match (status.code(), status.signal(), request) {
        (Some(0), _, Some(request)) => 128 + request as i32,
        (Some(code), ..) => code,
        (None, signal, _) => 128 + signal.unwrap_or_default(),
    })
}
