//! Taking chosen changes into a baseline, and no others.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use super::Finding;
use super::pairing::Pairing;
use crate::model::settings::Setting;
use crate::model::{
    Organization, Part, SetName, Subject, Target, Topic, Variable, VariableSet, Workspace,
};
use crate::{Code, Diagnostic, Result};

/// `baseline` with the drift in `findings` taken over from `current`, which must hold no secret.
pub(crate) fn accept(
    baseline: &Organization,
    current: &Organization,
    findings: &[Finding],
) -> Result<Organization> {
    let pairing = Pairing::new(baseline, current);
    let mut acceptance = Acceptance {
        current,
        pairing: &pairing,
        accepted: baseline.clone(),
        workspaces: HashMap::new(),
        sets: HashMap::new(),
        names: HashMap::new(),
        new_sets: Vec::new(),
    };
    for (old, new) in &pairing.workspaces.both {
        acceptance.workspaces.insert(&new.name, (old, new));
        acceptance.names.insert(new.name.clone(), old.name.clone());
    }
    for (old, new) in &pairing.sets.both {
        acceptance.sets.insert(&new.name, (old, new));
    }

    // Until the names change, everything is found under the baseline's name for it.
    for finding in findings {
        acceptance.take_content(finding);
    }
    acceptance.take_workspace_names(findings)?;
    acceptance.take_arrivals(findings)?;
    Ok(acceptance.accepted)
}

struct Acceptance<'a> {
    current: &'a Organization,
    pairing: &'a Pairing<'a>,
    accepted: Organization,
    /// Before and after, by today's name.
    workspaces: HashMap<&'a str, (&'a Workspace, &'a Workspace)>,
    sets: HashMap<&'a SetName, (&'a VariableSet, &'a VariableSet)>,
    /// For today's name of a workspace, its name in `accepted`.
    names: HashMap<String, String>,
    /// Those that are added, and those that have left `accepted` to come back under another name.
    new_sets: Vec<VariableSet>,
}

