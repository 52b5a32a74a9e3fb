//! Changing some of a file's entries, and keeping people's comments and layout.

use std::collections::HashMap;
use std::ops::Range;

use super::Syntax;
use super::align::aligned;
use super::entry::{Content, Context, Entry, MARKER};
use crate::format::body::Body;
use crate::format::{Format, Source, envfile};
use crate::hcl::scan::{Kind, Scanner};

/// Where an entry stands in a file.
pub(super) struct Spot {
    name: String,
    label: Option<String>,
    pub start: usize,
    /// The value, or a block with its braces.
    pub content: Range<usize>,
}

/// Makes in `written` the change that leads from `before` to `after`. It means the same as `before`.
pub(super) fn patch(written: &Source, syntax: Syntax, before: &[Entry], after: &[Entry]) -> String {
    let context = Context::top(syntax);
    if written.text == context.render(before) {
        return context.render(after);
    }
    let ending = if written.text.is_empty() || written.text.ends_with('\n') {
        ""
    } else {
        "\n"
    };
    let source = Source::new("", written.text.clone() + ending);
    let spots = match syntax {
        Syntax::Dotenv => dotenv_spots(&source.text),
        Syntax::Hcl => spots(&source, 0..source.text.len()).unwrap_or_default(),
    };
    let mut editor = Editor {
        source: &source,
        edits: Vec::new(),
    };
    editor.body(context, &spots, 0..source.text.len(), before, after);
    let text = with_edits(&source.text, editor.edits);
    // A file that `terraform fmt` would have left alone stays so.
    if syntax == Syntax::Hcl && aligned(&source.text) == source.text {
        aligned(&text)
    } else {
        text
    }
}

pub(super) fn with_edits(text: &str, mut edits: Vec<(Range<usize>, String)>) -> String {
    edits.sort_by_key(|(range, _)| (range.start, range.end));
    let (mut out, mut position) = (String::new(), 0);
    for (range, replacement) in edits {
        out += &text[position..range.start.max(position)];
        out += &replacement;
        position = position.max(range.end);
    }
    out + &text[position..]
}

/// `None` unless every entry in `range` has a plain name, and starts a line.
pub(super) fn spots(source: &Source, range: Range<usize>) -> Option<Vec<Spot>> {
    let body = Body::for_layout(source, &source.text[range]);
    let mut spots = Vec::new();
    for item in body.items {
        let start = source.offset_of(item.content);
        spots.push(Spot {
            label: item.labels.into_iter().next(),
            name: item.name,
            start: item.span.start,
            content: start..start + item.content.len(),
        });
    }
    let starts_a_line = |spot: &Spot| {
        source.text[line_start(&source.text, spot.start)..spot.start]
            .trim()
            .is_empty()
    };
    (body.faults.is_empty() && spots.iter().all(starts_a_line)).then_some(spots)
}

impl Spot {
    /// The lines between its braces, if each brace is on a line that no entry shares.
    pub fn inside(&self, text: &str) -> Option<Range<usize>> {
        let content = &text[self.content.clone()];
        let last_line = line_start(text, self.content.end);
        let is_open = content.starts_with('{') && text[last_line..self.content.end].trim() == "}";
        is_open.then(|| self.content.start + 1..last_line)
    }
}

fn dotenv_spots(text: &str) -> Vec<Spot> {
    let value_of = |statement: &str| Some(envfile::read(Format::Dotenv, statement).next()?.ok()?.1);
    let mut spots = Vec::new();
    for (name, value, span) in envfile::read(Format::Dotenv, text).flatten() {
        let statement = &text[span.clone()];
        // A comment starts where cutting the statement short leaves its value as it is.
        let mut cuts = statement
            .match_indices('#')
            .map(|(index, _)| &statement[..index]);
        let bare = cuts
            .find(|cut| value_of(cut).as_ref() == Some(&value))
            .unwrap_or(statement);
        let start = span.start + statement.find('=').map_or(0, |equals| equals + 1);
        let content = start..span.start + bare.trim_end().len();
        spots.push(Spot {
            name,
            label: None,
            start: span.start,
            content,
        });
    }
    spots
}

pub(super) fn line_start(text: &str, offset: usize) -> usize {
    text[..offset].rfind('\n').map_or(0, |index| index + 1)
}

pub(super) fn next_line(text: &str, offset: usize) -> usize {
    text[offset..]
        .find('\n')
        .map_or(text.len(), |index| offset + index + 1)
}

/// The comment lines directly above `offset`, and not above `limit`, from the top down.
pub(super) fn comments_above(text: &str, offset: usize, limit: usize) -> Vec<Range<usize>> {
    let (mut lines, mut end) = (Vec::new(), line_start(text, offset));
    while end > limit {
        let start = line_start(text, end - 1);
        let line = text[start..end].trim_start();
        if start < limit || !line.starts_with('#') && !line.starts_with("//") {
            break;
        }
        lines.push(start..end);
        end = start;
    }
    lines.reverse();
    lines
}

struct Editor<'a> {
    source: &'a Source,
    edits: Vec<(Range<usize>, String)>,
}

