//! A migration's source in the target's terms: renamed, mapped, and with the supplied secrets filled in.

mod references;
mod remarks;
mod sets;

use std::collections::{BTreeMap, BTreeSet};

use references::References;

use super::choices::{Choices, Kind, SourceKind};
use super::supplied::idle_rotations;
use crate::format::map::NameMap;
use crate::format::secrets::{Holder, Secrets};
use crate::model::settings::Reference;
use crate::model::{Aspect, Candidate, Organization, Part, Target, Variable, Workspace};
use crate::plan::Overwrites;
use crate::plan::current::Current;
use crate::plan::desired::{
    Desired, DesiredState, DesiredVariable, DesiredVariables, DesiredWorkspace, Extent, Original,
    SourceLock, SourceState,
};
use crate::plan::draft::Draft;
use crate::{Code, Diagnostic};

/// Everything that a migration's `Desired` is made from.
pub(crate) struct Translation<'a, 'c> {
    pub source: &'a Organization,
    pub current: &'c Current,
    /// The target's name for each of the source's workspaces.
    pub pairs: &'a BTreeMap<String, String>,
    /// By the source's name, the state that is to be copied.
    pub states: &'a BTreeMap<String, SourceState>,
    pub map: &'a NameMap,
    pub secrets: &'a Secrets,
    pub choices: &'a Choices,
    pub source_kind: SourceKind,
    /// Whether the source shows which workspaces have state.
    pub shows_state: bool,
    /// The source's workspaces, each with a part that cannot be read on one of the ends.
    pub gaps: BTreeSet<(&'a str, Part)>,
}

fn lock_of(source: &Workspace) -> SourceLock {
    SourceLock {
        workspace_id: source.id.clone(),
        workspace_name: source.name.clone(),
        present: source.lock.clone(),
    }
}

impl<'a> Translation<'a, '_> {
    pub fn desired(&self, remarks: Draft) -> Desired<'a> {
        let mut desired = Desired {
            remarks,
            ..Desired::default()
        };
        if self.choices.unlock_source {
            for source in self.source.workspaces.values() {
                desired.source_unlocks.push((
                    Target::Workspace(self.pairs[&source.name].clone()),
                    lock_of(source),
                ));
            }
            return desired;
        }
        let mut references = References::new(self.current, self.map);
        for source in self.source.workspaces.values() {
            let wanted = self.workspace(source, &mut references, &mut desired.remarks);
            if let Some(project) = &wanted.project {
                let tags = desired.projects.entry(project.clone()).or_default();
                if self.choices.moves(Kind::Tags) {
                    tags.extend(source.inherited_tag_bindings.clone());
                }
            }
            self.mention_extras(&wanted, &mut desired.remarks);
            self.mention_inheritance(source, &wanted, &mut desired.remarks);
            desired.workspaces.push(wanted);
        }
        if self.choices.moves(Kind::Sets) {
            self.add_sets(&mut desired);
        }

