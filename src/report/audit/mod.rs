//! An audit's report, in each format.

mod html;
mod junit;
mod markdown;

use super::page::{BOLD, DIM, PLAIN, Page, RED, YELLOW};
use super::{changes, versioned};
use crate::Value;
use crate::audit::{Finding, Level, Report};
use crate::diff::Change;
use crate::text::{counted, listed, printable};

/// What an audit's report can be written as.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
#[non_exhaustive]
pub enum ReportFormat {
    /// Plain text
    Text,
    /// One JSON document
    Json,
    /// For a pull-request comment
    Markdown,
    /// JUnit XML, with a test case for each workspace
    Junit,
    /// One self-contained page
    Html,
}

impl ReportFormat {
    /// By the file's extension, else text.
    pub fn of(path: &std::path::Path) -> Self {
        match path
            .extension()
            .unwrap_or_default()
            .to_string_lossy()
            .to_lowercase()
            .as_str()
        {
            "json" => Self::Json,
            "md" | "markdown" => Self::Markdown,
            "xml" => Self::Junit,
            "html" | "htm" => Self::Html,
            _ => Self::Text,
        }
    }

    /// The whole report. `strict` is whether hints count as failures.
    pub fn render(self, report: &Report, strict: bool) -> String {
        match self {
            Self::Text => text(report).plain(),
            Self::Json => versioned(report),
            Self::Markdown => markdown::render(report),
            Self::Junit => junit::render(report, strict),
            Self::Html => html::render(report),
        }
    }
}

/// Whether `text` is a report, in any format.
pub(crate) fn is_one(text: &str) -> bool {
    let marks = [
        "### Audit of ",
        "<title>Audit of ",
        "<testsuites name=\"tfvarsync audit\"",
        "  \"has_baseline\": ",
    ];
    let is_summary = |line: &str| {
        line.starts_with(|c: char| c.is_ascii_digit())
            && [" workspace", " finding", " hint"]
                .iter()
                .all(|word| line.contains(word))
    };
    text.lines()
        .take(8)
        .any(|line| marks.iter().any(|mark| line.starts_with(mark)))
        || text.lines().next_back().is_some_and(is_summary)
}

pub(crate) fn text(report: &Report) -> Page {
    let mut page = Page::default();
    for findings in by_target(report) {
        page.gap().line(BOLD, &findings[0].target);
        for finding in findings {
            let style = match finding.level {
                Level::Drift => YELLOW,
                Level::Finding => RED,
                Level::Hint => PLAIN,
            };
            page.line(
                style,
                format!(
                    "  {}: {} [{}]",
                    level_name(finding.level),
                    finding.summary,
                    finding.code
                ),
            );
            for (style, line) in styled_details(finding) {
                page.line(style, format!("    {line}"));
            }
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
    page
}

pub(crate) fn summary(report: &Report) -> String {
    let totals = report.totals;
    let extras = [
        (totals.ignored, "ignored"),
        (totals.unreadable, "unreadable"),
    ]
    .into_iter()
    .filter(|(count, _)| *count > 0);
    let drift = report
        .has_baseline
        .then(|| format!("{} since the baseline", counted(totals.drift, "change")));
    let parts = drift.into_iter().chain([
        counted(totals.findings, "finding"),
        counted(totals.hints, "hint"),
    ]);
    format!(
        "{}: {}.",
        counted(totals.workspaces, "workspace"),
        listed(parts.chain(extras.map(|(count, what)| format!("{count} {what}"))))
    )
}

fn by_target(report: &Report) -> impl Iterator<Item = &[Finding]> {
    report.findings.chunk_by(|a, b| a.target == b.target)
}

fn level_name(level: Level) -> &'static str {
    match level {
        Level::Drift => "drift",
        Level::Finding => "finding",
        Level::Hint => "hint",
    }
}

fn affected(finding: &Finding) -> Option<String> {
    const NAMED: usize = 10;
    let more = finding
        .affects
        .len()
        .checked_sub(NAMED)
        .filter(|&more| more > 0)
        .map(|more| format!(" and {more} more"));
    (!finding.affects.is_empty()).then(|| {
        format!(
            "affects {}{}",
            listed(finding.affects.iter().take(NAMED)),
            more.unwrap_or_default()
        )
    })
}

/// The changes and the affected workspaces.
fn styled_details(finding: &Finding) -> impl Iterator<Item = (anstyle::Style, String)> {
    let lines = |change: &Change| {
        let shown = |value: &Option<Value>| {
            value
                .as_ref()
                .map_or("nothing".to_owned(), Value::to_string)
        };
        match finding.level {
            Level::Drift => changes::lines(change),
            _ if change.masked => Vec::new(),
            _ => vec![(
                PLAIN,
                format!(
                    "{}{}: expected {}, found {}",
                    change.subject,
                    change.path,
                    shown(&change.before),
                    shown(&change.after)
                ),
            )],
        }
    };
    finding
        .changes
        .iter()
        .flat_map(lines)
        .chain(affected(finding).map(|line| (DIM, line)))
}

fn details(finding: &Finding) -> Vec<String> {
    styled_details(finding)
        .map(|(_, line)| printable(&line).into_owned())
        .collect()
}
