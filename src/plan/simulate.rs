//! An organization as it would be after a plan.

use super::step::{Action, Step};
use crate::model::settings::Reference;
use crate::model::{Organization, Target, Variable, Workspace};

pub(super) fn simulated<'a>(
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
            match action {
                Action::CreateSet(set) => organization.sets.push(set.clone()),
                Action::DeleteSet => organization.sets.retain(|set| set.name != *name),
                _ => {}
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
                Action::Detach(Reference::Project, names) => set.projects = &set.projects - names,
                Action::Detach(_, names) => set.workspaces = &set.workspaces - names,
                _ => {}
            }
            &mut set.variables
        }
        Target::Project(_) | Target::Rule(_) => return,
    };
    match action {
        Action::CreateVariable(variable) => variables.push(Variable {
            id: Default::default(),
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
        Action::DeleteVariable(variable) | Action::RetireVariable(variable) => {
            variables.retain(|stored| stored.id != variable.id)
        }
        _ => {}
    }
}
