//! Planning variable sets, which are matched by owner and name.

use std::collections::BTreeSet;

use super::desired::Desired;
use super::draft::Draft;
use super::policy::Planner;
use super::step::Action;
use crate::diff::Change;
use crate::model::settings::Reference;
use crate::model::{Target, VariableSet};
use crate::remedy::Remedy;
use crate::{Code, Diagnostic};

impl Planner<'_> {
    pub(super) fn plan_sets(&self, desired: &Desired, draft: &mut Draft) {
        if desired.sets.iter().any(|set| set.definition.is_some())
            && !self.current.server().lists_all_sets
        {
            let problem = Diagnostic::error(
                Code::Unsupported,
                "The target has no variable sets, or the token may not see them all",
            );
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
                let problem = Diagnostic::error(
                    Code::Conflict,
                    format!("Two of the source's sets would both become {target}"),
                );
                draft.plan.notes.push(
                    problem
                        .help("Rename one of them.")
                        .remedy(Remedy::FlattenSets),
                );
            }
            if let Some(definition) = &set.definition {
                for workspace in &desired.workspaces {
                    let is_in_project = workspace
                        .project
                        .as_ref()
                        .is_some_and(|project| definition.projects.contains(project));
                    if definition.global
                        || is_in_project
                        || definition.workspaces.contains(&workspace.name)
                    {
                        draft
                            .prerequisites
                            .entry(Target::Workspace(workspace.name.clone()))
                            .or_default()
                            .push(target.clone());
                    }
                }
                self.plan_definition(&target, definition, existing, draft);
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
        let changes = present.attribute_changes(&attributes);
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
                let changes = Change::among(subject, &Default::default(), &names);
                draft.plan.add(target, Action::Attach(kind, names), changes);
            }
        }
    }
}
