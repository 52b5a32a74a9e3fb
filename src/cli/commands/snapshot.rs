use std::path::{Path, PathBuf};

use crate::cli::flags::{Narrowing, ReadingFlags, parsed};
use crate::cli::{Status, Terminal};
use crate::job::{Part, SurveySource};
use crate::report::page::Page;
use crate::text::counted;
use crate::{Address, Result, Session};

/// Save workspaces and variable sets as one JSON file, to compare with later
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  tfvarsync snapshot 'acme/*' --out baseline.json
  tfvarsync snapshot 'acme/shop-*' --tag prod --include access --out shop.json")]
pub struct Snapshot {
    /// The workspaces; the last part may be a glob
    #[arg(value_parser = parsed::<Address>)]
    address: Address,
    /// Where to write, or - for standard output
    #[arg(long, value_name = "FILE")]
    out: PathBuf,
    #[command(flatten)]
    narrowing: Narrowing,
    /// Also save these. Each takes one more request for every workspace
    #[arg(long, value_name = "PARTS", value_delimiter = ',')]
    include: Vec<Part>,

    /// Replace a snapshot of another organization, or one that covers more
    #[arg(long)]
    force: bool,
    #[command(flatten)]
    reading: ReadingFlags,
}

impl Snapshot {
    pub(in crate::cli) async fn execute(
        self,
        session: Session,
        terminal: &Terminal,
    ) -> Result<Status> {
        let session = self.reading.apply(session);
        let organization = session
            .survey(
                &self.narrowing.of(SurveySource::Address(self.address)),
                &self.include,
            )
            .await?;
        if self.out == Path::new("-") {
            return terminal
                .show_file(&session.snapshot(organization)?)
                .map(|()| Status::Fine);
        }
        let saved = counted(organization.workspaces.len(), "workspace");
        if self.force {
            session.replace_snapshot(organization, &self.out)?;
        } else {
            session.save_snapshot(organization, &self.out)?;
        }
        terminal
            .show(&Page::of(format!(
                "Saved {saved} to {}",
                self.out.display()
            )))
            .map(|()| Status::Fine)
    }
}
