//! Small pieces of wording that every layer needs.

use std::borrow::Cow;
use std::fmt::Display;

/// Whether `c` could move a cursor, reorder a line or hide in one.
pub(crate) fn is_unprintable(c: char) -> bool {
    c.is_control()
        || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{feff}' | '\u{fffe}' | '\u{ffff}')
}

/// `text` on one line, with everything unprintable spelled out.
pub(crate) fn printable(text: &str) -> Cow<'_, str> {
    if !text.contains(is_unprintable) {
        return Cow::Borrowed(text);
    }
    let mut line = String::new();
    for c in text.chars() {
        if is_unprintable(c) {
            line.extend(c.escape_default());
        } else {
            line.push(c);
        }
    }
    Cow::Owned(line)
}

/// At most `width` characters of `text`, with an ellipsis if it was cut.
pub(crate) fn shortened(text: &str, width: usize) -> Cow<'_, str> {
    match text.char_indices().nth(width) {
        Some((end, _)) => format!("{}…", &text[..end]).into(),
        None => text.into(),
    }
}

/// The candidate that `typed` is probably a slip for. A distant one is no suggestion.
pub(crate) fn nearest<'a>(
    typed: &str,
    candidates: impl IntoIterator<Item = &'a str>,
) -> Option<&'a str> {
    let typed = typed.to_lowercase();
    let tolerance = (typed.len() / 3).clamp(1, 3);
    candidates
        .into_iter()
        .filter(|candidate| {
            candidate.len().abs_diff(typed.len()) <= tolerance && candidate.len() <= 128
        })
        .map(|candidate| {
            (
                strsim::osa_distance(&typed, &candidate.to_lowercase()),
                candidate,
            )
        })
        .filter(|(distance, _)| *distance <= tolerance)
        .min()
        .map(|(_, candidate)| candidate)
}

/// A sentence that offers the [`nearest`] candidate.
pub(crate) fn did_you_mean<'a>(
    typed: &str,
    candidates: impl IntoIterator<Item = &'a str>,
) -> Option<String> {
    nearest(typed, candidates).map(|name| format!("Did you mean \"{name}\"?"))
}

/// "1 variable", "2 variables".
pub(crate) fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// The items, separated by commas.
pub(crate) fn listed(items: impl IntoIterator<Item = impl Display>) -> String {
    let items: Vec<_> = items.into_iter().map(|item| item.to_string()).collect();
    items.join(", ")
}

/// Lower-case hexadecimal.
pub(crate) fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}

/// As much of `name` as is safe in a file's name on any system.
pub(crate) fn file_stem(name: &str) -> String {
    const LONGEST: usize = 100;
    let is_safe = |c: char| c.is_ascii_alphanumeric() || c == '-' || c == '_';
    name.chars()
        .take(LONGEST)
        .map(|c| if is_safe(c) { c } else { '-' })
        .collect()
}

/// A command that the reader will paste into a shell.
pub(crate) fn command_line(program: &str, words: &[String]) -> String {
    let mut line = program.to_owned();
    for word in words {
        line.extend([" ", &printable(&shell_word(word))]);
    }
    line
}

/// `word` as one argument in a POSIX shell, for a command that the reader will paste.
pub(crate) fn shell_word(word: &str) -> Cow<'_, str> {
    if cfg!(windows) {
        windows_word(word)
    } else {
        shlex::try_quote(word).unwrap_or(word.into())
    }
}

/// For PowerShell and cmd alike where that can be done, and else for PowerShell. Neither escapes with a backslash.
fn windows_word(word: &str) -> Cow<'_, str> {
    let is_plain = |c: char| c.is_alphanumeric() || "_-./\\:".contains(c);
    // PowerShell splits a word that starts with a dash at a dot or a colon.
    let may_be_split = word.starts_with('-') && word.contains(['.', ':']);
    if !word.is_empty() && word.chars().all(is_plain) && !may_be_split {
        return word.into();
    }
    if !word.contains(['"', '$', '`', '“', '”', '„']) && !word.ends_with('\\') {
        return format!("\"{word}\"").into();
    }
    powershell_string(word).into()
}

pub(crate) fn powershell_string(word: &str) -> String {
    // PowerShell takes curly quotes for straight ones.
    const SINGLE_QUOTES: [char; 5] = ['\'', '‘', '’', '‚', '‛'];
    let mut quoted = String::new();
    for c in word.chars() {
        quoted.extend(std::iter::repeat_n(
            c,
            if SINGLE_QUOTES.contains(&c) { 2 } else { 1 },
        ));
    }
    format!("'{quoted}'")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_word_for_windows_keeps_its_backslashes() {
        for (word, typed) in [
            (r"C:\base.json", r"C:\base.json"),
            (r"C:\my work\a.json", r#""C:\my work\a.json""#),
            ("-var-file=a.tfvars", r#""-var-file=a.tfvars""#),
            ("-a.b", r#""-a.b""#),
            ("--no-sets", "--no-sets"),
            ("acme/*", r#""acme/*""#),
            ("it's $x", "'it''s $x'"),
            ("", r#""""#),
        ] {
            assert_eq!(windows_word(word), typed);
        }
    }

    #[test]
    fn only_a_near_miss_is_suggested() {
        let names = ["shop-prod", "shop-dev", "network"];
        assert_eq!(nearest("shop-prdo", names), Some("shop-prod"));
        assert_eq!(nearest("Network", names), Some("network"));
        assert_eq!(nearest("billing", names), None);
    }

    #[test]
    fn escape_sequences_are_spelled_out() {
        assert_eq!(printable("a\x1b[2J\né\u{202e}"), r"a\u{1b}[2J\né\u{202e}");
    }
}
