//! What has changed since a baseline.

use std::collections::BTreeSet;

use super::pairing::Pairing;
use super::{Finding, Level, effects};
use crate::Code;
use crate::diff::{Change, ChangeKind, Comparison};
use crate::model::settings::{SETTINGS, Settings};
use crate::model::{Organization, Part, Target, Topic, VariableSet, Variables, Workspace};

/// What has changed, and what could not be compared.
#[derive(Default)]
pub(crate) struct Drifted {
    pub findings: Vec<Finding>,
    /// Workspaces that the baseline's selection does not cover.
    pub uncovered: Vec<String>,
    /// Values that cannot be read, and have no version to show whether they were written.
    pub unseen_values: usize,
    /// Settings that the baseline does not hold.
    pub new_settings: BTreeSet<&'static str>,
    /// Settings that only the baseline holds.
    pub lost_settings: BTreeSet<&'static str>,
}

pub(crate) fn between(
    baseline: &Organization,
    current: &Organization,
    comparison: &mut Comparison,
) -> Drifted {
    comparison.shares_versions = baseline.is_same_as(current);
    let pairing = Pairing::new(baseline, current);
    let mut drift = Drift {
        baseline,
        current,
        comparison,
        pairing: &pairing,
        found: Drifted::default(),
    };
    drift.arrivals_and_departures();
    for (old, new) in &pairing.workspaces.both {
        drift.workspace(old, new);
    }
    if drift.has(Part::Sets) {
        drift.sets();
    }
    let mut found = drift.found;
    effects::trace(baseline, current, &pairing, comparison, &mut found.findings);
    found
}

struct Drift<'a> {
    baseline: &'a Organization,
    current: &'a Organization,
    comparison: &'a Comparison<'a>,
    pairing: &'a Pairing<'a>,
    found: Drifted,
}

fn drift(code: Code, target: &Target, summary: impl Into<String>) -> Finding {
    Finding::new(Level::Drift, code, target, summary.into())
}

