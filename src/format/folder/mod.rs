//! An organization as plain files. It is a format that users store, and `docs/folder.md` describes it.

mod align;
mod entry;
mod manifest;
mod patch;
mod read;
mod reader;
mod settings;
mod update;
mod variables;
mod write;

use std::collections::{BTreeMap, BTreeSet};

pub(crate) use read::read;
pub(crate) use update::{Checksums, Update};
pub(crate) use write::Rendering;

use super::Source;
use crate::model::{Organization, Subject, Target, Variable};
use crate::value::Value;

pub(crate) const MANIFEST: &str = "tfvarsync.hcl";
pub(crate) const WORKSPACES: &str = "workspaces";
pub(crate) const SETS: &str = "sets";
pub(crate) const STATE_EXTENSION: &str = "tfstate";
pub(crate) const EXTENSIONS: [&str; 3] = ["tfvars", "env", "hcl"];

/// A folder's text files, by their paths inside it, with `/` between the parts.
pub(crate) type Files = BTreeMap<String, Source>;

/// What a folder says.
pub(crate) struct Folder {
    pub organization: Organization,
    pub layout: Layout,
    /// By a workspace or a set, and by a variable or a setting in it, the file and line.
    pub places: BTreeMap<(String, String), String>,
}

/// The choices that a folder has made, which an export keeps.
#[derive(Clone, Default)]
pub(crate) struct Layout {
    /// Each one's path, without an extension.
    pub stems: BTreeMap<Target, String>,
    /// Settings by name, as they are written. `None` before the first export.
    defaults: Option<BTreeMap<String, Value>>,
    /// The variables whose values are in `.hcl` files.
    in_blocks: BTreeSet<(Target, Subject)>,
    /// What people have typed into `.tfvars` and `.env` files, where an export would have written a block.
    typed_plainly: BTreeMap<(Target, Subject), Variable>,
}

/// The syntax of one of a folder's files.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Syntax {
    Hcl,
    Dotenv,
}

impl Syntax {
    fn of(path: &str) -> Self {
        if path.ends_with(".env") {
            Self::Dotenv
        } else {
            Self::Hcl
        }
    }
}
