//! The `-var` and `-var-file` arguments of a Terraform command.

/// The env variables whose arguments reach a remote plan, in the order that Terraform applies them.
pub(crate) const STORED_ARGUMENTS: [&str; 2] = ["TF_CLI_ARGS_plan", "TF_CLI_ARGS"];

#[derive(Clone, PartialEq, Eq)]
#[cfg_attr(test, derive(Debug))]
pub(crate) enum Argument {
    Variable {
        key: String,
        text: String,
    },
    File(String),
    /// One of the two, without what it needs.
    Malformed,
    Other,
}

impl Argument {
    pub fn parse_all(words: impl IntoIterator<Item = String>) -> Vec<Self> {
        let mut words = words.into_iter();
        let mut arguments = Vec::new();
        while let Some(word) = words.next() {
            let (flag, attached) = match word.split_once('=') {
                Some((flag, value)) => (flag, Some(value.to_owned())),
                None => (word.as_str(), None),
            };
            let mut value = || attached.clone().or_else(|| words.next());
            let argument = match flag {
                "-var" | "--var" => value().and_then(|pair| Self::variable(&pair)),
                "-var-file" | "--var-file" => value().map(Self::File),
                _ => Some(Self::Other),
            };
            arguments.push(argument.unwrap_or(Self::Malformed));
        }
        arguments
    }

    fn variable(pair: &str) -> Option<Self> {
        let (key, text) = pair.split_once('=')?;
        Some(Self::Variable {
            key: key.to_owned(),
            text: text.to_owned(),
        })
    }
}

/// The words of a `TF_CLI_ARGS` variable. `None` if Terraform refuses the text.
///
/// Terraform is no shell: `#` is text, a backslash escapes anything, `$(...)` and backticks stay as they are, and
/// whatever follows an operator is dropped.
pub(crate) fn split_words(text: &str) -> Option<Vec<String>> {
    let mut words = Vec::new();
    let mut word: Option<String> = None;
    let mut closer = None;
    let mut chars = text.chars();
    while let Some(c) = chars.next() {
        match (closer, c) {
            (None, ' ' | '\t' | '\r' | '\n') => {
                words.extend(word.take());
                continue;
            }
            (None, ';' | '&' | '|' | '<' | '>') => break,
            _ => {}
        }
        let word = word.get_or_insert_default();
        match (closer, c) {
            (_, '\\') if closer != Some('\'') => word.push(chars.next()?),
            (None, '\'' | '"') => closer = Some(c),
            (Some(quote @ ('\'' | '"')), _) if c == quote => closer = None,
            (None, '(' | ')') if c == ')' || !word.ends_with('$') => return None,
            _ => {
                word.push(c);
                match closer {
                    None if c == '(' => closer = Some(')'),
                    None if c == '`' => closer = Some('`'),
                    Some(end) if c == end => closer = None,
                    _ => {}
                }
            }
        }
    }
    words.extend(word);
    closer.is_none().then_some(words)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The words are those that Terraform 1.15.5 takes from each text.
    #[test]
    fn words_are_split_as_terraform_splits_them() {
        for (text, words) in [
            ("-var a='#x' #y", &["-var", "a=#x", "#y"][..]),
            (r#"-var "a=\n\$""#, &["-var", "a=n$"]),
            ("-var a=1;-var a=2", &["-var", "a=1"]),
            (
                "-var a=$(x y) -var b=`x y`",
                &["-var", "a=$(x y)", "-var", "b=`x y`"],
            ),
            ("\t-var-file='C:\\a b'\n''", &["-var-file=C:\\a b", ""]),
        ] {
            assert_eq!(split_words(text).unwrap(), words, "{text}");
        }
        for refused in ["-var a=(x)", "-var \"a=x", "-var a=x\\"] {
            assert_eq!(split_words(refused), None, "{refused}");
        }
    }
}
