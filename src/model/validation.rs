//! `validation` blocks, and what they need in order to be evaluated.

use std::collections::BTreeSet;

use super::glob_matches;
use crate::hcl::scan::{Group, Kind, Scanner};

/// Functions whose result depends on the machine, the directory or the moment.
const IMPURE: [&str; 8] = [
    "file*",
    "templatefile",
    "abspath",
    "pathexpand",
    "timestamp",
    "plantimestamp",
    "uuid",
    "bcrypt",
];

/// Both parts are HCL expressions.
#[derive(Clone, Debug)]
pub(crate) struct Validation {
    pub condition: String,
    pub error_message: String,
    /// File and line.
    pub place: String,
}

/// The variables that `expression` uses, or else the first other thing that it needs.
pub(crate) fn variables_in(expression: &str) -> Result<BTreeSet<&str>, String> {
    let tokens: Vec<_> = Scanner::new(expression)
        .map_while(Result::ok)
        .filter(|token| !matches!(token.kind, Kind::Newline | Kind::Comment))
        .collect();
    let kind = |index: usize| tokens.get(index).map(|token| token.kind);
    let text = |index: usize| {
        tokens
            .get(index)
            .map_or("", |token| &expression[token.span.clone()])
    };

    let (mut variables, mut bound) = (BTreeSet::new(), BTreeSet::new());
    for index in 0..tokens.len() {
        if kind(index) != Some(Kind::Word) || index > 0 && text(index - 1) == "." {
            continue;
        }
        match (text(index), kind(index + 1)) {
            ("for", Some(Kind::Word)) => {
                bound.insert(text(index + 1));
                if text(index + 2) == "," {
                    bound.insert(text(index + 3));
                }
            }
            ("provider", _) if text(index + 1) == ":" && text(index + 2) == ":" => {
                return Err("a provider's function".to_owned());
            }
            (name, Some(Kind::Open(Group::Parentheses)))
                if IMPURE.iter().any(|glob| glob_matches(glob, name)) =>
            {
                return Err(format!("{name}()"));
            }
            (name, _) if bound.contains(name) => {}
            ("var", Some(Kind::Symbol('.'))) => {
                variables.insert(text(index + 2));
            }
            ("var", Some(Kind::Open(Group::Brackets)))
                if kind(index + 3) == Some(Kind::Close(Group::Quotes)) =>
            {
                variables
                    .insert(&expression[tokens[index + 2].span.end..tokens[index + 3].span.start]);
            }
            (name, Some(Kind::Symbol('.'))) if kind(index + 2) == Some(Kind::Word) => {
                return Err(format!("{name}.{}", text(index + 2)));
            }
            _ => {}
        }
    }
    Ok(variables)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn variables_are_found_in_loops_and_templates_but_not_in_text() {
        let expression = r#"alltrue([for k, v in var.a : v.path.size > length("${var["b"]} local.x")]) # data.y"#;
        assert_eq!(variables_in(expression), Ok(["a", "b"].into()));
        assert_eq!(
            variables_in("max(var.a...) > { file = 1 }.file"),
            Ok(["a"].into())
        );
    }

    #[test]
    fn anything_else_is_named() {
        for (expression, need) in [
            ("contains(local.zones, var.a)", "local.zones"),
            ("\"${terraform.workspace}\" == var.a", "terraform.workspace"),
            ("can(fileexists (var.a))", "fileexists()"),
            ("provider::time::parse(var.a)", "a provider's function"),
            ("try(data.a.b.c, true)", "data.a"),
        ] {
            assert_eq!(variables_in(expression), Err(need.to_owned()));
        }
    }
}
