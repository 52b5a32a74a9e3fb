//! Guessing whether a readable value is a secret. The guess never changes what is stored or pulled.
//!
//! A value may give itself away, as a private key does. Otherwise its name says how much evidence is needed: next to
//! none under `password`, and long random text under `registration_key`. A map or a list is judged leaf by leaf.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use aho_corasick::AhoCorasick;

use crate::hcl::Budget;
use crate::value::{Path, Type, Value};

/// Anywhere in a name.
const PASSWORD_WORDS: &[&str] = &["password", "passwd", "passphrase", "pwd", "pw", "psk"];
/// At the end of a name. Elsewhere, as in `secret_permissions`, they are only a hint.
const SECRET_WORDS: &[&str] = &[
    "apikey",
    "authorization",
    "credential",
    "creds",
    "dsn",
    "pass",
    "pat",
    "privatekey",
    "secret",
    "token",
];
const HINTS: &[&str] = &[
    "auth",
    "connection",
    "hash",
    "hmac",
    "key",
    "pepper",
    "salt",
    "seed",
    "webhook",
];
/// A key of another kind may be an entry of a map, or an object in a bucket.
const KINDS_OF_KEY: &[&str] = &[
    "admin",
    "api",
    "auth",
    "client",
    "encryption",
    "license",
    "master",
    "private",
    "secret",
    "shared",
    "signing",
];
/// A name that ends like this is about a secret and is not one: `token_ttl`, `secret_arn`.
const DESCRIBING_WORDS: &[&str] = &[
    "age",
    "algorithm",
    "arn",
    "count",
    "days",
    "description",
    "enabled",
    "endpoint",
    "expiry",
    "file",
    "fingerprint",
    "id",
    "length",
    "lifetime",
    "name",
    "path",
    "policy",
    "prefix",
    "rotation",
    "ttl",
    "type",
    "username",
    "validity",
    "version",
];
const TOKEN_PREFIXES: &[&str] = &[
    "AIza",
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

/// What a name says about the value under it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Name {
    /// It is about a secret, or it is a public key's.
    Describes,
    Ordinary,
    /// Random text under it is a secret.
    Hints,
    /// Any text under it is a secret, unless it refers to one or, as under `max_tokens`, counts them.
    Secrets,
    /// So is a number.
    Secret,
}

pub(crate) fn looks_secret(key: &str, text: &str) -> bool {
    if !mentions_a_secret(key, text) {
        return false;
    }
    match collection_in(text) {
        Some(value) => {
            // The text has more than the value does.
            let mut comments = text
                .lines()
                .filter_map(|line| line.split_once('#').or(line.split_once("//")));
            !Redacted::of(key, &value).secrets.is_empty()
                || comments.any(|(_, comment)| assigns_a_secret(comment))
                || gives_itself_away(text)
        }
        None => is_secret(Name::of(key), text),
    }
}

/// Whether any guess, however eager, could take this for a secret. A snapshot may have been taken under another.
pub(crate) fn mentions_a_secret(key: &str, text: &str) -> bool {
    static WORDS: LazyLock<AhoCorasick> = LazyLock::new(|| {
        AhoCorasick::builder()
            .ascii_case_insensitive(true)
            .build([PASSWORD_WORDS, SECRET_WORDS, HINTS].concat())
            .expect("the words are few")
    });
    WORDS.is_match(key)
        || text.contains(['=', ':', '[']) && WORDS.is_match(text)
        || gives_itself_away(text)
        || tokens(text).any(is_access_key_id)
}

fn collection_in(text: &str) -> Option<Value> {
    if !text.trim_start().starts_with(['[', '{']) {
        return None;
    }
    Budget::default()
        .evaluate(text)
        .ok()
        .filter(Value::is_collection)
}

/// A value with an unknown in the place of each part that looks secret.
pub(crate) struct Redacted {
    pub outline: Value,
    /// What was taken out, by its path.
    pub secrets: BTreeMap<String, Value>,
}

impl Redacted {
    pub fn of(key: &str, value: &Value) -> Self {
        let mut secrets = BTreeMap::new();
        let outline = redact(Name::of(key), value, &Path::default(), &mut secrets);
        Self { outline, secrets }
    }
}

