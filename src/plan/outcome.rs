//! What runs will get once a plan is applied, and whether that is right.
//!
//! For a plan with no steps this is simply what they get now, so the same code proves a finished migration.

use std::collections::{BTreeMap, BTreeSet};

use super::desired::{Desired, Extent, Original};
use super::draft::Draft;
use super::policy::{Planner, SideEffects};
use super::step::{Action, Step};
use crate::model::settings::Reference;
use crate::model::{
    Candidate, Category, Effective, Organization, Origin, Subject, Target, Variable, VariableSet, Workspace,
};
use crate::remedy::Remedy;
use crate::text::{counted, listed};
use crate::{Code, Diagnostic};

/// What runs get for each key.
type Winners<'a> = BTreeMap<(&'a Category, &'a str), Candidate<'a>>;

impl Planner<'_> {
    pub(super) fn check_outcome(&self, desired: &Desired, draft: &mut Draft) {
        if desired.sets.is_empty() && desired.workspaces.iter().all(|wanted| wanted.original.is_none()) {
            return;
        }
        let mut future = self.current.organization.clone();
        let mut steps: Vec<_> = draft.plan.steps.iter().collect();
        steps.sort_by_key(|step| step.action.phase());
        for step in steps {
            simulate(&mut future, step);
        }
        future.interpret();

        draft.plan.notes.extend(clashes(&future.sets));
        if let Some(bystanders) = self.current.bystanders.as_ref().filter(|_| draft.may_have_side_effects()) {
            self.check_bystanders(bystanders, &future, draft);
        }
        for wanted in &desired.workspaces {
            if let (Some(original), Some(workspace)) = (&wanted.original, future.workspaces.get(&wanted.name)) {
                self.compare_values(original, workspace, &future, draft);
            }
        }
    }

    fn compare_values(&self, original: &Original, workspace: &Workspace, future: &Organization, draft: &mut Draft) {
        let target = Target::Workspace(workspace.name.clone());
        let after = future.effective(workspace);
        let (expected, found) = match original.must_match {
            Extent::Nothing => return,
            Extent::OwnVariables => (own_variables(&original.effective), own_variables(&after)),
            Extent::Everything | Extent::Flattened => (winners(&original.effective), winners(&after)),
        };
        let is_waiting = draft.waits_for(&target, &draft.incomplete);
        self.policy.comparison.renew();
        for (subject, expected, found) in paired(&expected, &found) {
            let is_missing_secret = is_waiting && expected.is_some_and(|expected| expected.variable.text.is_none());
            if is_missing_secret || self.is_right(expected, found, original.must_match) {
                continue;
            }
            draft.leave_outstanding(&target, mismatch(&subject, expected, found));
            if expected.is_some() {
                draft.incomplete.insert(target.clone());
            }
        }
    }

    fn is_right(&self, expected: Option<&Candidate>, found: Option<&Candidate>, extent: Extent) -> bool {
        let (Some(expected), Some(found)) = (expected, found) else { return expected.is_none() && found.is_none() };
        if expected.variable.sensitive != found.variable.sensitive || is_undecided(expected) || is_undecided(found) {
            return false;
        }
        // Secrets cannot be compared, but the right one comes from the counterpart of the source's holder.
        let holder = |winner: &Candidate| (winner.is_own(), winner.set.map(|set| set.name.name.clone()));
        match expected.variable.text {
            Some(_) => self.policy.comparison.is_same_value(expected.variable, found.variable) == Some(true),
            None if extent == Extent::Flattened => found.is_own(),
            None => holder(expected) == holder(found),
        }
    }

    fn check_bystanders(&self, bystanders: &Organization, future: &Organization, draft: &mut Draft) {
        // The plan's sets were read with their attachments to the plan's own workspaces only.
        let attached: BTreeMap<_, _> = bystanders.sets.iter().map(|set| (&set.name, &set.workspaces)).collect();
        let mut changed = Organization { sets: future.sets.clone(), ..bystanders.clone() };
        for set in &mut changed.sets {
            set.workspaces = attached.get(&set.name).map(|&names| names.clone()).unwrap_or_default();
        }
        changed.interpret();

        let mut lines = Vec::new();
        for (name, workspace) in &bystanders.workspaces {
            let (before, after) = (bystanders.effective(workspace), changed.effective(&changed.workspaces[name]));
            let subjects = self.changed_values(&winners(&before), &winners(&after));
            if !subjects.is_empty() {
                lines.push(format!("{name}: {}", listed(subjects)));
            }
        }
        lines.extend(bystanders.unreadable.keys().map(|name| format!("{name}: perhaps, since it cannot be read")));
        if lines.is_empty() {
            return;
        }
        let summary = format!(
            "Variable sets would change the values of {} outside the migration",
            counted(lines.len(), "workspace")
        );
        let problem = Diagnostic::error(Code::SideEffect, summary).detail(lines.join("\n"));
        match self.policy.side_effects {
            SideEffects::Refuse => {
                draft.plan.notes.push(problem.remedy(Remedy::FlattenSets).remedy(Remedy::AllowSideEffects))
            }
            SideEffects::Warn => draft.plan.notes.push(problem.into_warning()),
            SideEffects::Intended => {}
        }
    }

    fn changed_values(&self, before: &Winners, after: &Winners) -> Vec<Subject> {
        self.policy.comparison.renew();
        let mut changed = Vec::new();
        for (subject, before, after) in paired(before, after) {
            let is_same = before.zip(after).is_some_and(|(before, after)| {
                let (before, after) = (before.variable, after.variable);
                (&before.id, &before.text) == (&after.id, &after.text) && before.hcl == after.hcl
                    || before.text.is_some() && self.policy.comparison.is_same_value(before, after) == Some(true)
            });
            if !is_same {
                changed.push(subject);
            }
        }
        changed
    }
}

