//! Whose runs get other values through variable sets once a plan is applied, and which values.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use super::draft::Draft;
use super::policy::{Planner, SideEffects};
use super::simulate::simulated;
use super::step::{Effect, Step, ValueChange};
use super::winners::{paired, winners};
use crate::diff::{Change, ChangeKind};
use crate::model::{Candidate, Effective, Organization, SetName, Subject, Target, Variable};
use crate::remedy::Remedy;
use crate::text::{counted, listed};
use crate::{Code, Diagnostic};

type Sides = [Option<*const Variable>; 2];

struct Tracer<'a> {
    planner: &'a Planner<'a>,
    /// The sets that are written to, each with the variables that get a new value.
    written: BTreeMap<SetName, BTreeSet<Subject>>,
    /// By set, and then by what a reader is shown of the change.
    found: BTreeMap<SetName, BTreeMap<(Subject, String), ValueChange>>,
    /// By the set that is written to and its variable, the workspaces where a priority set wins.
    hidden: BTreeMap<(SetName, Subject, SetName), Vec<String>>,
}

impl Planner<'_> {
    pub(super) fn trace_effects(&self, future: &Organization, draft: &mut Draft) {
        let mut tracer = Tracer {
            planner: self,
            written: BTreeMap::new(),
            found: BTreeMap::new(),
            hidden: BTreeMap::new(),
        };
        for Step { target, action, .. } in &draft.plan.steps {
            if let Target::Set(name) = target {
                let variable = action.written_variable().filter(|new| new.text.is_some());
                let subjects = tracer.written.entry(name.clone()).or_default();
                subjects.extend(variable.map(Variable::subject));
            }
        }
        if tracer.written.is_empty() && self.policy.side_effects != SideEffects::Intended {
            return;
        }
        tracer.compare(&self.current.organization, future);
        if draft.may_have_side_effects() {
            // Without the other workspaces, any list of them would be short.
            let Some(bystanders) = &self.current.bystanders else {
                return;
            };
            tracer.check_bystanders(bystanders, draft);
        }
        tracer.report(draft);
    }
}