impl Acceptance<'_> {
    fn take_content(&mut self, finding: &Finding) {
        match (finding.code, &finding.target) {
            (Code::WorkspaceRemoved, Target::Workspace(name)) => {
                self.accepted.workspaces.remove(name);
                for set in &mut self.accepted.sets {
                    set.workspaces.remove(name);
                }
            }
            (Code::SetRemoved, Target::Set(name)) => {
                self.accepted.sets.retain(|set| set.name != *name);
            }
            (_, Target::Workspace(name)) => self.take_into_workspace(name, finding),
            (_, Target::Set(name)) => self.take_into_set(name, &finding.topic),
            _ => {}
        }
    }

    fn take_into_workspace(&mut self, name: &str, finding: &Finding) {
        let Some(&(old, new)) = self.workspaces.get(name) else {
            return;
        };
        let (triggers, consumers) = (self.known_as(&new.triggers), self.known_as(&new.consumers));
        let Some(kept) = self.accepted.workspaces.get_mut(&old.name) else {
            return;
        };
        match &finding.topic {
            Topic::Whole if finding.code == Code::WorkspaceRecreated => kept.id.clone_from(&new.id),
            Topic::Whole => {}
            Topic::Variable(subject) => take_variable(&mut kept.variables, &new.variables, subject),
            Topic::Setting(name) => match name.as_str() {
                "project" => kept.project.clone_from(&new.project),
                "tags" => kept.tags.clone_from(&new.tags),
                "tag-bindings" => kept.tag_bindings.clone_from(&new.tag_bindings),
                "inherited-tag-bindings" => kept
                    .inherited_tag_bindings
                    .clone_from(&new.inherited_tag_bindings),
                "access" => kept.access.clone_from(&new.access),
                "triggers" => kept.triggers = triggers,
                "consumers" => kept.consumers = consumers,
                _ => match Setting::named(name) {
                    Some(setting) if new.settings.reports(name) => {
                        kept.settings.set(setting, new.settings.get(name).clone());
                    }
                    _ => kept.settings.remove(name),
                },
            },
        }
    }

    fn take_into_set(&mut self, name: &SetName, topic: &Topic) {
        let Some(&(old, new)) = self.sets.get(name) else {
            return;
        };
        let Some(kept) = self
            .accepted
            .sets
            .iter_mut()
            .find(|set| set.name == old.name)
        else {
            return;
        };
        match topic {
            Topic::Whole => {}
            Topic::Variable(subject) => take_variable(&mut kept.variables, &new.variables, subject),
            Topic::Setting(name) => match name.as_str() {
                "description" => kept.description.clone_from(&new.description),
                "priority" => kept.priority = new.priority,
                "global" => kept.global = new.global,
                "projects" => kept.projects.clone_from(&new.projects),
                "workspaces" => {
                    // What it is attached to outside this audit stays as it is.
                    for (before, after) in &self.pairing.workspaces.both {
                        if new.workspaces.contains(&after.name) {
                            kept.workspaces.insert(before.name.clone());
                        } else {
                            kept.workspaces.remove(&before.name);
                        }
                    }
                }
                _ => {}
            },
        }
    }

    /// All at once, since two workspaces may have swapped names.
    fn take_workspace_names(&mut self, findings: &[Finding]) -> Result<()> {
        let mut renames = HashMap::new();
        for finding in findings {
            if let (Code::WorkspaceRenamed, Target::Workspace(name)) =
                (finding.code, &finding.target)
                && let Some(old_name) = self.names.insert(name.clone(), name.clone())
            {
                renames.insert(old_name, name.clone());
            }
        }
        let rename = |name: &String| renames.get(name).unwrap_or(name).clone();
        let rename_all = |names: &BTreeSet<String>| names.iter().map(rename).collect();

        let mut workspaces = BTreeMap::new();
        for mut workspace in std::mem::take(&mut self.accepted.workspaces).into_values() {
            workspace.name = rename(&workspace.name);
            workspace.triggers = rename_all(&workspace.triggers);
            workspace.consumers = rename_all(&workspace.consumers);
            insert_workspace(&mut workspaces, workspace)?;
        }
        self.accepted.workspaces = workspaces;
        for set in &mut self.accepted.sets {
            set.workspaces = rename_all(&set.workspaces);
        }
        Ok(())
    }

    fn take_arrivals(&mut self, findings: &[Finding]) -> Result<()> {
        for finding in findings {
            if let (Code::WorkspaceAdded, Target::Workspace(name)) = (finding.code, &finding.target)
            {
                self.add_workspace(&self.current.workspaces[name])?;
            }
        }
        for finding in findings {
            match (finding.code, &finding.target) {
                (Code::SetAdded, Target::Set(name)) => self.add_set(name),
                (Code::SetRenamed, Target::Set(name)) => self.rename_set(name),
                _ => {}
            }
        }
        for set in std::mem::take(&mut self.new_sets) {
            if self.accepted.sets.iter().any(|kept| kept.name == set.name) {
                return Err(name_is_taken(&Target::Set(set.name)));
            }
            self.accepted.sets.push(set);
        }
        self.accepted.sets.sort_by(|a, b| a.name.cmp(&b.name));
        Ok(())
    }

    /// It comes with its attachments, which no finding of their own has shown.
    fn add_workspace(&mut self, new: &Workspace) -> Result<()> {
        let mut workspace = Workspace {
            triggers: self.known_as(&new.triggers),
            consumers: self.known_as(&new.consumers),
            ..new.clone()
        };
        if !self.accepted.parts.contains(&Part::Access) {
            workspace.access.clear();
        }
        if !self.accepted.parts.contains(&Part::Triggers) {
            workspace.triggers.clear();
        }
        if !self.accepted.parts.contains(&Part::Consumers) {
            workspace.consumers.clear();
        }
        insert_workspace(&mut self.accepted.workspaces, workspace)?;
        self.names.insert(new.name.clone(), new.name.clone());

        for (before, after) in &self.pairing.sets.both {
            if after.workspaces.contains(&new.name)
                && let Some(kept) = self
                    .accepted
                    .sets
                    .iter_mut()
                    .find(|set| set.name == before.name)
            {
                kept.workspaces.insert(new.name.clone());
            }
        }
        Ok(())
    }

    fn add_set(&mut self, name: &SetName) {
        if let Some(new) = self.current.set(name) {
            let attached = new
                .workspaces
                .iter()
                .filter_map(|name| self.names.get(name));
            self.new_sets.push(VariableSet {
                workspaces: attached.cloned().collect(),
                ..new.clone()
            });
        }
    }

    fn rename_set(&mut self, name: &SetName) {
        let (old, _) = self.sets[name];
        for mut set in self
            .accepted
            .sets
            .extract_if(.., |set| set.name == old.name)
        {
            set.name = name.clone();
            self.new_sets.push(set);
        }
    }

    fn known_as(&self, names_today: &BTreeSet<String>) -> BTreeSet<String> {
        let known = |name| self.names.get(name).unwrap_or(name).clone();
        names_today.iter().map(known).collect()
    }
}

fn take_variable(kept: &mut Vec<Variable>, current: &[Variable], subject: &Subject) {
    kept.retain(|variable| variable.subject() != *subject);
    kept.extend(Variable::find(current, subject).cloned());
    kept.sort_by(|a, b| a.identity().cmp(&b.identity()));
}

fn insert_workspace(all: &mut BTreeMap<String, Workspace>, workspace: Workspace) -> Result<()> {
    match all.insert(workspace.name.clone(), workspace) {
        Some(namesake) => Err(name_is_taken(&Target::Workspace(namesake.name))),
        None => Ok(()),
    }
}

fn name_is_taken(target: &Target) -> crate::Error {
    Diagnostic::error(
        Code::Conflict,
        format!("Nothing was accepted: the baseline would hold {target} twice"),
    )
    .help("Also accept the removal or the rename of the one that had this name.")
    .into()
}
