//! How a migration ended.

use std::collections::BTreeMap;

use serde::Serialize;

use super::intent::Kind;
use crate::Diagnostic;
use crate::model::Target;

/// What was done, what is outstanding and what failed.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Migrated {
    /// One for each workspace, and for each project and set that was touched.
    pub rows: Vec<Row>,
    /// Failures that belong to no one row, such as one to read the target back.
    pub errors: Vec<Diagnostic>,
    /// What stays behind, as the last plan has it.
    pub notes: Vec<Diagnostic>,
    /// The kinds of things that were read on both ends and compared.
    pub compared: Vec<Kind>,
    /// The other kinds.
    pub not_compared: Vec<Kind>,
    /// How many secrets are on both ends, with nothing to show that their values are the same.
    pub secrets_not_compared: usize,
    #[serde(skip)]
    positions: BTreeMap<Target, usize>,
}

/// How one workspace, set or project fared.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Row {
    /// Which one.
    pub target: Target,
    /// The writes that took effect.
    pub done: Vec<String>,
    /// Where it does not match the source yet.
    pub outstanding: Vec<Diagnostic>,
    /// The writes that failed.
    pub failed: Vec<Diagnostic>,
}

impl Migrated {
    /// Whether anything went wrong.
    pub fn has_failed(&self) -> bool {
        !self.errors.is_empty() || self.rows.iter().any(|row| !row.failed.is_empty())
    }

    /// Whether the target was read back and matches the source.
    pub fn is_complete(&self) -> bool {
        !self.has_failed() && self.rows.iter().all(|row| row.outstanding.is_empty())
    }

    pub(crate) fn row(&mut self, target: &Target) -> &mut Row {
        let position = *self
            .positions
            .entry(target.clone())
            .or_insert(self.rows.len());
        if position == self.rows.len() {
            self.rows.push(Row {
                target: target.clone(),
                done: Vec::new(),
                outstanding: Vec::new(),
                failed: Vec::new(),
            });
        }
        &mut self.rows[position]
    }
}
