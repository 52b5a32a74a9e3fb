//! Which readable values must not be shown.

use std::collections::BTreeSet;

use super::{Category, Module, Subject, Variable, tf_var};
use crate::value::Value;

/// Decides what is masked: what the server or the module calls sensitive, and what looks secret.
#[derive(Clone, Debug, Default)]
pub(crate) struct Masking {
    declared: BTreeSet<String>,
    twins: BTreeSet<Subject>,
    reveal: bool,
}

impl Masking {
    /// `reveal` shows values that only look like secrets. Sensitive ones stay masked.
    pub fn new(module: Option<&Module>, reveal: bool) -> Self {
        let declarations = module.into_iter().flat_map(|module| &module.declarations);
        let secret =
            declarations.filter(|(_, declaration)| declaration.sensitive || declaration.ephemeral);
        let declared = secret.map(|(key, _)| key.clone()).collect();
        Self {
            declared,
            twins: BTreeSet::new(),
            reveal,
        }
    }

    /// Also masks the twins of the secrets among `variables`, wherever those turn up.
    pub fn with_twins_of<'a>(mut self, variables: impl IntoIterator<Item = &'a Variable>) -> Self {
        let secrets = variables
            .into_iter()
            .filter(|variable| variable.sensitive || variable.is_secret);
        self.twins.extend(secrets.filter_map(Variable::twin));
        self
    }

    pub fn is_twin_of_a_secret(&self, subject: &Subject) -> bool {
        self.twins.contains(subject)
    }

    /// Whether the variable's value must not be shown.
    pub fn hides(&self, variable: &Variable) -> bool {
        variable.sensitive
            || variable.is_secret
            || variable
                .text
                .as_ref()
                .is_none_or(|text| self.hides_text(&variable.category, &variable.key, text))
    }

    pub(crate) fn hides_value(&self, category: &Category, key: &str, value: &Value) -> bool {
        match value.as_str() {
            Some(text) => self.hides_text(category, key, text),
            None => !value.is_known() || self.hides_text(category, key, &value.to_string()),
        }
    }

    fn hides_text(&self, category: &Category, key: &str, text: &str) -> bool {
        let sets_declared = || {
            self.declared
                .iter()
                .any(|name| text.contains(&format!("{name}=")))
        };
        self.is_declared(category, key)
            || key.starts_with("TF_CLI_ARGS") && sets_declared()
            || !self.reveal && looks_secret(key, text)
    }

    pub(crate) fn is_declared(&self, category: &Category, key: &str) -> bool {
        let name = if *category == Category::Terraform {
            Some(key)
        } else {
            tf_var::key(key)
        };
        name.is_some_and(|name| self.declared.contains(name))
            || !self.twins.is_empty() && self.is_twin_of_a_secret(&category.subject(key))
    }
}

const SECRET_STEMS: &[&str] = &[
    "password",
    "passwd",
    "passphrase",
    "secret",
    "token",
    "credential",
    "apikey",
    "privatekey",
];
const SECRET_WORDS: &[&str] = &[
    "pass",
    "pwd",
    "pw",
    "pat",
    "psk",
    "creds",
    "dsn",
    "authorization",
];
const KINDS_OF_KEY: &[&str] = &[
    "access",
    "account",
    "admin",
    "api",
    "app",
    "auth",
    "client",
    "encryption",
    "license",
    "master",
    "private",
    "shared",
    "signing",
    "ssh",
];
/// A name that ends like this is about a secret and is not one: `token_ttl`, `secret_arn`.
const DESCRIBING_WORDS: &[&str] = &[
    "age", "arn", "arns", "count", "days", "enabled", "endpoint", "expiry", "file", "id", "ids",
    "length", "lifetime", "name", "names", "path", "policy", "prefix", "rotation", "ttl", "type",
    "validity", "version",
];
const TOKEN_PREFIXES: &[&str] = &[
    "AIza",
    "AKIA",
    "ASIA",
    "SG.",
    "dop_v1_",
    "eyJ",
    "gho_",
    "ghp_",
    "ghr_",
    "ghs_",
    "ghu_",
    "github_pat_",
    "glpat-",
    "hvs.",
    "npm_",
    "pypi-",
    "rk_live_",
    "sk-ant-",
    "sk-proj-",
    "sk_live_",
    "xoxa-",
    "xoxb-",
    "xoxp-",
];
const SECRET_FRAGMENTS: &[&str] = &[
    "PRIVATE KEY",
    ".atlasv1.",
    "hooks.slack.com/",
    "AccountKey=",
];

