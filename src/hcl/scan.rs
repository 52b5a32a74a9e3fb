//! The outline of HCL text: its brackets, strings, heredocs and comments.
//!
//! Knowing no more than this, it cuts a file into pieces, so that syntax which the parser does
//! not know matters only in a piece that we need.

use std::ops::Range;

use super::Fault;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Word,
    Number,
    Symbol(char),
    Newline,
    Comment,
    Open(Group),
    Close(Group),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Group {
    Parentheses,
    Brackets,
    Braces,
    Quotes,
    Heredoc,
    /// `${ ... }` or `%{ ... }`.
    Interpolation,
}

#[derive(Clone, Debug)]
pub(crate) struct Token {
    pub kind: Kind,
    pub span: Range<usize>,
    /// The groups around the token. A group's own delimiters are outside it.
    pub depth: usize,
}

/// Yields tokens up to the first fault. The literal text of a string is skipped.
pub(crate) struct Scanner<'a> {
    text: &'a str,
    position: usize,
    open: Vec<(Group, Range<usize>)>,
}

pub(crate) fn is_identifier(text: &str) -> bool {
    text.starts_with(|c| c == '_' || unicode_ident::is_xid_start(c))
        && text.chars().all(continues_identifier)
}

fn continues_identifier(c: char) -> bool {
    c == '-' || unicode_ident::is_xid_continue(c)
}

/// The position of the first unquoted number with leading zeros, such as an account ID.
pub(crate) fn leading_zeros(text: &str) -> Option<usize> {
    let is_padded = |token: &Token| {
        token.kind == Kind::Number
            && matches!(text[token.span.clone()].as_bytes(), [b'0', b'0'..=b'9', ..])
    };
    Scanner::new(text)
        .map_while(Result::ok)
        .find(is_padded)
        .map(|token| token.span.start)
}

impl<'a> Scanner<'a> {
    pub fn new(text: &'a str) -> Self {
        Self {
            text,
            position: 0,
            open: Vec::new(),
        }
    }

    fn rest(&self) -> &'a str {
        &self.text[self.position..]
    }

    fn take(&mut self, kind: Kind, length: usize) -> Token {
        let span = self.position..self.position + length;
        self.position = span.end;
        if matches!(kind, Kind::Close(_)) {
            self.open.pop();
        }
        let depth = self.open.len();
        if let Kind::Open(group) = kind {
            self.open.push((group, span.clone()));
        }
        Token { kind, span, depth }
    }

    fn code(&mut self) -> Result<Option<Token>, Fault> {
        self.position = self.text.len() - self.rest().trim_start_matches([' ', '\t']).len();
        let rest = self.rest();
        let Some(first) = rest.chars().next() else {
            return Ok(None);
        };
        let (kind, length) = match first {
            '\n' => (Kind::Newline, 1),
            '\r' if rest.starts_with("\r\n") => (Kind::Newline, 2),
            '#' | '/' if first == '#' || rest.starts_with("//") => {
                (Kind::Comment, first_line(rest).len())
            }
            '/' if rest.starts_with("/*") => match rest[2..].find("*/") {
                Some(end) => (Kind::Comment, end + 4),
                None => return Err(Fault::new(self.position, "This comment is never closed.")),
            },
            '"' => (Kind::Open(Group::Quotes), 1),
            '(' => (Kind::Open(Group::Parentheses), 1),
            '[' => (Kind::Open(Group::Brackets), 1),
            '{' => (Kind::Open(Group::Braces), 1),
            ')' | ']' | '}' => match (first, self.open.last().map(|(group, _)| *group)) {
                (')', Some(group @ Group::Parentheses))
                | (']', Some(group @ Group::Brackets))
                | ('}', Some(group @ (Group::Braces | Group::Interpolation))) => {
                    (Kind::Close(group), 1)
                }
                _ => {
                    return Err(Fault::new(
                        self.position,
                        "This bracket does not match an opening one.",
                    ));
                }
            },
            '<' if let Some(length) = heredoc_opener(rest) => (Kind::Open(Group::Heredoc), length),
            '<' if rest.starts_with("<<") => {
                return Err(Fault::new(self.position, "A heredoc starts with <<MARKER.")
                    .advise("Nothing may follow the marker on its line, not even a space."));
            }
            '\u{a0}' | '\u{2007}' | '\u{202f}' => {
                return Err(Fault::new(
                    self.position,
                    "This is a no-break space, which HCL allows only inside strings.",
                )
                .advise("Type a plain space in its place. Text that is copied from a web page often has them."));
            }
            '0'..='9' => (Kind::Number, number_length(rest)),
            _ if first == '_' || unicode_ident::is_xid_start(first) => (
                Kind::Word,
                rest.len() - rest.trim_start_matches(continues_identifier).len(),
            ),
            _ => (Kind::Symbol(first), first.len_utf8()),
        };
        Ok(Some(self.take(kind, length)))
    }

    /// Skips literal text, in quotes or in a heredoc that ends at `marker`.
    fn template(&mut self, marker: Option<&str>) -> Result<Option<Token>, Fault> {
        let bytes = self.text.as_bytes();
        loop {
            if let Some(marker) = marker
                && bytes[self.position - 1] == b'\n'
                && let line = first_line(self.rest())
                && line.trim() == marker
            {
                return Ok(Some(self.take(Kind::Close(Group::Heredoc), line.len())));
            }
            self.position += match (&bytes[self.position..], marker) {
                ([], _) => return Ok(None),
                ([b'$', b'$', b'{', ..] | [b'%', b'%', b'{', ..], _) => 3,
                ([b'$' | b'%', b'{', ..], _) => {
                    return Ok(Some(self.take(Kind::Open(Group::Interpolation), 2)));
                }
                ([b'"', ..], None) => return Ok(Some(self.take(Kind::Close(Group::Quotes), 1))),
                ([b'\n' | b'\r', ..], None) => return Ok(None),
                ([b'\\', b'"' | b'\\', ..], None) => 2,
                _ => 1,
            };
        }
    }
}

