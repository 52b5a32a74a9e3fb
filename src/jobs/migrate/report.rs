//! How a migration ended.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use super::goal::Facts;
use crate::jobs::write::{Applied, Written};
use crate::model::Target;
use crate::{Code, Diagnostic};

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

    pub(super) fn of<'a>(workspaces: impl Iterator<Item = &'a String>) -> Self {
        let mut migrated = Self::default();
        for name in workspaces {
            migrated.row(&Target::Workspace(name.clone()));
        }
        migrated
    }

    fn row(&mut self, target: &Target) -> &mut Row {
        let position = *self.positions.entry(target.clone()).or_insert(self.rows.len());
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

    fn record(&mut self, Applied { done, failed, .. }: Applied) {
        for step in done {
            self.row(&step.target).done.push(step.summary);
        }
        for (step, error) in failed {
            let row = self.row(&step.target);
            // What could not be tried only follows from something else.
            let is_consequence = matches!(error.code(), Code::Unmatched | Code::Interrupted);
            if !is_consequence || row.failed.is_empty() {
                row.failed.extend(error.map(|problem| problem.source(format!("{}: {}", step.target, step.summary))));
            }
        }
    }

    pub(super) fn conclude(mut self, Written { applied, remaining }: Written<Facts>) -> Self {
        let failed: BTreeSet<_> = applied.failed.iter().map(|(step, _)| step.key()).collect();
        self.record(applied);
        match remaining {
            Err(error) => self.errors.extend(error.map(|problem| problem.source("reading the target back"))),
            Ok((mut draft, _)) => {
                for step in std::mem::take(&mut draft.plan.steps) {
                    if !failed.contains(&step.key()) {
                        let left = Diagnostic::outstanding(format!("Still to do: {}", step.summary));
                        draft.leave_outstanding(&step.target, left.help("Run the same command again."));
                    }
                }
                for (target, diagnostic) in draft.outstanding {
                    self.row(&target).outstanding.push(diagnostic);
                }
                self.errors.extend(draft.plan.notes.extract_if(.., |note| note.is_error()));
                self.notes.extend(draft.plan.notes.into_iter().filter(|note| note.code == Code::NotMigrated));
            }
        }
        self.rows.sort_by(|a, b| a.target.cmp(&b.target));
        self
    }
}
