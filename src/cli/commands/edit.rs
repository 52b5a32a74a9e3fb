//! `set`, `unset` and `rename`, which change one thing in any number of places.

use std::io::{self, IsTerminal};
use std::path::PathBuf;

use clap::builder::NonEmptyStringValueParser;

use crate::cli::editing::{Editing, read_value_file};
use crate::cli::flags::{Narrowing, parsed};
use crate::cli::{Status, Terminal};
use crate::job::{Configure, Destination, Edit, Places, TextSource};
use crate::{Address, Category, Code, Diagnostic, Result, Session, job};

/// Change a variable or a setting, in one workspace or in many
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  tfvarsync set zones '[\"eu-west-1a\"]' --hcl
  tfvarsync set db_password --sensitive
  tfvarsync set DD_API_KEY --env --where-defined -w 'acme/*' --varset '*' --value-file -
  tfvarsync set terraform-version 1.15.5 --setting -w 'acme/*-prod'")]
pub struct Set {
    #[command(flatten)]
    named: Named,
    /// The new value. Without it, the value comes from standard input or a hidden prompt, and an empty answer at the prompt keeps the stored one
    #[arg(allow_negative_numbers = true)]
    value: Option<String>,
    /// Take the value from this file, or with - from standard input
    #[arg(long, value_name = "FILE", conflicts_with = "value")]
    value_file: Option<PathBuf>,
    /// Store the value as an HCL expression
    #[arg(long, conflicts_with_all = ["env", "setting"])]
    hcl: bool,
    /// Store the value as plain text
    #[arg(long, conflicts_with_all = ["hcl", "setting"])]
    no_hcl: bool,
    /// Mark it sensitive, so that nobody can read it again. This cannot be undone
    #[arg(long, conflicts_with = "setting")]
    sensitive: bool,
    /// Its description
    #[arg(long, value_name = "TEXT", conflicts_with = "setting")]
    description: Option<String>,
    #[command(flatten)]
    places: Where,
    #[command(flatten)]
    editing: Editing,
}

/// Delete a variable, even a secret, or put a setting back to its default
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  tfvarsync unset LOG_LEVEL --env
  tfvarsync unset execution-mode --setting -w 'acme/*' --project Web")]
pub struct Unset {
    #[command(flatten)]
    named: Named,
    #[command(flatten)]
    places: Where,
    #[command(flatten)]
    editing: Editing,
}

/// Rename a variable, keeping its value, flags and description
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  tfvarsync rename instance_type node_type -w 'acme/*'
  tfvarsync rename DD_KEY DD_API_KEY --env --varset datadog --value-file -")]
pub struct Rename {
    /// The variable's present key
    #[arg(value_parser = NonEmptyStringValueParser::new())]
    old: String,
    /// Its new key
    #[arg(value_parser = NonEmptyStringValueParser::new())]
    new: String,
    /// The key is an env variable's, and not a Terraform variable's
    #[arg(long)]
    env: bool,
    /// A secret can be renamed only with its value. Take that from this file, or with - from standard input
    #[arg(long, value_name = "FILE")]
    value_file: Option<PathBuf>,
    #[command(flatten)]
    places: Where,
    #[command(flatten)]
    editing: Editing,
}

#[derive(clap::Args)]
struct Named {
    /// The variable's key, or with --setting the setting's name
    #[arg(value_parser = NonEmptyStringValueParser::new())]
    key: String,
    /// The key is an env variable's, and not a Terraform variable's
    #[arg(long)]
    env: bool,
    /// The key is a workspace setting, such as auto-apply or project
    #[arg(long, conflicts_with_all = ["env", "varset"])]
    setting: bool,
}

#[derive(clap::Args)]
struct Where {
    /// The workspace, or a glob for many [default: this directory's]
    #[arg(short = 'w', long = "workspace", value_name = "ADDRESS", value_parser = parsed::<Address>)]
    address: Option<Address>,
    #[command(flatten)]
    narrowing: Narrowing,
    /// A variable set, by name, glob or ID; may be repeated, and may be given with -w
    #[arg(long, value_name = "NAME")]
    varset: Vec<String>,
    /// Write only where the key exists already, and fail if it exists nowhere
    #[arg(long)]
    where_defined: bool,
}

