//! What runs will get once a plan is applied, and whether that is right.
//!
//! For a plan with no steps this is simply what they get now, so the same code proves a finished migration.

use std::collections::BTreeSet;

use super::desired::{Desired, Extent, Original};
use super::draft::Draft;
use super::policy::Planner;
use super::simulate::simulated;
use super::winners::{Winners, paired, winners};
use crate::model::{
    Candidate, Effective, Organization, Origin, Subject, Target, Variable, VariableSet, Workspace,
};
use crate::remedy::Remedy;
use crate::{Code, Diagnostic};

impl Planner<'_> {
    pub(super) fn check_outcome(&self, desired: &Desired, draft: &mut Draft) {
        let is_plain = desired.sets.is_empty()
            && desired
                .workspaces
                .iter()
                .all(|wanted| wanted.original.is_none())
            && !draft
                .plan
                .steps
                .iter()
                .any(|step| step.action.may_uncover_values());
        if is_plain {
            return;
        }
        let future = simulated(self.current.organization.clone(), draft.plan.steps.iter());
        draft
            .plan
            .notes
            .extend(clashes(&self.current.organization, &future.sets));
        if !draft.plan.steps.is_empty() {
            self.trace_effects(&future, draft);
        }
        for wanted in &desired.workspaces {
            if let (Some(original), Some(workspace)) =
                (&wanted.original, future.workspaces.get(&wanted.name))
            {
                self.refuse_regressions(original, workspace, &future, draft);
                self.compare_values(original, workspace, &future, draft);
            }
        }
    }

    /// Whatever kinds move, no run that gets the right value now may get a wrong one afterwards.
    fn refuse_regressions(
        &self,
        original: &Original,
        workspace: &Workspace,
        future: &Organization,
        draft: &mut Draft,
    ) {
        let present = &self.current.organization;
        let Some(existing) = present.workspaces.get(&workspace.name) else {
            return;
        };
        if !original.has_sets || draft.plan.steps.is_empty() {
            return;
        }
        let (before, after) = (
            winners(&present.effective(existing)),
            winners(&future.effective(workspace)),
        );
        let expected = winners(&original.effective);
        self.policy.comparison.renew();
        for (subject, expected, found) in paired(&expected, &after) {
            let now = before.get(&(&subject.category, &subject.key));
            if self.is_right(expected, now, original.must_match)
                && !self.is_right(expected, found, original.must_match)
            {
                let afterwards = found.map_or("none".to_owned(), |found| {
                    format!("the one from {}", found.origin())
                });
                let problem = Diagnostic::error(
                    Code::SideEffect,
                    format!("This plan would make {subject} wrong, which is right now"),
                )
                .detail(format!(
                    "Runs get what they get on the source, and would get {afterwards}."
                ))
                .help("Move more kinds, or put that right on the target first.");
                draft.note(
                    &Target::Workspace(workspace.name.clone()),
                    problem.subject(subject),
                );
            }
        }
    }

    fn compare_values(
        &self,
        original: &Original,
        workspace: &Workspace,
        future: &Organization,
        draft: &mut Draft,
    ) {
        let target = Target::Workspace(workspace.name.clone());
        let after = future.effective(workspace);
        let (expected, found) = match original.must_match {
            Extent::Nothing => return,
            Extent::OwnVariables => (own_variables(&original.effective), own_variables(&after)),
            Extent::Everything | Extent::Flattened => {
                (winners(&original.effective), winners(&after))
            }
        };
        let is_waiting = draft.waits_for(&target, &draft.incomplete);
        self.policy.comparison.renew();
        for (subject, expected, found) in paired(&expected, &found) {
            let is_missing_secret =
                is_waiting && expected.is_some_and(|expected| expected.variable.text.is_none());
            if is_missing_secret || self.is_right(expected, found, original.must_match) {
                continue;
            }
            draft.leave_outstanding(&target, mismatch(&subject, expected, found));
            if expected.is_some() {
                draft.incomplete.insert(target.clone());
            }
        }
    }

    fn is_right(
        &self,
        expected: Option<&Candidate>,
        found: Option<&Candidate>,
        extent: Extent,
    ) -> bool {
        let (Some(expected), Some(found)) = (expected, found) else {
            return expected.is_none() && found.is_none();
        };
        if expected.variable.sensitive != found.variable.sensitive
            || is_undecided(expected)
            || is_undecided(found)
        {
            return false;
        }
        // Secrets cannot be compared, but the right one comes from the counterpart of the source's holder.
        let holder =
            |winner: &Candidate| (winner.is_own(), winner.set.map(|set| set.name.name.clone()));
        match expected.variable.text {
            Some(_) => {
                self.policy
                    .comparison
                    .is_same_value(expected.variable, found.variable)
                    == Some(true)
            }
            None if extent == Extent::Flattened => found.is_own(),
            None => holder(expected) == holder(found),
        }
    }
}

fn mismatch(
    subject: &Subject,
    expected: Option<&Candidate>,
    found: Option<&Candidate>,
) -> Diagnostic {
    match (expected, found) {
        (Some(expected), Some(found)) if is_undecided(expected) || is_undecided(found) => Diagnostic::outstanding(
            format!("Cannot tell whether runs get the same {subject} as on the source: sets disagree on it"),
        )
        .help("Keep it in one set only."),
        (Some(_), Some(found)) => {
            Diagnostic::outstanding(format!("Runs get another {subject} than on the source, from {}", found.origin()))
                .help("Change it there.")
        }
        (None, Some(found)) => Diagnostic::outstanding(format!("Runs also get {subject}, from {}", found.origin()))
            .help("Remove it there.")
            .remedy(Remedy::Prune),
        (_, None) => Diagnostic::outstanding(format!("Runs do not get {subject}")).remedy(Remedy::FlattenSets),
    }
}

fn is_undecided(winner: &Candidate) -> bool {
    winner.origin() == Origin::Undecided
}

fn own_variables<'a>(effective: &[Effective<'a>]) -> Winners<'a> {
    let own = effective
        .iter()
        .flat_map(Effective::candidates)
        .filter(|candidate| candidate.is_own());
    own.map(|candidate| (candidate.variable.identity(), *candidate))
        .collect()
}

/// The server refuses a key that two global sets share.
fn clashes(present: &Organization, sets: &[VariableSet]) -> Vec<Diagnostic> {
    let mut seen = BTreeSet::new();
    let is_new = |set: &VariableSet, variable: &Variable| {
        present.set(&set.name).is_none_or(|now| {
            !now.global || Variable::find(&now.variables, &variable.subject()).is_none()
        })
    };
    let mut entries: Vec<_> = sets
        .iter()
        .filter(|set| set.global)
        .flat_map(|set| set.variables.iter().map(move |variable| (set, variable)))
        .collect();
    entries.sort_by_key(|(set, variable)| is_new(set, variable));
    let repeated = entries
        .into_iter()
        .filter(|(set, variable)| !seen.insert(variable.identity()) && is_new(set, variable));
    let problem = |(set, variable): (&VariableSet, &Variable)| {
        Diagnostic::error(
            Code::Conflict,
            format!(
                "Another global set on the target has {} already",
                variable.subject()
            ),
        )
        .source(&set.name)
        .help("Remove it from one of them.")
        .remedy(Remedy::FlattenSets)
    };
    repeated.map(problem).collect()
}
