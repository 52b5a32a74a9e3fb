//! Narrowing a comparison to what was asked about.

use std::collections::BTreeSet;

use super::{Change, ChangeKind};
use crate::model::{Topic, Variable, glob_matches, matches_any};
use crate::text::did_you_mean;
use crate::{Code, Diagnostic, Error, Result};

/// Which differences to report. The default is all.
#[derive(Clone, Debug, Default)]
pub struct Focus {
    /// Globs for the keys and settings to take. Empty takes all.
    pub only: Vec<String>,
    /// Globs for the keys and settings to leave.
    pub exclude: Vec<String>,
    /// Whether to report only the keys that one side lacks, without values or settings.
    pub keys_only: bool,
}

impl Focus {
    /// A slip in `only` would compare nothing, and so find no difference. The arguments are all that is compared.
    pub(crate) fn require_matches<'a>(
        &self,
        variables: impl IntoIterator<Item = &'a Variable>,
        settings: impl IntoIterator<Item = &'static str>,
    ) -> Result<()> {
        if self.only.is_empty() {
            return Ok(());
        }
        let mut names = BTreeSet::new();
        let mut add = |spellings: &[String]| {
            if !spellings
                .iter()
                .any(|name| matches_any(&self.exclude, name))
            {
                names.extend(spellings.iter().cloned());
            }
        };
        if !self.keys_only {
            for setting in settings {
                add(&[setting.to_owned()]);
            }
        }
        for variable in variables {
            add(&[variable.key.clone(), variable.subject().to_string()]);
        }
        let names_nothing = |glob: &&String| !names.iter().any(|name| glob_matches(glob, name));
        let problem = |glob: &String| {
            Diagnostic::error(
                Code::NotFound,
                format!("Nothing that is compared matches {glob}"),
            )
            .help_if(did_you_mean(glob, names.iter().map(String::as_str)))
        };
        Error::check(
            self.only
                .iter()
                .filter(names_nothing)
                .map(problem)
                .collect(),
        )
        .map(drop)
    }

    /// What is left of the changes to one variable or setting.
    pub(crate) fn narrow(&self, topic: &Topic, changes: Vec<Change>) -> Vec<Change> {
        // A key may be given bare, or as a report spells it.
        let names = match topic {
            Topic::Whole => return changes,
            Topic::Setting(_) if self.keys_only => return Vec::new(),
            Topic::Setting(name) => vec![name.clone()],
            Topic::Variable(subject) => vec![subject.key.clone(), subject.to_string()],
        };
        let is_named = |globs: &[String]| names.iter().any(|name| matches_any(globs, name));
        if is_named(&self.exclude) || !self.only.is_empty() && !is_named(&self.only) {
            return Vec::new();
        }
        if !self.keys_only {
            return changes;
        }
        let is_of_the_key = |change: &Change| {
            change.path.is_empty() && matches!(change.kind, ChangeKind::Added | ChangeKind::Removed)
        };
        let bare = |change: Change| Change {
            kind: change.kind,
            ..Change::new(change.subject, None, None)
        };
        changes
            .into_iter()
            .filter(is_of_the_key)
            .map(bare)
            .collect()
    }
}