impl Where {
    fn destination(self) -> Destination {
        let is_plain = !self.where_defined && !self.narrowing.is_used();
        match (&self.address, &self.varset[..]) {
            (_, []) if is_plain => Destination::Workspace(self.address),
            (None, [name]) if is_plain && !name.contains(['*', '?']) => {
                Destination::Set(name.clone())
            }
            _ => Destination::Many(Places {
                workspaces: self.address,
                project: self.narrowing.project,
                tags: self.narrowing.tag,
                sets: self.varset,
                where_defined: self.where_defined,
            }),
        }
    }
}

/// `set KEY=VALUE` would otherwise store, and show, the value as part of the key.
fn refuse_assignment(key: &str) -> Result<()> {
    if key.contains('=') {
        let problem = Diagnostic::error(Code::Usage, "The key holds an equals sign");
        return Err(problem.help("Write: tfvarsync set KEY VALUE").into());
    }
    Ok(())
}

impl Set {
    pub(in crate::cli) async fn execute(
        self,
        session: Session,
        terminal: &Terminal,
    ) -> Result<Status> {
        refuse_assignment(&self.named.key)?;
        let edit = if self.named.setting {
            self.setting(terminal)?
        } else {
            self.variable(terminal)?
        };
        self.editing
            .perform(self.places.destination(), edit, session, terminal)
            .await
    }

    fn setting(&self, terminal: &Terminal) -> Result<Edit> {
        let name = self.named.key.clone();
        let value = match (&self.value, &self.value_file) {
            (Some(value), _) => value.clone(),
            (None, Some(path)) => read_value_file(path, &format!("Value for {name}"), terminal)?,
            (None, None) => {
                return Err(Diagnostic::error(
                    Code::Usage,
                    format!("No value was given for {name}"),
                )
                .help("To go back to the default, use `tfvarsync unset` with --setting.")
                .into());
            }
        };
        Ok(Edit::Configure(Configure {
            name,
            value: Some(value),
        }))
    }

    fn variable(&self, terminal: &Terminal) -> Result<Edit> {
        let (category, key) = (Category::env_if(self.named.env), self.named.key.clone());
        let question = format!(
            "Value for {} (blank for no new value)",
            category.subject(&key)
        );
        let (text, text_source) = match (&self.value, &self.value_file) {
            (Some(text), _) => (Some(text.clone()), TextSource::CommandLine),
            (None, Some(path)) => (
                Some(read_value_file(path, &question, terminal)?),
                TextSource::Direct,
            ),
            (None, None) if io::stdin().is_terminal() => {
                (terminal.ask_hidden(&question)?, TextSource::Direct)
            }
            (None, None) => (terminal.read_secret(&question)?, TextSource::InheritedInput),
        };
        Ok(Edit::Set(job::Set {
            key,
            category,
            text,
            text_source,
            hcl: (self.hcl || self.no_hcl).then_some(self.hcl),
            sensitive: self.sensitive,
            description: self.description.clone(),
        }))
    }
}

impl Unset {
    pub(in crate::cli) async fn execute(
        self,
        session: Session,
        terminal: &Terminal,
    ) -> Result<Status> {
        let Named { key, env, setting } = self.named;
        let edit = if setting {
            Edit::Configure(Configure {
                name: key,
                value: None,
            })
        } else {
            Edit::Unset(Category::env_if(env), key)
        };
        self.editing
            .perform(self.places.destination(), edit, session, terminal)
            .await
    }
}

impl Rename {
    pub(in crate::cli) async fn execute(
        self,
        session: Session,
        terminal: &Terminal,
    ) -> Result<Status> {
        refuse_assignment(&self.new)?;
        let category = Category::env_if(self.env);
        let question = format!("Value of {}", category.subject(&self.old));
        let secret = self
            .value_file
            .map(|path| read_value_file(&path, &question, terminal));
        let edit = Edit::Rename(job::Rename {
            from: self.old,
            to: self.new,
            category,
            secret: secret.transpose()?,
        });
        self.editing
            .perform(self.places.destination(), edit, session, terminal)
            .await
    }
}
