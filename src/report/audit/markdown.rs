//! Markdown for a pull-request comment.

use super::{by_target, details, level_name, summary};
use crate::audit::{Finding, Report};
use crate::report::markdown::{code, fenced};
use crate::text::{counted, shortened};

/// GitHub refuses a comment of more than 65,536 characters.
const LONGEST: usize = 60_000;
const LINES_PER_FINDING: usize = 30;

pub(super) fn render(report: &Report) -> String {
    let mut out = format!(
        "### Audit of {}\n\n{}\n",
        code(&report.source),
        summary(report)
    );
    for note in &report.notes {
        out += &format!("\n**Not compared:** {}\n", code(&note.summary));
    }
    let unreadable = report
        .unreadable
        .keys()
        .map(|name| (0, format!("\n**Unreadable:** {}\n", code(name))));
    let entries = by_target(report)
        .flat_map(|findings| findings.iter().enumerate())
        .map(|(index, finding)| {
            let heading = if index == 0 {
                format!("\n#### {}\n", code(&finding.target.to_string()))
            } else {
                String::new()
            };
            (1, heading + &entry(finding))
        });
    let mut shown = 0;
    for (findings, text) in unreadable.chain(entries) {
        if out.len() + text.len() > LONGEST {
            return out
                + &format!(
                    "\n{} left out. The HTML and JSON reports hold them all.\n",
                    counted(report.findings.len() - shown, "more finding")
                );
        }
        (shown, out) = (shown + findings, out + &text);
    }
    out
}

fn entry(finding: &Finding) -> String {
    let headline = format!(
        "\n**{}** ({}): {}\n",
        level_name(finding.level),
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
    let block = lines.join("\n");
    if block.is_empty() {
        headline
    } else {
        format!("{headline}\n{}", fenced(&block))
    }
}
