//! An organization as plain files. It is a format that users store, and `docs/folder.md` describes it.

mod align;
mod checksums;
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

pub(crate) use checksums::Checksums;
pub(crate) use read::{Places, places, read};
pub(crate) use update::Update;
pub(crate) use variables::secrets_in_faulty;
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

/// A path without its extension. A workspace's or a set's files all have the same.
pub(crate) fn stem_of(path: &str) -> &str {
    path.rsplit_once('.').map_or(path, |(stem, _)| stem)
}

/// What a folder says.
pub(crate) struct Folder {
    pub organization: Organization,
    pub layout: Layout,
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
