//! Each effective value, where it comes from and what it hides.

use std::sync::Arc;

use serde::Serialize;

use super::page::Page;
use crate::model::{Category, Origin};
use crate::text::{listed, shortened};
use crate::value::Value;

/// Characters of a value in a table, and of a value that it hides.
pub(crate) const VALUE_WIDTH: usize = 48;
const HIDDEN_WIDTH: usize = 24;

const COLUMNS: [&str; 7] = [
    "WORKSPACE",
    "KEY",
    "VALUE",
    "CATEGORY",
    "FLAGS",
    "ORIGIN",
    "HIDES",
];

/// One workspace's winner for one key.
#[derive(Clone, Serialize)]
#[non_exhaustive]
pub struct Listed {
    /// The workspace's name.
    pub workspace: String,
    /// The variable's key.
    pub key: String,
    /// Its category.
    pub category: Category,
    /// The winner's description.
    pub description: String,
    /// What a run gets.
    #[serde(flatten)]
    pub winner: Entry,
    /// The runners-up, best first.
    pub hides: Vec<Entry>,
}

/// A value, and where it comes from.
#[derive(Clone, Serialize)]
#[non_exhaustive]
pub struct Entry {
    /// The value.
    #[serde(flatten)]
    pub shown: Shown,
    /// Whether it is stored as HCL.
    pub hcl: bool,
    /// Whether the server withholds it.
    pub sensitive: bool,
    /// Where it comes from.
    pub origin: String,
    /// The same as data.
    pub source: Source,
    /// What a table shows.
    #[serde(skip)]
    pub(crate) preview: String,
}

/// Where a value comes from.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Source {
    /// `workspace`, `set`, `unlisted-set`, `undecided`, `file`, `argument`, `run` or `user`.
    pub kind: &'static str,
    /// The name of the workspace, the set or the file.
    pub name: Option<String>,
    /// The project that owns the set. `None` is the organization.
    pub owner: Option<String>,
    /// Whether it is a set that beats a workspace's own values.
    pub priority: bool,
}

impl Source {
    pub(crate) fn new(origin: &Origin, owner: Option<String>, workspace: &str) -> Self {
        let (kind, name) = match origin {
            Origin::Workspace => ("workspace", Some(workspace)),
            Origin::Set { name, .. } => ("set", Some(name.as_str())),
            Origin::UnlistedSet => ("unlisted-set", None),
            Origin::Undecided => ("undecided", None),
            Origin::File { path, .. } => ("file", Some(path.as_str())),
            Origin::Argument { .. } => ("argument", None),
            Origin::Run => ("run", None),
            Origin::User => ("user", None),
        };
        let priority = matches!(origin, Origin::Set { priority: true, .. });
        Self {
            kind,
            name: name.map(str::to_owned),
            owner,
            priority,
        }
    }
}

/// As much of a value as may be shown.
#[derive(Clone, Serialize)]
#[serde(tag = "state", rename_all = "lowercase")]
pub enum Shown {
    /// All of it.
    Known {
        /// The value, which all the workspaces that get it from one set share.
        value: Arc<Value>,
    },
    /// The server withholds it.
    Unknown,
    /// It can be read, but must not be shown.
    Masked,
    /// It is not an expression that Terraform accepts.
    Invalid,
}

impl Listed {
    fn cells(self) -> Vec<String> {
        let flags = [
            ("hcl", self.winner.hcl),
            ("sensitive", self.winner.sensitive),
        ]
        .into_iter()
        .filter_map(|(flag, is_set)| is_set.then_some(flag));
        let hidden = |entry: &Entry| {
            format!(
                "{} in {}",
                shortened(&entry.preview, HIDDEN_WIDTH),
                entry.origin
            )
        };
        vec![
            self.workspace,
            self.key,
            self.winner.preview,
            self.category.to_string(),
            listed(flags),
            self.winner.origin,
            listed(self.hides.iter().map(hidden)),
        ]
    }
}

pub(crate) fn table_of_one(rows: Vec<Listed>) -> Page {
    let mut page = Page::default();
    page.table(
        &COLUMNS[1..],
        rows.into_iter().map(|row| row.cells().split_off(1)),
    );
    page
}

/// The rows are gone through twice, and never held.
pub(crate) fn table_of_many(
    rows: impl Iterator<Item = Listed> + Clone,
) -> impl Iterator<Item = Page> {
    Page::long_table(&COLUMNS, rows.map(Listed::cells))
}
