//! What every job starts from.

use super::servers::Servers;
use crate::local::{Environment, Tool, Workdir};
use crate::model::Masking;
use crate::server::Options;
use crate::{Observer, Result};

/// A way to reach servers, and a working directory that may hold a module.
///
/// Tokens and connections are looked for only when a job needs them.
#[derive(Clone)]
pub struct Session {
    pub(crate) servers: Servers,
    pub(crate) workdir: Workdir,
    /// Whether to show values that only look like secrets. Off at first.
    pub reveal: bool,
    /// Whether to take variable sets into account. On at first.
    pub sets: bool,
}

impl Session {
    /// Reads the Terraform configuration in the environment's directory, if there is any.
    pub fn open(environment: Environment, options: Options) -> Result<Self> {
        Self::open_for(environment, options, None)
    }

    pub(crate) fn open_for(
        environment: Environment,
        options: Options,
        tool: Option<Tool>,
    ) -> Result<Self> {
        Ok(Self::at(Workdir::open(environment, tool)?, options))
    }

    pub(super) fn at(workdir: Workdir, options: Options) -> Self {
        if let Ok(Some(backend)) = workdir.backend() {
            options.observer.report(backend.warning.clone());
        }
        Self {
            servers: Servers::new(&workdir, options),
            workdir,
            reveal: false,
            sets: true,
        }
    }

    pub(crate) fn observer(&self) -> &Observer {
        self.servers.observer()
    }

    /// For a job on this module's workspace. It fails if a broken declaration may be a secret's.
    pub(crate) fn masking(&self) -> Result<Masking> {
        Ok(Masking::new(self.workdir.module()?, self.reveal))
    }

    /// For a job that does not depend on the module.
    pub(crate) fn partial_masking(&self) -> Masking {
        Masking::new(self.workdir.partial_module(), self.reveal)
    }
}
