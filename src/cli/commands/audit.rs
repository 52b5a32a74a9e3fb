use std::path::{Path, PathBuf};

use crate::cli::flags::{Narrowing, ReadingFlags};
use crate::cli::{Status, Terminal, hints};
use crate::job::{
    GroupBy, Level, NextStep, Presentation, Report, ReportFormat, Rules, SurveySource,
};
use crate::limits::SNAPSHOT_BYTES;
use crate::local::files;
use crate::remedy::Remedy;
use crate::report::audit::seal::{self, Seal};
use crate::report::audit::{groups, summary, text};
use crate::report::page::{BOLD, Page};
use crate::text::{command_line, counted};
use crate::{Code, Diagnostic, Result, Session, job};

/// Find drift and broken rules, without writing to the server
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  tfvarsync audit 'acme/*' --baseline baseline.json
  tfvarsync audit 'acme/*' --rules rules.hcl --out audit.html
  tfvarsync audit 'acme/*' --baseline baseline.json --accept 'shop-prod:var.replicas'

A selector is [WHERE:]WHAT. WHERE is a glob over workspace names, or set/GLOB.
WHAT is *, a finding's code, a setting's name, var.GLOB or env.GLOB.")]
pub struct Audit {
    /// An address such as 'acme/shop-*', a snapshot, or an exported folder
    source: String,
    #[command(flatten)]
    narrowing: Narrowing,
    /// Report what has changed since this snapshot or exported folder
    #[arg(long, value_name = "PATH")]
    baseline: Option<PathBuf>,
    /// Report what breaks the rules in this file
    #[arg(long, value_name = "FILE")]
    rules: Option<PathBuf>,
    /// Leave the chosen findings out of the report; may be repeated
    #[arg(long, value_name = "SELECTOR", value_delimiter = ',')]
    ignore: Vec<String>,
    /// Take the chosen changes into the baseline, then report what is left; may be repeated
    #[arg(
        long,
        value_name = "SELECTOR",
        value_delimiter = ',',
        requires = "baseline"
    )]
    accept: Vec<String>,
    /// Exit with 2 for hints too
    #[arg(long)]
    strict: bool,
    /// The report's format [default: from the extension of --out, else text]
    #[arg(long)]
    format: Option<ReportFormat>,
    /// How text, Markdown and HTML are ordered
    #[arg(long, default_value = "change")]
    group_by: GroupBy,
    /// Write the report to this file
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    /// Replace that file even if it is not a report, or has been edited
    #[arg(long, requires = "out")]
    force: bool,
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
        if let Some(path) = out {
            self.require_replaceable(path)?;
        }
        let mut report = self.report(&self.reading.apply(session)).await?;
        hints::add(report.unreadable.values_mut().flatten());
        if let Some(baseline) = &self.baseline
            && !report.accepted.is_empty()
        {
            let changes = counted(report.accepted.len(), "change");
            let mut page = Page::default();
            page.line(
                BOLD,
                format!("Accepted {changes} into {}:", baseline.display()),
            );
            page.findings_by_change(&report.accepted, &report.workspaces);
            terminal.tell(page.gap());
        }

        let presentation = Presentation {
            strict: self.strict,
            group_by: self.group_by,
            next_steps: self.next_steps(&report),
        };
        let format = self.format.or(out.map(ReportFormat::of));
        match (out, format.unwrap_or(ReportFormat::Text)) {
            (None, ReportFormat::Text) => terminal.show(&text::page(&report, &presentation))?,
            (None, format) => terminal.show_file(&format.render(&report, &presentation))?,
            (Some(path), format) => {
                // Someone may have added a note while the organization was being read.
                self.require_replaceable(path)?;
                files::write_private(path, &format.render(&report, &presentation))?;
                terminal.report(report.notes.clone());
                let line = format!("{} The report is in {}", summary(&report), path.display());
                terminal.show(&Page::of(line))?;
            }
        }

        let has_work = !report.is_clean() || self.strict && report.totals.hints > 0;
        terminal.report(report.unreadable.into_values().flatten());
        Ok(Status::outstanding_if(has_work).failed_if(report.totals.unreadable > 0))
    }

    async fn report(&self, session: &Session) -> Result<Report> {
        let mut audit = job::Audit {
            ignore: self.ignore.clone(),
            ..job::Audit::default()
        };
        if let Some(path) = &self.rules {
            audit.rules = Rules::open(path)?;
        }
        let survey = self.narrowing.of(self.source.parse()?);
        match &self.baseline {
            None => session.audit(&survey, audit).await,
            Some(path) if self.accept.is_empty() => {
                session.audit_against(&survey, audit, path).await
            }
            Some(path) => session.accept(&survey, audit, path, &self.accept).await,
        }
    }

    /// A slip in `--out` must not cost anyone a baseline, a file of secrets or their notes.
    fn require_replaceable(&self, path: &Path) -> Result<()> {
        let Some(present) = files::read_if_written(path, SNAPSHOT_BYTES)? else {
            return Ok(());
        };
        let inputs = [
            self.baseline.as_deref(),
            self.rules.as_deref(),
            Some(Path::new(&self.source)),
        ];
        let is_input = inputs
            .into_iter()
            .flatten()
            .any(|input| files::is_same(input, path));
        let reason = match seal::inspect(&present.text) {
            Seal::Intact => return Ok(()),
            _ if self.force && !is_input => return Ok(()),
            _ if is_input => "This audit reads it.",
            Seal::Broken => "It is an audit report that has been edited.",
            Seal::Missing => {
                "It is not an audit report, or has no checksum to show that it is unedited."
            }
        };
        let problem = Diagnostic::error(
            Code::WouldOverwrite,
            format!("{} was not replaced", path.display()),
        )
        .detail(reason)
        .help("Move it away, or name another file.");
        if is_input {
            Err(problem.into())
        } else {
            Err(problem.remedy(Remedy::Overwrite).into())
        }
    }

    fn next_steps(&self, report: &Report) -> Vec<NextStep> {
        let mut steps = Vec::new();
        let mut add = |purpose: &str, words: Vec<String>| {
            steps.push(NextStep {
                purpose: purpose.to_owned(),
                command: command_line("tfvarsync", &words),
            });
        };
        let again = |flag: &str, selector: &str| {
            [
                self.own_words(report),
                vec![flag.to_owned(), selector.to_owned()],
            ]
            .concat()
        };
        let groups = groups::by_change(&report.findings);
        let rarest = |is_wanted: fn(Level) -> bool| {
            let group = groups.iter().find(|group| is_wanted(group.first.level))?;
            Some(group.selector.as_ref().unwrap_or(&group.first.selector))
        };

        if let Some(selector) = rarest(|level| level == Level::Drift) {
            if report.can_accept {
                add(
                    "To take one change into the baseline",
                    again("--accept", selector),
                );
                add("To take all of them", again("--accept", "*"));
            } else {
                add(
                    "To leave one change out of the report",
                    again("--ignore", selector),
                );
            }
        }
        if let Some(baseline) = &self.baseline
            && let Some(group) = groups
                .iter()
                .find(|group| report.can_accept && group.first.can_be_undone())
        {
            let selector = group.selector.as_ref().unwrap_or(&group.first.selector);
            let mut words = vec![
                "apply".to_owned(),
                baseline.display().to_string(),
                "--select".to_owned(),
                selector.clone(),
            ];
            if group.first.is_an_addition() {
                words.push("--prune".to_owned());
            }
            add("To undo one change on the server", words);
        }
        if let Some(selector) = rarest(|level| level != Level::Drift) {
            add(
                "To leave a finding or a hint out of the report",
                again("--ignore", selector),
            );
        }
        if !report.not_compared.is_empty() && self.is_of_a_server() {
            let mut words = vec!["snapshot".to_owned(), report.source.clone()];
            words.extend(self.narrowing.words());
            words.extend(self.reading.words());
            words.extend(["--out".to_owned(), "new-baseline.json".to_owned()]);
            add("To take a baseline that covers every workspace here", words);
        }
        steps
    }

    fn is_of_a_server(&self) -> bool {
        matches!(self.source.parse(), Ok(SurveySource::Address(_)))
    }

    /// The same audit again.
    fn own_words(&self, report: &Report) -> Vec<String> {
        let spelt = |path: &Path| path.display().to_string();
        let source = if self.is_of_a_server() {
            &report.source
        } else {
            &self.source
        };
        let mut words = vec!["audit".to_owned(), source.clone()];
        words.extend(self.narrowing.words());
        words.extend(self.reading.words());
        for (flag, path) in [("--baseline", &self.baseline), ("--rules", &self.rules)] {
            if let Some(path) = path {
                words.extend([flag.to_owned(), spelt(path)]);
            }
        }
        for selector in &self.ignore {
            words.extend(["--ignore".to_owned(), selector.clone()]);
        }
        words
    }
}
