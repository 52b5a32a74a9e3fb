//! What has changed since a baseline.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet, HashMap};

use super::{Finding, Level};
use crate::Code;
use crate::diff::{Change, ChangeKind, Comparison};
use crate::model::settings::{SETTINGS, Settings};
use crate::model::{Organization, Part, SetName, Target, Variable, VariableSet, Workspace};

/// What has changed, and what could not be compared.
#[derive(Default)]
pub(crate) struct Drifted {
    pub findings: Vec<Finding>,
    /// Values that cannot be read, and have no version to show whether they were written.
    pub unseen_values: usize,
    /// Settings that the baseline does not hold.
    pub new_settings: BTreeSet<&'static str>,
}

pub(crate) fn between(
    baseline: &Organization,
    current: &Organization,
    comparison: &mut Comparison,
) -> Drifted {
    comparison.shares_versions = baseline.is_same_as(current);
    let pairs = pair_up(baseline, current);
    let renames = pairs
        .iter()
        .map(|(old, new)| (old.name.as_str(), new.name.as_str()))
        .collect();
    let drift = Drift {
        baseline,
        current,
        comparison,
        pairs,
        renames,
        gaps: RefCell::default(),
    };
    let changed = drift
        .pairs
        .iter()
        .flat_map(|(old, new)| drift.workspace(old, new));
    let findings = drift
        .arrivals_and_departures()
        .into_iter()
        .chain(changed)
        .chain(drift.sets())
        .collect();
    Drifted {
        findings,
        ..drift.gaps.take()
    }
}

/// By ID, which survives a rename; then by name, for a workspace that was deleted and made again.
fn pair_up<'a>(
    baseline: &'a Organization,
    current: &'a Organization,
) -> Vec<(&'a Workspace, &'a Workspace)> {
    let by_id = |side: &'a Organization| -> HashMap<_, _> {
        side.workspaces
            .values()
            .filter(|_| baseline.is_same_as(current))
            .map(|workspace| (&workspace.id, workspace))
            .collect()
    };
    let (old_by_id, new_by_id) = (by_id(baseline), by_id(current));
    let counterpart = |old: &'a Workspace| {
        new_by_id.get(&old.id).copied().or_else(|| {
            current
                .workspaces
                .get(&old.name)
                .filter(|new| !old_by_id.contains_key(&new.id))
        })
    };
    baseline
        .workspaces
        .values()
        .filter_map(|old| Some((old, counterpart(old)?)))
        .collect()
}

struct Drift<'a> {
    baseline: &'a Organization,
    current: &'a Organization,
    comparison: &'a Comparison<'a>,
    pairs: Vec<(&'a Workspace, &'a Workspace)>,
    /// Today's name for each of the baseline's workspaces that is still there.
    renames: HashMap<&'a str, &'a str>,
    gaps: RefCell<Drifted>,
}

fn drift(code: Code, target: &Target, summary: String) -> Finding {
    Finding::new(Level::Drift, code, target, summary)
}

/// One finding for each subject among `changes`.
fn by_subject(code: Code, target: &Target, changes: &[Change]) -> Vec<Finding> {
    let finding = |changes: &[Change]| {
        drift(code, target, format!("{} changed", changes[0].subject))
            .about(&changes[0].subject)
            .showing(changes.to_vec())
    };
    changes
        .chunk_by(|a, b| a.subject == b.subject)
        .map(finding)
        .collect()
}