        let notes = &mut desired.remarks.plan.notes;
        notes.extend(references.unmatched());
        notes.extend(self.secrets.unused(
            self.source,
            &Overwrites::of(self.choices.update_secrets, &self.choices.secrets_to_update),
        ));
        notes.extend(idle_rotations(&self.choices.secrets_to_update, self.source));
        let has_projects = self
            .source
            .workspaces
            .values()
            .any(|source| source.project.is_some());
        if has_projects && self.choices.moves(Kind::Project) && !self.current.has_projects() {
            notes.push(Diagnostic::note(
                Code::NotMigrated,
                "Projects stay behind: the target has none, or the token may not list them",
            ));
        }
        desired
    }

    fn is_restore(&self) -> bool {
        self.source_kind == SourceKind::OwnSnapshot
    }

    /// Which kinds of things a plan with no steps shows to be the same on both ends.
    pub fn compared(&self) -> Vec<Kind> {
        let is_live = self.source_kind == SourceKind::Server;
        let has = |part| {
            self.source.server.has_part(part) && (is_live || self.source.parts.contains(&part))
        };
        let is_compared = |kind: &Kind| match kind {
            _ if !self.choices.moves(*kind) => false,
            Kind::State => self.shows_state && self.choices.state != Some(false),
            Kind::Project => self.current.has_projects(),
            Kind::Sets => !self.choices.flatten_sets,
            Kind::Access => has(Part::Access),
            Kind::Triggers => has(Part::Triggers),
            Kind::Consumers => has(Part::Consumers),
            Kind::Notifications => has(Part::Notifications),
            Kind::Settings | Kind::Vcs | Kind::Tags | Kind::Variables => true,
        };
        Kind::ALL.into_iter().filter(is_compared).collect()
    }

    /// `None` where workspaces are to stay out of any particular project.
    fn project(&self, name: &str) -> Option<String> {
        if !self.choices.moves(Kind::Project) || !self.current.has_projects() {
            return None;
        }
        let name = self.map.translate(Reference::Project, name)?;
        Some(
            self.current
                .names
                .find(Reference::Project, name)
                .unwrap_or_else(|| name.to_owned()),
        )
    }

    fn workspace(
        &self,
        source: &'a Workspace,
        references: &mut References,
        remarks: &mut Draft,
    ) -> DesiredWorkspace<'a> {
        let (choices, name) = (self.choices, &self.pairs[&source.name]);
        let mut wanted = DesiredWorkspace {
            name: name.clone(),
            project: source
                .project
                .as_deref()
                .and_then(|project| self.project(project)),
            settings: references.settings(&source.settings, choices),
            state: self.state(source),
            original: Some(Original {
                effective: self.source.effective(source),
                has_sets: self.source.parts.contains(&Part::Sets),
                must_match: self.extent(),
            }),
            ..DesiredWorkspace::default()
        };
        if choices.moves(Kind::Tags) {
            (wanted.tags, wanted.tag_bindings) = (source.tags.clone(), source.tag_bindings.clone());
        }
        if choices.moves(Kind::Variables) {
            wanted.variables = self.variables(
                &Target::Workspace(name.clone()),
                self.stored_variables(source),
                &Target::Workspace(source.name.clone()),
                remarks,
            );
        }
        let moves =
            |part| choices.moves(Kind::of(part)) && !self.gaps.contains(&(&source.name, part));
        if moves(Part::Access) {
            for (team, access) in &source.access {
                if let Some((_, team)) = references.counterpart(Reference::Team, team) {
                    wanted.access.insert(team, access.clone());
                }
            }
        }
        if moves(Part::Triggers) {
            wanted.triggers =
                self.neighbours(name, &source.triggers, "The run trigger from", remarks);
        }
        if moves(Part::Consumers) {
            wanted.consumers =
                self.neighbours(name, &source.consumers, "The state consumer", remarks);
        }
        if moves(Part::Notifications) {
            wanted.notifications.clone_from(&source.notifications);
        }
        if choices.lock_source {
            wanted.source_lock = Some(lock_of(source));
        }
        wanted
    }

    fn extent(&self) -> Extent {
        match (
            self.choices.moves(Kind::Variables),
            self.choices.moves(Kind::Sets),
        ) {
            (false, _) => Extent::Nothing,
            (true, false) => Extent::OwnVariables,
            // A folder written by hand says nothing about the sets that the target has.
            (true, true) if self.source.is_written_by_hand() && self.source.sets.is_empty() => {
                Extent::OwnVariables
            }
            (true, true) if self.choices.flatten_sets => Extent::Flattened,
            (true, true) => Extent::Everything,
        }
    }

    fn state(&self, source: &Workspace) -> DesiredState {
        let may_stay_behind =
            !self.shows_state || source.claims_state && !self.choices.moves(Kind::State);
        match self.states.get(&source.name) {
            Some(state) => DesiredState::Copy(state.clone()),
            None if may_stay_behind && !self.choices.forgoes_state() => DesiredState::Elsewhere,
            None => DesiredState::Unsaid,
        }
    }

    /// The target's names for `others`, which the workspace that will be called `name` is linked to.
    fn neighbours(
        &self,
        name: &str,
        others: &BTreeSet<String>,
        link: &str,
        remarks: &mut Draft,
    ) -> BTreeSet<String> {
        let mut found = BTreeSet::new();
        for other in others {
            let on_target = || {
                self.current.names.find(
                    Reference::Workspace,
                    self.map
                        .translate(Reference::Workspace, other)
                        .unwrap_or(other),
                )
            };
            match self.pairs.get(other).cloned().or_else(on_target) {
                Some(counterpart) if counterpart == name => {}
                Some(counterpart) => found.extend([counterpart]),
                None => {
                    let summary =
                        format!("{link} {other} stays behind: the target has no such workspace");
                    remarks.stays_behind(&Target::Workspace(name.to_owned()), summary);
                }
            }
        }
        found
    }

    /// The variables that the counterpart is to store itself, each with where the source has it.
    fn stored_variables(&self, source: &'a Workspace) -> Vec<(Holder, &'a Variable)> {
        let own = Holder::workspace(&source.name);
        if !self.choices.flatten_sets {
            return source
                .variables
                .iter()
                .map(|variable| (own.clone(), variable))
                .collect();
        }
        let holder = |winner: &Candidate| {
            winner
                .set
                .map_or_else(|| own.clone(), |set| Holder::set(&set.name))
        };
        self.source
            .effective(source)
            .iter()
            .map(|rivals| (holder(&rivals.winner), rivals.winner.variable))
            .collect()
    }

    /// Whatever else `target` stores is unlisted. `described` is its name in the source. A secret that is supplied
    /// for a workspace beats that of the set which holds it.
    fn variables(
        &self,
        target: &Target,
        sources: Vec<(Holder, &Variable)>,
        described: &Target,
        remarks: &mut Draft,
    ) -> DesiredVariables {
        let stored = self.current.organization.variables_in(target);
        let mut desired = DesiredVariables::new();
        for variable in stored {
            if self
                .source
                .says(described, Aspect::Variables(variable.category.clone()))
            {
                desired.insert(variable.subject(), DesiredVariable::Unlisted);
            }
        }
        let taken: BTreeSet<_> = sources.iter().map(|(_, source)| source.subject()).collect();
        let own = match described {
            Target::Workspace(name) => Some(Holder::workspace(name)),
            _ => None,
        };
        for (holder, source) in sources {
            let holders: Vec<_> = own.iter().chain([&holder]).cloned().collect();
            let variable = self
                .secrets
                .fill(source, &holders, &taken, &mut remarks.plan.notes);
            desired.insert(source.subject(), DesiredVariable::Copy { variable, holder });
        }
        desired
    }
}
