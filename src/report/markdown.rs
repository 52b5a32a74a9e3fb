//! Text that stays text in Markdown.

use crate::text::printable;

/// GitHub refuses a comment of more than 65,536 characters.
pub(crate) const LONGEST_COMMENT: usize = 60_000;

/// Inside a code span nothing is markup, a link or a mention.
pub(crate) fn code(text: &str) -> String {
    format!(
        "{fence} {} {fence}",
        printable(text),
        fence = fence(text, 1)
    )
}

/// The same for lines, which must be printable already.
pub(crate) fn fenced(lines: &str) -> String {
    fenced_as("diff", lines)
}

pub(crate) fn fenced_as(language: &str, lines: &str) -> String {
    format!(
        "{fence}{language}\n{}\n{fence}\n",
        lines.trim_end_matches('\n'),
        fence = fence(lines, 3)
    )
}

/// More backticks than `text` has in a row.
fn fence(text: &str, at_least: usize) -> String {
    "`".repeat(
        text.split(|c| c != '`')
            .map(|run| run.len() + 1)
            .max()
            .unwrap_or(0)
            .max(at_least),
    )
}
