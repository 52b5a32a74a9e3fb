//! `push`, `set` and `unset`, which differ only in the edit that they ask for.

use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};

use crate::cli::flags::{OneWorkspace, ReadingFlags, Rotation};
use crate::cli::hints;
use crate::cli::terminal::as_value;
use crate::cli::writing::{Conclusion, Proposal, Writing};
use crate::cli::{Status, Terminal};
use crate::job::{Applied, Destination, Edit, Step, TextSource};
use crate::local::files;
use crate::report::page::{BOLD, GREEN, Page, RED};
use crate::text::counted;
use crate::{Category, Code, Diagnostic, Error, Result, Session};

/// Make a workspace or a variable set match a file
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  tfvarsync push --var-file prod.tfvars --dry-run
  tfvarsync push --var-file aws.env --varset aws-defaults --sensitive '*_SECRET_*'")]
pub struct Push {
    /// A tfvars, JSON, dotenv or SOPS file, or - for standard input; may be repeated, and a later one wins
    #[arg(long, value_name = "FILE", required = true)]
    var_file: Vec<PathBuf>,
    /// Delete non-sensitive variables of the files' category that they lack
    #[arg(long)]
    prune: bool,
    /// Store keys that match as sensitive; may be repeated
    #[arg(long, value_name = "GLOB", value_delimiter = ',')]
    sensitive: Vec<String>,
    #[command(flatten)]
    rotation: Rotation,
    #[command(flatten)]
    editing: Editing,
}

/// Change one variable; flags that are not given stay as they are
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  tfvarsync set zones '[\"eu-west-1a\"]' --hcl
  tfvarsync set db_password --sensitive")]
pub struct Set {
    #[command(flatten)]
    variable: Named,
    /// The value [default: from standard input or a hidden prompt, where none keeps the stored one]
    #[arg(allow_negative_numbers = true)]
    value: Option<String>,
    /// Take the value from this file, or with - from standard input
    #[arg(long, value_name = "FILE", conflicts_with = "value")]
    value_file: Option<PathBuf>,
    /// Store the value as an HCL expression
    #[arg(long, conflicts_with = "env")]
    hcl: bool,
    /// Store the value as plain text
    #[arg(long, conflicts_with = "hcl")]
    no_hcl: bool,
    /// Make it write-only, which cannot be undone
    #[arg(long)]
    sensitive: bool,
    /// Its description
    #[arg(long, value_name = "TEXT")]
    description: Option<String>,
    #[command(flatten)]
    editing: Editing,
}

/// Delete one variable, even a secret
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  tfvarsync unset LOG_LEVEL --env")]
pub struct Unset {
    #[command(flatten)]
    variable: Named,
    #[command(flatten)]
    editing: Editing,
}

#[derive(clap::Args)]
struct Named {
    /// The variable's key
    #[arg(value_parser = clap::builder::NonEmptyStringValueParser::new())]
    key: String,
    /// It is an env variable, not a Terraform variable
    #[arg(long)]
    env: bool,
}

#[derive(clap::Args)]
struct Editing {
    #[command(flatten)]
    workspace: OneWorkspace,
    /// Write to this variable set, by name or ID, instead of a workspace
    #[arg(long, value_name = "NAME", conflicts_with = "address")]
    varset: Option<String>,
    #[command(flatten)]
    writing: Writing,
    #[command(flatten)]
    reading: ReadingFlags,
}

impl Named {
    fn category(&self) -> Category {
        if self.env {
            Category::Env
        } else {
            Category::Terraform
        }
    }
}

impl Push {
    pub(in crate::cli) async fn execute(
        self,
        session: Session,
        terminal: &Terminal,
    ) -> Result<Status> {
        let files = Error::collect(self.var_file.iter().map(|path| session.open_file(path)))?;
        let push = crate::job::Push {
            files,
            sensitive: self.sensitive,
            update_secrets: false,
            secrets_to_update: self.rotation.update_secrets,
            prune: self.prune,
        };
        self.editing
            .perform(Edit::Push(push), session, terminal)
            .await
    }
}

