//! Planning projects, and workspaces' settings and tags.

use std::collections::BTreeMap;

use serde_json::Value as Json;

use super::translate::Wanted;
use super::{Draft, Inputs, Kind};
use crate::diff::Change;
use crate::model::settings::{Reference, SETTINGS, Setting, Settings, Stage};
use crate::model::{Capabilities, Configuration, Target, Workspace};
use crate::plan::step::Action;
use crate::text::listed;
use crate::{Code, Diagnostic};

impl Inputs<'_> {
    pub(super) fn plan_projects(&self, wanted: &Wanted, draft: &mut Draft) {
        let mut missing: BTreeMap<&String, BTreeMap<_, _>> = BTreeMap::new();
        for workspace in &wanted.workspaces {
            if let Some(project) = workspace
                .project
                .as_ref()
                .filter(|project| self.destination.names.find(Reference::Project, project).is_none())
            {
                missing.entry(project).or_default().extend(
                    workspace.inherited_tag_bindings.clone().into_iter().filter(|_| self.choices.moves(Kind::Tags)),
                );
            }
        }
        for (name, tags) in missing {
            let changes = Change::between("tag-bindings", &BTreeMap::new(), &tags);
            draft.plan.add(&Target::Project(name.clone()), "create the project", Action::CreateProject(tags), changes);
        }
        if self.choices.moves(Kind::Project)
            && self.destination.auto_destroying_projects.is_none()
            && self.source.workspaces.values().any(|source| source.project.is_some())
        {
            draft.plan.notes.push(Diagnostic::note(
                Code::NotMigrated,
                "Projects stay behind: the target has none, or the token may not list them",
            ));
        }
    }

    pub(super) fn plan_settings(
        &self,
        target: &Target,
        wanted: &Workspace,
        existing: Option<&Workspace>,
        draft: &mut Draft,
    ) {
        let present = existing.map(|existing| &existing.settings);
        let stage = |stage| to_write(&wanted.settings, present, stage, &self.destination.organization.server);
        let changes = |settings: &Settings| -> Vec<Change> {
            let before = |setting: &Setting| {
                present.map_or(setting.default.clone(), |present| present.get(setting.name).clone())
            };
            settings
                .iter()
                .flat_map(|(setting, value)| Change::between(setting.name, &before(setting), value))
                .collect()
        };
        let only = |settings| Configuration { settings, ..Configuration::default() };

        let (tags, tag_changes) = self.missing_tags(wanted, existing);
        let project =
            wanted.project.clone().filter(|project| existing.is_none_or(|existing| !existing.is_in_project(project)));
        let moved = Change::between(
            "project",
            &existing.and_then(|existing| existing.project.as_ref()).filter(|_| project.is_some()),
            &project.as_ref(),
        );
        if existing.is_none() {
            let settings = stage(Stage::Always)
                .iter()
                .chain(stage(Stage::AtCreation).iter())
                .map(|(setting, value)| (setting, value.clone()))
                .collect();
            let changes = [moved, changes(&settings), tag_changes].concat();
            draft.plan.add(
                target,
                "create the workspace",
                Action::CreateWorkspace(Configuration { project, settings, ..tags }),
                changes,
            );
        } else {
            let (mut settings, present_name) = (stage(Stage::Always), self.destination.present_names.get(&wanted.name));
            // A tag pattern rules out the other kinds of trigger, so it has to go when they come.
            let is_tag_pattern = |setting: &&Setting| {
                setting.name == "vcs-repo.tags-regex" && wanted.settings.reports("vcs-repo.identifier")
            };
            let is_dropped = |setting: &&Setting| {
                wanted.settings.get(setting.name).is_null()
                    && present.is_some_and(|present| present.get(setting.name).is_string())
            };
            SETTINGS
                .iter()
                .filter(is_tag_pattern)
                .filter(is_dropped)
                .for_each(|setting| settings.set(setting, Json::Null));
            let changes = [
                present_name.map(|old| Change::between("name", old, &wanted.name)).unwrap_or_default(),
                moved,
                changes(&settings),
            ]
            .concat();
            if !changes.is_empty() || !settings.is_empty() {
                let name = present_name.map(|_| wanted.name.clone());
                draft.plan.add(
                    target,
                    "change settings",
                    Action::Configure(Configuration { name, project, ..only(settings) }),
                    changes,
                );
            }
            if !tag_changes.is_empty() {
                draft.plan.add(target, "add tags", Action::AddTags(tags), tag_changes);
            }
        }

        let key = stage(Stage::SshKey);
        if !key.is_empty() {
            draft.plan.add(
                target,
                "set the SSH key",
                Action::SetSshKey(key.get("ssh-key").as_str().map(str::to_owned)),
                changes(&key),
            );
        }
        let repository = stage(Stage::Vcs);
        let disconnects = wanted.settings.get("vcs-repo.identifier").is_null();
        if disconnects && !self.is_restore() && !repository.is_empty() {
            draft.stays_behind(target, "Only the target has a repository, and it stays connected".into());
        } else if !repository.is_empty() {
            let changes = changes(&repository);
            draft.plan.add(
                target,
                if disconnects { "disconnect the repository" } else { "connect the repository" },
                Action::GoLive(only(repository)),
                changes,
            );
        }

        // Calling a destroy off needs no permission, and waits for nothing.
        let (destroy, is_imposed) =
            (stage(Stage::AutoDestroy), self.mention_auto_destroy(target, wanted, existing, draft));
        let schedules = is_imposed
            || wanted.settings.iter().any(|(setting, value)| setting.stage == Stage::AutoDestroy && value.is_string());
        if !destroy.is_empty() && (self.choices.auto_destroy || !schedules) {
            let changes = changes(&destroy);
            let action = if schedules || existing.is_none() { Action::GoLive } else { Action::Configure };
            draft.plan.add(target, "change auto-destroy", action(only(destroy)), changes);
        }
        self.mention_inheritance(target, wanted, existing, draft);
        if let Some(present) = present {
            self.mention_other_defaults(target, &wanted.settings, present, draft);
        }
    }

    fn missing_tags(&self, wanted: &Workspace, existing: Option<&Workspace>) -> (Configuration, Vec<Change>) {
        let mut missing = Configuration::default();
        if !self.choices.moves(Kind::Tags) {
            return (missing, Vec::new());
        }
        let present = existing.cloned().unwrap_or_default();
        missing.tags = &wanted.tags - &present.tags;
        missing.tag_bindings = wanted
            .tag_bindings
            .clone()
            .into_iter()
            .filter(|(key, value)| present.tag_bindings.get(key) != Some(value))
            .collect();
        let replaced: BTreeMap<_, _> =
            present.tag_bindings.into_iter().filter(|(key, _)| missing.tag_bindings.contains_key(key)).collect();
        let changes = [
            Change::among("tags", &Default::default(), &missing.tags),
            Change::between("tag-bindings", &replaced, &missing.tag_bindings),
        ]
        .concat();
        (missing, changes)
    }

    /// What a workspace inherits is its organization's or its project's, and those do not move.
    fn mention_inheritance(
        &self,
        target: &Target,
        wanted: &Workspace,
        existing: Option<&Workspace>,
        draft: &mut Draft,
    ) {
        if self.source.is_same_as(&self.destination.organization) {
            return;
        }
        let mode = wanted.settings.iter().find(|(setting, mode)| {
            setting.name == "execution-mode" && wanted.settings.inherits(setting) && *mode != "remote"
        });
        if let (Some((_, mode)), None) = (mode, existing) {
            draft.stays_behind(
                target,
                format!("execution-mode stays inherited, so it is {mode} here only if the target's default is"),
            );
        }
        let has_project = wanted
            .project
            .as_ref()
            .is_some_and(|project| self.destination.names.find(Reference::Project, project).is_some());
        let lacks = |(key, value): &(&String, &String)| {
            existing.is_none_or(|existing| existing.inherited_tag_bindings.get(*key) != Some(value))
        };
        let tags = listed(wanted.inherited_tag_bindings.iter().filter(lacks).map(|(key, _)| key));
        if has_project && !tags.is_empty() && self.choices.moves(Kind::Tags) {
            draft.stays_behind(
                target,
                format!("The target's project exists, and is not given the tags of the source's: {tags}"),
            );
        }
    }

    /// Returns whether the target's project destroys idle workspaces.
    fn mention_auto_destroy(
        &self,
        target: &Target,
        wanted: &Workspace,
        existing: Option<&Workspace>,
        draft: &mut Draft,
    ) -> bool {
        let schedules =
            wanted.settings.iter().any(|(setting, value)| setting.stage == Stage::AutoDestroy && value.is_string());
        if schedules && !self.choices.auto_destroy {
            draft.stays_behind(
                target,
                "Auto-destroy stays behind, since it schedules a destroy. --auto-destroy copies it".into(),
            );
        }
        let project = wanted
            .project
            .as_ref()
            .or(existing.and_then(|existing| existing.project.as_ref()))
            .map_or("Default Project", String::as_str);
        let final_settings = if self.choices.auto_destroy {
            Some(&wanted.settings)
        } else {
            existing.map(|existing| &existing.settings)
        };
        let inherits = final_settings.is_none_or(|settings| *settings.get("inherits-project-auto-destroy") == true);
        let idle = self.destination.auto_destroying_projects.as_ref().and_then(|projects| projects.get(project));
        if let Some(idle) = idle.filter(|_| inherits) {
            let warning = Diagnostic::warning(
                Code::SideEffect,
                format!(
                    "The target's project \"{project}\" destroys a workspace's resources after {idle} without activity"
                ),
            );
            draft
                .plan
                .notes
                .push(warning.source(target).help("Change that in the project, or map the project to another."));
        }
        idle.is_some()
    }

    fn mention_other_defaults(&self, target: &Target, wanted: &Settings, present: &Settings, draft: &mut Draft) {
        for (setting, value) in wanted.iter() {
            let is_moved = setting.stage == Stage::Always || self.choices.auto_destroy;
            if is_moved && wanted.inherits(setting) && present.inherits(setting) && value != present.get(setting.name) {
                draft.stays_behind(
                    target,
                    format!(
                        "{} stays inherited, which makes it {} here and not {value}",
                        setting.name,
                        present.get(setting.name)
                    ),
                );
            }
        }
    }
}