fn redact(name: Name, value: &Value, path: &Path, secrets: &mut BTreeMap<String, Value>) -> Value {
    if let Some(items) = value.items() {
        let (mut redacted, mut item_name) = (Vec::new(), name);
        for (index, item) in items.iter().enumerate() {
            redacted.push(redact(item_name, item, &path.index(index), secrets));
            // In a command line, a flag names the word after it.
            let flag = item
                .as_str()
                .filter(|word| word.starts_with("--") && !word.contains('='));
            item_name = flag.map_or(name, |flag| name.max(Name::of(flag)));
        }
        return Value::Tuple(redacted);
    }
    let is_secret = match (value, value.entries()) {
        (_, Some(entries)) if !entries.keys().any(|key| gives_itself_away(key)) => {
            let entry = |(key, entry): (&String, &Value)| {
                (
                    key.clone(),
                    redact(name.of_entry(key, entries), entry, &path.key(key), secrets),
                )
            };
            return Value::Object(entries.iter().map(entry).collect());
        }
        (_, Some(_)) => true,
        (Value::String(text), _) => is_secret(name, text),
        (Value::Number(number), _) => is_secret(name, &number.to_string()),
        _ => false,
    };
    if !is_secret {
        return value.clone();
    }
    secrets.insert(path.to_string(), value.clone());
    Value::Unknown(Type::Any)
}

fn is_secret(name: Name, text: &str) -> bool {
    gives_itself_away(text) || assigns_a_secret(text) || name.makes_a_secret_of(text)
}

impl Name {
    fn of(name: &str) -> Self {
        let spaced = spaced(name);
        let words: Vec<_> = spaced.split_ascii_whitespace().collect();
        // Long words count at the end of another too, as in PGPASSWORD.
        let is_among = |list: &[&str], word: &str| {
            let singular = word.strip_suffix('s').unwrap_or(word);
            list.iter().any(|known| {
                [word, singular].contains(known) || known.len() > 4 && singular.ends_with(known)
            })
        };
        let has = |list| words.iter().any(|word| is_among(list, word));
        match words[..] {
            // Vault's secret_id is the secret itself.
            [.., "secret", "id"] => Self::Hints,
            [.., last]
                if DESCRIBING_WORDS
                    .iter()
                    .any(|word| last == *word || last.strip_suffix('s') == Some(word)) =>
            {
                Self::Describes
            }
            _ if has(PASSWORD_WORDS) => Self::Secret,
            [.., last] if SECRET_WORDS.contains(&last) => Self::Secret,
            [.., last] | [.., last, "value" | "string"] if is_among(SECRET_WORDS, last) => {
                Self::Secrets
            }
            _ if words
                .iter()
                .any(|word| matches!(*word, "public" | "pub" | "kms")) =>
            {
                Self::Describes
            }
            [.., kind, "key"] if KINDS_OF_KEY.contains(&kind) => Self::Secret,
            [.., kind, "keys"] if KINDS_OF_KEY.contains(&kind) => Self::Secrets,
            [.., "secret", "access", "key"] | [.., "connection", "string"] => Self::Secrets,
            _ if has(SECRET_WORDS) || has(HINTS) => Self::Hints,
            _ => Self::Ordinary,
        }
    }

    /// An entry takes after its map, as in `passwords = { alice = ... }`, or after its label in `{ name, value }`.
    fn of_entry(self, key: &str, entries: &BTreeMap<String, Value>) -> Self {
        let label = ["name", "key"]
            .iter()
            .find_map(|field| entries.get(*field)?.as_str());
        match (Self::of(key), label) {
            (Self::Describes, _) => Self::Describes,
            (_, Some(label)) if key == "value" => self.max(Self::of(label)),
            (own, _) => own.max(self).max(Self::Ordinary),
        }
    }

    fn makes_a_secret_of(self, text: &str) -> bool {
        let text = text.trim();
        if self < Self::Hints
            || matches!(text, "" | "true" | "false" | "null" | "[]" | "{}")
            || is_reference(text)
        {
            return false;
        }
        let is_number = text.chars().all(|c| c.is_ascii_digit());
        match self {
            Self::Secret => !is_number || text.len() >= 4,
            Self::Secrets => !is_number || text.len() >= 10,
            _ => is_random(text),
        }
    }
}