impl Iterator for Scanner<'_> {
    type Item = Result<Token, Fault>;

    fn next(&mut self) -> Option<Self::Item> {
        let text = self.text;
        let found = match self.open.last() {
            Some((Group::Quotes, _)) => self.template(None),
            Some((Group::Heredoc, opener)) => self.template(Some(
                text[opener.clone()]
                    .trim_start_matches(['<', '-'])
                    .trim_end(),
            )),
            _ => self.code(),
        };
        let fault = match found {
            Ok(Some(token)) => return Some(Ok(token)),
            Ok(None) => self
                .open
                .last()
                .map(|(group, opener)| unclosed(*group, opener.start))?,
            Err(fault) => fault,
        };
        self.open.clear();
        self.position = text.len();
        Some(Err(fault))
    }
}

fn unclosed(group: Group, offset: usize) -> Fault {
    match group {
        Group::Quotes => Fault::new(offset, "This string is not closed on its line.")
            .advise("Write \\\" for a quote and \\n for a line break inside a string."),
        Group::Heredoc => Fault::new(offset, "This heredoc is never closed.")
            .advise("Put its marker alone on the last line."),
        _ => Fault::new(offset, "This bracket is never closed."),
    }
}

fn first_line(text: &str) -> &str {
    text.lines().next().unwrap_or_default()
}

fn number_length(text: &str) -> usize {
    let digits_after = |start: usize, prefixes: &[&str]| {
        let digits = prefixes
            .iter()
            .find_map(|prefix| text[start..].strip_prefix(prefix));
        let digits = digits.filter(|digits| digits.starts_with(|c: char| c.is_ascii_digit()));
        digits.map_or(start, |digits| {
            text.len()
                - digits
                    .trim_start_matches(|c: char| c.is_ascii_digit())
                    .len()
        })
    };
    digits_after(
        digits_after(digits_after(0, &[""]), &["."]),
        &["e+", "e-", "e", "E+", "E-", "E"],
    )
}

/// The length of `<<MARKER` or `<<-MARKER` and its line ending.
fn heredoc_opener(text: &str) -> Option<usize> {
    let named = text.strip_prefix("<<-").or(text.strip_prefix("<<"))?;
    let after = named.trim_start_matches(continues_identifier);
    let body = after.strip_prefix('\n').or(after.strip_prefix("\r\n"))?;
    is_identifier(&named[..named.len() - after.len()]).then_some(text.len() - body.len())
}