impl Tracer<'_> {
    /// Records each change that comes through a set. Returns, by workspace, all the keys that change.
    fn compare(
        &mut self,
        present: &Organization,
        future: &Organization,
    ) -> BTreeMap<String, Vec<Subject>> {
        let mut changed: BTreeMap<_, Vec<_>> = BTreeMap::new();
        // Many workspaces get the same two variables of a set, which may be large.
        let mut known: HashMap<Sides, (Vec<Change>, String)> = HashMap::new();
        for (name, workspace) in &present.workspaces {
            let effective = future.effective(&future.workspaces[name]);
            self.note_hidden(name, &effective);
            let (before, after) = (winners(&present.effective(workspace)), winners(&effective));
            self.planner.policy.comparison.renew();
            for (subject, before, after) in paired(&before, &after) {
                if before.into_iter().chain(after).all(Candidate::is_own) {
                    continue;
                }
                let [old, new] = [before, after].map(|side| side.map(|winner| winner.variable));
                let (changes, appearance) = known
                    .entry([old, new].map(|side| side.map(std::ptr::from_ref)))
                    .or_insert_with(|| {
                        let changes = self.changes(old, new);
                        let appearance = Change::appearance(&changes);
                        (changes, appearance)
                    });
                if changes.is_empty() {
                    continue;
                }
                for set in self.causes(before, after) {
                    let values = self.found.entry(set.clone()).or_default();
                    let value = values.entry((subject.clone(), appearance.clone()));
                    let value = value.or_insert_with(|| ValueChange {
                        changes: changes.clone(),
                        workspaces: Vec::new(),
                    });
                    value.workspaces.push(name.clone());
                }
                changed.entry(name.clone()).or_default().push(subject);
            }
        }
        changed
    }

    fn changes(&self, before: Option<&Variable>, after: Option<&Variable>) -> Vec<Change> {
        if let (Some(before), Some(after)) = (before, after)
            && (&before.id, &before.text, before.hcl) == (&after.id, &after.text, after.hcl)
        {
            return Vec::new();
        }
        let mut changes = self.planner.policy.comparison.value(before, after);
        for change in &mut changes {
            if matches!(change.kind, ChangeKind::CannotTell | ChangeKind::Rewritten) {
                change.kind = ChangeKind::Changed;
            }
        }
        changes
    }

    /// The sets that are written to, or else the one that a write to the workspace brings in or takes away.
    fn causes<'c>(
        &self,
        before: Option<&Candidate<'c>>,
        after: Option<&Candidate<'c>>,
    ) -> BTreeSet<&'c SetName> {
        let set_of = |winner: &Candidate<'c>| winner.set.map(|set| &set.name);
        let involved = before.into_iter().chain(after).filter_map(set_of);
        let mut causes: BTreeSet<_> = involved
            .filter(|set| self.written.contains_key(set))
            .collect();
        if causes.is_empty() && self.planner.policy.side_effects == SideEffects::Intended {
            causes.extend(after.or(before).and_then(set_of));
        }
        causes
    }

    fn note_hidden(&mut self, workspace: &str, effective: &[Effective]) {
        for rivals in effective {
            let Some(winner) = rivals.winner.set.filter(|set| set.priority) else {
                continue;
            };
            for set in rivals.hidden.iter().filter_map(|loser| loser.set) {
                let subject = rivals.winner.variable.subject();
                if self
                    .written
                    .get(&set.name)
                    .is_some_and(|new| new.contains(&subject))
                {
                    let key = (set.name.clone(), subject, winner.name.clone());
                    self.hidden
                        .entry(key)
                        .or_default()
                        .push(workspace.to_owned());
                }
            }
        }
    }

    fn check_bystanders(&mut self, bystanders: &Organization, draft: &mut Draft) {
        let steps = draft.plan.steps.iter();
        let future = simulated(
            bystanders.clone(),
            steps.filter(|step| matches!(step.target, Target::Set(_))),
        );
        let mut lines = Vec::new();
        for (name, subjects) in self.compare(bystanders, &future) {
            lines.push(format!("{name}: {}", listed(subjects)));
        }
        for name in bystanders.unreadable.keys() {
            lines.push(format!("{name}: perhaps, since it cannot be read"));
        }
        if lines.is_empty() {
            return;
        }
        let summary = format!(
            "Variable sets would change the values of {} outside the migration",
            counted(lines.len(), "workspace")
        );
        let problem = Diagnostic::error(Code::SideEffect, summary).detail(lines.join("\n"));
        draft
            .plan
            .notes
            .push(match self.planner.policy.side_effects {
                SideEffects::Refuse => problem
                    .remedy(Remedy::FlattenSets)
                    .remedy(Remedy::AllowSideEffects),
                SideEffects::Warn => problem.into_warning(),
                SideEffects::Intended if bystanders.unreadable.is_empty() => return,
                SideEffects::Intended => {
                    let names = listed(bystanders.unreadable.keys());
                    let summary =
                        format!("These cannot be read, and may get another value too: {names}");
                    Diagnostic::warning(Code::Unreadable, summary)
                }
            });
    }

    fn report(mut self, draft: &mut Draft) {
        // That a new set touches nothing which exists is no news.
        for set in self.written.into_keys() {
            if self.planner.current.find_set(&set).is_some() {
                self.found.entry(set).or_default();
            }
        }
        for (set, values) in self.found {
            let mut values: Vec<_> = values.into_values().collect();
            let mut workspaces = BTreeSet::new();
            for value in &mut values {
                value.workspaces.sort();
                workspaces.extend(value.workspaces.iter().cloned());
            }
            draft.plan.effects.push(Effect {
                set: Target::Set(set),
                workspaces: workspaces.into_iter().collect(),
                values,
            });
        }
        for ((set, subject, winner), workspaces) in self.hidden {
            let summary = format!(
                "Runs of {} will not see {subject}: the priority {winner} hides it",
                counted(workspaces.len(), "workspace")
            );
            let warning = Diagnostic::warning(Code::HiddenByPriority, summary).subject(subject);
            draft.note(&Target::Set(set), warning.detail(listed(workspaces)));
        }
    }
}
