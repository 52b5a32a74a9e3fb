//! Planning variable sets, which are matched by owner and name.

use super::translate::Wanted;
use super::{Draft, Inputs};
use crate::diff::Change;
use crate::format::secrets::Holder;
use crate::model::settings::Reference;
use crate::model::{Capabilities, Target, VariableSet};
use crate::plan::step::Action;
use crate::text::counted;
use crate::{Code, Diagnostic};

impl Inputs<'_> {
    pub(super) fn plan_sets(&self, wanted: &Wanted, draft: &mut Draft) {
        let present = &self.destination.organization;
        if !wanted.sets.is_empty() && !present.server.lists_all_sets {
            let problem = Diagnostic::error(
                Code::Unsupported,
                "The target has no variable sets, or the token may not see them all",
            );
            return draft
                .plan
                .notes
                .push(problem.help("Pass --flatten-sets to store their values in the workspaces, or --skip sets."));
        }
        let mut planned = std::collections::BTreeSet::new();
        for (source_name, set) in &wanted.sets {
            let is_ownerless_namesake =
                |other: &&VariableSet| !present.server.project_sets && other.name.name == set.name.name;
            let existing = present
                .sets
                .iter()
                .find(|other| other.name == set.name)
                .or_else(|| present.sets.iter().find(is_ownerless_namesake));
            let target = Target::Set(existing.unwrap_or(set).name.clone());
            if !planned.insert(target.clone()) {
                let problem =
                    Diagnostic::error(Code::Conflict, format!("Two of the source's sets would both become {target}"));
                draft.plan.notes.push(problem.help("Rename one of them, or pass --flatten-sets."));
            }
            for workspace in wanted.workspaces.iter().filter(|workspace| set.applies_to(workspace)) {
                draft.prerequisites.entry(Target::Workspace(workspace.name.clone())).or_default().push(target.clone());
            }
            plan_set(&target, set, existing, &present.server, draft);
            let stored = existing.map_or(&[][..], |existing| &existing.variables);
            self.plan_variables(&target, &set.variables, stored, |_| Holder::set(source_name), draft);
        }
    }
}

fn plan_set(
    target: &Target,
    wanted: &VariableSet,
    existing: Option<&VariableSet>,
    server: &Capabilities,
    draft: &mut Draft,
) {
    let nothing = VariableSet::default();
    let present = existing.unwrap_or(&nothing);
    let VariableSet { name, description, global, .. } = wanted.clone();
    let attributes = VariableSet {
        name,
        description,
        global,
        priority: wanted.priority && server.priority_sets,
        ..VariableSet::default()
    };
    if attributes.priority != wanted.priority {
        draft.leave_outstanding(
            target,
            "The target has no priority sets".into(),
            "Pass --flatten-sets to store the winning values in the workspaces.",
        );
        draft.incomplete.insert(target.clone());
    }
    let changes = present.attribute_changes(&attributes);
    if existing.is_none() {
        draft.plan.add(target, "create the set", Action::CreateSet(attributes), changes);
    } else if !changes.is_empty() {
        draft.plan.add(target, "change the set's attributes", Action::UpdateSet(attributes), changes);
    }
    for (kind, subject, names) in [
        (Reference::Project, "projects", &wanted.projects - &present.projects),
        (Reference::Workspace, "workspaces", &wanted.workspaces - &present.workspaces),
    ] {
        if !names.is_empty() {
            let changes = Change::among(subject, &Default::default(), &names);
            draft.plan.add(
                target,
                format!("attach it to {}", counted(names.len(), kind.noun())),
                Action::Attach(kind, names),
                changes,
            );
        }
    }
}
