//! Parsing one expression with hcl-rs.
//!
//! The parser takes quadratic time in an object's keys, refuses repeated keys and numbers beyond
//! 64-bit floats, and neither ends nor dedents heredocs quite as Terraform does. So it is given a
//! rewritten text, in which a wide object is a call on narrow pieces, a huge number is a string
//! times one, and every heredoc has a marker of its own.

use std::ops::Range;

use hcl::edit::Span;
use hcl::edit::expr::{Expression, ObjectKey};
use hcl::edit::template::HeredocTemplate;

use super::Fault;
use super::scan::{Group, Kind, Scanner, Token};
use crate::limits::EXPRESSION_BYTES;
use crate::value::Number;

const ENTRIES_PER_PIECE: usize = 32;

pub(super) struct Parsed {
    pub root: Expression,
    rewritten: Rewritten,
}

impl Parsed {
    pub fn new(text: &str) -> Result<Self, Fault> {
        if text.len() > EXPRESSION_BYTES {
            return Err(Fault::new(
                0,
                format!(
                    "The expression passes the limit of {} MiB.",
                    EXPRESSION_BYTES >> 20
                ),
            ));
        }
        let mut rewritten = Rewritten::new(text, ENTRIES_PER_PIECE)?;
        let mut outcome = hcl::edit::parser::parse_expr(&rewritten.text);
        if outcome
            .as_ref()
            .is_err_and(|error| error.message().contains("redefined object key"))
        {
            rewritten = Rewritten::new(text, 1)?;
            outcome = hcl::edit::parser::parse_expr(&rewritten.text);
        }
        match outcome {
            Ok(Expression::Parenthesis(wrapper)) => Ok(Self {
                root: wrapper.into_inner(),
                rewritten,
            }),
            Ok(_) => Err(Fault::new(0, "This is more than one expression.")),
            Err(error) => Err(syntax_fault(
                text,
                rewritten.original_offset(error.location().offset()),
                error.message(),
            )),
        }
    }

    pub fn fault(
        &self,
        at: &Expression,
        message: impl Into<std::borrow::Cow<'static, str>>,
    ) -> Fault {
        Fault::new(
            at.span()
                .map_or(0, |span| self.rewritten.original_offset(span.start)),
            message,
        )
    }

    /// The entries of an object literal, in source order, repeated keys included.
    pub fn object_entries<'a>(
        &self,
        expression: &'a Expression,
    ) -> Option<Vec<(&'a ObjectKey, &'a Expression)>> {
        let pieces = match expression {
            Expression::Object(object) => vec![object],
            Expression::FuncCall(call) if call.name.name.as_str() == self.rewritten.tag => {
                call.args.iter().filter_map(Expression::as_object).collect()
            }
            _ => return None,
        };
        Some(
            pieces
                .into_iter()
                .flat_map(|piece| piece.iter().map(|(key, value)| (key, value.expr())))
                .collect(),
        )
    }

    /// Whether the heredoc was opened with `<<-`.
    pub fn is_indented(heredoc: &HeredocTemplate) -> bool {
        heredoc.delimiter.as_str().ends_with("_indented")
    }
}

/// Whether `text` is well-formed, whatever it evaluates to.
pub(crate) fn is_expression(text: &str) -> bool {
    Parsed::new(text).is_ok()
}

fn syntax_fault(text: &str, offset: usize, message: &str) -> Fault {
    let fault = |message: String| Fault::new(offset, message);
    let rest = text.get(offset..).unwrap_or_default();
    if text.trim().is_empty() {
        fault("The value is empty.".into())
            .advise("Write \"\" for an empty string, or null for no value.")
    } else if rest.starts_with(['\'', '‘', '’', '“', '”']) {
        fault("HCL does not have this kind of quote.".into())
            .advise("Write strings in straight double quotes.")
    } else if message.contains("nesting depth") {
        Fault::too_deep(offset)
    } else if message.contains("escape sequence") {
        fault("This escape sequence does not exist.".into()).advise("Write \\\\ for a backslash.")
    } else if message.contains("expected `)`") {
        fault("Unexpected text after the value.".into())
            .advise("If it is all one string, put it in double quotes.")
    } else {
        fault(format!("Syntax error: {message}."))
    }
}

struct Rewritten {
    text: String,
    /// A name that the original does not contain.
    tag: String,
    /// Positions in `text` and in the original from which the two run alike.
    anchors: Vec<(usize, usize)>,
}

