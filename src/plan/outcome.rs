//! What runs will get once a plan is applied, and whether that is right.
//!
//! For a plan with no steps this is simply what they get now, so the same code proves a finished migration.

use std::collections::{BTreeMap, BTreeSet};

use super::desired::{Desired, Extent, Original};
use super::draft::Draft;
use super::policy::{Planner, SideEffects};
use super::step::{Action, Effect, Step};
use crate::model::settings::Reference;
use crate::model::{
    Candidate, Category, Effective, Organization, Origin, Subject, Target, Variable, VariableSet,
    Workspace,
};
use crate::remedy::Remedy;
use crate::text::{counted, listed};
use crate::{Code, Diagnostic};

/// What runs get for each key.
type Winners<'a> = BTreeMap<(&'a Category, &'a str), Candidate<'a>>;

/// For each set that is written to, the workspaces that get another value.
type Effects = BTreeMap<Target, BTreeSet<String>>;

impl Planner<'_> {
    pub(super) fn check_outcome(&self, desired: &Desired, draft: &mut Draft) {
        if desired.sets.is_empty()
            && desired
                .workspaces
                .iter()
                .all(|wanted| wanted.original.is_none())
        {
            return;
        }
        let present = &self.current.organization;
        let future = simulated(present.clone(), draft.plan.steps.iter());
        draft.plan.notes.extend(clashes(&future.sets));

        let mut effects = Effects::new();
        for step in draft
            .plan
            .steps
            .iter()
            .filter(|step| matches!(step.target, Target::Set(_)))
        {
            effects.entry(step.target.clone()).or_default();
        }
        if !effects.is_empty() {
            self.changed_values(present, &future, &mut effects);
        }
        match &self.current.bystanders {
            _ if !draft.may_have_side_effects() => {}
            Some(bystanders) => self.check_bystanders(bystanders, &mut effects, draft),
            None => effects.clear(),
        }
        // That a new set touches nothing which exists is no news.
        effects.retain(|set, workspaces| {
            !workspaces.is_empty()
                || matches!(set, Target::Set(name) if self.current.find_set(name).is_some())
        });
        draft.plan.effects = effects
            .into_iter()
            .map(|(set, workspaces)| Effect {
                set,
                workspaces: Vec::from_iter(workspaces),
            })
            .collect();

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

    fn check_bystanders(
        &self,
        bystanders: &Organization,
        effects: &mut Effects,
        draft: &mut Draft,
    ) {
        // A reading of sets alone may know a set's owner only by ID.
        let mut present = bystanders.clone();
        for set in &mut present.sets {
            if let Some(known) = self
                .current
                .organization
                .sets
                .iter()
                .find(|known| known.id == set.id)
            {
                set.name.clone_from(&known.name);
            }
        }
        let set_steps = draft
            .plan
            .steps
            .iter()
            .filter(|step| matches!(step.target, Target::Set(_)));
        let future = simulated(present.clone(), set_steps);

        let mut lines = Vec::new();
        for (name, subjects) in self.changed_values(&present, &future, effects) {
            lines.push(format!("{name}: {}", listed(subjects)));
        }
        lines.extend(
            bystanders
                .unreadable
                .keys()
                .map(|name| format!("{name}: perhaps, since it cannot be read")),
        );
        if lines.is_empty() {
            return;
        }
        let summary = format!(
            "Variable sets would change the values of {} outside the migration",
            counted(lines.len(), "workspace")
        );
        let problem = Diagnostic::error(Code::SideEffect, summary).detail(lines.join("\n"));
        match self.policy.side_effects {
            SideEffects::Refuse => draft.plan.notes.push(
                problem
                    .remedy(Remedy::FlattenSets)
                    .remedy(Remedy::AllowSideEffects),
            ),
            SideEffects::Warn => draft.plan.notes.push(problem.into_warning()),
            SideEffects::Intended if bystanders.unreadable.is_empty() => {}
            SideEffects::Intended => {
                let summary = format!(
                    "These cannot be read, and may get another value too: {}",
                    listed(bystanders.unreadable.keys())
                );
                draft
                    .plan
                    .notes
                    .push(Diagnostic::warning(Code::Unreadable, summary));
            }
        }
    }

    /// By workspace, the keys whose values change. Each workspace is added to the `effects` of the sets involved.
    fn changed_values(
        &self,
        present: &Organization,
        future: &Organization,
        effects: &mut Effects,
    ) -> BTreeMap<String, Vec<Subject>> {
        let mut changed: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for (name, workspace) in &present.workspaces {
            let (before, after) = (
                winners(&present.effective(workspace)),
                winners(&future.effective(&future.workspaces[name])),
            );
            self.policy.comparison.renew();
            for (subject, before, after) in paired(&before, &after) {
                if before
                    .zip(after)
                    .is_some_and(|(before, after)| self.stays(before.variable, after.variable))
                {
                    continue;
                }
                for set in before
                    .into_iter()
                    .chain(after)
                    .filter_map(|winner| winner.set)
                {
                    if let Some(workspaces) = effects.get_mut(&Target::Set(set.name.clone())) {
                        workspaces.insert(name.clone());
                    }
                }
                changed.entry(name.clone()).or_default().push(subject);
            }
        }
        changed
    }

    fn stays(&self, before: &Variable, after: &Variable) -> bool {
        (&before.id, &before.text, before.hcl) == (&after.id, &after.text, after.hcl)
            || before.text.is_some()
                && self.policy.comparison.is_same_value(before, after) == Some(true)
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

fn winners<'a>(effective: &[Effective<'a>]) -> Winners<'a> {
    effective
        .iter()
        .map(|rivals| (rivals.winner.variable.identity(), rivals.winner))
        .collect()
}