/// `apiKey2` as `api key `.
fn spaced(name: &str) -> String {
    let (mut spaced, mut after_lower) = (String::with_capacity(name.len() + 4), false);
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
    spaced
}

/// A path, an address, an ID or a public key.
fn is_reference(text: &str) -> bool {
    const STARTS: [&str; 12] = [
        "arn:",
        "./",
        "../",
        "~/",
        "/subscriptions/",
        "projects/",
        "alias/",
        "ssh-",
        "ecdsa-",
        "sha256:",
        "-----BEGIN CERT",
        "-----BEGIN PUBLIC",
    ];
    if let Some((_, address)) = text.split_once("://") {
        // A webhook's address has its secret in it.
        return !address.split(['/', '=', '@']).any(is_random);
    }
    STARTS.iter().any(|start| text.starts_with(start))
        || is_access_key_id(text)
        || is_absolute_path(text)
        || [".pem", ".json", ".key", ".pub"]
            .iter()
            .any(|extension| text.ends_with(extension))
}

/// A password can start with a slash too, but then it seldom has a second one, and seldom lacks a capital.
fn is_absolute_path(text: &str) -> bool {
    let Some(rest) = text.strip_prefix('/') else {
        return false;
    };
    (rest.contains('/') || !rest.contains(char::is_uppercase))
        && text.chars().all(|c| is_word(c) || "/{}$".contains(c))
        && !is_random(text)
}

fn is_access_key_id(word: &str) -> bool {
    word.len() >= 20 && (word.starts_with("AKIA") || word.starts_with("ASIA"))
}

/// Words seldom go from a small letter to a capital, or between letters, digits and signs. Random text does.
fn is_random(text: &str) -> bool {
    let class = |c: u8| (c.is_ascii_alphabetic(), c.is_ascii_digit());
    let is_switch = |pair: &&[u8]| {
        !pair.iter().any(|c| b" -_./:,".contains(c))
            && (class(pair[0]) != class(pair[1])
                || pair[0].is_ascii_lowercase() && pair[1].is_ascii_uppercase())
    };
    let switches = text.as_bytes().windows(2).filter(is_switch).count();
    let longest_run = text
        .split(|c: char| !c.is_ascii_alphanumeric())
        .map(str::len)
        .max();
    text.len() >= 16 && switches * 5 >= text.len() || longest_run >= Some(32)
}

fn is_word(c: char) -> bool {
    c.is_ascii_alphanumeric() || matches!(c, '_' | '-' | '.')
}

fn tokens(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c| !is_word(c)).filter(|word| word.len() >= 20)
}

fn gives_itself_away(text: &str) -> bool {
    let has_password = |after_scheme: &str| {
        let authority = after_scheme
            .split([' ', '/', '"'])
            .next()
            .unwrap_or_default();
        authority
            .split_once('@')
            .is_some_and(|(user, _)| user.contains(':'))
    };
    let is_of_a_token = |&c: &char| is_word(c) || "+/|~=:".contains(c);
    SECRET_FRAGMENTS
        .iter()
        .any(|fragment| text.contains(fragment))
        || tokens(text).any(|word| TOKEN_PREFIXES.iter().any(|prefix| word.starts_with(prefix)))
        || text.split("://").skip(1).any(has_password)
        || text
            .split("Bearer ")
            .skip(1)
            .any(|rest| rest.chars().take_while(is_of_a_token).take(20).count() == 20)
}

