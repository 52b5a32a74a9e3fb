use std::path::{Path, PathBuf};

use crate::cli::flags::{Narrowing, ReadingFlags, parsed};
use crate::cli::{Status, Terminal, hints};
use crate::job::{Rules, SurveySource};
use crate::limits::SNAPSHOT_BYTES;
use crate::local::files;
use crate::report::audit::{self as report, ReportFormat};
use crate::report::page::Page;
use crate::{Code, Diagnostic, Organization, Result, Session};

/// Find drift and broken rules; it only ever reads
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  tfvarsync audit 'acme/*' --baseline baseline.json
  tfvarsync audit 'acme/*' --rules rules.hcl --out audit.html")]
pub struct Audit {
    /// An address, whose last part may be a glob, or a snapshot
    #[arg(value_parser = parsed::<SurveySource>)]
    source: SurveySource,
    #[command(flatten)]
    narrowing: Narrowing,
    /// Report what has changed since this snapshot
    #[arg(long, value_name = "FILE")]
    baseline: Option<PathBuf>,
    /// Report what breaks the rules in this file
    #[arg(long, value_name = "FILE")]
    rules: Option<PathBuf>,
    /// Leave out a finding code, a setting, or variables whose keys match; may be repeated
    #[arg(long, value_name = "WHAT", value_delimiter = ',')]
    ignore: Vec<String>,
    /// Exit with 2 for hints too
    #[arg(long)]
    strict: bool,
    /// The report's format [default: from the extension of --out, else text]
    #[arg(long)]
    format: Option<ReportFormat>,
    /// Write the report to this file
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    #[command(flatten)]
    reading: ReadingFlags,
}

impl Audit {
    pub(in crate::cli) async fn execute(
        self,
        session: Session,
        terminal: &Terminal,
    ) -> Result<Status> {
        let out = self.out.as_deref().filter(|path| *path != Path::new("-"));
        out.map(require_only_a_report_at).transpose()?;
        let rules = self
            .rules
            .as_deref()
            .map(Rules::open)
            .transpose()?
            .unwrap_or_default();
        let baseline = self
            .baseline
            .as_deref()
            .map(Organization::open)
            .transpose()?;
        let survey = self.narrowing.of(self.source.clone());
        let mut report = self
            .reading
            .apply(session)
            .audit(
                &survey,
                crate::job::Audit {
                    baseline,
                    rules,
                    ignore: self.ignore.clone(),
                },
            )
            .await?;

        hints::add(report.unreadable.values_mut().flatten());
        match (
            out,
            self.format
                .or(out.map(ReportFormat::of))
                .unwrap_or(ReportFormat::Text),
        ) {
            (None, ReportFormat::Text) => terminal.show(&report::text(&report))?,
            (None, format) => terminal.show_file(&format.render(&report, self.strict))?,
            (Some(path), format) => {
                files::write_private(path, &format.render(&report, self.strict))?;
                terminal.report(report.notes.clone());
                terminal.show(&Page::of(format!(
                    "{} The report is in {}",
                    report::summary(&report),
                    path.display()
                )))?;
            }
        }
        terminal.report(report.unreadable.into_values().flatten());
        let totals = report.totals;
        Ok(Status::outstanding_if(
            totals.drift + totals.findings > 0 || self.strict && totals.hints > 0,
        )
        .failed_if(totals.unreadable > 0))
    }
}

/// A slip in `--out` must not cost anyone a baseline or a file of secrets.
fn require_only_a_report_at(path: &Path) -> Result<()> {
    if files::holds_foreign_text(path, SNAPSHOT_BYTES, report::is_one)? {
        let problem = Diagnostic::error(
            Code::WouldOverwrite,
            format!("{} was not replaced", path.display()),
        );
        return Err(problem
            .detail("It is not an audit report.")
            .help("Move it away, or name another file.")
            .into());
    }
    Ok(())
}
