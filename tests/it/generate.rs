//! Seeded values for property tests, with a writer of their own that shares nothing with the product's.

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use serde_json::Value as Json;
use unicode_normalization::UnicodeNormalization;

pub fn seeded(cases: u32) -> Config {
    Config {
        cases,
        rng_seed: RngSeed::Fixed(2027),
        failure_persistence: None,
        ..Config::default()
    }
}

/// Text that is dense in whatever HCL, JSON, dotenv and shells treat specially.
pub fn text() -> impl Strategy<Value = String> {
    let awkward = prop::sample::select(vec![
        "$", "%", "{", "}", "${", "%{", "~", "\\", "\"", "'", "`", "\n", "\r", "\t", " ", "#", "=",
        "a", "é", "\u{600}", "\u{1b}", "🚀", "for", "EOT",
    ]);
    let piece = prop_oneof![4 => awkward.prop_map(str::to_owned), 1 => any::<char>().prop_map(String::from)];
    prop::collection::vec(piece, 0..6).prop_map(|pieces| pieces.concat().nfc().collect())
}

pub fn value() -> impl Strategy<Value = Json> {
    let fraction = (any::<i16>(), 1..1000u32)
        .prop_map(|(whole, part)| format!("{whole}.{part}1").parse::<Json>().unwrap());
    let leaf = prop_oneof![
        Just(Json::Null),
        any::<bool>().prop_map(Json::from),
        any::<i64>().prop_map(Json::from),
        fraction,
        text().prop_map(Json::from)
    ];
    leaf.prop_recursive(4, 24, 5, |inner| {
        prop_oneof![
            prop::collection::vec(inner.clone(), 0..5).prop_map(Json::from),
            prop::collection::btree_map(text(), inner, 0..5).prop_map(Json::from_iter),
        ]
    })
}

/// An object of variables.
pub fn variables() -> impl Strategy<Value = Json> {
    prop::collection::btree_map("v[a-z0-9_-]{0,6}", value(), 0..8).prop_map(Json::from_iter)
}

/// HCL in which every character of a string is escaped, so that no rule about markers is needed.
pub fn hcl(value: &Json) -> String {
    let string = |text: &str| {
        format!(
            "\"{}\"",
            text.chars()
                .map(|c| format!("\\U{:08x}", c as u32))
                .collect::<String>()
        )
    };
    match value {
        Json::String(text) => string(text),
        Json::Array(items) => format!("[{}]", items.iter().map(hcl).collect::<Vec<_>>().join(",")),
        Json::Object(entries) => format!(
            "{{{}}}",
            entries
                .iter()
                .map(|(key, value)| format!("{}={},", string(key), hcl(value)))
                .collect::<String>()
        ),
        other => other.to_string(),
    }
}
