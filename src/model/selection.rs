//! Choosing workspaces and variables by name, project and tag.

use serde::{Deserialize, Serialize};
use wildmatch::WildMatch;

use super::Workspace;

/// `*` stands for any text and `?` for one character.
pub(crate) fn glob_matches(pattern: &str, text: &str) -> bool {
    WildMatch::new(pattern).matches(text)
}

/// The part of `text` that the `*` stands for, in a pattern that has one `*` and no `?`.
pub(crate) fn wildcard_match<'a>(pattern: &str, text: &'a str) -> Option<&'a str> {
    let (prefix, suffix) = pattern.split_once('*')?;
    text.strip_prefix(prefix)?.strip_suffix(suffix)
}

pub(crate) fn matches_any(globs: &[String], text: &str) -> bool {
    globs.iter().any(|glob| glob_matches(glob, text))
}

/// Which of an organization's workspaces are meant.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Selection {
    /// A name or a glob.
    pub name: String,
    /// The project that they must be in.
    pub project: Option<String>,
    /// Tags that they must all carry: a flat tag, a key, or `key=value`.
    pub tags: Vec<String>,
}

impl Selection {
    /// The workspaces that `name`, which may be a glob, matches.
    pub fn named(name: &str) -> Self {
        Self {
            name: name.to_owned(),
            project: None,
            tags: Vec::new(),
        }
    }

    pub(crate) fn matches(&self, workspace: &Workspace) -> bool {
        glob_matches(&self.name, &workspace.name)
            && self
                .project
                .as_ref()
                .is_none_or(|project| workspace.is_in_project(project))
            && self.tags.iter().all(|tag| workspace.has_tag(tag))
    }

    pub(crate) fn is_everything(&self) -> bool {
        *self == Self::named("*")
    }

    /// Whether it is sure to match every workspace that `other` does.
    pub(crate) fn includes(&self, other: &Self) -> bool {
        // A `?` would match the other's `*` as a character.
        let has_every_name = self.name == other.name
            || glob_matches(&self.name, &other.name)
                && !(self.name.contains('?') && other.name.contains('*'));
        let has_project = match (&self.project, &other.project) {
            (Some(own), Some(other)) => own.eq_ignore_ascii_case(other),
            (own, _) => own.is_none(),
        };
        has_every_name && has_project && self.tags.iter().all(|tag| other.tags.contains(tag))
    }
}

impl std::fmt::Display for Selection {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.name)?;
        if let Some(project) = &self.project {
            write!(f, " in project \"{project}\"")?;
        }
        if !self.tags.is_empty() {
            write!(f, " tagged {}", self.tags.join(" and "))?;
        }
        Ok(())
    }
}

/// The keys chosen by `--only` and `--exclude`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct KeyFilter {
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub only: Vec<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub exclude: Vec<String>,
}

impl KeyFilter {
    pub fn admits(&self, key: &str) -> bool {
        let matches = |globs: &[String]| globs.iter().any(|glob| glob_matches(glob, key));
        (self.only.is_empty() || matches(&self.only)) && !matches(&self.exclude)
    }
}