fn mismatch(subject: &Subject, expected: Option<&Candidate>, found: Option<&Candidate>) -> Diagnostic {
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

fn winners<'a>(effective: &[Effective<'a>]) -> Winners<'a> {
    effective.iter().map(|rivals| (rivals.winner.variable.identity(), rivals.winner)).collect()
}

fn own_variables<'a>(effective: &[Effective<'a>]) -> Winners<'a> {
    let own = effective.iter().flat_map(Effective::candidates).filter(|candidate| candidate.is_own());
    own.map(|candidate| (candidate.variable.identity(), *candidate)).collect()
}

/// Both sides of each key that can be written.
fn paired<'a>(
    left: &'a Winners<'a>,
    right: &'a Winners<'a>,
) -> impl Iterator<Item = (Subject, Option<&'a Candidate<'a>>, Option<&'a Candidate<'a>>)> {
    let keys: BTreeSet<_> = left.keys().chain(right.keys()).collect();
    let writable = keys.into_iter().filter(|(category, _)| !matches!(category, Category::Other(_)));
    writable.map(|identity @ (category, key)| (category.subject(key), left.get(identity), right.get(identity)))
}

/// The server refuses a key that two global sets share.
fn clashes(sets: &[VariableSet]) -> Vec<Diagnostic> {
    let mut seen = BTreeSet::new();
    let is_new = |set: &VariableSet, variable: &Variable| set.id.is_empty() || variable.id.is_empty();
    let mut entries: Vec<_> = sets
        .iter()
        .filter(|set| set.global)
        .flat_map(|set| set.variables.iter().map(move |variable| (set, variable)))
        .collect();
    entries.sort_by_key(|(set, variable)| is_new(set, variable));
    let repeated =
        entries.into_iter().filter(|(set, variable)| !seen.insert(variable.identity()) && is_new(set, variable));
    let problem = |(set, variable): (&VariableSet, &Variable)| {
        Diagnostic::error(
            Code::Conflict,
            format!("Another global set on the target has {} already", variable.subject()),
        )
        .source(&set.name)
        .help("Remove it from one of them.")
        .remedy(Remedy::FlattenSets)
    };
    repeated.map(problem).collect()
}

/// Applies as much of a step as bears on effective values.
fn simulate(organization: &mut Organization, Step { target, action, .. }: &Step) {
    let variables = match target {
        Target::Workspace(name) => {
            let workspace = organization
                .workspaces
                .entry(name.clone())
                .or_insert_with(|| Workspace { name: name.clone(), ..Workspace::default() });
            if let Action::CreateWorkspace(configuration) | Action::Configure(configuration) = action {
                workspace.project = configuration.project.clone().or(workspace.project.take());
            }
            &mut workspace.variables
        }
        Target::Set(name) => {
            if let Action::CreateSet(set) = action {
                organization.sets.push(set.clone());
            }
            let Some(set) = organization.sets.iter_mut().find(|set| set.name == *name) else { return };
            match action {
                Action::UpdateSet(attributes) => (set.global, set.priority) = (attributes.global, attributes.priority),
                Action::Attach(Reference::Project, names) => set.projects.extend(names.clone()),
                Action::Attach(_, names) => set.workspaces.extend(names.clone()),
                _ => {}
            }
            &mut set.variables
        }
        Target::Project(_) | Target::Rule(_) => return,
    };
    match action {
        Action::CreateVariable(variable) => variables.push(Variable { id: String::new(), ..variable.clone() }),
        Action::UpdateVariable { before, after } => {
            let updated = Variable {
                id: before.id.clone(),
                text: after.text.clone().or(before.text.clone()),
                version: before.version.clone(),
                ..after.clone()
            };
            variables.iter_mut().filter(|stored| stored.id == before.id).for_each(|stored| *stored = updated.clone());
        }
        Action::DeleteVariable(variable) => variables.retain(|stored| stored.id != variable.id),
        _ => {}
    }
}