impl Drift<'_> {
    fn has(&self, part: Part) -> bool {
        self.baseline.parts.contains(&part) && self.current.parts.contains(&part)
    }

    fn report(&mut self, finding: Finding) {
        self.found.findings.push(finding);
    }

    /// One finding for each setting among `changes`.
    fn report_each(&mut self, code: Code, target: &Target, changes: &[Change]) {
        for changes in changes.chunk_by(|a, b| a.subject == b.subject) {
            let name = &changes[0].subject;
            if let Some(unsaid) = self.baseline.unsaid_attribute(target, name) {
                self.found.new_settings.insert(unsaid);
                continue;
            }
            self.report(
                drift(code, target, format!("{name} changed"))
                    .about(Topic::Setting(name.clone()))
                    .showing(changes.to_vec()),
            );
        }
    }

    /// A workspace counts as added or removed only if the other side's selection would have caught it.
    fn arrivals_and_departures(&mut self) {
        let (baseline, current) = (self.baseline, self.current);
        let gone = if current.selection.is_everything() {
            "The workspace is gone"
        } else {
            "The workspace is gone, or has left the selection"
        };
        for old in &self.pairing.workspaces.only_before {
            let is_unreadable = current.unreadable.contains_key(&old.name)
                || current.unreadable_ids.contains(&old.id);
            if !is_unreadable && current.selection.matches(old) {
                let target = Target::Workspace(old.name.clone());
                self.report(drift(Code::WorkspaceRemoved, &target, gone));
            }
        }
        for new in &self.pairing.workspaces.only_after {
            if baseline.selection.matches(new) {
                let target = Target::Workspace(new.name.clone());
                let summary = "The workspace is not in the baseline";
                self.report(drift(Code::WorkspaceAdded, &target, summary));
            } else {
                self.found.uncovered.push(new.name.clone());
            }
        }
    }

    fn workspace(&mut self, old: &Workspace, new: &Workspace) {
        let target = Target::Workspace(new.name.clone());
        let has_other_id = old.id != new.id && !old.id.is_empty() && !new.id.is_empty();
        if has_other_id && self.baseline.is_same_as(self.current) {
            let summary = "The workspace was deleted and made again, so its state may be gone";
            self.report(drift(Code::WorkspaceRecreated, &target, summary));
        }
        if old.name != new.name {
            let summary = format!("The workspace was named {}", old.name);
            self.report(
                drift(Code::WorkspaceRenamed, &target, summary)
                    .about(Topic::Setting("name".into()))
                    .showing(Change::between("name", &old.name, &new.name)),
            );
        }

        let mut changes = self.settings(&old.settings, &new.settings);
        changes.extend(Change::between("project", &old.project, &new.project));
        changes.extend(Change::among("tags", &old.tags, &new.tags));
        changes.extend(Change::between(
            "tag-bindings",
            &old.tag_bindings,
            &new.tag_bindings,
        ));
        changes.extend(Change::between(
            "inherited-tag-bindings",
            &old.inherited_tag_bindings,
            &new.inherited_tag_bindings,
        ));
        if self.has(Part::Access) {
            changes.extend(Change::between("access", &old.access, &new.access));
        }
        if self.has(Part::Triggers) {
            let before = self.pairing.renamed(&old.triggers);
            changes.extend(Change::among("triggers", &before, &new.triggers));
        }
        if self.has(Part::Consumers) {
            let before = self.pairing.renamed(&old.consumers);
            changes.extend(Change::among("consumers", &before, &new.consumers));
        }
        self.report_each(Code::SettingChanged, &target, &changes);
        self.variables(&target, &old.variables, &new.variables);
    }

    /// A setting that only one side holds has not changed: the server, or this program, has gained or lost it.
    fn settings(&mut self, old: &Settings, new: &Settings) -> Vec<Change> {
        let mut changes = Vec::new();
        if old == new && self.baseline.folder.is_some() == self.current.folder.is_some() {
            return changes;
        }
        for setting in &SETTINGS {
            let name = setting.name;
            if old.hides_inherited(setting) && new.inherits(setting)
                || new.hides_inherited(setting) && old.inherits(setting)
            {
                continue;
            }
            let knows = |side: &Settings, organization: &Organization| {
                side.reports(name)
                    || organization.folder.is_some() && side.hides_inherited(setting)
                    || setting.is_absent_when_unset() && !side.is_empty()
            };
            let is_known_now = knows(new, self.current);
            if knows(old, self.baseline) == is_known_now {
                changes.extend(Change::between(name, old.get(name), new.get(name)));
            } else if is_known_now {
                self.found.new_settings.insert(name);
            } else if !setting.is_inheritance_flag() && !old.get(name).is_null() {
                self.found.lost_settings.insert(name);
            }
        }
        changes
    }

    fn variables(&mut self, target: &Target, old: &Variables, new: &Variables) {
        // Even in one and the same list, a secret without a version counts as not compared.
        if old.is_shared_with(new) && new.iter().all(|variable| variable.text.is_some()) {
            return;
        }
        for (before, after) in self.comparison.paired(old, new) {
            let mut changes = self.comparison.variable(before, after);
            self.found.unseen_values += changes
                .extract_if(.., |change| change.kind == ChangeKind::CannotTell)
                .count();
            let (code, variable, what) = match (before, after, &changes[..]) {
                (None, None, _) | (_, _, []) => continue,
                (None, Some(new), _) => (Code::VariableAdded, new, "was added"),
                (Some(old), None, _) => (Code::VariableRemoved, old, "was removed"),
                (_, Some(new), [only]) if only.kind == ChangeKind::Rewritten => {
                    (Code::SecretRewritten, new, "was written since the baseline")
                }
                (_, Some(new), _) => (Code::VariableChanged, new, "changed"),
            };
            let subject = variable.subject();
            self.report(
                drift(code, target, format!("{subject} {what}"))
                    .about(Topic::Variable(subject))
                    .showing(changes),
            );
        }
    }

    /// Unless both sides hold everything, only the sets of the compared workspaces count.
    fn sets(&mut self) {
        let Pairing {
            workspaces, sets, ..
        } = self.pairing;
        let is_whole =
            self.baseline.selection.is_everything() && self.current.selection.is_everything();
        let applied = |set: &VariableSet| {
            is_whole || workspaces.both.iter().any(|(old, _)| set.applies_to(old))
        };
        let applies = |set: &VariableSet| {
            is_whole || workspaces.both.iter().any(|(_, new)| set.applies_to(new))
        };
        for old in sets.only_before.iter().filter(|old| applied(old)) {
            let summary = "The set is gone, or no longer applies";
            self.report(drift(
                Code::SetRemoved,
                &Target::Set(old.name.clone()),
                summary,
            ));
        }
        for new in sets.only_after.iter().filter(|new| applies(new)) {
            let summary = "The set is new, or newly applies";
            self.report(drift(
                Code::SetAdded,
                &Target::Set(new.name.clone()),
                summary,
            ));
        }
        for (old, new) in &sets.both {
            if applied(old) || applies(new) {
                self.set(old, new);
            }
        }
    }

    fn set(&mut self, old: &VariableSet, new: &VariableSet) {
        let target = Target::Set(new.name.clone());
        if old.name != new.name {
            self.report(
                drift(Code::SetRenamed, &target, format!("It was {}", old.name))
                    .about(Topic::Setting("name".into()))
                    .showing(Change::between("name", &old.name.path(), &new.name.path())),
            );
        }
        // Attachments to workspaces that only one side has say nothing about the set.
        let (mut attached_before, mut attached_now) = (BTreeSet::new(), BTreeSet::new());
        for (before, after) in &self.pairing.workspaces.both {
            if old.workspaces.contains(&before.name) {
                attached_before.insert(after.name.clone());
            }
            if new.workspaces.contains(&after.name) {
                attached_now.insert(after.name.clone());
            }
        }
        let changes = [
            old.attribute_changes(new),
            Change::among("projects", &old.projects, &new.projects),
            Change::among("workspaces", &attached_before, &attached_now),
        ];
        self.report_each(Code::SetChanged, &target, &changes.concat());
        self.variables(&target, &old.variables, &new.variables);
    }
}

impl VariableSet {
    pub(crate) fn attribute_changes(&self, other: &Self) -> Vec<Change> {
        [
            Change::between("description", &self.description, &other.description),
            Change::between("priority", &self.priority, &other.priority),
            Change::between("global", &self.global, &other.global),
        ]
        .concat()
    }
}
