//! Flags that several commands share.

use std::path::PathBuf;
use std::time::Duration;

use clap::Args;

use super::Terminal;
use crate::job::{Survey, SurveySource};
use crate::limits::SILENCE;
use crate::local::{Tool, files};
use crate::{Address, Environment, Host, Options, Result, Session};

#[derive(Args)]
#[command(next_help_heading = "Global options")]
pub(super) struct Global {
    /// Work in this directory; relative paths start there
    #[arg(short = 'C', long, global = true, value_name = "DIR")]
    chdir: Option<PathBuf>,
    /// The organization to use if an address does not name one
    #[arg(short, long, global = true, value_name = "ORG")]
    organization: Option<String>,
    /// The host to use if an address does not name one
    #[arg(long, global = true, value_name = "HOST", value_parser = parsed::<Host>)]
    hostname: Option<Host>,
    /// Also trust the certificates in this PEM file
    #[arg(long, global = true, value_name = "FILE")]
    ca_cert: Option<PathBuf>,
    /// The format of a pipe, or of a file with an unknown extension: tfvars, json, dotenv or shell [default: tfvars]
    #[arg(
        long,
        global = true,
        value_name = "FORMAT",
        hide_possible_values = true
    )]
    input_format: Option<crate::Format>,
    /// Give up on a request if the server sends nothing for this long
    #[arg(long, global = true, value_name = "SECONDS", default_value_t = SILENCE.as_secs(), value_parser = clap::value_parser!(u64).range(1..=3600))]
    timeout: u64,
    /// Log each request's method, path, status and time
    #[arg(short, long, global = true)]
    pub verbose: bool,
}

impl Global {
    pub fn enter_directory(&self) -> Result<()> {
        let Some(directory) = &self.chdir else {
            return Ok(());
        };
        std::env::set_current_dir(directory)
            .map_err(|error| files::failure("enter", directory, error))
    }

    pub fn session(&self, terminal: &Terminal) -> Result<Session> {
        self.session_in(Environment::current(), None, terminal)
    }

    pub fn session_in(
        &self,
        environment: Environment,
        tool: Option<Tool>,
        terminal: &Terminal,
    ) -> Result<Session> {
        let ca_certificates = self
            .ca_cert
            .as_deref()
            .map(files::read)
            .transpose()?
            .map_or(Vec::new(), |file| file.text.into_bytes());
        let options = Options {
            ca_certificates,
            timeout: Duration::from_secs(self.timeout),
            observer: terminal.observer(),
        };
        let mut session = Session::open_for(environment, options, tool)?;
        (session.workdir.hostname, session.workdir.organization) =
            (self.hostname.clone(), self.organization.clone());
        session.input_format = self.input_format;
        Ok(session)
    }
}

/// For clap, which adds its own "error:" and names the argument.
pub(super) fn parsed<T: std::str::FromStr<Err = crate::Error>>(text: &str) -> Result<T, String> {
    text.parse().map_err(|error: crate::Error| {
        error.diagnostics()[0]
            .help
            .clone()
            .unwrap_or_else(|| error.brief())
    })
}

#[derive(Args)]
pub(super) struct OneWorkspace {
    /// The workspace [default: this directory's]
    #[arg(short = 'w', long = "workspace", value_name = "ADDRESS", value_parser = parsed::<Address>)]
    pub address: Option<Address>,
}

#[derive(Args)]
pub(super) struct ReadingFlags {
    /// Ignore variable sets, and take only the workspaces' own variables
    #[arg(long)]
    no_sets: bool,
    /// Show values that look like secrets but are not marked sensitive
    #[arg(long)]
    reveal: bool,
}

impl ReadingFlags {
    pub fn apply(&self, mut session: Session) -> Session {
        (session.sets, session.reveal) = (!self.no_sets, self.reveal);
        session
    }

    /// The flags as they were given, for a command to paste.
    pub fn words(&self) -> Vec<String> {
        let flags = [(self.no_sets, "--no-sets"), (self.reveal, "--reveal")];
        flags
            .into_iter()
            .filter(|(is_given, _)| *is_given)
            .map(|(_, flag)| flag.to_owned())
            .collect()
    }
}

#[derive(Args)]
pub(super) struct Narrowing {
    /// Take only workspaces in this project
    #[arg(long, value_name = "NAME")]
    pub project: Option<String>,
    /// Take only workspaces with this tag, given as NAME or KEY=VALUE; may be repeated
    #[arg(long, value_name = "TAG")]
    pub tag: Vec<String>,
}

impl Narrowing {
    pub fn of(&self, source: SurveySource) -> Survey {
        Survey {
            source,
            project: self.project.clone(),
            tags: self.tag.clone(),
        }
    }

    /// The flags as they were given, for a command to paste.
    pub fn words(&self) -> Vec<String> {
        let mut words = Vec::new();
        if let Some(project) = &self.project {
            words.extend(["--project".to_owned(), project.clone()]);
        }
        for tag in &self.tag {
            words.extend(["--tag".to_owned(), tag.clone()]);
        }
        words
    }

    pub fn is_used(&self) -> bool {
        self.project.is_some() || !self.tag.is_empty()
    }
}

#[derive(Args)]
pub(super) struct Rotation {
    /// Overwrite stored secrets, or with =GLOB only those whose keys match. The old values cannot be recovered
    #[arg(long, value_name = "GLOB", num_args = 0..=1, require_equals = true, default_missing_value = "*", value_delimiter = ',')]
    pub update_secrets: Vec<String>,
}

#[derive(Args)]
pub(super) struct Keys {
    /// Take only keys that match; may be repeated
    #[arg(long, value_name = "GLOB", value_delimiter = ',')]
    pub only: Vec<String>,
    /// Leave out keys that match; may be repeated
    #[arg(long, value_name = "GLOB", value_delimiter = ',')]
    pub exclude: Vec<String>,
}