impl Set {
    pub(in crate::cli) async fn execute(
        self,
        session: Session,
        terminal: &Terminal,
    ) -> Result<Status> {
        let (category, key) = (self.variable.category(), self.variable.key);
        // `set KEY=VALUE` would otherwise store, and show, the value as part of the key.
        if key.contains('=') {
            return Err(
                Diagnostic::error(Code::Usage, "The key holds an equals sign")
                    .help("Write: tfvarsync set KEY VALUE")
                    .into(),
            );
        }
        let question = format!(
            "Value for {} (blank for no new value)",
            category.subject(&key)
        );
        let (text, text_source) = match (self.value, self.value_file) {
            (Some(text), _) => (Some(text), TextSource::CommandLine),
            (None, Some(path)) => {
                let text = if path == Path::new("-") {
                    terminal.read_secret(&question)?
                } else {
                    let file = std::fs::File::open(&path)
                        .map_err(|error| files::failure("read", &path, error))?;
                    as_value(files::read_verbatim(&path, file)?)
                };
                let is_empty =
                    || Diagnostic::error(Code::Usage, "No value was given: --value-file is empty");
                (Some(text.ok_or_else(is_empty)?), TextSource::Direct)
            }
            (None, None) if io::stdin().is_terminal() => {
                (terminal.ask_hidden(&question)?, TextSource::Direct)
            }
            (None, None) => (terminal.read_secret(&question)?, TextSource::InheritedInput),
        };
        let hcl = (self.hcl || self.no_hcl).then_some(self.hcl);
        let set = crate::job::Set {
            key,
            category,
            text,
            text_source,
            hcl,
            sensitive: self.sensitive,
            description: self.description,
        };
        self.editing
            .perform(Edit::Set(set), session, terminal)
            .await
    }
}

impl Unset {
    pub(in crate::cli) async fn execute(
        self,
        session: Session,
        terminal: &Terminal,
    ) -> Result<Status> {
        self.editing
            .perform(
                Edit::Unset(self.variable.category(), self.variable.key),
                session,
                terminal,
            )
            .await
    }
}

impl Editing {
    async fn perform(self, edit: Edit, session: Session, terminal: &Terminal) -> Result<Status> {
        let session = self.reading.apply(session);
        let destination = self.varset.map_or(
            Destination::Workspace(self.workspace.address),
            Destination::Set,
        );
        let prepared = session.prepare_edit(&destination, &edit).await?;
        let proposal = Proposal::new(prepared.plan.clone(), Vec::new(), prepared.place.clone());
        self.writing.show(&proposal, terminal)?;
        let (mut status, mut conclusion) = (Status::outstanding_if(proposal.has_work()), None);
        if proposal.has_work() && !self.writing.dry_run {
            self.writing
                .obtain_approval(&proposal, terminal, prepared.changed())
                .await?;
            let concluded = conclude(prepared.apply().await);
            status = Status::Fine.failed_if(!concluded.problems.is_empty());
            conclusion = Some(concluded);
        }
        self.writing
            .finish(proposal, conclusion, terminal)
            .map(|()| status)
    }
}

/// The `result` of a JSON document.
#[derive(serde::Serialize)]
struct Edited {
    done: Vec<Step>,
    failed: Vec<Step>,
    errors: Vec<Diagnostic>,
}

fn conclude(
    Applied {
        done,
        failed,
        unverified,
    }: Applied,
) -> Conclusion<Edited> {
    let mut verdict = Page::default();
    if failed.is_empty() && unverified.is_none() {
        verdict.line(
            GREEN,
            format!(
                "Made {}, and read back the result.",
                counted(done.len(), "write")
            ),
        );
    } else {
        let undone = if unverified.is_some() {
            "perhaps not done"
        } else {
            "not done"
        };
        for step in &done {
            verdict.line(GREEN, format!("done: {}", step.summary));
        }
        for (step, _) in &failed {
            verdict.line(RED, format!("{undone}: {}", step.summary));
        }
        verdict.line(
            BOLD,
            format!(
                "{} done, {} {undone}. Run the same command again to finish.",
                done.len(),
                failed.len()
            ),
        );
    }
    let mut result = Edited {
        done,
        failed: Vec::new(),
        errors: Vec::new(),
    };
    for (step, error) in failed {
        result
            .errors
            .extend(error.map(|problem| problem.source(&step.summary)));
        result.failed.push(step);
    }
    result.errors.extend(
        unverified
            .into_iter()
            .flatten()
            .map(|problem| problem.source("reading back the result")),
    );
    hints::add(&mut result.errors);
    Conclusion {
        problems: result.errors.clone(),
        result,
        verdict,
    }
}
