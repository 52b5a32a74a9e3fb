//! Which sets a migration takes, and what each is attached to on the target.

use super::Translation;
use crate::format::secrets::Holder;
use crate::model::settings::Reference;
use crate::model::{SetName, Target, VariableSet};
use crate::plan::desired::{Desired, DesiredSet};
use crate::text::listed;
use crate::{Code, Diagnostic};

impl Translation<'_, '_> {
    /// A whole organization takes all its sets. Anything less takes those that apply to it.
    pub(super) fn add_sets(&self, desired: &mut Desired) {
        let mut left_behind = Vec::new();
        for set in &self.source.sets {
            let applies = self
                .source
                .workspaces
                .values()
                .any(|workspace| set.applies_to(workspace));
            if self.choices.flatten_sets && applies {
                continue;
            } else if applies || self.is_whole_organization() && !self.choices.flatten_sets {
                self.add_set(set, desired);
            } else {
                left_behind.push(&set.name);
            }
        }
        if !left_behind.is_empty() && !self.source.is_same_as(&self.current.organization) {
            let summary = format!(
                "These apply to no migrated workspace, and stay behind: {}",
                listed(left_behind)
            );
            desired
                .remarks
                .plan
                .notes
                .push(Diagnostic::note(Code::NotMigrated, summary));
        }
    }

    fn is_whole_organization(&self) -> bool {
        self.source.selection.is_everything()
            && (self.is_restore() || !self.source.is_same_as(&self.current.organization))
    }

    /// The target's name for a project that it has already.
    fn existing_project(&self, name: &str) -> Option<String> {
        self.current.names.find(
            Reference::Project,
            self.map.translate(Reference::Project, name)?,
        )
    }

    /// Where projects do not move, a set keeps its owner only if the target has it under that owner.
    fn set_name(&self, source: &SetName) -> SetName {
        let owned_by = |project| SetName {
            name: source.name.clone(),
            project,
        };
        let Some(owner) = &source.project else {
            return source.clone();
        };
        let as_it_was = owned_by(self.existing_project(owner));
        match self.project(owner) {
            None if self.is_restore() || self.current.find_set(&as_it_was).is_some() => as_it_was,
            project => owned_by(project),
        }
    }

    fn add_set(&self, source: &VariableSet, desired: &mut Desired) {
        let mut set = VariableSet {
            name: self.set_name(&source.name),
            description: source.description.clone(),
            priority: source.priority,
            global: source.global,
            ..VariableSet::default()
        };
        let present = self.current.find_set(&set.name);
        for (workspace, counterpart) in self.source.workspaces.values().zip(&desired.workspaces) {
            if source.global {
                break;
            }
            if source.workspaces.contains(&workspace.name) {
                set.workspaces.insert(counterpart.name.clone());
            }
            let Some(project) = workspace
                .project
                .as_ref()
                .filter(|project| source.projects.contains(*project))
            else {
                continue;
            };
            let existing = self.current.organization.workspaces.get(&counterpart.name);
            let present_project = existing.and_then(|existing| existing.project.as_ref());
            if let Some(project) = &counterpart.project {
                set.projects.insert(project.clone());
            } else if self.is_restore() && existing.is_some() && counterpart.name == workspace.name
            {
                set.projects.extend(self.existing_project(project));
            } else if !present
                .zip(present_project)
                .is_some_and(|(present, project)| present.projects.contains(project))
            {
                // The project does not move, so an attachment to the workspace takes its place.
                set.workspaces.insert(counterpart.name.clone());
            }
        }
        if self.is_whole_organization() && !source.global {
            for project in &source.projects {
                match self.project(project) {
                    None if self.is_restore() => {
                        set.projects.extend(self.existing_project(project))
                    }
                    moved => set.projects.extend(moved),
                }
            }
        }
        for project in set.projects.iter().chain(&set.name.project) {
            desired.projects.entry(project.clone()).or_default();
        }
        let name = self
            .current
            .find_set(&set.name)
            .map_or(&set.name, |existing| &existing.name)
            .clone();
        let sources = source
            .variables
            .iter()
            .map(|variable| (Holder::set(&source.name), variable))
            .collect();
        let variables = self.variables(
            &Target::Set(name.clone()),
            sources,
            &Target::Set(source.name.clone()),
            &mut desired.remarks,
        );
        desired.sets.push(DesiredSet {
            name,
            definition: Some(set),
            variables,
            ..DesiredSet::default()
        });
    }
}
