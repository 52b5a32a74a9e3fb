//! The source in the target's terms: renamed, mapped, and with the supplied secrets filled in.

use std::collections::{BTreeMap, BTreeSet};

use super::{Draft, Inputs, Kind};
use crate::format::map::NameMap;
use crate::format::secrets::Holder;
use crate::hcl::render;
use crate::model::capabilities::Syntax;
use crate::model::settings::{Reference, SETTINGS, Settings, Stage};
use crate::model::{Candidate, SetName, Target, Variable, VariableSet, Workspace};
use crate::text::listed;
use crate::{Code, Diagnostic};

/// What the target should come to hold.
pub(super) struct Wanted {
    /// In the order of the source's.
    pub workspaces: Vec<Workspace>,
    /// Each with its name on the source.
    pub sets: Vec<(SetName, VariableSet)>,
}

type Unmatched = BTreeSet<(Reference, String)>;

impl Inputs<'_> {
    pub(super) fn translate(&self, draft: &mut Draft) -> Wanted {
        let mut unmatched = Unmatched::new();
        let workspaces: Vec<_> =
            self.source.workspaces.values().map(|source| self.workspace(source, &mut unmatched, draft)).collect();
        let moves_sets = self.choices.moves(Kind::Sets) && !self.choices.flatten_sets;
        let sets = self
            .source
            .sets
            .iter()
            .filter(|_| moves_sets)
            .filter_map(|set| Some((set.name.clone(), self.set(set, &workspaces, draft)?)))
            .collect();
        if !unmatched.is_empty() {
            draft.plan.notes.push(self.no_counterpart(&unmatched));
        }
        self.mention_unused_secrets(draft);
        Wanted { workspaces, sets }
    }

    /// `None` where workspaces are to stay out of any particular project.
    fn project(&self, name: &str) -> Option<String> {
        let has_projects = self.choices.moves(Kind::Project) && self.destination.auto_destroying_projects.is_some();
        let name = self.map.translate(Reference::Project, name).filter(|_| has_projects)?;
        Some(self.destination.names.find(Reference::Project, name).unwrap_or_else(|| name.to_owned()))
    }

    fn workspace(&self, source: &Workspace, unmatched: &mut Unmatched, draft: &mut Draft) -> Workspace {
        let name = self.pairs[&source.name].clone();
        let target = Target::Workspace(name.clone());
        let teams = source.access.iter().filter(|_| self.choices.moves(Kind::Access));
        let access = teams
            .filter_map(|(team, access)| Some((self.counterpart(Reference::Team, team, unmatched)?.1, access.clone())))
            .collect();
        let mut neighbours = |names: &BTreeSet<String>, kind, what: &str| {
            let mut found = BTreeSet::new();
            for other in names.iter().filter(|_| self.choices.moves(kind)) {
                match self
                    .pairs
                    .get(other)
                    .cloned()
                    .or_else(|| self.destination.names.find(Reference::Workspace, other))
                {
                    Some(other) => found.extend((other != name).then_some(other)),
                    None => draft.stays_behind(
                        &target,
                        format!("{what} {other} stays behind: the target has no such workspace"),
                    ),
                }
            }
            found
        };
        let mut wanted = Workspace {
            triggers: neighbours(&source.triggers, Kind::Triggers, "The run trigger from"),
            consumers: neighbours(&source.consumers, Kind::Consumers, "The state consumer"),
            project: source.project.as_deref().and_then(|project| self.project(project)),
            settings: self.settings(&source.settings, unmatched),
            variables: self
                .stored_variables(source)
                .iter()
                .map(|(holder, variable)| self.supplied(holder, Some(source), variable, draft))
                .collect(),
            access,
            name,
            ..source.clone()
        };
        self.fit_workspace(&mut wanted, draft);
        wanted
    }

    /// The variables that the counterpart is to store itself, each with where the source has it.
    pub(super) fn stored_variables<'s>(&'s self, source: &'s Workspace) -> Vec<(Holder, &'s Variable)> {
        if !self.choices.flatten_sets {
            return source.variables.iter().map(|variable| (Holder::workspace(&source.name), variable)).collect();
        }
        let holder = |winner: &Candidate| {
            winner.set.map_or_else(|| Holder::workspace(&source.name), |set| Holder::set(&set.name))
        };
        self.source.effective(source).iter().map(|rivals| (holder(&rivals.winner), rivals.winner.variable)).collect()
    }

    /// The variable, with its text if that is withheld and somebody has supplied it.
    fn supplied(
        &self,
        holder: &Holder,
        workspace: Option<&Workspace>,
        variable: &Variable,
        draft: &mut Draft,
    ) -> Variable {
        let holders = workspace.map(|workspace| Holder::workspace(&workspace.name)).into_iter().chain([holder.clone()]);
        let mut values =
            holders.filter_map(|holder| self.secrets.0.get(&(holder, variable.category.clone(), variable.key.clone())));
        let text = match (&variable.text, values.next()) {
            (None, Some(value)) if variable.is_expression() => Some(render::expanded(value)),
            (None, Some(value)) if value.as_str().is_none() => {
                let problem = Diagnostic::error(
                    Code::WrongType,
                    format!("The secret for {} in {holder} must be a string", variable.subject()),
                );
                draft.plan.notes.push(problem.help("Put it in quotes."));
                None
            }
            (None, Some(value)) => value.as_str().map(str::to_owned),
            (text, _) => text.clone(),
        };
        // Once its text is known, the version that stood in for it says nothing more.
        let mut supplied =
            Variable { version: variable.version.clone().filter(|_| text.is_none()), text, ..variable.clone() };
        // What a person supplies is the value itself, not the source server's spelling of it.
        if variable.text.is_none() && variable.syntax == Syntax::Pasted {
            supplied.syntax = Syntax::ByFlag;
        }
        supplied
    }

    /// The target's kind and name for something. `None` if the map drops it or nothing matches.
    fn counterpart(&self, kind: Reference, name: &str, unmatched: &mut Unmatched) -> Option<(Reference, String)> {
        let mapped = self.map.translate(kind, name);
        // The token may be unable to list what the map names by ID.
        let by_id = |kind: Reference, mapped: &str| (mapped != name && kind.is_id(mapped)).then(|| mapped.to_owned());
        let found = kind.alternatives().into_iter().find_map(|kind| {
            Some((kind, self.destination.names.find(kind, mapped?).or_else(|| by_id(kind, mapped?))?))
        });
        // Agent mode cannot do without a pool.
        if found.is_none() && (mapped.is_some() || kind == Reference::AgentPool) {
            unmatched.insert((kind, name.to_owned()));
        }
        found
    }

    fn settings(&self, source: &Settings, unmatched: &mut Unmatched) -> Settings {
        let server = &self.destination.organization.server;
        let mut settings = Settings::default();
        let mut drops_repository = false;
        for (setting, value) in source.iter().filter(|(setting, _)| {
            self.choices.moves(if setting.stage == Stage::Vcs { Kind::Vcs } else { Kind::Settings })
        }) {
            if let ("terraform-version", Some(version)) = (setting.name, value.as_str()) {
                settings.set(setting, self.map.terraform_version(version).into());
                continue;
            }
            let Some((kind, name)) = setting.refers_to.zip(value.as_str()).filter(|_| {
                server.has_setting(setting.name)
                    || setting.stage == Stage::Vcs && server.has_setting("vcs-repo.identifier")
            }) else {
                // The other kind of VCS connection may have taken this place already.
                if !settings.reports(setting.name) {
                    settings.set(setting, value.clone());
                }
                continue;
            };
            // An inherited pool is the target organization's own affair, if it knows inheritance.
            let may_inherit = setting.inherited_when.is_some_and(|(flag, _)| server.has_setting(flag));
            let counterpart =
                if source.inherits(setting) && may_inherit { None } else { self.counterpart(kind, name, unmatched) };
            drops_repository |= counterpart.is_none() && setting.stage == Stage::Vcs;
            if let Some((kind, name)) = counterpart {
                SETTINGS
                    .iter()
                    .filter(|setting| setting.refers_to == Some(kind))
                    .for_each(|setting| settings.set(setting, name.as_str().into()));
            }
        }
        // A source without a repository is matched too, unless repositories are left alone.
        let identifier =
            SETTINGS.iter().filter(|setting| setting.name == "vcs-repo.identifier" && self.choices.moves(Kind::Vcs));
        identifier.for_each(|setting| settings.set(setting, source.get(setting.name).clone()));
        settings
            .iter()
            .filter(|(setting, _)| !drops_repository || setting.stage != Stage::Vcs)
            .map(|(setting, value)| (setting, value.clone()))
            .collect()
    }

    /// `None` for a set that applies to none of the migrated workspaces, unless a whole organization is restored.
    fn set(&self, source: &VariableSet, wanted: &[Workspace], draft: &mut Draft) -> Option<VariableSet> {
        let mut set =
            VariableSet { id: String::new(), projects: BTreeSet::new(), workspaces: BTreeSet::new(), ..source.clone() };
        let members: Vec<_> =
            self.source.workspaces.values().zip(wanted).filter(|(workspace, _)| source.applies_to(workspace)).collect();
        for (workspace, counterpart) in members.iter().filter(|_| !source.global) {
            // Where the project does not move, an attachment to the workspace takes its place.
            let by_project = workspace.project.as_ref().is_some_and(|project| source.projects.contains(project));
            set.projects.extend(counterpart.project.clone().filter(|_| by_project));
            if source.workspaces.contains(&workspace.name) || counterpart.project.is_none() {
                set.workspaces.insert(counterpart.name.clone());
            }
        }
        set.name.project = source.name.project.as_deref().and_then(|project| self.project(project));
        if self.is_restore() && self.source.selection.is_everything() {
            set.projects.extend(
                source.projects.iter().filter_map(|project| self.destination.names.find(Reference::Project, project)),
            );
        } else {
            members.first()?;
        }
        set.variables = source
            .variables
            .iter()
            .map(|variable| self.supplied(&Holder::set(&source.name), None, variable, draft))
            .collect();
        Some(set)
    }

    fn no_counterpart(&self, unmatched: &Unmatched) -> Diagnostic {
        let offers: BTreeMap<_, _> = unmatched
            .iter()
            .map(|(kind, _)| {
                (kind.noun(), listed(kind.alternatives().into_iter().flat_map(|kind| self.destination.names.all(kind))))
            })
            .collect();
        let offers = offers.iter().map(|(noun, names)| {
            format!("The target's {noun}s: {}", if names.is_empty() { "none that the token can see" } else { names })
        });
        let things = listed(unmatched.iter().map(|(kind, name)| format!("{} \"{name}\"", kind.noun())));
        Diagnostic::error(Code::Unmatched, format!("The target has no counterpart for {things}"))
            .detail(offers.collect::<Vec<_>>().join("\n"))
            .help(format!(
                "Fill in the target's names or IDs, or null to go without, and pass the file with --map:\n{}",
                NameMap::blanks(unmatched)
            ))
    }

    /// Probably a slip of the keyboard, which would otherwise show only as a missing secret.
    fn mention_unused_secrets(&self, draft: &mut Draft) {
        let mut known = BTreeSet::new();
        for workspace in self.source.workspaces.values().filter(|_| !self.secrets.0.is_empty()) {
            for Candidate { variable, set, .. } in
                self.source.effective(workspace).iter().flat_map(|rivals| rivals.candidates())
            {
                let holders =
                    [Holder::workspace(&workspace.name)].into_iter().chain(set.map(|set| Holder::set(&set.name)));
                known.extend(holders.map(|holder| (holder, variable.category.clone(), variable.key.clone())));
            }
        }
        let unused = self.secrets.0.keys().filter(|entry| !known.contains(*entry));
        draft.plan.notes.extend(unused.map(|(holder, category, key)| {
            Diagnostic::warning(
                Code::Undeclared,
                format!(
                    "A secret was given for {} in {holder}, which this migration does not have",
                    category.subject(key)
                ),
            )
        }));
    }
}
