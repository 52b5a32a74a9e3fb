//! A variable file's text before it is parsed, and what is known about it.

use std::collections::BTreeSet;

use super::sops::Layout;
use super::{Format, Source};

pub(crate) struct Input {
    pub source: Source,
    pub format: Format,
    pub secrecy: Secrecy,
    /// Whether nothing said what it holds.
    pub is_format_assumed: bool,
}

/// Which of a file's values are secrets because of where they were read.
pub(crate) enum Secrecy {
    Plain,
    Encrypted {
        layout: Layout,
        plain_keys: BTreeSet<String>,
    },
}

impl Input {
    pub fn plain(source: Source, format: Format) -> Self {
        Self {
            source,
            format,
            secrecy: Secrecy::Plain,
            is_format_assumed: false,
        }
    }
}

impl Secrecy {
    pub fn covers(&self, key: &str) -> bool {
        match self {
            Self::Plain => false,
            Self::Encrypted { plain_keys, .. } => !plain_keys.contains(key),
        }
    }
}
