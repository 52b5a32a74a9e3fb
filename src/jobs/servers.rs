//! Reaching servers, each with the token that Terraform would use, or else ours.

use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};

use secrecy::ExposeSecret;
use tokio::sync::Mutex;

use crate::local::credentials::{self, Credential};
use crate::local::keyring::Keyring;
use crate::local::{CliConfig, Environment, Tool, Workdir};
use crate::model::Host;
use crate::server::{Client, Options};
use crate::{Code, Diagnostic, Observer, Result};

type Configs = Vec<(Tool, CliConfig)>;

/// Tokens and connections are looked for only when a job needs them. Clones share them.
#[derive(Clone)]
pub(crate) struct Servers {
    environment: Environment,
    options: Options,
    preferred_tool: Tool,
    backend_credential: Option<(Host, Credential)>,
    /// Clients that the caller made.
    given: BTreeMap<Host, Client>,
    looks_for_tokens: bool,
    configs: Arc<OnceLock<Result<Configs>>>,
    connections: Arc<Mutex<BTreeMap<Host, (Client, Credential)>>>,
}

impl Servers {
    pub fn new(workdir: &Workdir, options: Options) -> Self {
        Self {
            environment: workdir.environment.clone(),
            options,
            preferred_tool: workdir.directory.tool,
            backend_credential: workdir.backend_credential(),
            given: BTreeMap::new(),
            looks_for_tokens: workdir.is_on_disk,
            configs: Arc::default(),
            connections: Arc::default(),
        }
    }

    pub fn options(&self) -> &Options {
        &self.options
    }

    pub fn observer(&self) -> &Observer {
        &self.options.observer
    }

    pub async fn client(&self, host: &Host) -> Result<Client> {
        match self.given.get(host) {
            Some(client) => Ok(client.clone()),
            None => Ok(self.connection(host).await?.0),
        }
    }

    pub fn add(&mut self, client: Client) {
        self.given.insert(client.host().clone(), client);
    }

    /// Someone who logged in with the other tool is not turned away.
    fn configs(&self) -> Result<&[(Tool, CliConfig)]> {
        let config = |tool| Ok((tool, CliConfig::load(&self.environment, tool)?));
        let load = || {
            self.preferred_tool
                .first()
                .into_iter()
                .map(config)
                .collect()
        };
        self.configs
            .get_or_init(load)
            .as_deref()
            .map_err(Clone::clone)
    }

    pub async fn find_credential(&self, host: &Host) -> Result<Credential> {
        if !self.looks_for_tokens {
            return Err(Diagnostic::error(
                Code::NoToken,
                format!("This session has no token for {host}"),
            )
            .into());
        }
        match &self.backend_credential {
            Some((own, credential)) if own == host => Ok(credential.clone()),
            _ => credentials::find(host, &self.environment, self.configs()?, self.keyring()).await,
        }
    }

    pub fn keyring(&self) -> Keyring<'_> {
        Keyring::new(&self.environment, self.observer())
    }

    pub async fn connection(&self, host: &Host) -> Result<(Client, Credential)> {
        let mut connections = self.connections.lock().await;
        if !connections.contains_key(host) {
            let credential = self.find_credential(host).await?;
            let client = self.connect(
                host,
                credential.token.value.expose_secret(),
                &credential.token.source,
            )?;
            connections.insert(host.clone(), (client, credential));
        }
        Ok(connections[host].clone())
    }

    pub fn connect(&self, host: &Host, token: &str, source: &str) -> Result<Client> {
        let services = self
            .configs()?
            .iter()
            .find_map(|(_, config)| config.services.get(host));
        Client::configured(host.clone(), token, source, services, self.options.clone())
    }
}