/// A guess, from the name or from the text. It never changes what is stored or pulled.
pub(crate) fn looks_secret(key: &str, text: &str) -> bool {
    !matches!(text.trim(), "" | "true" | "false" | "null" | "[]" | "{}")
        && (names_a_secret(key) || holds_a_secret(text))
}

fn names_a_secret(name: &str) -> bool {
    let mut spaced = String::with_capacity(name.len() + 4);
    let mut after_lower = false;
    for c in name.chars() {
        if after_lower && c.is_ascii_uppercase() {
            spaced.push(' ');
        }
        after_lower = c.is_ascii_lowercase();
        spaced.push(if c.is_ascii_alphabetic() {
            c.to_ascii_lowercase()
        } else {
            ' '
        });
    }
    let words: Vec<_> = spaced.split_ascii_whitespace().collect();
    let is_secret_word = |word: &&str| {
        let singular = word.strip_suffix('s').unwrap_or(word);
        SECRET_WORDS.contains(word)
            || SECRET_STEMS.iter().any(|stem| singular.ends_with(stem))
            || word.starts_with("secret")
    };
    let is_secret_pair = |pair: &[&str]| {
        matches!(pair[1], "key" | "keys") && KINDS_OF_KEY.contains(&pair[0])
            || matches!(pair, ["connection", "string"] | ["webhook", "url"])
    };
    // Vault's secret_id is the secret itself.
    words.ends_with(&["secret", "id"])
        || !words
            .last()
            .is_some_and(|last| DESCRIBING_WORDS.contains(last))
            && (words.iter().any(is_secret_word) || words.windows(2).any(is_secret_pair))
}

fn holds_a_secret(text: &str) -> bool {
    let is_word = |c: char| c.is_ascii_alphanumeric() || matches!(c, '_' | '-' | '.');
    let is_token = |word: &str| {
        word.len() >= 20 && TOKEN_PREFIXES.iter().any(|prefix| word.starts_with(prefix))
    };
    let has_password = |after_scheme: &str| {
        after_scheme
            .split([' ', '/', '"'])
            .next()
            .and_then(|authority| authority.split_once('@'))
            .is_some_and(|(user, _)| user.contains(':'))
    };
    // `password = ...` in a map, JSON, YAML or a connection string. The colons of an ARN are not that.
    let assigns_secret = |piece: &str| {
        let before = piece
            .strip_suffix(['=', ':'])
            .unwrap_or_default()
            .trim_end_matches([' ', '\t', '"', '\\', '\'']);
        let name = &before[before.trim_end_matches(is_word).len()..];
        (piece.ends_with('=') || name.len() < before.len() || text.starts_with(piece))
            && names_a_secret(name)
    };
    SECRET_FRAGMENTS
        .iter()
        .any(|fragment| text.contains(fragment))
        || text.split(|c| !is_word(c)).any(is_token)
        || text.split("://").skip(1).any(has_password)
        || text.split_inclusive(['=', ':']).any(assigns_secret)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn secrets_are_recognized_by_name() {
        for name in [
            "db_password",
            "PGPASSWORD",
            "apiKey",
            "AWS_SECRET_ACCESS_KEY",
            "github-token",
            "ssh_private_key",
            "secret_id",
        ] {
            assert!(looks_secret(name, "x"), "{name}");
        }
        for name in [
            "region",
            "password_length",
            "secret_arn",
            "kms_key",
            "ssh_key_name",
            "bypass",
            "tokenizer",
            "public_key",
        ] {
            assert!(!looks_secret(name, "x"), "{name}");
        }
        assert!(!looks_secret("create_password", "true"));
    }

    #[test]
    fn secrets_are_recognized_by_text() {
        let token = format!("[\"ghp_{}\"]", "a".repeat(36));
        for text in [
            &token,
            "-----BEGIN RSA PRIVATE KEY-----",
            "postgres://app:x@db/shop",
            "{ db = { password = \"x\" } }",
            r#"{"api_key":"x"}"#,
            "Server=a;Pwd=x",
        ] {
            assert!(looks_secret("config", text), "{text}");
        }
        for text in [
            "https://example.test:8443/a@b",
            "arn:aws:secretsmanager:eu-west-1:1:secret:db",
            "{ team = \"web\" }",
        ] {
            assert!(!looks_secret("config", text), "{text}");
        }
    }
}
