//! Stopping a job on request, without cutting a write in half if that can be helped.

use std::time::Duration;

use futures_util::FutureExt;
use futures_util::future::{BoxFuture, Shared};

use crate::{Code, Diagnostic, Error, Result};

/// How long work in flight may go on after a request to stop.
const GRACE: Duration = Duration::from_secs(3);

#[derive(Clone)]
pub(in crate::jobs) struct Stop<'a>(Shared<BoxFuture<'a, ()>>);

impl<'a> Stop<'a> {
    pub fn when(requested: impl Future<Output = ()> + Send + 'a) -> Self {
        Self(requested.boxed().shared())
    }

    pub fn never() -> Self {
        Self::when(std::future::pending())
    }

    /// Fails once a stop has been requested.
    pub fn check(&self) -> Result<()> {
        self.0
            .clone()
            .now_or_never()
            .map_or(Ok(()), |()| Err(interrupted()))
    }

    /// Runs `work`, but not for long past a request to stop.
    pub async fn limit<T>(&self, work: impl Future<Output = Result<T>>) -> Result<T> {
        tokio::select! {
            outcome = work => outcome,
            () = self.0.clone().then(|()| tokio::time::sleep(GRACE)) => Err(interrupted()),
        }
    }
}

fn interrupted() -> Error {
    Diagnostic::error(Code::Interrupted, "Interrupted")
        .help("Run the same command again to finish.")
        .into()
}
