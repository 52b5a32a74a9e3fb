//! What the target will be once a plan is applied, and whether that is right.
//!
//! For a plan with no steps this is simply the target as it is, so the same code proves a finished migration.

use std::collections::{BTreeMap, BTreeSet};

use super::{Draft, Inputs, Kind};
use crate::model::settings::Reference;
use crate::model::{Candidate, Category, Effective, Organization, Origin, Target, Variable, VariableSet, Workspace};
use crate::plan::step::{Action, Step};
use crate::text::{counted, listed};
use crate::{Code, Diagnostic};

impl Inputs<'_> {
    pub(super) fn foresee(&self, draft: &mut Draft) {
        let mut future = self.destination.organization.clone();
        let mut steps: Vec<_> = draft.plan.steps.iter().collect();
        steps.sort_by_key(|step| step.action.phase());
        steps.into_iter().for_each(|step| enact(&mut future, step));
        future.interpret();

        draft.plan.notes.extend(clashes(&future.sets));
        if let Some(bystanders) = self.destination.bystanders.as_ref().filter(|_| draft.may_have_side_effects()) {
            let findings = self.side_effects(bystanders, &future);
            draft.plan.notes.extend(
                findings
                    .into_iter()
                    .map(|finding| if self.choices.allow_side_effects { finding.into_warning() } else { finding }),
            );
        }
        if !self.choices.moves(Kind::Sets) {
            future.forget_sets();
        }
        if self.choices.moves(Kind::Variables) {
            for source in self.source.workspaces.values() {
                future
                    .workspaces
                    .get(&self.pairs[&source.name])
                    .into_iter()
                    .for_each(|workspace| self.compare_values(source, workspace, &future, draft));
            }
        }
    }

    fn compare_values(&self, source: &Workspace, workspace: &Workspace, future: &Organization, draft: &mut Draft) {
        let target = Target::Workspace(workspace.name.clone());
        let (before, after) = (self.source.effective(source), future.effective(workspace));
        let is_waiting = draft.prerequisites[&target].iter().any(|needed| draft.incomplete.contains(needed));
        for (expected, found) in self.comparison.paired(winners(&before), winners(&after)) {
            let Some(variable) = expected.or(found).filter(|variable| !matches!(variable.category, Category::Other(_)))
            else {
                continue;
            };
            let origin = || winner_of(&after, variable).map_or(String::new(), |winner| winner.origin().to_string());
            // Secrets cannot be compared, but the right one comes from the counterpart of the source's holder.
            let is_from_counterpart = || {
                let holder = |winner: Candidate| (winner.is_own(), winner.set.map(|set| set.name.name.clone()));
                let expected = if self.choices.flatten_sets {
                    Some((true, None))
                } else {
                    winner_of(&before, variable).map(holder)
                };
                winner_of(&after, variable).map(holder) == expected
            };
            let is_undecided =
                |side| winner_of(side, variable).is_some_and(|winner| winner.origin() == Origin::Undecided);
            let is_same = |expected: &Variable, found: &Variable| match expected.text {
                Some(_) => self.comparison.is_same_value(expected, found) == Some(true),
                None => is_from_counterpart() && !is_undecided(&before) && !is_undecided(&after),
            };
            let subject = variable.subject();
            let (summary, help) = match (expected, found) {
                (Some(expected), _) if expected.text.is_none() && is_waiting => continue,
                (Some(expected), Some(found)) if expected.sensitive == found.sensitive && is_same(expected, found) => {
                    continue;
                }
                (Some(_), Some(_)) if is_undecided(&before) || is_undecided(&after) => (
                    format!("Cannot tell whether runs get the same {subject} as on the source: sets disagree on it"),
                    "Keep it in one set only.",
                ),
                (Some(_), Some(_)) => {
                    (format!("Runs get another {subject} than on the source, from {}", origin()), "Change it there.")
                }
                (None, _) => (
                    format!("Runs also get {subject}, from {}", origin()),
                    "Remove it there. --prune does that for a readable variable in a migrated workspace or set.",
                ),
                (_, None) => (
                    format!("Runs do not get {subject}"),
                    "Pass --flatten-sets to store inherited values in the workspace.",
                ),
            };
            draft.leave_outstanding(&target, summary, help);
            draft.incomplete.extend(expected.map(|_| target.clone()));
        }
    }

    fn side_effects(&self, bystanders: &Organization, future: &Organization) -> Vec<Diagnostic> {
        // The target's sets were read with their attachments to migrated workspaces only.
        let attached: BTreeMap<_, _> = bystanders.sets.iter().map(|set| (&set.name, &set.workspaces)).collect();
        let widen = |set: &VariableSet| VariableSet {
            workspaces: attached.get(&set.name).map(|&names| names.clone()).unwrap_or_default(),
            ..set.clone()
        };
        let mut changed = Organization { sets: future.sets.iter().map(widen).collect(), ..bystanders.clone() };
        changed.interpret();
        let affected = bystanders.workspaces.values().filter_map(|workspace| {
            let (before, after) =
                (bystanders.effective(workspace), changed.effective(&changed.workspaces[&workspace.name]));
            let is_same = |pair: &(Option<&Variable>, Option<&Variable>)| {
                pair.0 == pair.1
                    || pair
                        .0
                        .zip(pair.1)
                        .is_some_and(|(a, b)| a.text.is_some() && self.comparison.is_same_value(a, b) == Some(true))
            };
            let changed: Vec<_> = self
                .comparison
                .paired(winners(&before), winners(&after))
                .filter(|pair| !is_same(pair))
                .filter_map(|(a, b)| a.or(b))
                .map(Variable::subject)
                .collect();
            (!changed.is_empty()).then(|| format!("{}: {}", workspace.name, listed(changed)))
        });
        let lines: Vec<_> = affected
            .chain(bystanders.unreadable.keys().map(|name| format!("{name}: perhaps, since it cannot be read")))
            .collect();
        let problem = Diagnostic::error(
            Code::SideEffect,
            format!(
                "Variable sets would change the values of {} outside the migration",
                counted(lines.len(), "workspace")
            ),
        );
        (!lines.is_empty())
            .then(|| {
                problem
                    .detail(lines.join("\n"))
                    .help("Pass --flatten-sets to leave sets alone, or --allow-side-effects to go ahead.")
            })
            .into_iter()
            .collect()
    }
}

fn winner_of<'a>(effective: &[Effective<'a>], variable: &Variable) -> Option<Candidate<'a>> {
    Effective::find(effective, &variable.category, &variable.key).map(|rivals| rivals.winner)
}

fn winners<'a>(effective: &[Effective<'a>]) -> Vec<&'a Variable> {
    effective.iter().map(|rivals| rivals.winner.variable).collect()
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
        .help("Remove it from one of them, or pass --flatten-sets.")
    };
    repeated.map(problem).collect()
}

/// Applies as much of a step as bears on effective values.
fn enact(organization: &mut Organization, Step { target, action, .. }: &Step) {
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
