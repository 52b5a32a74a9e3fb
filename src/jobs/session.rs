//! Finding the workspace and the token as Terraform would.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use secrecy::ExposeSecret;
use tokio::sync::Mutex;

use crate::local::credentials::{self, Credential};
use crate::local::keyring::Keyring;
use crate::local::{Backend, CliConfig, Directory, Environment, Found, Tool};
use crate::model::{Address, Category, Host, Location, Masking, Module};
use crate::server::{Client, Options};
use crate::{Code, Diagnostic, Observer, Result, Value};

type Configs = Vec<(Tool, CliConfig)>;

/// A working directory and its surroundings: the starting point of every job.
///
/// Tokens and connections are looked for only when a job needs them.
#[derive(Clone)]
pub struct Session {
    pub(crate) environment: Environment,
    pub(crate) directory: Arc<Directory>,
    /// The tool that the user has named, whose rules apply whatever the directory suggests.
    tool: Option<Tool>,
    pub(crate) options: Options,
    /// For addresses that name none. They beat whatever the directory says.
    pub(crate) hostname: Option<Host>,
    pub(crate) organization: Option<String>,
    /// Whether to show values that only look like secrets. Off at first.
    pub reveal: bool,
    /// Whether to take variable sets into account. On at first.
    pub sets: bool,
    configs: Arc<OnceLock<Result<Configs>>>,
    connections: Arc<Mutex<BTreeMap<Host, (Client, Credential)>>>,
}

impl Session {
    /// Reads the Terraform configuration in the environment's directory, if there is any.
    pub fn open(environment: Environment, options: Options) -> Result<Self> {
        Self::open_for(environment, options, None)
    }

    pub(crate) fn open_for(environment: Environment, options: Options, tool: Option<Tool>) -> Result<Self> {
        let directory = Arc::new(Directory::open(&environment, tool)?);
        options.observer.report(directory.backend.iter().flatten().filter_map(|backend| backend.warning.clone()));
        let (hostname, organization, configs, connections) = Default::default();
        Ok(Self {
            environment,
            directory,
            tool,
            options,
            hostname,
            organization,
            reveal: false,
            sets: true,
            configs,
            connections,
        })
    }

    /// The same connections and choices, in another directory.
    pub(super) fn moved_to(&self, directory: PathBuf) -> Result<Self> {
        let environment = Environment { directory, ..self.environment.clone() };
        let directory = Arc::new(Directory::open(&environment, self.tool)?);
        Ok(Self { environment, directory, ..self.clone() })
    }

    /// Reads text as Terraform reads it from `TF_VAR_x` or `-var`.
    pub(super) fn read_given(&self, key: &str, text: &str) -> Result<Value> {
        let Some(declaration) = self.directory.module.as_ref().and_then(|module| module.declarations.get(key)) else {
            return Ok(Value::string(text));
        };
        let problem = Diagnostic::invalid_expression(Category::Terraform.subject(key));
        declaration.read_text(text).map_err(|fault| fault.explain(problem, text).into())
    }

    /// The directory's root module, if it has one. Fails if a declaration cannot be read.
    pub fn module(&self) -> Result<Option<&Module>> {
        self.directory.module()
    }

    /// Completes `address` from the directory and the environment. `None` is the directory's workspace.
    pub fn locate(&self, address: Option<&Address>) -> Result<Location> {
        let (name, organization, host) =
            (self.find_name(address)?, self.find_organization(address)?, self.find_host(address)?);
        Ok(Location { host: host.value, organization: organization.value, name: name.value })
    }

    /// A client for `host`, with the token that Terraform would use, or else ours.
    pub async fn client(&self, host: &Host) -> Result<Client> {
        Ok(self.connection(host).await?.0)
    }

    pub(crate) fn observer(&self) -> &Observer {
        &self.options.observer
    }

    pub(crate) fn masking(&self) -> Result<Masking> {
        Ok(Masking::new(self.module()?, self.reveal))
    }

    pub(crate) fn backend(&self) -> Result<Option<&Backend>> {
        self.directory.backend.as_ref().map(Option::as_ref).map_err(Clone::clone)
    }

    pub(crate) fn find_host(&self, address: Option<&Address>) -> Result<Found<Host>> {
        if let Some(host) = given(address.and_then(|address| address.host.clone()), self.hostname.clone(), "--hostname")
        {
            return Ok(host);
        }
        match self.backend()? {
            Some(backend) => self.backend_host(backend),
            None => parsed(
                Found::in_environment(&self.environment, "TF_CLOUD_HOSTNAME")
                    .or_else(|| credentials::tfe_host(&self.environment)),
            ),
        }
    }

