use std::path::PathBuf;

use crate::cli::editing::conclude;
use crate::cli::flags::{ReadingFlags, Rotation};
use crate::cli::writing::{Proposal, Writing};
use crate::cli::{Status, Terminal};
use crate::{Result, Session, job};

/// Make an organization match a folder or a snapshot, without touching state
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  tfvarsync apply acme --dry-run --format markdown
  tfvarsync apply acme --prune --secrets secrets.hcl
  tfvarsync apply baseline.json --select 'shop-prod:var.replicas'")]
pub struct Apply {
    /// A folder or a snapshot. It names the organization to write to
    source: PathBuf,
    /// Delete the variables, tags and attachments that the files lack, except values that are or look like secrets
    #[arg(long)]
    prune: bool,
    /// Apply only this part, chosen as for audit; may be repeated
    #[arg(long, value_name = "SELECTOR", value_delimiter = ',')]
    select: Vec<String>,
    /// Take the secrets that the server lacks from this file, folder or pipe; may be repeated
    #[arg(long, value_name = "PATH")]
    secrets: Vec<PathBuf>,
    #[command(flatten)]
    rotation: Rotation,
    #[command(flatten)]
    writing: Writing,
    #[command(flatten)]
    reading: ReadingFlags,
}

impl Apply {
    pub(in crate::cli) async fn execute(
        self,
        session: Session,
        terminal: &Terminal,
    ) -> Result<Status> {
        let request = job::Apply {
            prune: self.prune,
            select: self.select,
            secrets: self.secrets.into_iter().map(Into::into).collect(),
            secrets_to_update: self.rotation.update_secrets,
        };
        let prepared = self
            .reading
            .apply(session)
            .prepare_apply_from(&self.source, request)
            .await?;
        let proposal = Proposal::new(
            prepared.plan.clone(),
            prepared.outstanding.clone(),
            prepared.place.clone(),
        );
        if !self
            .writing
            .propose(&proposal, terminal, prepared.changed())
            .await?
        {
            return self.writing.stop_at_plan(proposal, terminal);
        }
        conclude(prepared.apply().await, proposal, &self.writing, terminal)
    }
}
