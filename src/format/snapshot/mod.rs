//! Snapshots, a format that users store. `docs/formats.md` describes it.
//!
//! These types are the format. They are apart from the model so that it can change without them.

mod packed;
mod read;
mod write;

use std::collections::{BTreeMap, BTreeSet};

use compact_str::CompactString;
pub(crate) use packed::{PackedVariables, parse_packed};
pub(crate) use read::{declared_in_faulty, parse, parse_as_written};
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;
pub(crate) use write::{render, write};

use super::json;
use crate::model::{Attributes, Category, Host, Part, Product};

const KIND: &str = "tfvarsync-snapshot";
const FORMAT_VERSION: u64 = 1;

#[derive(Deserialize)]
struct Header {
    kind: Option<String>,
    format_version: Option<u64>,
}

impl Header {
    fn is_of_a_snapshot(&self) -> bool {
        self.kind.as_deref() == Some(KIND)
    }
}

/// `Workspaces` is an object of [`WorkspaceEntry`]s by name. They are never all in memory at once.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Document<Workspaces> {
    kind: String,
    format_version: u64,
    host: Host,
    organization: String,
    #[serde(default, skip_serializing_if = "is_default")]
    server: Product,
    selection: SelectionEntry,
    includes: BTreeSet<Part>,
    workspaces: Workspaces,
    sets: Vec<SetEntry>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct SelectionEntry {
    name: String,
    project: Option<String>,
    tags: BTreeSet<String>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct WorkspaceEntry {
    id: String,
    project: Option<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    tags: BTreeSet<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    tag_bindings: BTreeMap<String, String>,
    #[serde(default, skip_serializing_if = "is_default")]
    inherited_tag_bindings: BTreeMap<String, String>,
    settings: BTreeMap<String, Json>,
    variables: Vec<VariableEntry>,
    #[serde(default, skip_serializing_if = "is_default")]
    access: BTreeMap<String, Attributes>,
    #[serde(default, skip_serializing_if = "is_default")]
    triggers: BTreeSet<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    consumers: BTreeSet<String>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct SetEntry {
    #[serde(default, skip_serializing_if = "is_default")]
    id: String,
    name: String,
    owner_project: Option<String>,
    description: String,
    priority: bool,
    global: bool,
    projects: BTreeSet<String>,
    workspaces: BTreeSet<String>,
    variables: Vec<VariableEntry>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct VariableEntry {
    key: String,
    category: Category,
    #[serde(skip_serializing_if = "is_default")]
    value: Option<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    hcl: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    sensitive: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    declared_sensitive: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    description: String,
    #[serde(skip_serializing_if = "is_default")]
    version_id: Option<CompactString>,
    /// Only where it decides between sets.
    #[serde(default, skip_serializing_if = "is_default")]
    id: CompactString,
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

/// Whether `text` claims to be a snapshot, of any version.
pub(crate) fn is_one(text: &str) -> bool {
    json::parse::<Header>(text).is_ok_and(|header| header.is_of_a_snapshot())
}

/// Also true of one that is no longer JSON, as after a conflict in a merge.
pub(crate) fn is_or_was_one(text: &str) -> bool {
    match json::parse::<Header>(text) {
        Ok(header) => header.is_of_a_snapshot(),
        Err(_) => text.contains(&format!("\"kind\": \"{KIND}\"")),
    }
}
