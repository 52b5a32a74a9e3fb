//! The attributes and attachments that an apply wants of one set.

use std::collections::{BTreeMap, BTreeSet};

use super::variables::Sides;
use super::{Application, Applier};
use crate::format::secrets::Holder;
use crate::model::settings::Reference;
use crate::model::{Aspect, SetName, Target, Topic, VariableSet};
use crate::plan::desired::DesiredSet;
use crate::text::did_you_mean;
use crate::{Code, Diagnostic};

impl Applier<'_> {
    pub(super) fn add_set(&mut self, source: &VariableSet) {
        let application = self.application;
        let Application { current, .. } = application;
        let described = Target::Set(source.name.clone());
        let owner = source.name.project.as_ref().map(|owner| {
            current
                .names
                .find(Reference::Project, owner)
                .unwrap_or(owner.clone())
        });
        let name = SetName {
            project: owner,
            ..source.name.clone()
        };
        let by_id = current
            .organization
            .sets
            .iter()
            .find(|set| set.id == source.id);
        let existing = by_id.or(current.find_set(&name));
        if existing.is_none() && !self.may_create_set(&name, &described) {
            return;
        }

        let nothing = VariableSet {
            name,
            ..VariableSet::default()
        };
        let present = existing.unwrap_or(&nothing);
        let target = Target::Set(present.name.clone());
        let selects = |code, name: &str| {
            let topic = Topic::Setting(name.to_owned());
            existing.is_none()
                || [&described, &target]
                    .iter()
                    .any(|it| application.selects(it, code, &topic))
        };
        let is_said = |name| {
            selects(Code::SetChanged, name)
                && application.source.says(&described, Aspect::Attribute(name))
        };
        let side = |name| if is_said(name) { source } else { present };
        let mut definition = VariableSet {
            name: present.name.clone(),
            description: side("description").description.clone(),
            priority: side("priority").priority,
            global: side("global").global,
            ..VariableSet::default()
        };
        if selects(Code::SetRenamed, "name") {
            definition.name.name.clone_from(&source.name.name);
        }

        let mut wanted = DesiredSet::named(&present.name);
        // A server does not show what a global set is attached to.
        if !definition.global {
            if is_said("projects") {
                definition.projects = self.projects_of(source, &target);
                wanted.detached_projects = &present.projects - &definition.projects;
            }
            definition.workspaces = self.workspaces_of(source, &target, is_said("workspaces"));
            if is_said("workspaces") {
                wanted.detached_workspaces = &present.workspaces - &definition.workspaces;
                wanted
                    .detached_workspaces
                    .retain(|name| self.is_covered(name));
            }
        }
        let names = [&described, &target];
        self.count_extras(wanted.detached_projects.len(), names, "projects");
        self.count_extras(wanted.detached_workspaces.len(), names, "workspaces");
        if !application.prunes() {
            wanted = DesiredSet::named(&present.name);
        }
        wanted.definition = Some(definition);
        wanted.variables = self.variables(&Sides {
            described: &described,
            present: existing.map(|_| &target),
            holder: Holder::set(&source.name),
        });
        self.desired.sets.push(wanted);
    }

    fn may_create_set(&mut self, name: &SetName, target: &Target) -> bool {
        let application = self.application;
        let problem = if !application.selects(target, Code::SetRemoved, &Topic::Whole) {
            if !application
                .selectors
                .iter()
                .any(|selector| selector.names_a_place() && selector.covers(target))
            {
                return false;
            }
            Diagnostic::outstanding("The set does not exist, and only a part of it is selected")
                .help(format!("Select set/{}:* to create it.", name.path()))
        } else if let Some(owner) = &name.project
            && (!application.current.server().project_sets
                || self.project(owner, &BTreeMap::new()).is_none())
        {
            Diagnostic::outstanding(
                "The set is not created: on this server a project cannot own a set",
            )
        } else {
            return true;
        };
        self.desired.remarks.leave_outstanding(target, problem);
        false
    }

    fn projects_of(&mut self, source: &VariableSet, target: &Target) -> BTreeSet<String> {
        let mut projects = BTreeSet::new();
        for name in &source.projects {
            match self.project(name, &BTreeMap::new()) {
                Some(project) => projects.extend([project]),
                None => {
                    let summary = format!(
                        "It is not attached to project \"{name}\": the server has no projects"
                    );
                    self.desired
                        .remarks
                        .leave_outstanding(target, Diagnostic::outstanding(summary));
                }
            }
        }
        projects
    }

    /// A workspace that is being created gets its sets, whatever else is selected.
    fn workspaces_of(
        &mut self,
        source: &VariableSet,
        target: &Target,
        is_selected: bool,
    ) -> BTreeSet<String> {
        let Application {
            source: described,
            current,
            ..
        } = self.application;
        let mut workspaces = BTreeSet::new();
        for name in &source.workspaces {
            if self.created.contains(name.as_str()) {
                workspaces.insert(name.clone());
            } else if !is_selected {
                continue;
            } else if let Some(counterpart) = self.counterparts.get(name.as_str()) {
                workspaces.insert(counterpart.name.clone());
            } else if described.workspaces.contains_key(name) {
                continue;
            } else if current.organization.workspaces.contains_key(name) {
                workspaces.insert(name.clone());
            } else {
                let known = described
                    .workspaces
                    .keys()
                    .map(String::as_str)
                    .chain(current.names.all(Reference::Workspace));
                let summary = format!("There is no workspace {name} to attach the set to");
                let problem = Diagnostic::error(Code::NotFound, summary).subject("workspaces");
                self.desired
                    .remarks
                    .note(target, problem.help_if(did_you_mean(name, known)));
            }
        }
        workspaces
    }

    /// Whether the source would list an attachment to this workspace of the server's.
    fn is_covered(&self, name: &str) -> bool {
        let Application {
            source, current, ..
        } = self.application;
        let workspace = current.organization.workspaces.get(name);
        source.workspaces.contains_key(name)
            || workspace.is_some_and(|workspace| source.selection.matches(workspace))
    }
}
