//! Findings, listings and plans as text, JSON, Markdown, JUnit and HTML.

pub(crate) mod audit;
pub(crate) mod changes;
mod diff;
pub(crate) mod listing;
pub(crate) mod markdown;
pub(crate) mod migrated;
mod names;
pub(crate) mod page;
pub(crate) mod plan;
pub(crate) mod sets;

use serde::Serialize;

use crate::format::json;

/// The version of every `--json` document.
const FORMAT_VERSION: u32 = 1;

/// A JSON document with its `format_version` first.
#[derive(Serialize)]
pub(crate) struct Versioned<T> {
    format_version: u32,
    #[serde(flatten)]
    content: T,
}

impl<T> Versioned<T> {
    pub fn new(content: T) -> Self {
        Self {
            format_version: FORMAT_VERSION,
            content,
        }
    }
}

pub(crate) fn versioned(content: impl Serialize) -> String {
    json::document(&Versioned::new(content))
}
