use std::path::Path;

use serde::Serialize;

use crate::cli::flags::{OneWorkspace, ReadingFlags};
use crate::cli::{Status, Terminal};
use crate::job::{Change, ChangeKind, Side};
use crate::report::page::{BOLD, Page};
use crate::text::counted;
use crate::{Address, Code, Diagnostic, Error, Format, Result, Session};

/// Compare any two of: workspace, variable file, snapshot
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  tfvarsync diff prod.tfvars
  tfvarsync diff acme/shop-staging acme/shop-prod")]
pub struct Diff {
    /// Addresses or files. With one, the left side is this directory's workspace; with none, the right is its pulled file
    #[arg(num_args = 0..=2, value_name = "SIDE")]
    sides: Vec<String>,
    #[command(flatten)]
    workspace: OneWorkspace,
    /// Exit with 2 also for secrets, which cannot be compared
    #[arg(long)]
    strict: bool,
    /// Print one JSON document
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    reading: ReadingFlags,
}

#[derive(Serialize)]
struct Report {
    left: String,
    right: String,
    differences: usize,
    cannot_tell: usize,
    changes: Vec<Change>,
}

impl Diff {
    pub(in crate::cli) async fn execute(
        self,
        session: Session,
        terminal: &Terminal,
    ) -> Result<Status> {
        let session = self.reading.apply(session);
        let operands = match &self.sides[..] {
            [] => [None, Some(self.pulled_file(&session)?)],
            [right] => [None, Some(right.clone())],
            [left, right, ..] => [Some(left.clone()), Some(right.clone())],
        };
        let (left, right, changes) = self.compare(&session, operands).await?;
        let cannot_tell = changes
            .iter()
            .filter(|change| change.kind == ChangeKind::CannotTell)
            .count();
        let report = Report {
            left,
            right,
            differences: changes.len() - cannot_tell,
            cannot_tell,
            changes,
        };
        let status =
            Status::outstanding_if(report.differences > 0 || self.strict && cannot_tell > 0);
        if self.json {
            return terminal.show_json(report).map(|()| status);
        }
        let mut page = Page::default();
        page.line(BOLD, format!("{} -> {}", report.left, report.right))
            .changes(2, &report.changes);
        let secrets = if cannot_tell == 0 {
            String::new()
        } else {
            format!("; {} cannot be compared", counted(cannot_tell, "secret"))
        };
        terminal
            .show(page.line(
                BOLD,
                format!("{}{secrets}.", counted(report.differences, "difference")),
            ))
            .map(|()| status)
    }

    fn pulled_file(&self, session: &Session) -> Result<String> {
        let name = session.locate(self.workspace.address.as_ref())?.name;
        let paths =
            [Format::Tfvars, Format::Json].map(|format| session.default_pull_path(&name, format));
        let missing = || {
            Diagnostic::error(Code::Usage, format!("There is no {}", paths[0].display()))
                .help("Run `tfvarsync pull`, or name a file to compare with.")
        };
        Ok(paths
            .iter()
            .find(|path| path.exists())
            .ok_or_else(missing)?
            .display()
            .to_string())
    }

    async fn compare(
        &self,
        session: &Session,
        [left, right]: [Option<String>; 2],
    ) -> Result<(String, String, Vec<Change>)> {
        let sides = futures_util::future::join_all(
            [left, right].map(|operand| self.side(session, operand)),
        )
        .await;
        let sides = Error::collect(sides)?;
        Ok((
            sides[0].to_string(),
            sides[1].to_string(),
            session.diff(&sides[0], &sides[1], self.workspace.address.as_ref())?,
        ))
    }

    async fn side(&self, session: &Session, operand: Option<String>) -> Result<Side> {
        let address = match operand {
            Some(path)
                if Address::names_a_file(&path)
                    || crate::local::input::is_pipe(Path::new(&path)) =>
            {
                return Side::open_in(session, Path::new(&path));
            }
            Some(address) => Some(address.parse()?),
            None => self.workspace.address.clone(),
        };
        Ok(Side::Workspace(
            session.fetch_with_names(address.as_ref()).await?.into(),
        ))
    }
}
