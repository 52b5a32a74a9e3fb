//! A working directory, and finding the workspace in it as Terraform would.

use std::path::PathBuf;
use std::sync::Arc;

use super::credentials::{self, Credential};
use super::{Backend, Directory, Environment, Found, Tool};
use crate::model::{Address, Category, Host, Location, Module};
use crate::remedy::Remedy;
use crate::{Code, Diagnostic, Result, Value};

/// It need not hold a module. A fault in one matters only to a job that asks for it.
#[derive(Clone)]
pub(crate) struct Workdir {
    pub environment: Environment,
    pub directory: Arc<Directory>,
    /// The tool that the user has named, whose rules apply whatever the directory suggests.
    named_tool: Option<Tool>,
    /// For addresses that name none. They beat whatever the directory says.
    pub hostname: Option<Host>,
    pub organization: Option<String>,
    /// If not, nothing is to be looked for on this machine.
    pub is_on_disk: bool,
}

impl Workdir {
    pub fn open(environment: Environment, named_tool: Option<Tool>) -> Result<Self> {
        let directory = Arc::new(Directory::open(&environment, named_tool)?);
        Ok(Self {
            environment,
            directory,
            named_tool,
            hostname: None,
            organization: None,
            is_on_disk: true,
        })
    }

    /// No directory and no environment.
    pub fn none(default_host: Host) -> Self {
        let directory = Directory {
            tool: Tool::Terraform,
            backend: Ok(None),
            module: None,
            problems: Vec::new(),
            auto_file_problems: Vec::new(),
        };
        Self {
            environment: Environment::default(),
            directory: directory.into(),
            named_tool: None,
            hostname: Some(default_host),
            organization: None,
            is_on_disk: false,
        }
    }

    /// The same choices, in another directory.
    pub fn moved_to(&self, directory: PathBuf, tool: Option<Tool>) -> Result<Self> {
        let moved = Self::open(
            Environment {
                directory,
                ..self.environment.clone()
            },
            tool.or(self.named_tool),
        )?;
        Ok(Self {
            hostname: self.hostname.clone(),
            organization: self.organization.clone(),
            ..moved
        })
    }

    /// The directory's root module, if it has one. Fails if a declaration cannot be read.
    pub fn module(&self) -> Result<Option<&Module>> {
        self.directory.module()
    }

    pub fn required_module(&self) -> Result<&Module> {
        self.module()?.ok_or_else(|| {
            Diagnostic::error(Code::Usage, "There is no Terraform module here")
                .help("Work in a directory with .tf files.")
                .remedy(Remedy::WorkInModule)
                .into()
        })
    }

    /// As much of the module as could be read.
    pub fn partial_module(&self) -> Option<&Module> {
        self.directory.module.as_ref()
    }

    pub fn has_remote_backend(&self) -> bool {
        matches!(self.backend(), Ok(Some(_)))
    }

    /// The backend block's own token, and the host that it is for.
    pub fn backend_credential(&self) -> Option<(Host, Credential)> {
        let backend = self.backend().ok()??;
        let token = Found {
            value: backend.token.clone()?,
            source: format!("the backend at {}", backend.place),
        };
        Some((
            self.backend_host(backend).ok()?.value,
            Credential {
                token,
                found_by: Tool::BOTH.to_vec(),
            },
        ))
    }

    /// Completes `address` from the directory and the environment. `None` is the directory's workspace.
    pub fn locate(&self, address: Option<&Address>) -> Result<Location> {
        let (name, organization, host) = (
            self.find_name(address)?,
            self.find_organization(address)?,
            self.find_host(address)?,
        );
        Ok(Location {
            host: host.value,
            organization: organization.value,
            name: name.value,
        })
    }

    /// Reads text as Terraform reads it from `TF_VAR_x` or `-var`.
    pub fn read_given(&self, key: &str, text: &str) -> Result<Value> {
        let Some(declaration) = self
            .directory
            .module
            .as_ref()
            .and_then(|module| module.declarations.get(key))
        else {
            return Ok(Value::string(text));
        };
        let problem = Diagnostic::invalid_expression(Category::Terraform.subject(key));
        declaration
            .read_text(text)
            .map_err(|fault| fault.explain(problem, text).into())
    }

    pub fn backend(&self) -> Result<Option<&Backend>> {
        self.directory
            .backend
            .as_ref()
            .map(Option::as_ref)
            .map_err(Clone::clone)
    }

    pub fn find_host(&self, address: Option<&Address>) -> Result<Found<Host>> {
        if let Some(host) = given(
            address.and_then(|address| address.host.clone()),
            self.hostname.clone(),
            "--hostname",
        ) {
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
            let problem = Diagnostic::error(
                Code::Usage,
                "The backend names no hostname, and OpenTofu has no default",
            );
            return Err(problem
                .source(&backend.place)
                .help("Set hostname in the block.")
                .remedy(Remedy::NameHost)
                .into());
        }
        parsed(backend.hostname.clone())
    }

    pub fn find_organization(&self, address: Option<&Address>) -> Result<Found> {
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
        named(
            "organization",
            found,
            "Write the workspace as ORG/WORKSPACE, or set TF_CLOUD_ORGANIZATION.",
            Remedy::NameOrganization,
        )
    }

    pub fn find_name(&self, address: Option<&Address>) -> Result<Found> {
        if let Some(name) = given(address.map(|address| address.name.clone()), None, "") {
            return Ok(name);
        }
        let found = match self.backend()? {
            Some(backend) => Some(backend.workspace(&self.environment)?),
            // In a module with another backend, TF_WORKSPACE names one of that backend's.
            None => Found::in_environment(&self.environment, "TF_WORKSPACE")
                .filter(|_| self.directory.module.is_none()),
        };
        named(
            "workspace",
            found,
            "Work in a directory with a cloud block or a remote backend.",
            Remedy::NameWorkspace,
        )
    }
}

fn given<T>(in_address: Option<T>, by_flag: Option<T>, flag: &str) -> Option<Found<T>> {
    let found = |source: &str, value| Found {
        value,
        source: source.to_owned(),
    };
    in_address
        .map(|value| found("the address", value))
        .or(by_flag.map(|value| found(flag, value)))
}

fn parsed(hostname: Option<Found>) -> Result<Found<Host>> {
    let Some(Found { value, source }) = hostname else {
        return Ok(Found {
            value: Host::hcp(),
            source: "the default".to_owned(),
        });
    };
    let value = value
        .parse::<Host>()
        .map_err(|error| error.map(|problem| problem.source(&source)))?;
    Ok(Found { value, source })
}

fn named(what: &str, found: Option<Found>, help: &str, remedy: Remedy) -> Result<Found> {
    match found {
        Some(found) if Address::is_name(&found.value) => Ok(found),
        Some(Found { value, source }) => Err(Diagnostic::error(
            Code::Usage,
            format!("\"{value}\" cannot be the name of any {what}"),
        )
        .source(source)
        .into()),
        None => Err(
            Diagnostic::error(Code::Usage, format!("No {what} is named"))
                .help(help)
                .remedy(remedy)
                .into(),
        ),
    }
}
