//! Planning variable sets, which are matched by owner and name.

use std::collections::BTreeSet;

use super::desired::{Desired, DesiredSet, Removal};
use super::draft::Draft;
use super::policy::{Planner, SideEffects};
use super::step::Action;
use crate::diff::Change;
use crate::model::settings::Reference;
use crate::model::{Target, Variable, VariableSet};
use crate::remedy::Remedy;
use crate::text::{counted, listed};
use crate::{Code, Diagnostic};

impl Planner<'_> {
    pub(super) fn plan_sets(&self, desired: &Desired, draft: &mut Draft) {
        // A set that cannot be seen may be the very one, or one that its runs depend on.
        let needs_every_set = |set: &DesiredSet| {
            set.definition.is_some()
                && (self.policy.side_effects != SideEffects::Intended
                    || self.current.find_set(&set.name).is_none())
        };
        if !self.current.server().lists_all_sets && desired.sets.iter().any(needs_every_set) {
            let summary = "The target has no variable sets, or the token may not see them all";
            let problem = Diagnostic::error(Code::Unsupported, summary);
            return draft.plan.notes.push(
                problem
                    .remedy(Remedy::FlattenSets)
                    .remedy(Remedy::Skip("sets")),
            );
        }

        let mut planned = BTreeSet::new();
        for set in &desired.sets {
            let existing = self.current.find_set(&set.name);
            let target = Target::Set(
                existing
                    .map_or(&set.name, |existing| &existing.name)
                    .clone(),
            );
            if !planned.insert(target.clone()) {
                let summary = format!("Two of the source's sets would both become {target}");
                let problem =
                    Diagnostic::error(Code::Conflict, summary).help("Rename one of them.");
                draft.plan.notes.push(problem.remedy(Remedy::FlattenSets));
            }
            draft
                .prerequisites
                .insert(target.clone(), vec![target.clone()]);
            if let Some(definition) = &set.definition {
                hold_workspaces_until_complete(&target, definition, desired, draft);
                self.plan_definition(&target, definition, existing, draft);
            }
            if let Some(existing) = existing {
                plan_detachments(&target, set, existing, draft);
                if let Some(removal) = set.removal {
                    self.plan_removal(&target, existing, removal, draft);
                }
            }
            let stored = existing.map_or(&[][..], |existing| &existing.variables);
            self.plan_variables(&target, &set.variables, stored, draft);
        }
    }

    fn plan_definition(
        &self,
        target: &Target,
        wanted: &VariableSet,
        existing: Option<&VariableSet>,
        draft: &mut Draft,
    ) {
        let nothing = VariableSet::default();
        let present = existing.unwrap_or(&nothing);
        let attributes = VariableSet {
            name: wanted.name.clone(),
            description: wanted.description.clone(),
            global: wanted.global,
            priority: wanted.priority && self.current.server().priority_sets,
            ..VariableSet::default()
        };
        if attributes.priority != wanted.priority {
            let problem = Diagnostic::error(Code::Unsupported, "The target has no priority sets");
            self.obstruct(target, problem.remedy(Remedy::FlattenSets), draft);
        }
        if wanted.global && wanted.name.project.is_some() {
            draft.note(
                target,
                Diagnostic::error(Code::Conflict, "A set that a project owns cannot be global"),
            );
        }

        let mut changes = present.attribute_changes(&attributes);
        if existing.is_some() {
            changes.extend(Change::between(
                "name",
                &present.name.name,
                &wanted.name.name,
            ));
        }
        if existing.is_none() {
            draft
                .plan
                .add(target, Action::CreateSet(attributes), changes);
        } else if !changes.is_empty() {
            draft
                .plan
                .add(target, Action::UpdateSet(attributes), changes);
        }
        for (kind, subject, names) in [
            (
                Reference::Project,
                "projects",
                &wanted.projects - &present.projects,
            ),
            (
                Reference::Workspace,
                "workspaces",
                &wanted.workspaces - &present.workspaces,
            ),
        ] {
            if !names.is_empty() {
                let changes = Change::among(subject, &BTreeSet::new(), &names);
                draft.plan.add(target, Action::Attach(kind, names), changes);
            }
        }
    }

    /// The server would delete it without a word, and detach it from everything.
    fn plan_removal(
        &self,
        target: &Target,
        set: &VariableSet,
        removal: Removal,
        draft: &mut Draft,
    ) {
        let comparison = &self.policy.comparison;
        let secrets: Vec<_> = set
            .variables
            .iter()
            .filter(|variable| comparison.masking.hides(variable))
            .collect();
        let mut losses = Vec::new();
        if !secrets.is_empty() {
            losses.push(format!(
                "It holds {}, which cannot be recovered: {}.",
                counted(secrets.len(), "secret"),
                listed(secrets.into_iter().map(Variable::subject))
            ));
        }
        if let Some(reach) = set.reach() {
            losses.push(format!("It is in use: it applies to {reach}."));
        }
        if !losses.is_empty() {
            let problem = match removal {
                Removal::IfUnused => Diagnostic::error(Code::Conflict, "The set is not deleted")
                    .remedy(Remedy::DeleteAnyway),
                Removal::Forced => {
                    Diagnostic::warning(Code::SideEffect, "The set is deleted all the same")
                }
            };
            draft.note(target, problem.detail(losses.join("\n")));
        }
        let changes = set
            .variables
            .iter()
            .flat_map(|variable| comparison.value(Some(variable), None));
        draft.plan.add(target, Action::DeleteSet, changes.collect());
    }
}

fn hold_workspaces_until_complete(
    target: &Target,
    set: &VariableSet,
    desired: &Desired,
    draft: &mut Draft,
) {
    for workspace in &desired.workspaces {
        let is_in_project = workspace
            .project
            .as_ref()
            .is_some_and(|project| set.projects.contains(project));
        if set.global || is_in_project || set.workspaces.contains(&workspace.name) {
            let prerequisites = draft
                .prerequisites
                .entry(Target::Workspace(workspace.name.clone()));
            prerequisites.or_default().push(target.clone());
        }
    }
}

fn plan_detachments(
    target: &Target,
    wanted: &DesiredSet,
    present: &VariableSet,
    draft: &mut Draft,
) {
    for (kind, subject, names) in [
        (
            Reference::Project,
            "projects",
            &wanted.detached_projects & &present.projects,
        ),
        (
            Reference::Workspace,
            "workspaces",
            &wanted.detached_workspaces & &present.workspaces,
        ),
    ] {
        if !names.is_empty() {
            let changes = Change::among(subject, &names, &BTreeSet::new());
            draft.plan.add(target, Action::Detach(kind, names), changes);
        }
    }
}