    fn backend_host(&self, backend: &Backend) -> Result<Found<Host>> {
        if backend.hostname.is_none() && self.directory.tool == Tool::OpenTofu {
            let problem = Diagnostic::error(Code::Usage, "The backend names no hostname, and OpenTofu has no default");
            return Err(problem.source(&backend.place).help("Set hostname in the block, or pass --hostname.").into());
        }
        parsed(backend.hostname.clone())
    }

    pub(crate) fn find_organization(&self, address: Option<&Address>) -> Result<Found> {
        let found = match given(
            address.and_then(|address| address.organization.clone()),
            self.organization.clone(),
            "--organization",
        ) {
            Some(given) => Some(given),
            None => match self.backend()? {
                Some(backend) => backend.organization.clone(),
                None => Found::in_environment(&self.environment, "TF_CLOUD_ORGANIZATION"),
            },
        };
        named("organization", found, "Write the workspace as ORG/WORKSPACE, pass -o ORG, or set TF_CLOUD_ORGANIZATION.")
    }

    pub(crate) fn find_name(&self, address: Option<&Address>) -> Result<Found> {
        if let Some(name) = given(address.map(|address| address.name.clone()), None, "") {
            return Ok(name);
        }
        let found = match self.backend()? {
            Some(backend) => Some(backend.workspace(&self.environment)?),
            // In a module with another backend, TF_WORKSPACE names one of that backend's.
            None => {
                Found::in_environment(&self.environment, "TF_WORKSPACE").filter(|_| self.directory.module.is_none())
            }
        };
        named(
            "workspace",
            found,
            "Pass -w ORG/WORKSPACE, or work in a directory with a cloud block or a remote backend.",
        )
    }

    /// The directory's own tool first, but someone who logged in with the other is not turned away.
    fn configs(&self) -> Result<&[(Tool, CliConfig)]> {
        let config = |tool| Ok((tool, CliConfig::load(&self.environment, tool)?));
        let load = || self.directory.tool.first().into_iter().map(config).collect();
        self.configs.get_or_init(load).as_deref().map_err(Clone::clone)
    }

    pub(crate) async fn find_credential(&self, host: &Host) -> Result<Credential> {
        if let Ok(Some(backend)) = self.backend()
            && let Some(token) = &backend.token
            && self.backend_host(backend).is_ok_and(|own| own.value == *host)
        {
            let token = Found { value: token.clone(), source: format!("the backend at {}", backend.place) };
            return Ok(Credential { token, found_by: Tool::BOTH.to_vec() });
        }
        credentials::find(host, &self.environment, self.configs()?, self.keyring()).await
    }

    pub(crate) fn keyring(&self) -> Keyring<'_> {
        Keyring::new(&self.environment, self.observer())
    }

    pub(crate) async fn connection(&self, host: &Host) -> Result<(Client, Credential)> {
        let mut connections = self.connections.lock().await;
        if !connections.contains_key(host) {
            let credential = self.find_credential(host).await?;
            let client = self.connect(host, credential.token.value.expose_secret(), &credential.token.source)?;
            connections.insert(host.clone(), (client, credential));
        }
        Ok(connections[host].clone())
    }

    pub(crate) fn connect(&self, host: &Host, token: &str, source: &str) -> Result<Client> {
        let services = self.configs()?.iter().find_map(|(_, config)| config.services.get(host));
        Client::configured(host.clone(), token, source, services, self.options.clone())
    }
}

fn given<T>(in_address: Option<T>, by_flag: Option<T>, flag: &str) -> Option<Found<T>> {
    let found = |source: &str, value| Found { value, source: source.to_owned() };
    in_address.map(|value| found("the address", value)).or(by_flag.map(|value| found(flag, value)))
}

fn parsed(hostname: Option<Found>) -> Result<Found<Host>> {
    let Some(Found { value, source }) = hostname else {
        return Ok(Found { value: Host::hcp(), source: "the default".to_owned() });
    };
    let value = value.parse::<Host>().map_err(|error| error.map(|problem| problem.source(&source)))?;
    Ok(Found { value, source })
}

fn named(what: &str, found: Option<Found>, help: &str) -> Result<Found> {
    match found {
        Some(found) if Address::is_name(&found.value) => Ok(found),
        Some(Found { value, source }) => {
            Err(Diagnostic::error(Code::Usage, format!("\"{value}\" cannot be the name of any {what}"))
                .source(source)
                .into())
        }
        None => Err(Diagnostic::error(Code::Usage, format!("No {what} is named")).help(help).into()),
    }
}
