use std::path::{Path, PathBuf};

use crate::cli::flags::{Keys, OneWorkspace, Reading};
use crate::cli::page::Page;
use crate::cli::{Status, Terminal};
use crate::job::Pulled;
use crate::text::{counted, shell_word};
use crate::{Category, Code, Diagnostic, Format, Organization, Result, Session};

/// Write a workspace's effective variables to a file
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  tfvarsync pull
  tfvarsync pull -w acme/shop-dev --only 'z*' --format json --out -")]
pub struct Pull {
    #[command(flatten)]
    workspace: OneWorkspace,
    /// Take the variables from this snapshot, offline
    #[arg(long, value_name = "FILE")]
    from: Option<PathBuf>,
    /// Where to write, or - for standard output [default: .terraform/WORKSPACE.tfvars]
    #[arg(long, value_name = "PATH")]
    out: Option<PathBuf>,
    /// The file's syntax [default: from its extension]
    #[arg(long)]
    format: Option<Format>,
    #[command(flatten)]
    keys: Keys,
    /// Write an env variable although it could steer this machine; may be repeated
    #[arg(long, value_name = "NAME")]
    allow_env: Vec<String>,
    /// Overwrite a file that a person wrote or edited
    #[arg(long)]
    force: bool,
    /// Exit with 1 if a secret has no value in the file
    #[arg(long)]
    strict: bool,
    #[command(flatten)]
    reading: Reading,
}

impl Pull {
    pub(in crate::cli) async fn execute(self, session: Session, terminal: &Terminal) -> Result<Status> {
        let session = self.reading.apply(session);
        let address = self.workspace.address.as_ref();
        let fetched = match &self.from {
            Some(path) => session.pick(&Organization::open(path)?.with_sets(session.sets)?, address)?,
            None => session.fetch(address).await?,
        };
        let path = self.out.unwrap_or_else(|| {
            session.default_pull_path(&fetched.workspace.name, self.format.unwrap_or(Format::Tfvars))
        });
        let path = Some(path).filter(|path| path != Path::new("-"));
        let request = crate::job::Pull {
            format: self.format,
            only: self.keys.only,
            exclude: self.keys.exclude,
            allow_env: self.allow_env,
            force: self.force,
        };
        let pulled = session.pull(&fetched, &request, path.as_deref())?;
        match path {
            Some(path) => terminal.show(&summary(&session, &pulled, &path))?,
            None => terminal.show_file(&pulled.text)?,
        }
        if self.strict && !pulled.unavailable.is_empty() {
            return Err(Diagnostic::error(
                Code::ValueUnavailable,
                format!("--strict: no value for {}", counted(pulled.unavailable.len(), "secret")),
            )
            .into());
        }
        Ok(Status::Fine)
    }
}

pub(super) fn summary(session: &Session, pulled: &Pulled, path: &Path) -> Page {
    let placeholders = Some(pulled.unavailable.len())
        .filter(|&count| count > 0)
        .map(|count| format!(" and {}", counted(count, "placeholder")));
    let mut page = Page::of(format!(
        "Wrote {}{} to {}",
        counted(pulled.assigned, "variable"),
        placeholders.unwrap_or_default(),
        path.display()
    ));
    if pulled.format.category() == Category::Terraform {
        let argument = format!("-var-file={}", shell_word(&path.to_string_lossy()));
        page.line(
            crate::cli::page::PLAIN,
            format!("Import with: {} import {argument} ADDRESS ID", session.directory.tool.program()),
        );
    }
    page
}
