use std::collections::BTreeMap;
use std::path::PathBuf;

use crate::cli::flags::{Narrowing, ReadingFlags, parsed};
use crate::cli::{Status, Terminal};
use crate::job::{Exported, SurveySource};
use crate::report::page::{BOLD, PLAIN, Page};
use crate::text::counted;
use crate::{Address, Result, Session, job};

/// Write workspaces and variable sets to a folder of plain files
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  tfvarsync export 'acme/*' --out acme
  tfvarsync export 'acme/*' --out backup --flatten-sets --state")]
pub struct Export {
    /// The workspaces; the last part may be a glob
    #[arg(value_parser = parsed::<Address>)]
    address: Address,
    /// The folder to write, or to bring up to date
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    #[command(flatten)]
    narrowing: Narrowing,
    /// Write the values that each workspace's runs get, and no sets
    #[arg(long, conflicts_with = "no_sets")]
    flatten_sets: bool,
    /// Also write each workspace's state, which git is told to ignore
    #[arg(long)]
    state: bool,
    /// Overwrite your edits even if they are neither applied nor committed
    #[arg(long)]
    force: bool,
    /// Print one JSON document
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    reading: ReadingFlags,
}

impl Export {
    pub(in crate::cli) async fn execute(
        self,
        session: Session,
        terminal: &Terminal,
    ) -> Result<Status> {
        let session = self.reading.apply(session);
        let survey = self
            .narrowing
            .of(SurveySource::Address(self.address.clone()));
        let request = job::Export {
            flatten_sets: self.flatten_sets,
            state: self.state,
            force: self.force,
        };
        let exported = session
            .export(session.survey(&survey, &[]).await?, &self.out, &request)
            .await?;
        if self.json {
            terminal.show_json(&exported)?;
        } else {
            terminal.show(&self.summary(&exported))?;
        }
        Ok(Status::Fine)
    }

    fn summary(&self, exported: &Exported) -> Page {
        let mut page = Page::default();
        let mut holders: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for secret in &exported.secrets {
            holders
                .entry(&secret.subject)
                .or_default()
                .push(&secret.target);
        }
        if !holders.is_empty() {
            page.line(PLAIN, "The folder only names these secrets. Anywhere else, they must be supplied by hand:");
        }
        for (subject, targets) in holders {
            page.line(PLAIN, format!("  {subject}"));
            page.names(targets.into_iter().map(|target| target.short_name()));
        }

        for path in &exported.deleted {
            page.line(PLAIN, format!("Deleted {path}"));
        }

        let mut things = format!(
            "{} and {}",
            counted(exported.workspaces, "workspace"),
            counted(exported.sets, "set")
        );
        if self.state {
            things += &format!(", with {},", counted(exported.states, "state"));
        }
        let changes = match (exported.written.len(), exported.deleted.len()) {
            (0, 0) => "No file has changed".to_owned(),
            (written, 0) => format!("Wrote {}", counted(written, "file")),
            (written, deleted) => {
                format!("Wrote {}, and deleted {deleted}", counted(written, "file"))
            }
        };
        page.line(
            BOLD,
            format!("Exported {things} to {}. {changes}.", self.out.display()),
        );
        page
    }
}
