//! Env variables in dotenv files and POSIX shell scripts. Nothing in them is ever expanded.

use std::ops::Range;

use super::{Format, dotenv};
use crate::hcl::Fault;
use crate::model::env_policy::is_portable_name;

/// The statement that sets `key`, or else why the format cannot hold `value`.
pub(crate) fn assignment(format: Format, key: &str, value: &str) -> Result<String, &'static str> {
    const HOLDS_NUL: &str = "No env variable can hold a NUL character.";
    if value.contains('\0') {
        return Err(HOLDS_NUL);
    }
    if format != Format::Shell {
        return Ok(format!("{key}={}", dotenv_word(value)?));
    }
    // A carriage return is closed off in quotes, so that it cannot be taken for part of a line ending.
    let pieces: Result<Vec<_>, _> = value.split('\r').map(shlex::try_quote).collect();
    Ok(format!(
        "export {key}={}",
        pieces.map_err(|_| HOLDS_NUL)?.join("'\r'")
    ))
}

/// People source dotenv files too, so the word must mean the same to a shell as to python-dotenv.
fn dotenv_word(value: &str) -> Result<String, &'static str> {
    // zsh expands =name at the start of a value and after a colon.
    let is_bare = value
        .chars()
        .all(|c| c.is_ascii_alphanumeric() || "_-./:@+,=".contains(c))
        && !value.starts_with('=')
        && !value.contains(":=");
    if is_bare {
        Ok(value.to_owned())
    } else if value.contains('\r') {
        Err("Readers of dotenv files turn a carriage return into a line break.")
    } else if value
        .split_once("${")
        .is_some_and(|(_, rest)| rest.contains('}'))
    {
        Err("python-dotenv expands ${...}, however it is quoted.")
    } else if value.ends_with('\\') {
        Err("Readers of dotenv files disagree on a backslash before the closing quote.")
    } else if !value.contains('\'') && !value.contains("\\\\") {
        Ok(format!("'{value}'"))
    } else if !value.contains(['$', '`']) {
        Ok(format!(
            "\"{}\"",
            value.replace('\\', "\\\\").replace('"', "\\\"")
        ))
    } else {
        Err(
            "It needs double quotes, where a shell and python-dotenv disagree on how to escape $ and a backtick.",
        )
    }
}

/// A name, its value, and where the two stand.
type Statement = (String, String, Range<usize>);

/// Every assignment with its place, or the fault in it.
pub(super) fn read(format: Format, text: &str) -> impl Iterator<Item = Result<Statement, Fault>> {
    let mut next = 0;
    std::iter::from_fn(move || {
        while next < text.len() {
            let (start, rest) = (next, &text[next..]);
            let line = rest.lines().next().unwrap_or_default();
            let is_blank = line.trim_start().chars().next().is_none_or(|c| c == '#');
            let length = if is_blank {
                line.len()
            } else {
                statement_length(format, rest)
            };
            next = text.ceil_char_boundary(start + length + 1);
            if !is_blank {
                let pair = if format == Format::Shell {
                    shell_pair(&rest[..length])
                } else {
                    dotenv::pair(&rest[..length])
                };
                return Some(
                    pair.map(|(key, value)| (key, value, start..start + length))
                        .map_err(|fault| fault.shifted(start)),
                );
            }
        }
        None
    })
}

/// Whether `line`, which parses as an assignment only for its padding, ends base64 that `above` starts.
pub(super) fn continues_base64(above: &str, line: &str) -> bool {
    let is_base64 = |text: &str| {
        text.chars()
            .all(|c| c.is_ascii_alphanumeric() || "+/-_".contains(c))
    };
    let start = above
        .split_once('=')
        .map_or("", |(_, value)| value)
        .trim_end();
    let end = line.trim();
    // NAME= is an ordinary empty variable, so it takes more evidence than NAME==.
    let adds_up = start.len() >= 16 && (start.len() + end.len()).is_multiple_of(4);
    (adds_up || start.len() >= 4 && end.ends_with("=="))
        && is_base64(start)
        && is_base64(end.trim_end_matches('='))
}

pub(super) fn has_bare_line_break(statement: &str) -> bool {
    statement
        .split_once('=')
        .is_some_and(|(_, raw)| !raw.starts_with('"') && raw.contains("\\n"))
}

/// A statement ends at the first line break outside quotes. In dotenv, only a quote that starts
/// the value counts, and a backslash escapes inside single quotes too.
fn statement_length(format: Format, text: &str) -> usize {
    let (is_shell, mut quote, mut escaped) = (format == Format::Shell, None, false);
    let value_start = text
        .lines()
        .next()
        .and_then(|line| Some(line.len() - line.split_once('=')?.1.trim_start().len()));
    for (index, c) in text.char_indices() {
        match (quote, c) {
            _ if std::mem::take(&mut escaped) => {}
            (None, '\n') => return index,
            (None, '#') if text[..index].ends_with([' ', '\t']) => {
                return index + text[index..].find('\n').unwrap_or(text.len() - index);
            }
            (None, '\'' | '"') if is_shell || value_start == Some(index) => quote = Some(c),
            (Some(open), _) if c == open => quote = None,
            (_, '\\') => {
                escaped = if is_shell {
                    quote != Some('\'')
                } else {
                    quote.is_some()
                }
            }
            _ => {}
        }
    }
    text.len()
}

fn shell_pair(statement: &str) -> Result<(String, String), Fault> {
    let words = shlex::split(statement).ok_or(Fault::new(0, "A quote is never closed."))?;
    if let Some(offset) = shell_syntax(statement) {
        let fault = Fault::new(
            offset,
            "A shell would expand or run this, and tfvarsync never does.",
        );
        return Err(fault.advise("If it is meant as text, put the value in single quotes."));
    }
    let pair = match &words[..] {
        [export, pair] if export == "export" => pair.split_once('='),
        [pair] => pair.split_once('='),
        _ => None,
    };
    pair.filter(|(key, _)| is_portable_name(key))
        .map(|(key, value)| (key.to_owned(), value.to_owned()))
        .ok_or(Fault::new(
            0,
            "Expected a line of the form export NAME='value'.",
        ))
}

/// Where a shell would first see more than quoted text.
fn shell_syntax(statement: &str) -> Option<usize> {
    let (mut quote, mut escaped) = (None, false);
    for (index, c) in statement.char_indices() {
        match (quote, c) {
            _ if std::mem::take(&mut escaped) => {}
            (Some(open), _) if c == open => quote = None,
            (Some('\''), _) => {}
            (_, '\\') => escaped = true,
            (None, '\'' | '"') => quote = Some(c),
            (None, '#') if statement[..index].ends_with([' ', '\t']) => break,
            (None, '~') if statement[..index].ends_with(['=', ':']) => return Some(index),
            (None, ';' | '&' | '|' | '<' | '>' | '(' | ')') | (_, '$' | '`') => return Some(index),
            _ => {}
        }
    }
    None
}
