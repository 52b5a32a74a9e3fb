//! What a plan may do.

use std::collections::BTreeSet;

use super::current::Current;
use super::draft::Draft;
use super::step::StepKey;
use crate::Diagnostic;
use crate::diff::Comparison;
use crate::model::{Module, Target, matches_any};

pub(crate) struct Policy<'a> {
    pub comparison: Comparison<'a>,
    /// What given values must fit.
    pub module: Option<&'a Module>,
    pub prune: Prune,
    pub overwrites: Overwrites,
    /// The steps that this run has made. A secret never compares equal, so the proof takes those as written.
    pub written: BTreeSet<(Target, StepKey)>,
    pub obstacles: Obstacles,
    pub side_effects: SideEffects,
    /// Whether to write the settings that schedule a destroy.
    pub auto_destroy: bool,
    pub disconnects_repositories: bool,
}

/// Which stored secrets may be overwritten.
pub(crate) enum Overwrites {
    All,
    Matching(Vec<String>),
}

impl Overwrites {
    pub fn of(all: bool, globs: &[String]) -> Self {
        if all {
            Self::All
        } else {
            Self::Matching(globs.to_vec())
        }
    }

    pub fn admits(&self, key: &str) -> bool {
        match self {
            Self::All => true,
            Self::Matching(globs) => matches_any(globs, key),
        }
    }
}

/// Which of the variables that the source lacks are deleted. A secret never is.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Prune {
    Nothing,
    /// Those that a snapshot could bring back.
    Restorable,
    Readable,
}

/// What becomes of a variable that cannot be written as it is wanted.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Obstacles {
    Refuse,
    LeaveOutstanding,
}

/// What becomes of a write to a set that changes the values of other workspaces.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum SideEffects {
    Refuse,
    Warn,
    Intended,
}

impl<'a> Policy<'a> {
    /// Nothing is deleted or overwritten that cannot be got back.
    pub fn cautious(comparison: Comparison<'a>) -> Self {
        Self {
            comparison,
            module: None,
            prune: Prune::Nothing,
            overwrites: Overwrites::Matching(Vec::new()),
            written: BTreeSet::new(),
            obstacles: Obstacles::Refuse,
            side_effects: SideEffects::Refuse,
            auto_destroy: false,
            disconnects_repositories: false,
        }
    }
}

/// What every part of the planner works from.
pub(super) struct Planner<'a> {
    pub current: &'a Current,
    pub policy: &'a Policy<'a>,
}

impl Planner<'_> {
    pub fn obstruct(&self, target: &Target, problem: Diagnostic, draft: &mut Draft) {
        match self.policy.obstacles {
            Obstacles::Refuse => draft.plan.notes.push(problem.source(target)),
            Obstacles::LeaveOutstanding => {
                draft.incomplete.insert(target.clone());
                draft.leave_outstanding(target, problem);
            }
        }
    }
}
