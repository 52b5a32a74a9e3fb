//! Recognizing HCL that a shell has mangled.

use super::scan::{Group, Kind, Scanner};
use super::{Budget, render};
use crate::text::shortened;
use crate::value::Value;

/// Longer text is not typed on a command line.
const LONGEST: usize = 4096;

/// Advice that shows the intended text, for `[\"a\"]`, `'["a"]'`, `[a,b]` and their like.
pub(crate) fn shell_damage(text: &str) -> Option<String> {
    let (what, value) = repaired(text)?;
    Some(format!(
        "A shell seems to have {what}. The intended text is probably: {}",
        shortened(&value.to_string(), 200)
    ))
}

/// What happened to `text`, and the list or map that it probably was.
fn repaired(text: &str) -> Option<(&'static str, Value)> {
    let text = Some(text.trim()).filter(|text| text.len() <= LONGEST)?;
    let unwrapped = ['\'', '"']
        .iter()
        .find_map(|&quote| text.strip_prefix(quote)?.strip_suffix(quote));
    let inner = unwrapped.unwrap_or(text);
    let repairs = [
        ("left quotes around the value", unwrapped.map(str::to_owned)),
        (
            "left backslashes before the quotes",
            inner.contains("\\\"").then(|| inner.replace("\\\"", "\"")),
        ),
        (
            "swapped double quotes for single ones",
            inner.contains('\'').then(|| inner.replace('\'', "\"")),
        ),
        ("removed the quotes", requoted(inner)),
    ];
    repairs.into_iter().find_map(|(what, text)| {
        Some((
            what,
            Budget::default()
                .evaluate(&text?)
                .ok()
                .filter(Value::is_collection)?,
        ))
    })
}

/// Puts quotes around each bare element of a list or map that has none at all.
fn requoted(text: &str) -> Option<String> {
    let is_reference = |text: &str| {
        ["var.", "local.", "module.", "data."]
            .iter()
            .any(|prefix| text.contains(prefix))
    };
    let has_call = Scanner::new(text)
        .map_while(Result::ok)
        .any(|token| token.kind == Kind::Open(Group::Parentheses));
    if text.contains(['"', '\'']) || is_reference(text) || has_call {
        return None;
    }
    let punctuation: &[char] = if text.contains('{') {
        &['[', ']', '{', '}', ',', '=', ':', '\n']
    } else {
        &['[', ']', ',', '\n']
    };
    let pieces = text.split_inclusive(punctuation).map(|piece| {
        let word = piece.trim_end_matches(punctuation);
        let is_literal = word.trim().is_empty()
            || Budget::default()
                .evaluate(word)
                .is_ok_and(|value| value.to_string() == word.trim());
        if is_literal {
            piece.to_owned()
        } else {
            render::quoted(word.trim()) + &piece[word.len()..]
        }
    });
    Some(pieces.collect()).filter(|requoted| requoted != text)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_intended_text_is_recovered() {
        for (mangled, intended) in [
            (r#"[\"a\"]"#, r#"["a"]"#),
            (r#"'["a"]'"#, r#"["a"]"#),
            ("[a,b]", r#"["a", "b"]"#),
            ("[10.0.0.0/24, 2]", r#"["10.0.0.0/24", 2]"#),
            ("{env:prod,size:2}", r#"{ env = "prod", size = 2 }"#),
            ("['a']", r#"["a"]"#),
        ] {
            assert_eq!(repaired(mangled).unwrap().1.to_string(), intended);
        }
        for sound in ["[1, 2]", "hello", "[var.a]", "tolist([a])"] {
            assert_eq!(repaired(sound), None, "{sound}");
        }
    }
}
