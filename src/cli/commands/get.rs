use std::io::{self, IsTerminal};
use std::path::PathBuf;

use crate::cli::flags::{OneWorkspace, ReadingFlags};
use crate::cli::{Status, Terminal};
use crate::hcl::render;
use crate::job::Shown;
use crate::{Category, Organization, Result, Session, Value};

/// Print the value that a run gets for one variable
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  tfvarsync get region
  tfvarsync get AWS_REGION --env -w acme/shop-prod

A string is printed as it is, and anything else as HCL.")]
pub struct Get {
    /// The variable's key
    key: String,
    /// The key is an env variable's, and not a Terraform variable's
    #[arg(long)]
    env: bool,
    #[command(flatten)]
    workspace: OneWorkspace,
    /// Take the value from this snapshot or exported folder, offline
    #[arg(long, value_name = "PATH")]
    from: Option<PathBuf>,
    /// Print one JSON document, with the value and where it comes from
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    reading: ReadingFlags,
}

impl Get {
    pub(in crate::cli) async fn execute(
        self,
        session: Session,
        terminal: &Terminal,
    ) -> Result<Status> {
        let session = self.reading.apply(session);
        let address = self.workspace.address.as_ref();
        let fetched = match &self.from {
            Some(path) => session.pick(&Organization::open(path)?, address)?,
            None => session.fetch(address).await?,
        };
        let found = session.get(&fetched, &Category::env_if(self.env), &self.key)?;
        match &found.winner.shown {
            Shown::Known { value } if !self.json => terminal.show_file(&printed(value))?,
            _ => terminal.show_json(&found)?,
        }
        Ok(Status::Fine)
    }
}

/// A text of several lines, such as a key, goes into a pipe or a file exactly as it is.
fn printed(value: &Value) -> String {
    match value.as_str() {
        Some(text) if text.contains('\n') && !io::stdout().is_terminal() => text.to_owned(),
        Some(text) => format!("{text}\n"),
        None => render::expanded(value) + "\n",
    }
}