impl Rewritten {
    fn new(original: &str, entries_per_piece: usize) -> Result<Self, Fault> {
        let mut tag = String::from("_piece");
        while original.contains(&tag) {
            tag.push(fastrand::alphabetic());
        }
        let mut planner = Planner {
            original,
            tag: &tag,
            entries_per_piece,
            open: Vec::new(),
            edits: Vec::new(),
        };
        for token in Scanner::new(original) {
            planner.see(token?)?;
        }
        let mut edits = planner.edits;
        if original.starts_with('\u{feff}') {
            edits.push((0..3, String::new()));
        }
        edits.sort_by_key(|(span, _)| (span.start, span.end));

        // The parentheses allow line breaks and comments around the value.
        let mut text = String::from("(");
        let (mut copied, mut anchors) = (0, vec![(1, 0)]);
        for (span, replacement) in edits {
            text.extend([&original[copied..span.start], &replacement]);
            copied = span.end;
            anchors.push((text.len(), copied));
        }
        text.extend([&original[copied..], "\n)"]);
        Ok(Self { text, tag, anchors })
    }

    fn original_offset(&self, offset: usize) -> usize {
        let next = self
            .anchors
            .partition_point(|&(position, _)| position <= offset)
            .max(1);
        let (position, original) = self.anchors[next - 1];
        let limit = self
            .anchors
            .get(next)
            .map_or(usize::MAX, |&(_, original)| original);
        (original + offset.saturating_sub(position)).min(limit)
    }
}

/// Decides the replacements, token by token.
struct Planner<'a> {
    original: &'a str,
    tag: &'a str,
    entries_per_piece: usize,
    open: Vec<OpenGroup>,
    edits: Vec<(Range<usize>, String)>,
}

struct OpenGroup {
    opener: Range<usize>,
    is_object: bool,
    between_entries: bool,
    entries: usize,
    is_split: bool,
}

impl Planner<'_> {
    fn see(&mut self, token: Token) -> Result<(), Fault> {
        match token.kind {
            Kind::Comment => {}
            Kind::Newline | Kind::Symbol(',') => {
                if let Some(group) = self.open.last_mut() {
                    group.between_entries = true;
                }
            }
            Kind::Close(kind) => self.close(kind, token.span),
            Kind::Word | Kind::Symbol(_) => self.content(&token.span)?,
            Kind::Number => {
                self.content(&token.span)?;
                let digits = &self.original[token.span.clone()];
                if digits.parse().is_ok_and(f64::is_infinite) {
                    Number::parse(digits)
                        .map_err(|error| Fault::new(token.span.start, error.to_string()))?;
                    self.edits.push((token.span, format!("(\"{digits}\" * 1)")));
                }
            }
            Kind::Open(kind) => {
                self.content(&token.span)?;
                let is_object = kind == Group::Braces;
                self.open.push(OpenGroup {
                    opener: token.span,
                    is_object,
                    between_entries: true,
                    entries: 0,
                    is_split: false,
                });
            }
        }
        Ok(())
    }

    fn content(&mut self, span: &Range<usize>) -> Result<(), Fault> {
        let Some(group) = self
            .open
            .last_mut()
            .filter(|group| group.is_object && group.between_entries)
        else {
            return Ok(());
        };
        group.between_entries = false;
        // At the start of an object or piece, `for` begins a loop.
        if &self.original[span.clone()] == "for" {
            group.is_object = group.entries > 0;
            if !group.is_object
                && self.original[span.end..]
                    .trim_start()
                    .starts_with(['=', ':'])
            {
                return Err(Fault::new(
                    span.start,
                    "A first key named for must be quoted.",
                ));
            }
            return Ok(());
        }
        if group.entries >= self.entries_per_piece {
            self.edits.push((span.start..span.start, "},{".into()));
            (group.entries, group.is_split) = (0, true);
        }
        group.entries += 1;
        Ok(())
    }

    fn close(&mut self, kind: Group, closer: Range<usize>) {
        let Some(OpenGroup {
            opener, is_split, ..
        }) = self.open.pop()
        else {
            return;
        };
        if is_split {
            self.edits
                .extend([(opener, format!(" {}({{", self.tag)), (closer, "})".into())]);
        } else if kind == Group::Heredoc && opener.end == closer.start {
            self.edits.push((opener.start..closer.end, "\"\"".into()));
        } else if kind == Group::Heredoc {
            let style = if self.original[opener.clone()].starts_with("<<-") {
                "indented"
            } else {
                "verbatim"
            };
            let marker = format!("{}{}_{style}", self.tag, self.open.len());
            self.edits
                .extend([(opener, format!("<<{marker}\n")), (closer, marker)]);
        }
    }
}