fn own_variables<'a>(effective: &[Effective<'a>]) -> Winners<'a> {
    let own = effective
        .iter()
        .flat_map(Effective::candidates)
        .filter(|candidate| candidate.is_own());
    own.map(|candidate| (candidate.variable.identity(), *candidate))
        .collect()
}

/// Both sides of each key that can be written.
fn paired<'a>(
    left: &'a Winners<'a>,
    right: &'a Winners<'a>,
) -> impl Iterator<
    Item = (
        Subject,
        Option<&'a Candidate<'a>>,
        Option<&'a Candidate<'a>>,
    ),
> {
    let keys: BTreeSet<_> = left.keys().chain(right.keys()).collect();
    let writable = keys
        .into_iter()
        .filter(|(category, _)| !matches!(category, Category::Other(_)));
    writable.map(|identity @ (category, key)| {
        (
            category.subject(key),
            left.get(identity),
            right.get(identity),
        )
    })
}

/// The server refuses a key that two global sets share.
fn clashes(sets: &[VariableSet]) -> Vec<Diagnostic> {
    let mut seen = BTreeSet::new();
    let is_new =
        |set: &VariableSet, variable: &Variable| set.id.is_empty() || variable.id.is_empty();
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

fn simulated<'a>(
    mut organization: Organization,
    steps: impl Iterator<Item = &'a Step>,
) -> Organization {
    let mut steps: Vec<_> = steps.collect();
    steps.sort_by_key(|step| step.action.phase());
    for step in steps {
        simulate(&mut organization, step);
    }
    organization.interpret();
    organization
}

/// Applies as much of a step as bears on effective values.
fn simulate(organization: &mut Organization, Step { target, action, .. }: &Step) {
    let variables = match target {
        Target::Workspace(name) => {
            let workspace = organization
                .workspaces
                .entry(name.clone())
                .or_insert_with(|| Workspace {
                    name: name.clone(),
                    ..Workspace::default()
                });
            if let Action::CreateWorkspace(configuration) | Action::Configure(configuration) =
                action
            {
                workspace.project = configuration.project.clone().or(workspace.project.take());
            }
            &mut workspace.variables
        }
        Target::Set(name) => {
            if let Action::CreateSet(set) = action {
                organization.sets.push(set.clone());
            }
            let Some(set) = organization.sets.iter_mut().find(|set| set.name == *name) else {
                return;
            };
            match action {
                Action::UpdateSet(attributes) => {
                    (set.global, set.priority) = (attributes.global, attributes.priority)
                }
                Action::Attach(Reference::Project, names) => set.projects.extend(names.clone()),
                Action::Attach(_, names) => set.workspaces.extend(names.clone()),
                _ => {}
            }
            &mut set.variables
        }
        Target::Project(_) | Target::Rule(_) => return,
    };
    match action {
        Action::CreateVariable(variable) => variables.push(Variable {
            id: String::new(),
            ..variable.clone()
        }),
        Action::UpdateVariable { before, after } => {
            let updated = Variable {
                id: before.id.clone(),
                text: after.text.clone().or(before.text.clone()),
                version: before.version.clone(),
                ..after.clone()
            };
            for stored in variables.iter_mut().filter(|stored| stored.id == before.id) {
                *stored = updated.clone();
            }
        }
        Action::DeleteVariable(variable) => variables.retain(|stored| stored.id != variable.id),
        _ => {}
    }
}
