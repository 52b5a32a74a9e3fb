//! Differences, in the manner of a Terraform plan.

use anstyle::Style;
use similar::{ChangeTag, TextDiff};

use super::page::{DIM, GREEN, Page, RED, YELLOW};
use crate::Value;
use crate::diff::{Change, ChangeKind};
use crate::hcl::render::outline;

/// Past this, a rougher line diff will do.
const LINE_DIFF_TIME: std::time::Duration = std::time::Duration::from_millis(200);

/// A change as lines, each with its style. Reports without colour take the lines alone.
pub(crate) fn lines(change: &Change) -> Vec<(Style, String)> {
    change
        .shown_parts()
        .iter()
        .flat_map(lines_of_part)
        .collect()
}

fn lines_of_part(change: &Change) -> Vec<(Style, String)> {
    let name = format!("{}{}", change.subject, change.path);
    let shown = |value: &Option<Value>| value.as_ref().map_or("(masked)".to_owned(), outline);
    let texts = change
        .before
        .as_ref()
        .and_then(Value::as_str)
        .zip(change.after.as_ref().and_then(Value::as_str));
    let is_key_only = !change.masked && change.before.is_none() && change.after.is_none();
    let line = match change.kind {
        ChangeKind::Added if is_key_only => (GREEN, format!("+ {name}")),
        ChangeKind::Removed if is_key_only => (RED, format!("- {name}")),
        ChangeKind::Added => (GREEN, format!("+ {name}: {}", shown(&change.after))),
        ChangeKind::Removed => (RED, format!("- {name}: {}", shown(&change.before))),
        ChangeKind::CannotTell => (
            DIM,
            format!("? {name}: cannot tell {}", change.unknown_as()),
        ),
        ChangeKind::Rewritten => (
            YELLOW,
            format!("~ {name}: rewritten {}", change.unknown_as()),
        ),
        _ if change.masked && !change.path.starts_with(' ') => {
            (YELLOW, format!("~ {name}: (masked)"))
        }
        _ if change.masked => (YELLOW, format!("~ {name}")),
        // Texts that differ only in line endings would look the same line by line.
        _ if let Some((before, after)) = texts.filter(|(a, b)| {
            a.lines().count().max(b.lines().count()) > 1 && !a.lines().eq(b.lines())
        }) =>
        {
            return [(YELLOW, format!("~ {name}:"))]
                .into_iter()
                .chain(line_diff(before, after))
                .collect();
        }
        _ => (
            YELLOW,
            format!(
                "~ {name}: {} -> {}",
                shown(&change.before),
                shown(&change.after)
            ),
        ),
    };
    vec![line]
}

fn line_diff(before: &str, after: &str) -> Vec<(Style, String)> {
    let diff = TextDiff::configure()
        .timeout(LINE_DIFF_TIME)
        .diff_lines(before, after);
    let mut lines = Vec::new();
    for (index, hunk) in diff.grouped_ops(2).iter().enumerate() {
        lines.extend((index > 0).then(|| (DIM, "      ...".to_owned())));
        for line in hunk
            .iter()
            .flat_map(|operation| diff.iter_changes(operation))
        {
            let style = match line.tag() {
                ChangeTag::Delete => RED,
                ChangeTag::Insert => GREEN,
                ChangeTag::Equal => DIM,
            };
            lines.push((
                style,
                format!("    {} {}", line.tag(), line.value().trim_end_matches('\n')),
            ));
            if line.missing_newline() && before.ends_with('\n') != after.ends_with('\n') {
                lines.push((DIM, "      (no line break at the end)".to_owned()));
            }
        }
    }
    lines
}

impl Page {
    pub fn changes<'a>(
        &mut self,
        indent: usize,
        changes: impl IntoIterator<Item = &'a Change>,
    ) -> &mut Self {
        for (style, line) in changes.into_iter().flat_map(lines) {
            self.line(style, format!("{:indent$}{line}", ""));
        }
        self
    }
}
