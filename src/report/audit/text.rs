//! An audit's report for a terminal.

use super::groups::by_change;
use super::wording::{by_target, not_compared, styled_details, summary, whereabouts};
use super::{GroupBy, Presentation};
use crate::audit::{Finding, Level, Report};
use crate::report::names::abridged;
use crate::report::page::{BOLD, DIM, PLAIN, Page, RED, YELLOW};

pub(crate) fn page(report: &Report, presentation: &Presentation) -> Page {
    let mut page = Page::default();
    match presentation.group_by {
        GroupBy::Change => page.findings_by_change(&report.findings, &report.workspaces),
        GroupBy::Workspace => {
            for findings in by_target(report) {
                page.gap().line(BOLD, &findings[0].target);
                for finding in findings {
                    page.finding("  ", finding);
                }
            }
        }
    }
    if !report.not_compared.is_empty() {
        page.gap()
            .line(YELLOW, format!("{}:", not_compared(report)));
        for line in abridged(&report.not_compared) {
            page.line(DIM, format!("  {line}"));
        }
    }
    for name in report.unreadable.keys() {
        page.gap()
            .line(RED, format!("workspace {name} could not be read"));
    }
    for note in &report.notes {
        page.gap().diagnostic(note);
    }
    page.gap().line(BOLD, summary(report));
    if !presentation.next_steps.is_empty() {
        page.gap();
    }
    for step in &presentation.next_steps {
        page.line(DIM, format!("{}:", step.purpose));
        page.line(PLAIN, format!("  {}", step.command));
    }
    page
}

impl Page {
    /// `workspaces` are all that were looked at, sorted.
    pub fn findings_by_change(&mut self, findings: &[Finding], workspaces: &[String]) {
        for group in by_change(findings) {
            self.gap().finding("", group.first);
            for line in whereabouts(&group.places, workspaces) {
                self.line(PLAIN, format!("  {line}"));
            }
        }
    }

    fn finding(&mut self, indent: &str, finding: &Finding) {
        let Finding {
            level,
            summary,
            code,
            ..
        } = finding;
        let style = match level {
            Level::Drift => YELLOW,
            Level::Finding => RED,
            Level::Hint => PLAIN,
        };
        self.line(style, format!("{indent}{level}: {summary} [{code}]"));
        for (style, line) in styled_details(finding) {
            self.line(style, format!("{indent}  {line}"));
        }
    }
}