/// The settings of one stage that have to be sent. `present` is `None` for a new workspace.
fn to_write(wanted: &Settings, present: Option<&Settings>, stage: Stage, server: &Capabilities) -> Settings {
    let supports = |name: &str| server.has_setting(name);
    // An inherited value is not sent, or it would be pinned: unless the target knows no inheritance.
    let is_sendable = |(setting, _): &(&'static Setting, &Json)| {
        setting.stage == stage
            && supports(setting.name)
            && !(wanted.inherits(setting) && setting.inherited_when.is_some_and(|(flag, _)| supports(flag)))
    };
    let differs = |setting: &Setting, value: &Json| match present {
        Some(present) => present.get(setting.name) != value || present.inherits(setting) && !value.is_null(),
        // A server's defaults can differ from the usual ones, so a new workspace gets every value.
        None => *value != setting.default || stage == Stage::Always && !value.is_null(),
    };
    let candidates: Vec<_> = wanted.iter().filter(is_sendable).collect();
    let is_bound =
        |setting: &Setting| stage == Stage::Vcs || setting.inherited_when.is_some() || setting.is_inheritance_flag();
    // The parts of a repository, and a flag and the value that it governs, only make sense together.
    let sends_bound = candidates.iter().any(|(setting, value)| is_bound(setting) && differs(setting, value));
    let mut settings: Settings = candidates
        .into_iter()
        .filter(|(setting, value)| differs(setting, value) || sends_bound && is_bound(setting) && !value.is_null())
        .map(|(setting, value)| (setting, value.clone()))
        .collect();

    // Switching between the two kinds of connection means clearing the other.
    let replaced = present.into_iter().flat_map(Settings::iter).filter(|(setting, value)| {
        stage == Stage::Vcs
            && sends_bound
            && setting.stage == stage
            && setting.refers_to.is_some()
            && value.is_string()
            && wanted.get(setting.name).is_null()
    });
    replaced.for_each(|(setting, _)| settings.set(setting, Json::Null));
    settings
}
