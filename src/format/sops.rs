//! Recognising what SOPS has encrypted.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::value::RawValue;

use super::pulled::Record;
use crate::value::Value;

/// How every encrypted value starts.
const CIPHERTEXT: &str = "ENC[AES256_GCM,";

/// How SOPS has laid a file out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Layout {
    Dotenv,
    Json,
    Yaml,
    /// Any file, encrypted as one value under the key `data`.
    Whole,
}

pub(crate) struct Encrypted {
    pub layout: Layout,
    /// The top-level keys under which nothing is encrypted.
    pub plain_keys: BTreeSet<String>,
}

impl Encrypted {
    /// Goes by the content, since such files are named in every way and a pipe is not named at all.
    pub fn recognise(text: &str) -> Option<Self> {
        if !text.contains(CIPHERTEXT) {
            return None;
        }
        if text.trim_start().starts_with('{') {
            return Self::in_json(text);
        }
        // A plain file may quote an encrypted one, for a provider to decrypt.
        if Record::find(text).is_some() || text.contains("= <<") || text.contains("=<<") {
            return None;
        }
        if text.lines().any(|line| line.starts_with("sops_mac=")) {
            Some(Self::in_lines(Layout::Dotenv, '=', text))
        } else if text.lines().any(|line| line.trim_end() == "sops:") {
            Some(Self::in_lines(Layout::Yaml, ':', text))
        } else {
            None
        }
    }

    fn in_json(text: &str) -> Option<Self> {
        let mut members: BTreeMap<String, &RawValue> = serde_json::from_str(text).ok()?;
        if !members.remove("sops")?.get().starts_with('{') {
            return None;
        }
        let is_whole = members.len() == 1
            && members
                .get("data")
                .is_some_and(|data| data.get().starts_with('"'));
        members.retain(|_, member| !is_whole && !member.get().contains(CIPHERTEXT));
        Some(Self {
            layout: if is_whole {
                Layout::Whole
            } else {
                Layout::Json
            },
            plain_keys: members.into_keys().collect(),
        })
    }

    /// A key starts its line, and what is indented below belongs to it.
    fn in_lines(layout: Layout, separator: char, text: &str) -> Self {
        let (mut plain_keys, mut key) = (BTreeSet::new(), "");
        for line in text.lines().filter(|line| !line.starts_with('#')) {
            if !line.starts_with([' ', '-'])
                && let Some((name, _)) = line.split_once(separator)
            {
                key = name.strip_prefix("export ").unwrap_or(name);
                plain_keys.insert(key.to_owned());
            }
            if line.contains(CIPHERTEXT) {
                plain_keys.remove(key);
            }
        }
        Self { layout, plain_keys }
    }
}

/// Whether any part of `value` was cut out of an encrypted file.
pub(crate) fn holds_ciphertext(value: &Value) -> bool {
    value.as_str().is_some_and(is_ciphertext) || value.children().any(holds_ciphertext)
}

pub(crate) fn is_ciphertext(text: &str) -> bool {
    text.trim_start_matches([' ', '"']).starts_with(CIPHERTEXT)
}
