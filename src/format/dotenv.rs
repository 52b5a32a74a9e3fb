//! One statement of a dotenv file. `docs/formats.md` gives the rules.

use crate::hcl::Fault;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Quoting {
    Bare,
    Single,
    Double,
}

/// The name and the value.
pub(super) fn pair(statement: &str) -> Result<(String, String), Fault> {
    let malformed = || Fault::new(0, "Expected a line of the form NAME=value.");
    let (left, raw) = statement.split_once('=').ok_or_else(malformed)?;
    let words: Vec<_> = left.split_whitespace().collect();
    let (["export", name] | [name]) = words[..] else {
        return Err(malformed());
    };
    if name.contains(|c: char| c == '#' || c.is_control()) {
        return Err(malformed());
    }
    let value = value(raw).map_err(|fault| fault.shifted(left.len() + 1))?;
    Ok((name.to_owned(), value))
}

/// `raw` is all that follows the equals sign.
fn value(raw: &str) -> Result<String, Fault> {
    let text = raw.trim_start();
    let quoting = match text.chars().next() {
        Some('"') => Quoting::Double,
        Some('\'') => Quoting::Single,
        _ => Quoting::Bare,
    };
    if raw.starts_with('#') {
        let fault = Fault::new(
            0,
            "Readers of dotenv files disagree on whether this is a value or a comment.",
        );
        return Err(fault.advise("Put the value in quotes."));
    }
    if quoting != Quoting::Double && raw.contains("\\\\") {
        let fault = Fault::new(
            0,
            "Readers of dotenv files disagree on whether this is one backslash or two.",
        );
        return Err(fault.advise("Put the value in double quotes, where \\\\ is one backslash."));
    }
    let outcome = match quoting {
        Quoting::Bare => bare(text),
        Quoting::Single | Quoting::Double => quoted(text, quoting),
    };
    let value = outcome.map_err(|fault| fault.shifted(raw.len() - text.len()))?;
    if value.contains('\0') {
        return Err(Fault::new(0, "No env variable can hold a NUL character."));
    }
    Ok(value)
}

/// Up to a comment, without the blanks before it. A quote is text here.
fn bare(text: &str) -> Result<String, Fault> {
    let (mut value, mut blanks) = (String::new(), String::new());
    let (mut is_after_blank, mut open_quote) = (true, None);
    for piece in pieces(text, Quoting::Bare) {
        match piece {
            Piece::Plain('\r') => break,
            Piece::Plain('#') if is_after_blank && open_quote.is_none() => break,
            // A later quote may close this one, or be an apostrophe in the comment.
            Piece::Plain('#') if is_after_blank => {
                let fault = Fault::new(
                    0,
                    "Readers of dotenv files disagree on whether a # after an open quote starts a comment.",
                );
                return Err(fault.advise("Put the whole value in quotes."));
            }
            Piece::Plain(quote @ ('"' | '\'')) if open_quote.is_none() => open_quote = Some(quote),
            Piece::Plain(quote) if open_quote == Some(quote) => open_quote = None,
            _ => {}
        }
        let (Piece::Plain(c) | Piece::Escaped(c)) = piece;
        is_after_blank = c.is_whitespace();
        blanks.push(c);
        if !is_after_blank || matches!(piece, Piece::Escaped(_)) {
            value.extend(blanks.drain(..));
        }
    }
    Ok(value)
}

/// `text` starts with its quote.
fn quoted(text: &str, quoting: Quoting) -> Result<String, Fault> {
    let quote = if quoting == Quoting::Double {
        '"'
    } else {
        '\''
    };
    let (mut value, mut rest) = (String::new(), pieces(&text[1..], quoting));
    loop {
        match rest.next() {
            None => return Err(Fault::new(0, "This quote is never closed.")),
            Some(Piece::Plain(c)) if c == quote => break,
            Some(Piece::Plain('\r')) => value.push('\n'),
            Some(Piece::Plain(c) | Piece::Escaped(c)) => value.push(c),
        }
    }
    match rest.find(|piece| !matches!(piece, Piece::Plain(c) if c.is_whitespace())) {
        None | Some(Piece::Plain('#')) => Ok(value),
        Some(_) => Err(Fault::new(0, "There is more text after the closing quote.")
            .advise("Put the whole value in one pair of quotes.")),
    }
}

#[derive(Clone, Copy)]
enum Piece {
    Plain(char),
    Escaped(char),
}

/// A backslash that escapes nothing is text.
fn pieces(text: &str, quoting: Quoting) -> impl Iterator<Item = Piece> {
    let mut chars = text.chars().peekable();
    std::iter::from_fn(move || {
        let c = chars.next()?;
        match chars.peek().and_then(|&next| unescaped(next, quoting)) {
            Some(meant) if c == '\\' => chars.next().map(|_| Piece::Escaped(meant)),
            _ => Some(Piece::Plain(c)),
        }
    })
}

/// What `c` stands for after a backslash.
fn unescaped(c: char, quoting: Quoting) -> Option<char> {
    match (quoting, c) {
        (_, '\\' | '\'')
        | (Quoting::Bare | Quoting::Double, '"' | '$')
        | (Quoting::Bare, '#' | ' ' | '\t') => Some(c),
        (Quoting::Double, 'a') => Some('\x07'),
        (Quoting::Double, 'b') => Some('\x08'),
        (Quoting::Double, 'f') => Some('\x0c'),
        (Quoting::Double, 'n') => Some('\n'),
        (Quoting::Double, 'r') => Some('\r'),
        (Quoting::Double, 't') => Some('\t'),
        (Quoting::Double, 'v') => Some('\x0b'),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::pair;

    #[test]
    fn a_statement_means_what_the_manual_says() {
        for (statement, value) in [
            ("A=", ""),
            ("A=\u{a0}b\u{a0}", "b"),
            ("  export  A = b c  ", "b c"),
            ("A= # comment", ""),
            ("A=O'Brien's # comment", "O'Brien's"),
            ("A=-Db='c#d' # comment", "-Db='c#d'"),
            ("A=b#c # comment", "b#c"),
            (r"A=C:\temp\new", r"C:\temp\new"),
            (r"A=\$b\ ", "$b "),
            (r#"A='{"b": "c # d"}'"#, r#"{"b": "c # d"}"#),
            (r"A='$b\n\'' # comment", r"$b\n'"),
            ("A=\"b\nc\\n\\\\\\\"\\$\\q\"", "b\nc\n\\\"$\\q"),
        ] {
            assert_eq!(
                pair(statement).ok(),
                Some(("A".to_owned(), value.to_owned())),
                "{statement}"
            );
        }
        for statement in [
            "A",
            "=b",
            "A B=c",
            "A=#b",
            "A=O'Brien # comment",
            "A=O'Brien # don't change",
            "A=x7!'kq # the users' password",
            r#"A=5" # or 6""#,
            r"A=b\\c",
            "A='b",
            "A='b'c",
            "A=\0",
        ] {
            assert!(pair(statement).is_err(), "{statement}");
        }
    }
}
