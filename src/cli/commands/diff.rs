use serde::Serialize;

use crate::cli::flags::{Keys, OneWorkspace, ReadingFlags};
use crate::cli::{Status, Terminal};
use crate::diff::count;
use crate::job::{Change, Focus, PairedDiff, Side, SurveySource};
use crate::local::input::is_pipe;
use crate::report::page::{BOLD, Page};
use crate::text::counted;
use crate::{Address, Code, Diagnostic, Error, Format, Result, Session};

/// Compare two workspaces, variable files or snapshots, or two groups of workspaces
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  tfvarsync diff prod.tfvars
  tfvarsync diff acme/shop-staging acme/shop-prod
  tfvarsync diff 'acme/*-staging' 'acme/*-prod' --exclude environment")]
pub struct Diff {
    /// Two addresses or files. If you give one, it is compared with this directory's workspace. If you give none, that workspace is compared with its pulled file
    #[arg(num_args = 0..=2, value_name = "SIDE")]
    sides: Vec<String>,
    #[command(flatten)]
    workspace: OneWorkspace,
    #[command(flatten)]
    keys: Keys,
    /// Report only the keys that one side lacks
    #[arg(long)]
    keys_only: bool,
    /// Also exit with 2 if there are secrets, since they cannot be compared
    #[arg(long)]
    strict: bool,
    /// Print one JSON document
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    reading: ReadingFlags,
}

#[derive(Serialize)]
struct Report<Found> {
    left: String,
    right: String,
    differences: usize,
    cannot_tell: usize,
    #[serde(flatten)]
    found: Found,
}

#[derive(Serialize)]
struct OnePair {
    changes: Vec<Change>,
}

impl Diff {
    pub(in crate::cli) async fn execute(
        self,
        session: Session,
        terminal: &Terminal,
    ) -> Result<Status> {
        let session = self.reading.apply(session);
        let is_glob = |operand: &String| {
            operand
                .parse::<Address>()
                .is_ok_and(|address| address.is_glob())
        };
        let operands = match &self.sides[..] {
            [] => [None, Some(self.pulled_file(&session)?)],
            [right] => [None, Some(right.clone())],
            [left, right, ..] if is_glob(left) || is_glob(right) => {
                return self.compare_many(&session, left, right, terminal).await;
            }
            [left, right, ..] => [Some(left.clone()), Some(right.clone())],
        };
        let sides =
            futures_util::future::join_all(operands.map(|operand| self.side(&session, operand)));
        let sides = Error::collect(sides.await)?;
        let changes = session.diff_within(
            &sides[0],
            &sides[1],
            self.workspace.address.as_ref(),
            &self.focus(),
        )?;
        let (differences, cannot_tell) = count(&changes);
        let report = Report {
            left: sides[0].to_string(),
            right: sides[1].to_string(),
            differences,
            cannot_tell,
            found: OnePair { changes },
        };
        if self.json {
            terminal.show_json(&report)?;
        } else {
            let mut page = report.heading();
            page.changes(2, &report.found.changes)
                .line(BOLD, format!("{}.", report.summary()));
            terminal.show(&page)?;
        }
        Ok(Status::outstanding_if(report.has_work(self.strict)))
    }

    async fn compare_many(
        &self,
        session: &Session,
        left: &str,
        right: &str,
        terminal: &Terminal,
    ) -> Result<Status> {
        let found: PairedDiff = session
            .diff_many(&left.parse()?, &right.parse()?, &self.focus())
            .await?;
        let (differences, cannot_tell) = found.counts();
        let (pairs, unpaired) = (
            found.pairs.len(),
            found.only_left.len() + found.only_right.len(),
        );
        let (left, right) = (left.to_owned(), right.to_owned());
        let report = Report {
            left,
            right,
            differences,
            cannot_tell,
            found,
        };
        if self.json {
            terminal.show_json(&report)?;
        } else {
            let mut summary = format!("{}: {}", counted(pairs, "pair"), report.summary());
            if unpaired > 0 {
                summary += &format!("; {} with no partner", counted(unpaired, "workspace"));
            }
            terminal.show(
                report
                    .heading()
                    .paired_diff(&report.found)
                    .line(BOLD, summary + "."),
            )?;
        }
        let status = Status::outstanding_if(report.has_work(self.strict) || unpaired > 0);
        Error::collect(report.found.unreadable.into_iter().map(Err::<(), _>))?;
        Ok(status)
    }

    fn focus(&self) -> Focus {
        Focus {
            only: self.keys.only.clone(),
            exclude: self.keys.exclude.clone(),
            keys_only: self.keys_only,
        }
    }

    fn pulled_file(&self, session: &Session) -> Result<String> {
        let name = session.locate(self.workspace.address.as_ref())?.name;
        let paths =
            [Format::Tfvars, Format::Json].map(|format| session.default_pull_path(&name, format));
        match paths.iter().find(|path| path.exists()) {
            Some(path) => Ok(path.display().to_string()),
            None => Err(Diagnostic::error(
                Code::Usage,
                format!("There is no {}", paths[0].display()),
            )
            .help("Run `tfvarsync pull`, or name a file to compare with.")
            .into()),
        }
    }

    async fn side(&self, session: &Session, operand: Option<String>) -> Result<Side> {
        let address = match operand {
            Some(pipe) if is_pipe(pipe.as_ref()) => return Side::open_in(session, pipe.as_ref()),
            Some(operand) => match operand.parse()? {
                SurveySource::Snapshot(path) => return Side::open_in(session, &path),
                SurveySource::Address(address) => Some(address),
                SurveySource::Organization(organization) => {
                    return Ok(Side::Snapshot(Box::new(std::sync::Arc::unwrap_or_clone(
                        organization,
                    ))));
                }
            },
            None => self.workspace.address.clone(),
        };
        Ok(Side::Workspace(
            session.fetch_with_names(address.as_ref()).await?.into(),
        ))
    }
}

impl<Found> Report<Found> {
    fn heading(&self) -> Page {
        let mut page = Page::default();
        page.line(BOLD, format!("{} -> {}", self.left, self.right));
        page
    }

    fn summary(&self) -> String {
        let differences = counted(self.differences, "difference");
        match self.cannot_tell {
            0 => differences,
            secrets => format!(
                "{differences}; {} cannot be compared",
                counted(secrets, "secret")
            ),
        }
    }

    fn has_work(&self, strict: bool) -> bool {
        self.differences > 0 || strict && self.cannot_tell > 0
    }
}
