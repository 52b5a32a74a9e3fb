//! Making an organization match a folder or a snapshot, or a chosen part of one.

mod sets;
mod variables;
mod workspaces;

use std::collections::{BTreeMap, BTreeSet};

use super::supplied::idle_rotations;
use crate::format::secrets::Secrets;
use crate::model::settings::Reference;
use crate::model::{Organization, Part, Selector, Target, Topic, What, Workspace};
use crate::plan::{Current, Desired, Policy, Prune};
use crate::remedy::Remedy;
use crate::text::{counted, listed};
use crate::{Code, Diagnostic};

/// Everything that an apply's `Desired` is made from.
pub(crate) struct Application<'a> {
    pub source: &'a Organization,
    pub current: &'a Current,
    pub policy: &'a Policy<'a>,
    pub secrets: &'a Secrets,
    pub secrets_to_update: &'a [String],
    /// Empty chooses everything.
    pub selectors: &'a [Selector],
}

/// An [`Application`] under way.
struct Applier<'a> {
    application: &'a Application<'a>,
    /// By the source's name, what the server has for each workspace, perhaps under another name.
    counterparts: BTreeMap<&'a str, &'a Workspace>,
    /// The workspaces that this plan creates.
    created: BTreeSet<&'a str>,
    /// How many variables, tags and attachments a prune would look at.
    extras: usize,
    /// Whether a selector asks for one of those to go.
    is_extra_named: bool,
    desired: Desired<'static>,
}

impl Application<'_> {
    pub fn desired(&self) -> Desired<'static> {
        let mut applier = Applier {
            application: self,
            counterparts: self.counterparts(),
            created: BTreeSet::new(),
            extras: 0,
            is_extra_named: false,
            desired: Desired::default(),
        };
        for workspace in self.source.workspaces.values() {
            applier.add_workspace(workspace);
        }
        for set in &self.source.sets {
            applier.add_set(set);
        }
        if self.prunes() {
            applier.mention_what_is_never_deleted();
        }

        let mut desired = applier.desired;
        if !self.prunes() && applier.extras > 0 {
            let extras = counted(applier.extras, "thing");
            let summary = format!(
                "The server also has {extras} that the files lack: variables, tags or attachments"
            );
            let note = Diagnostic::note(Code::NotCompared, summary).remedy(Remedy::PruneExtras);
            // Someone who names an addition wants it gone, and must not be told that all is well.
            desired.remarks.plan.notes.push(if applier.is_extra_named {
                note.into_error()
            } else {
                note
            });
        }
        let notes = &mut desired.remarks.plan.notes;
        let others: Vec<_> = self
            .source
            .parts
            .iter()
            .filter(|part| **part != Part::Sets)
            .collect();
        if !others.is_empty() {
            let summary = format!("These are not applied: {}", listed(others));
            notes.push(
                Diagnostic::note(Code::NotCompared, summary)
                    .help("`tfvarsync migrate` restores them."),
            );
        }
        notes.extend(self.secrets.unused(self.source, &self.policy.overwrites));
        notes.extend(idle_rotations(self.secrets_to_update, self.source));
        desired
    }

    /// By ID, which only a snapshot has, and otherwise by name.
    fn counterparts(&self) -> BTreeMap<&str, &Workspace> {
        let present = &self.current.organization.workspaces;
        let by_id: BTreeMap<_, _> = present.values().map(|found| (&found.id, found)).collect();
        let known: BTreeSet<_> = self
            .source
            .workspaces
            .values()
            .map(|workspace| &workspace.id)
            .collect();
        let mut counterparts = BTreeMap::new();
        for workspace in self.source.workspaces.values() {
            let namesake = present
                .get(&workspace.name)
                .filter(|found| !known.contains(&found.id));
            if let Some(found) = by_id.get(&workspace.id).copied().or(namesake) {
                counterparts.insert(workspace.name.as_str(), found);
            }
        }
        counterparts
    }

    fn prunes(&self) -> bool {
        self.policy.prune != Prune::Nothing
    }

    /// Whether a selector chooses an addition by its name, or as an addition. A glob may just happen to match.
    fn names_addition(&self, target: &Target, code: Code, topic: &Topic) -> bool {
        self.selectors.iter().any(|selector| {
            let is_specific = match &selector.what {
                What::Keys(_, key) => !key.contains(['*', '?']),
                What::Code(code) => *code == Code::VariableAdded,
                What::Setting(_) => true,
                What::Everything => false,
            };
            is_specific && selector.selects(target, code, topic)
        })
    }

    /// `code` is what an audit against the source would call the difference.
    fn selects(&self, target: &Target, code: Code, topic: &Topic) -> bool {
        self.selectors.is_empty()
            || self
                .selectors
                .iter()
                .any(|selector| selector.selects(target, code, topic))
    }
}

impl Applier<'_> {
    /// Notes that the server has `count` more tags or attachments under `attribute`. `names` are its holder's.
    fn count_extras(&mut self, count: usize, names: [&Target; 2], attribute: &str) {
        let topic = Topic::Setting(attribute.to_owned());
        let is_named = |target| {
            self.application
                .names_addition(target, Code::SettingChanged, &topic)
        };
        self.is_extra_named |= count > 0 && names.into_iter().any(is_named);
        self.extras += count;
    }

    /// The server's name for a project, which is created if need be. `None` if the server has no projects.
    fn project(&mut self, name: &str, tags: &BTreeMap<String, String>) -> Option<String> {
        let current = self.application.current;
        if !current.has_projects() {
            return None;
        }
        let name = current
            .names
            .find(Reference::Project, name)
            .unwrap_or(name.to_owned());
        self.desired
            .projects
            .entry(name.clone())
            .or_default()
            .extend(tags.clone());
        Some(name)
    }

    fn mention_what_is_never_deleted(&mut self) {
        let Application {
            source, current, ..
        } = self.application;
        let present = &current.organization;
        let described: BTreeSet<_> = self
            .counterparts
            .values()
            .map(|workspace| &workspace.name)
            .collect();
        let mut extras = Vec::new();
        for workspace in present
            .workspaces
            .values()
            .filter(|found| source.selection.matches(found))
        {
            if !described.contains(&workspace.name) {
                let target = Target::Workspace(workspace.name.clone());
                extras.push((
                    target,
                    Code::WorkspaceAdded,
                    Remedy::DeleteWorkspace(workspace.name.clone()),
                ));
            }
        }
        for set in &present.sets {
            let is_described = source
                .sets
                .iter()
                .any(|known| known.id == set.id || known.name == set.name);
            let is_covered = source.selection.is_everything()
                || self
                    .counterparts
                    .values()
                    .any(|found| set.applies_to(found));
            if !is_described && is_covered && source.parts.contains(&Part::Sets) {
                let target = Target::Set(set.name.clone());
                extras.push((
                    target.clone(),
                    Code::SetAdded,
                    Remedy::DeleteSet(present.address_for_flags(&target)),
                ));
            }
        }
        for (target, code, remedy) in extras {
            if self.application.selects(&target, code, &Topic::Whole) {
                let note = Diagnostic::note(
                    Code::NotCompared,
                    format!("The {target} is not in the files, and is not deleted"),
                );
                self.desired.remarks.plan.notes.push(note.remedy(remedy));
            }
        }
    }
}
