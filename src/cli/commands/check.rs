use std::path::PathBuf;

use serde::Serialize;

use crate::cli::flags::{OneWorkspace, ReadingFlags};
use crate::cli::{Status, Terminal, hints};
use crate::report::page::{BOLD, Page};
use crate::text::counted;
use crate::{Diagnostic, Result, Session};

/// Check the variables against the module that declares them
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  tfvarsync check
  tfvarsync check --var-file prod.tfvars --strict

Your own terraform or tofu judges the validation blocks, offline.")]
pub struct Check {
    #[command(flatten)]
    workspace: OneWorkspace,
    /// Check this file instead of a workspace, offline; may be repeated
    #[arg(long, value_name = "FILE", conflicts_with = "address")]
    var_file: Vec<PathBuf>,
    /// Exit with 2 for warnings too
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
    errors: usize,
    warnings: usize,
    findings: Vec<Diagnostic>,
}

impl Check {
    pub(in crate::cli) async fn execute(
        self,
        session: Session,
        terminal: &Terminal,
    ) -> Result<Status> {
        let session = self.reading.apply(session);
        let address = self.workspace.address.as_ref();
        let mut findings = if self.var_file.is_empty() {
            // A workspace that is named may lead to its module.
            if session.locate(address).is_err() {
                session.workdir.required_module()?;
            }
            session.check(&session.fetch(address).await?)?
        } else {
            session.check_paths(&self.var_file)?
        };

        hints::add(&mut findings);
        let errors = findings.iter().filter(|finding| finding.is_error()).count();
        let report = Report {
            errors,
            warnings: findings.len() - errors,
            findings,
        };
        let status = Status::outstanding_if(errors > 0 || self.strict && report.warnings > 0);
        if self.json {
            return terminal.show_json(report).map(|()| status);
        }
        let mut page = Page::default();
        for finding in &report.findings {
            page.gap().diagnostic(finding);
        }
        page.gap().line(
            BOLD,
            format!(
                "{}, {}.",
                counted(errors, "error"),
                counted(report.warnings, "warning")
            ),
        );
        terminal.show(&page).map(|()| status)
    }
}