impl Drift<'_> {
    /// A workspace counts as added or removed only if the other side's selection would have caught it.
    fn arrivals_and_departures(&self) -> Vec<Finding> {
        let still_there: BTreeSet<_> = self.renames.values().collect();
        let is_unreadable = |old: &Workspace| {
            self.current.unreadable.contains_key(&old.name)
                || self.current.unreadable_ids.contains(&old.id)
        };
        let removed = self.baseline.workspaces.values().filter(|old| {
            !self.renames.contains_key(&*old.name)
                && !is_unreadable(old)
                && self.current.selection.matches(old)
        });
        let added = self.current.workspaces.values().filter(|new| {
            !still_there.contains(&&*new.name) && self.baseline.selection.matches(new)
        });
        let gone = if self.current.selection.is_everything() {
            "The workspace is gone"
        } else {
            "The workspace is gone, or has left the selection"
        };
        let finding = |code, summary: &str, workspace: &Workspace| {
            drift(
                code,
                &Target::Workspace(workspace.name.clone()),
                summary.to_owned(),
            )
        };
        let removed = removed.map(|old| finding(Code::WorkspaceRemoved, gone, old));
        removed
            .chain(added.map(|new| {
                finding(
                    Code::WorkspaceAdded,
                    "The workspace is not in the baseline",
                    new,
                )
            }))
            .collect()
    }

    fn has(&self, part: Part) -> bool {
        self.baseline.parts.contains(&part) && self.current.parts.contains(&part)
    }

    fn renamed(&self, names: &BTreeSet<String>) -> BTreeSet<String> {
        names
            .iter()
            .map(|name| {
                self.renames
                    .get(&**name)
                    .map_or(name.clone(), |new| (*new).to_owned())
            })
            .collect()
    }

    /// A setting that only one side holds has not changed: the server, or this program, has gained or lost it.
    fn settings(&self, old: &Settings, new: &Settings) -> Vec<Change> {
        let mut changes = Vec::new();
        for setting in &SETTINGS {
            let differences =
                Change::between(setting.name, old.get(setting.name), new.get(setting.name));
            if differences.is_empty()
                || setting.is_absent_when_unset()
                || old.reports(setting.name) && new.reports(setting.name)
            {
                changes.extend(differences);
            } else if new.reports(setting.name) {
                self.gaps.borrow_mut().new_settings.insert(setting.name);
            }
        }
        changes
    }

    fn workspace(&self, old: &Workspace, new: &Workspace) -> Vec<Finding> {
        let target = Target::Workspace(new.name.clone());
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
        for (part, name, old, new) in [
            (Part::Triggers, "triggers", &old.triggers, &new.triggers),
            (Part::Consumers, "consumers", &old.consumers, &new.consumers),
        ] {
            changes.extend(
                self.has(part)
                    .then(|| Change::among(name, &self.renamed(old), new))
                    .into_iter()
                    .flatten(),
            );
        }
        let rename = (old.name != new.name).then(|| {
            drift(
                Code::WorkspaceRenamed,
                &target,
                format!("The workspace was named {}", old.name),
            )
            .showing(Change::between("name", &old.name, &new.name))
        });
        rename
            .into_iter()
            .chain(by_subject(Code::SettingChanged, &target, &changes))
            .chain(self.variables(&target, &old.variables, &new.variables))
            .collect()
    }

    fn variables(&self, target: &Target, old: &[Variable], new: &[Variable]) -> Vec<Finding> {
        let finding = |(before, after): (Option<&Variable>, Option<&Variable>)| {
            let mut changes = self.comparison.variable(before, after);
            let unseen = changes
                .extract_if(.., |change| change.kind == ChangeKind::CannotTell)
                .count();
            self.gaps.borrow_mut().unseen_values += unseen;
            let (code, what) = match (before, after, changes.first()?.kind) {
                (None, ..) => (Code::VariableAdded, "was added"),
                (_, None, _) => (Code::VariableRemoved, "was removed"),
                (.., ChangeKind::Rewritten) if changes.len() == 1 => {
                    (Code::SecretRewritten, "was written since the baseline")
                }
                _ => (Code::VariableChanged, "changed"),
            };
            let variable = before.or(after)?;
            Some(
                drift(code, target, format!("{} {what}", variable.subject()))
                    .about(&variable.key)
                    .showing(changes),
            )
        };
        self.comparison
            .paired(old, new)
            .filter_map(finding)
            .collect()
    }

    fn sets(&self) -> Vec<Finding> {
        let mut sides: BTreeMap<&SetName, (Option<&VariableSet>, Option<&VariableSet>)> =
            BTreeMap::new();
        for set in &self.baseline.sets {
            sides.entry(&set.name).or_default().0 = Some(set);
        }
        for set in &self.current.sets {
            sides.entry(&set.name).or_default().1 = Some(set);
        }
        let is_whole =
            self.baseline.selection.is_everything() && self.current.selection.is_everything();
        let matters = |(old, new): &(Option<&VariableSet>, Option<&VariableSet>)| {
            is_whole
                || self.pairs.iter().any(|(before, after)| {
                    old.is_some_and(|set| set.applies_to(before))
                        || new.is_some_and(|set| set.applies_to(after))
                })
        };
        let changed = sides
            .into_iter()
            .filter(|(_, sets)| self.has(Part::Sets) && matters(sets));
        let mut findings: Vec<_> = changed
            .flat_map(|(name, (old, new))| self.set(&Target::Set(name.clone()), old, new))
            .collect();
        if !findings.is_empty() {
            self.trace_effects(&mut findings);
        }
        findings
    }

    fn set(
        &self,
        target: &Target,
        old: Option<&VariableSet>,
        new: Option<&VariableSet>,
    ) -> Vec<Finding> {
        let (old, new) = match (old, new) {
            (Some(old), Some(new)) => (old, new),
            (None, _) => {
                return vec![drift(
                    Code::SetAdded,
                    target,
                    "The set is new, or newly applies".into(),
                )];
            }
            (_, None) => {
                return vec![drift(
                    Code::SetRemoved,
                    target,
                    "The set is gone, or no longer applies".into(),
                )];
            }
        };
        // Attachments to workspaces that only one side has say nothing about the set.
        let attached = |is_attached: &dyn Fn(&(&Workspace, &Workspace)) -> bool| {
            self.pairs
                .iter()
                .filter(|pair| is_attached(pair))
                .map(|(_, after)| after.name.clone())
                .collect()
        };
        let (before, after) = (
            attached(&|(before, _)| old.workspaces.contains(&before.name)),
            attached(&|(_, after)| new.workspaces.contains(&after.name)),
        );
        let changes = [
            old.attribute_changes(new),
            Change::among("projects", &old.projects, &new.projects),
            Change::among("workspaces", &before, &after),
        ]
        .concat();
        [
            by_subject(Code::SetChanged, target, &changes),
            self.variables(target, &old.variables, &new.variables),
        ]
        .concat()
    }

    /// Names, for each finding in a set, the workspaces whose effective values have changed through it.
    fn trace_effects(&self, findings: &mut [Finding]) {
        let mut effects: BTreeMap<(&SetName, Option<&str>), BTreeSet<&str>> = BTreeMap::new();
        for (old, new) in &self.pairs {
            self.comparison.renew();
            let mut winners = BTreeMap::new();
            for (index, effective) in [self.baseline.effective(old), self.current.effective(new)]
                .into_iter()
                .enumerate()
            {
                for rivals in effective {
                    winners
                        .entry(rivals.winner.variable.identity())
                        .or_insert([None, None])[index] = Some(rivals.winner)
                }
            }
            for ((_, key), sides) in winners {
                let sets: Vec<_> = sides
                    .iter()
                    .flatten()
                    .filter_map(|winner| winner.set)
                    .collect();
                let is_same = |[before, after]: [Option<&Variable>; 2]| {
                    before.zip(after).is_some_and(|(before, after)| {
                        self.comparison.is_same_value(before, after) != Some(false)
                    })
                };
                if sets.is_empty() || is_same(sides.map(|side| side.map(|winner| winner.variable)))
                {
                    continue;
                }
                for effect in sets
                    .into_iter()
                    .flat_map(|set| [(&set.name, None), (&set.name, Some(key))])
                {
                    effects.entry(effect).or_default().insert(&new.name);
                }
            }
        }
        for finding in findings {
            let Target::Set(name) = &finding.target else {
                continue;
            };
            let key = finding
                .name
                .as_deref()
                .filter(|_| finding.code != Code::SetChanged);
            let affected = effects.get(&(name, key)).filter(|_| {
                finding
                    .changes
                    .first()
                    .is_none_or(|change| change.subject != "description")
            });
            finding.affects = affected
                .into_iter()
                .flatten()
                .map(|&name| name.to_owned())
                .collect();
        }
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