impl Editor<'_> {
    fn body(
        &mut self,
        context: Context,
        spots: &[Spot],
        range: Range<usize>,
        before: &[Entry],
        after: &[Entry],
    ) {
        fn by_identity(entries: &[Entry]) -> HashMap<(&str, Option<&str>), &Entry> {
            entries
                .iter()
                .map(|entry| (entry.identity(), entry))
                .collect()
        }
        let (text, old, new) = (&self.source.text, by_identity(before), by_identity(after));
        let (mut ends, mut top, mut limit) = (HashMap::new(), None, range.start);
        let first_edit = self.edits.len();
        for spot in spots {
            let identity = (spot.name.as_str(), spot.label.as_deref());
            let comments = comments_above(text, spot.start, limit);
            top.get_or_insert(
                comments
                    .first()
                    .map_or(line_start(text, spot.start), |line| line.start),
            );
            limit = next_line(text, spot.content.end);
            ends.insert(identity, limit);
            match (old.get(&identity), new.get(&identity)) {
                (old, new) if old == new => {}
                (old, Some(new)) => self.change(context, spot, &comments, old.copied(), new),
                (_, None) => self.remove(context, spot, &comments),
            }
        }

        // What is added goes after the entry that it follows in the usual order.
        let is_added = |entry: &Entry| {
            !ends.contains_key(&entry.identity()) && old.get(&entry.identity()) != Some(&entry)
        };
        let mut previous: Option<(&Entry, usize)> = None;
        let mut additions = Vec::new();
        for run in after.chunk_by(|a, b| is_added(a) && is_added(b)) {
            if let Some(end) = ends.get(&run[0].identity()) {
                previous = Some((&run[0], *end));
            } else if is_added(&run[0]) {
                let position = previous.map(|(_, end)| end).or(top).unwrap_or(range.end);
                let is_set_apart = previous
                    .is_some_and(|(above, _)| above.is_a_paragraph() || run[0].is_a_paragraph());
                let is_followed = !text[position..next_line(text, position).min(range.end)]
                    .trim()
                    .is_empty();
                let lead = if is_set_apart { "\n" } else { "" };
                let tail = if is_followed && run[run.len() - 1].is_a_paragraph() {
                    "\n"
                } else {
                    ""
                };
                additions.push((
                    position..position,
                    format!("{lead}{}{tail}", context.render(run)),
                ));
            }
        }
        // Where the entry below gets a description at the same place, that has to come second.
        self.edits.splice(first_edit..first_edit, additions);
    }

    fn change(
        &mut self,
        context: Context,
        spot: &Spot,
        comments: &[Range<usize>],
        old: Option<&Entry>,
        new: &Entry,
    ) {
        let (source, line) = (self.source, line_start(&self.source.text, spot.start));
        let mut above = String::new();
        if old.map_or("", |old| &old.description) != new.description {
            self.remove_description(comments);
            above = context.description(&new.description);
        }
        if old.is_none_or(|old| old.content != new.content) {
            let children = match (old, &new.content) {
                (Some(old), _) => old.children().zip(new.children()),
                // A block that held only defaults has no counterpart in `before`.
                (None, Content::Block(entries)) => Some((Default::default(), entries.into())),
                (None, Content::Value(_)) => None,
            };
            if let Some((before, after)) = children
                && let Some(inside) = spot.inside(&source.text)
                && let Some(inner) = spots(source, inside.clone())
            {
                self.body(context.inside(new), &inner, inside, &before, &after);
            } else {
                above.insert_str(0, &self.comments_in(context, spot.content.clone()));
                self.edits
                    .push((spot.content.clone(), context.content(new)));
            }
        }
        self.edits.push((line..line, above));
    }

    fn remove(&mut self, context: Context, spot: &Spot, comments: &[Range<usize>]) {
        let text = &self.source.text;
        self.remove_description(comments);
        let (start, mut end) = (
            line_start(text, spot.start),
            next_line(text, spot.content.end),
        );
        let mut kept = self.comments_in(context, spot.content.clone());
        let trailing = text[spot.content.end..end]
            .trim()
            .trim_start_matches(',')
            .trim_start();
        if !trailing.is_empty() {
            kept += &format!("{}{trailing}\n", context.indent());
        }
        // Of the two blank lines around a paragraph, one is enough.
        let is_description =
            |line: &Range<usize>| text[line.clone()].trim_start().starts_with(MARKER);
        let above = &text[..comments.first().map_or(start, |line| line.start)];
        if kept.is_empty()
            && comments.iter().all(is_description)
            && (above.is_empty() || above.ends_with("\n\n"))
        {
            end += usize::from(text[end..].starts_with('\n'));
        }
        self.edits.push((start..end, kept));
    }

    fn remove_description(&mut self, comments: &[Range<usize>]) {
        for line in comments {
            if self.source.text[line.clone()]
                .trim_start()
                .starts_with(MARKER)
            {
                self.edits.push((line.clone(), String::new()));
            }
        }
    }

    /// The comments inside a value that is to go, each as a line of its own.
    fn comments_in(&self, context: Context, range: Range<usize>) -> String {
        let (value, mut lines) = (&self.source.text[range], String::new());
        if context.syntax == Syntax::Hcl {
            for token in Scanner::new(value)
                .flatten()
                .filter(|token| token.kind == Kind::Comment)
            {
                let comment = value[token.span].trim_end();
                // Above an entry, this one would become its description.
                let guard = if comment.starts_with(MARKER) {
                    "# "
                } else {
                    ""
                };
                lines += &format!("{}{guard}{comment}\n", context.indent());
            }
        }
        lines
    }
}
