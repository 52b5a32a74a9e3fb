//! What every job starts from.

use std::path::Path;

use super::servers::Servers;
use crate::format::{Format, Input, VariableFile};
use crate::limits::FILE_BYTES;
use crate::local::{Environment, Tool, Workdir, input};
use crate::model::Masking;
use crate::server::{Client, Options};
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
    /// What a pipe holds, or a file whose name does not say. `None` means tfvars.
    pub input_format: Option<Format>,
}

impl Session {
    /// Reads the Terraform configuration in the environment's directory, if there is any.
    pub fn open(environment: Environment, options: Options) -> Result<Self> {
        Self::open_for(environment, options, None)
    }

    /// A session that reaches only this client's server. It reads no directory, environment or keyring.
    ///
    /// An address needs no host. Events go to the client's observer.
    pub fn with_client(client: Client) -> Self {
        let mut session = Self::at(
            Workdir::none(client.host().clone()),
            client.options().clone(),
        );
        session.servers.add(client);
        session
    }

    /// Adds a client for another server, such as a migration's target. It is used in place of any token for its host.
    pub fn and_client(mut self, client: Client) -> Self {
        self.servers.add(client);
        self
    }

    /// Names the organization for addresses that do not, and for variable sets.
    pub fn in_organization(mut self, name: &str) -> Self {
        self.workdir.organization = Some(name.to_owned());
        self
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
            input_format: None,
        }
    }

    /// Reads a variable file, a pipe or `-` for standard input. The user's `sops` decrypts what SOPS has encrypted.
    pub fn open_file(&self, path: &Path) -> Result<VariableFile> {
        VariableFile::from_input(self.open_input(path, FILE_BYTES)?)
    }

    pub(crate) fn open_input(&self, path: &Path, limit: usize) -> Result<Input> {
        input::open(path, limit, self.input_format, &self.workdir.environment)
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
