//! Markdown for a pull-request comment.

use super::groups::by_change;
use super::wording::{by_target, details, not_compared, summary, whereabouts};
use super::{GroupBy, Presentation, seal};
use crate::audit::{Finding, Report};
use crate::report::markdown::{LONGEST_COMMENT, code, fenced, fenced_as};
use crate::report::names::abridged;
use crate::text::{counted, printable, shortened};

const LINES_PER_FINDING: usize = 30;

pub(super) fn render(report: &Report, presentation: &Presentation) -> String {
    let mut out = format!(
        "### Audit of {}\n[//]: # ({})\n\n{}\n",
        code(&report.source),
        seal::BLANK,
        summary(report)
    );
    for note in &report.notes {
        out += &format!("\n**Not compared:** {}\n", code(&note.summary));
    }
    if !report.not_compared.is_empty() {
        let names = abridged(&report.not_compared).join(", ");
        out += &format!("\n**{}:** {}\n", not_compared(report), code(&names));
    }
    if !report.unreadable.is_empty() {
        let names: Vec<_> = report.unreadable.keys().cloned().collect();
        out += &format!("\n**Unreadable:** {}\n", code(&abridged(&names).join(", ")));
    }

    let ending = next_steps(presentation);
    let mut shown = 0;
    for (findings, text) in entries(report, presentation.group_by) {
        if out.len() + text.len() + ending.len() > LONGEST_COMMENT {
            let rest = counted(report.findings.len() - shown, "more finding");
            out += &format!("\n{rest} left out. The HTML and JSON reports hold them all.\n");
            break;
        }
        shown += findings;
        out += &text;
    }
    out + &ending
}

/// Each piece of text, with the number of findings that it stands for.
fn entries(report: &Report, group_by: GroupBy) -> Vec<(usize, String)> {
    let mut entries = Vec::new();
    match group_by {
        GroupBy::Change => {
            for group in by_change(&report.findings) {
                let places = whereabouts(&group.places, &report.workspaces);
                entries.push((group.places.len(), entry(group.first, &places)));
            }
        }
        GroupBy::Workspace => {
            for findings in by_target(report) {
                let mut heading = format!("\n#### {}\n", code(&findings[0].target.to_string()));
                for finding in findings {
                    entries.push((1, std::mem::take(&mut heading) + &entry(finding, &[])));
                }
            }
        }
    }
    entries
}

fn entry(finding: &Finding, places: &[String]) -> String {
    let headline = format!(
        "\n**{}** ({}): {}\n",
        finding.level,
        finding.code,
        code(&finding.summary)
    );
    let mut lines: Vec<_> = details(finding)
        .iter()
        .map(|line| shortened(line, 300).into_owned())
        .collect();
    if lines.len() > LINES_PER_FINDING {
        lines.splice(LINES_PER_FINDING.., ["…".to_owned()]);
    }
    lines.extend(places.iter().map(|line| printable(line).into_owned()));
    if lines.is_empty() {
        headline
    } else {
        headline + &fenced(&lines.join("\n"))
    }
}

fn next_steps(presentation: &Presentation) -> String {
    let mut script = String::new();
    for step in &presentation.next_steps {
        script += &format!("# {}\n{}\n", step.purpose, printable(&step.command));
    }
    if script.is_empty() {
        return script;
    }
    format!("\n{}", fenced_as("sh", &script))
}