/// `password = ...` in text such as JSON, YAML or a connection string. The colons of an ARN are not that.
fn assigns_a_secret(text: &str) -> bool {
    const PADDING: [char; 5] = [' ', '\t', '"', '\\', '\''];
    let mut start = 0;
    text.match_indices(['=', ':']).any(|(at, sign)| {
        let is_first = start == 0;
        let piece = &text[std::mem::replace(&mut start, at + 1)..at];
        let before = piece.trim_end_matches(PADDING);
        let name = &before[before.trim_end_matches(is_word).len()..];
        if sign == ":" && name.len() == before.len() && !is_first {
            return false;
        }
        let name = Name::of(name);
        name >= Name::Hints && {
            // A bounded look, or a text of many assignments would take quadratic time.
            let rest = text[at + 1..text.floor_char_boundary(at + 256)].trim_start();
            let value = rest
                .trim_start_matches(PADDING)
                .split(['"', '\\', ',', ';', '&', '\n', '}'])
                .next();
            !rest.starts_with("\"\"") && name.makes_a_secret_of(value.unwrap_or_default())
        }
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    const RANDOM: &str = "q8Zr4Lm0xTb7Kd2Vn9Wc";

    #[test]
    fn a_telling_name_is_enough() {
        for name in [
            "db_password",
            "PGPASSWORD",
            "password_prod",
            "apiKey",
            "AWS_SECRET_ACCESS_KEY",
            "github-token",
            "ssh_private_key",
            "secret_string",
        ] {
            assert!(looks_secret(name, "x"), "{name}");
        }
        for name in ["db_password", "api_token", "api_key"] {
            assert!(looks_secret(name, "1234"), "{name}");
            assert!(looks_secret(name, "/hunter2!x9"), "{name}");
        }
    }

    #[test]
    fn a_hint_needs_random_text() {
        for name in [
            "COOKIE_SIGNING_SALT",
            "registration_key",
            "storage_account_key",
            "secret_id",
            "token_for_ci",
        ] {
            assert!(looks_secret(name, RANDOM), "{name}");
            assert!(
                looks_secret(name, "0f3a9c7e-51b2-4d8a-9e6f-2c7b1a4d5e80"),
                "{name}"
            );
            for text in [
                "sa1",
                "prod/network/terraform.tfstate",
                "sharedServicesAccount",
            ] {
                assert!(!looks_secret(name, text), "{name} {text}");
            }
        }
    }

    #[test]
    fn other_names_make_no_secret() {
        for name in [
            "region",
            "secret_arn",
            "kms_key",
            "ssh_key_name",
            "bypass",
            "tokenizer",
            "public_key",
        ] {
            assert!(!looks_secret(name, RANDOM), "{name}");
        }
    }

    #[test]
    fn flags_counts_and_references_are_no_secrets() {
        for (name, text) in [
            ("create_password", "true"),
            ("max_tokens", "4096"),
            ("secret_permissions", r#"["Get", "List"]"#),
            ("ssh_private_key", "~/.ssh/id_ed25519"),
            (
                "db_secret",
                "arn:aws:secretsmanager:eu-west-1:1:secret:db-Ab12Cd",
            ),
            ("db_password", "/shop/prod/db"),
            ("config", "https://example.test:8443/a@b"),
            (
                "config",
                "{ require_password = true, secret_name = \"db\", password = \"\" }",
            ),
            ("config", "max_tokens: 4096"),
        ] {
            assert!(!looks_secret(name, text), "{name} = {text}");
        }
    }

    #[test]
    fn some_texts_are_secrets_under_any_name() {
        for text in [
            &format!("[\"ghp_{}\"]", "a".repeat(36)),
            "-----BEGIN RSA PRIVATE KEY-----",
            "postgres://app:x@db/shop",
            "Bearer Zk3+9a/LmQ0pXv7Rt2Yw8Ub4==",
            "Bearer 1|Zk39aLmQ0pXv7Rt2Yw8Ub4",
            "{ db = { password = \"x\" } }",
            "{ password = \"x\"",
            "{\n  size = 1 # password = x\n}",
            r#"[{ name = "DB_PASSWORD", value = "x" }]"#,
            r#"{"api_key":"x"}"#,
            "Server=a;Pwd=x",
            r#"["--password", "x"]"#,
            "db:\n  password: x\n",
        ] {
            assert!(looks_secret("config", text), "{text}");
        }
    }

    #[test]
    fn only_the_leaf_is_taken_out() {
        let value =
            collection_in(r#"{ size = "small", passwords = { ci = "x", policy = "strict" } }"#)
                .unwrap();
        let redacted = Redacted::of("config", &value);
        assert_eq!(
            crate::hcl::render::outline(&redacted.outline),
            r#"{ passwords = { ci = (masked), policy = "strict" }, size = "small" }"#
        );
        assert_eq!(
            redacted.secrets.keys().collect::<Vec<_>>(),
            [r#"["passwords"]["ci"]"#]
        );
    }
}
