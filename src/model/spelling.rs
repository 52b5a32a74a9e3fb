//! A variable's text as one server needs it, so that its runs get the value that was meant.

use super::capabilities::Syntax;
use super::{Capabilities, Category, Variable};
use crate::hcl::{Budget, Fault, render};
use crate::value::Value;

/// Why a server cannot store a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Unstorable {
    OuterWhitespace,
    /// It is not a string, and runs would get its text.
    Expression,
}

impl Unstorable {
    pub fn way_out(self) -> &'static str {
        match self {
            Self::OuterWhitespace => "Remove that whitespace, such as a last line break.",
            Self::Expression => "Store it in the workspaces instead.",
        }
    }
}

impl std::fmt::Display for Unstorable {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(match self {
            Self::OuterWhitespace => "the server would trim the whitespace at its ends",
            Self::Expression => "the server gives runs a set's HCL value as a string",
        })
    }
}

/// What a run makes of `text` under [`Syntax::Pasted`].
pub(super) fn pasted_value(text: &str, budget: &mut Budget) -> Result<Value, Fault> {
    if !text.contains(['"', '\\', '\n', '\r', '{']) {
        return Ok(Value::string(text));
    }
    let (opening, closing) = if text.contains('\n') {
        let mut marker = "EOT".to_owned();
        while text.contains(&marker) {
            marker.push('T');
        }
        (format!("<<{marker}\n"), format!("\n{marker}\n"))
    } else {
        ("\"".to_owned(), "\"".to_owned())
    };
    budget.evaluate(&format!("{opening}{text}{closing}")).map_err(|fault| {
        Fault::new(
            fault.offset.saturating_sub(opening.len()).min(text.len()),
            "This server pastes a string into HCL without escaping it, and a run fails on this one.",
        )
        .advise("Store it again with tfvarsync, which escapes it for this server.")
    })
}

/// The text that gives `string` when it is trimmed and pasted.
fn pasted_text(string: &str) -> String {
    let trimmed = string.trim();
    if pasted_value(trimmed, &mut Budget::default()) == Ok(Value::string(string)) {
        return trimmed.to_owned();
    }
    let quoted = render::quoted(string);
    let body = &quoted[1..quoted.len() - 1];
    let escaped = |whitespace: &str| {
        whitespace
            .chars()
            .map(|c| format!("\\u{:04x}", c as u32))
            .collect::<String>()
    };
    let (start, rest) = body.split_at(body.len() - body.trim_start().len());
    let (middle, end) = rest.split_at(rest.trim_end().len());
    format!("{}{middle}{}", escaped(start), escaped(end))
}

impl Capabilities {
    /// `variable` as it has to be stored where runs read it by `syntax`.
    pub fn spell(&self, variable: &Variable, syntax: Syntax) -> Result<Variable, Unstorable> {
        let mut spelled = variable.clone();
        if variable.category == Category::Terraform && variable.syntax != syntax {
            spelled.syntax = syntax;
            spelled.hcl = variable.is_read_as_hcl();
            let value = variable.value(&mut Budget::default());
            match (syntax, spelled.hcl, value) {
                (Syntax::Literal, true, Ok(Value::String(string))) => {
                    (spelled.text, spelled.hcl) = (Some(string), false)
                }
                // Terraform converts these from their text.
                (Syntax::Literal, true, Ok(value @ (Value::Number(_) | Value::Bool(_)))) => {
                    spelled.text = Some(value.to_string());
                }
                (Syntax::Literal, true, _) => return Err(Unstorable::Expression),
                (Syntax::Pasted, false, Ok(Value::String(string))) => {
                    spelled.text = Some(pasted_text(&string))
                }
                (_, false, Ok(Value::String(string))) if variable.syntax == Syntax::Pasted => {
                    spelled.text = Some(string);
                }
                _ => {}
            }
        }
        if !self.keeps_whitespace
            && let Some(text) = spelled.text.as_ref().filter(|text| text.trim() != *text)
        {
            if !spelled.is_expression() {
                return Err(Unstorable::OuterWhitespace);
            }
            spelled.text = Some(text.trim().to_owned());
        }
        Ok(spelled)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pasted_text_is_read_as_a_quoted_string_or_a_heredoc() {
        for (text, expected) in [
            ("plain", "plain"),
            (r"a\tb", "a\tb"),
            ("$${x}", "${x}"),
            ("a\\tb\nEOT", "a\\tb\nEOT\n"),
        ] {
            assert_eq!(
                pasted_value(text, &mut Budget::default()),
                Ok(Value::string(expected)),
                "{text}"
            );
        }
        for text in [r#"{"a": 1}"#, r"C:\Users", "${x}"] {
            assert!(
                pasted_value(text, &mut Budget::default()).is_err(),
                "{text}"
            );
        }
    }

    #[test]
    fn text_is_escaped_only_where_pasting_would_change_it() {
        for (string, expected) in [
            ("plain {x}", "plain {x}"),
            ("two\nlines\n", "two\nlines"),
            ("two\nlines", r"two\nlines"),
            (r#"C:\new "x" ${y}"#, r#"C:\\new \"x\" $${y}"#),
            (" a b\u{a0}", r"\u0020a b\u00a0"),
            (" ", r"\u0020"),
        ] {
            assert_eq!(pasted_text(string), expected);
        }
    }
}
