use std::path::PathBuf;

use crate::cli::editing::Editing;
use crate::cli::flags::{OneWorkspace, Rotation};
use crate::cli::{Status, Terminal};
use crate::job::{Destination, Edit};
use crate::{Error, Result, Session, job};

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
    /// Delete the variables that the files lack, except sensitive ones. A dotenv file prunes env variables, and a tfvars file Terraform variables
    #[arg(long)]
    prune: bool,
    /// Store keys that match as sensitive; may be repeated
    #[arg(long, value_name = "GLOB", value_delimiter = ',')]
    sensitive: Vec<String>,
    #[command(flatten)]
    rotation: Rotation,
    #[command(flatten)]
    workspace: OneWorkspace,
    /// Write to this variable set, by name or ID, instead of a workspace
    #[arg(long, value_name = "NAME", conflicts_with = "address")]
    varset: Option<String>,
    #[command(flatten)]
    editing: Editing,
}

impl Push {
    pub(in crate::cli) async fn execute(
        self,
        session: Session,
        terminal: &Terminal,
    ) -> Result<Status> {
        let push = job::Push {
            files: Error::collect(self.var_file.iter().map(|path| session.open_file(path)))?,
            sensitive: self.sensitive,
            update_secrets: false,
            secrets_to_update: self.rotation.update_secrets,
            prune: self.prune,
        };
        let destination = match self.varset {
            Some(name) => Destination::Set(name),
            None => Destination::Workspace(self.workspace.address),
        };
        self.editing
            .perform(destination, Edit::Push(push), session, terminal)
            .await
    }
}
