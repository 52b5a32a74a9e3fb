//! Lining up equals signs and comments in columns, as `terraform fmt` does.

use std::ops::Range;

use super::patch::{Spot, line_start, next_line, spots, with_edits};
use crate::format::Source;
use crate::hcl::render::width;

/// The spaces before something that belongs in a column.
struct Gap {
    line: usize,
    spaces: Range<usize>,
    /// Where the line after its entry starts.
    next_line: usize,
}

pub(super) fn aligned(text: &str) -> String {
    in_columns(&in_columns(text, before_equals_sign), before_comment)
}

fn in_columns(text: &str, gap_in: fn(&str, &Spot) -> Option<Range<usize>>) -> String {
    let source = Source::new("", text.to_owned());
    let (mut bodies, mut edits) = (Vec::new(), Vec::new());
    bodies.push(0..text.len());
    while let Some(range) = bodies.pop() {
        let mut gaps = Vec::new();
        for spot in spots(&source, range).unwrap_or_default() {
            bodies.extend(spot.inside(text));
            let content = &text[spot.content.clone()];
            if (!content.contains('\n') || content.starts_with("<<"))
                && let Some(spaces) = gap_in(text, &spot)
            {
                let (line, next_line) = (
                    line_start(text, spot.start),
                    next_line(text, spot.content.end),
                );
                gaps.push(Gap {
                    line,
                    spaces,
                    next_line,
                });
            }
        }
        let lead = |gap: &Gap| width(&text[gap.line..gap.spaces.start]);
        for run in gaps.chunk_by(|a, b| a.next_line == b.line) {
            let column = run.iter().map(lead).max().unwrap_or(0) + 1;
            edits.extend(
                run.iter()
                    .map(|gap| (gap.spaces.clone(), " ".repeat(column - lead(gap)))),
            );
        }
    }
    with_edits(text, edits)
}

fn before_equals_sign(text: &str, spot: &Spot) -> Option<Range<usize>> {
    let name = text[spot.start..spot.content.start]
        .trim_end()
        .strip_suffix('=')?;
    Some(spot.start + name.trim_end().len()..spot.start + name.len())
}

fn before_comment(text: &str, spot: &Spot) -> Option<Range<usize>> {
    let start = spot.content.end + usize::from(text[spot.content.end..].starts_with(','));
    let comment = text[start..].trim_start_matches(' ');
    (comment.starts_with('#') || comment.starts_with("//"))
        .then(|| start..text.len() - comment.len())
}
