//! Planning projects, and workspaces' settings and tags.

use std::collections::BTreeMap;

use serde_json::Value as Json;

use super::desired::{DesiredWorkspace, Tags};
use super::draft::Draft;
use super::policy::{Planner, Prune};
use super::step::Action;
use super::tags;
use crate::diff::Change;
use crate::model::settings::{Reference, Setting, Settings, Stage};
use crate::model::{Capabilities, Configuration, Target, Workspace};
use crate::remedy::Remedy;
use crate::{Code, Diagnostic};

/// One workspace, as it is and as it should be.
struct Sides<'a> {
    planner: &'a Planner<'a>,
    target: &'a Target,
    wanted: &'a DesiredWorkspace<'a>,
    existing: Option<&'a Workspace>,
}

impl Planner<'_> {
    pub(super) fn plan_projects(&self, projects: &BTreeMap<String, Tags>, draft: &mut Draft) {
        for (name, tags) in projects {
            if self.current.names.find(Reference::Project, name).is_none() {
                let changes = Change::between("tag-bindings", &Tags::new(), tags);
                draft.plan.add(
                    &Target::Project(name.clone()),
                    Action::CreateProject(tags.clone()),
                    changes,
                );
            }
        }
    }

    pub(super) fn plan_settings(
        &self,
        target: &Target,
        wanted: &DesiredWorkspace,
        existing: Option<&Workspace>,
        draft: &mut Draft,
    ) {
        let sides = Sides {
            planner: self,
            target,
            wanted,
            existing,
        };
        match existing {
            None => sides.create(draft),
            Some(existing) => sides.configure(existing, draft),
        }
        let key = sides.to_write(Stage::SshKey);
        if !key.is_empty() {
            draft.plan.add(
                target,
                Action::SetSshKey(key.get("ssh-key").as_str().map(str::to_owned)),
                sides.changes(&key),
            );
        }
        sides.plan_repository(draft);
        sides.plan_auto_destroy(draft);
        if let Some(existing) = existing
            && wanted.original.is_some()
        {
            sides.mention_other_defaults(&existing.settings, draft);
        }
        for change in sides.changes(&sides.to_write(Stage::Never)) {
            draft.stays_behind(
                target,
                format!(
                    "{} stays as it is on the target: once it is on, it cannot be undone",
                    change.subject
                ),
            );
        }
    }
}

impl Sides<'_> {
    fn create(&self, draft: &mut Draft) {
        let mut settings = self.to_write(Stage::Always);
        for (setting, value) in self.to_write(Stage::AtCreation).iter() {
            settings.set(setting, value.clone());
        }
        let (tags, tag_changes) = tags::missing(self.wanted, None);
        let project = self.wanted.project.clone();
        let changes = [
            Change::between("project", &None, &project),
            self.changes(&settings),
            tag_changes,
        ]
        .concat();
        draft.plan.add(
            self.target,
            Action::CreateWorkspace(Configuration {
                project,
                settings,
                ..tags
            }),
            changes,
        );
    }

    fn configure(&self, existing: &Workspace, draft: &mut Draft) {
        let wanted = self.wanted;
        let mut configuration = Configuration {
            settings: self.to_write(Stage::Always),
            ..Configuration::default()
        };
        // A tag pattern rules out the other kinds of trigger, so it has to go when they come.
        if let Some(pattern) = Setting::named("vcs-repo.tags-regex")
            && wanted.settings.reports("vcs-repo.identifier")
            && wanted.settings.get(pattern.name).is_null()
            && existing.settings.get(pattern.name).is_string()
        {
            configuration.settings.set(pattern, Json::Null);
        }
        let mut changes = Vec::new();
        if let Some(present_name) = self.planner.current.present_names.get(&wanted.name) {
            changes.extend(Change::between("name", present_name, &wanted.name));
            configuration.name = Some(wanted.name.clone());
        } else if let Some(new_name) = &wanted.new_name {
            changes.extend(Change::between("name", &wanted.name, new_name));
            configuration.name = Some(new_name.clone());
        }
        if wanted
            .project
            .as_ref()
            .is_some_and(|project| !existing.is_in_project(project))
        {
            changes.extend(Change::between(
                "project",
                &existing.project,
                &wanted.project,
            ));
            configuration.project.clone_from(&wanted.project);
        }
        changes.extend(self.changes(&configuration.settings));
        if configuration != Configuration::default() {
            draft
                .plan
                .add(self.target, Action::Configure(configuration), changes);
        }

        let (tags, changes) = tags::missing(wanted, Some(existing));
        if !changes.is_empty() {
            draft.plan.add(self.target, Action::AddTags(tags), changes);
        }
        if self.planner.policy.prune != Prune::Nothing
            && let Some((action, changes)) = tags::pruning(wanted, existing)
        {
            draft.plan.add(self.target, action, changes);
        }
    }

    fn plan_repository(&self, draft: &mut Draft) {
        let settings = self.to_write(Stage::Vcs);
        if settings.is_empty() {
            return;
        }
        let changes = self.changes(&settings);
        if self.wanted.settings.get("vcs-repo.identifier").is_string() {
            draft
                .plan
                .add(self.target, Action::ConnectRepository(settings), changes);
        } else if self.planner.policy.disconnects_repositories {
            draft
                .plan
                .add(self.target, Action::DisconnectRepository(settings), changes);
        } else {
            draft.stays_behind(
                self.target,
                "Only the target has a repository, and it stays connected",
            );
        }
    }

    fn plan_auto_destroy(&self, draft: &mut Draft) {
        let is_allowed = self.planner.policy.auto_destroy;
        let has_own_schedule = self
            .wanted
            .settings
            .iter()
            .any(|(setting, value)| setting.stage == Stage::AutoDestroy && value.is_string());
        if has_own_schedule && !is_allowed {
            let note = Diagnostic::note(
                Code::NotMigrated,
                "Auto-destroy stays behind, since it schedules a destroy",
            );
            draft.note(self.target, note.remedy(Remedy::CopyAutoDestroy));
        }
        let schedules = self.mention_project_s_auto_destroy(draft) || has_own_schedule;
        let settings = self.to_write(Stage::AutoDestroy);
        if settings.is_empty() || schedules && !is_allowed {
            return;
        }
        let changes = self.changes(&settings);
        // Calling a destroy off needs no permission, and waits for nothing.
        if schedules || self.existing.is_none() {
            draft
                .plan
                .add(self.target, Action::ScheduleDestroy(settings), changes);
        } else {
            draft
                .plan
                .add(self.target, Action::CallOffDestroy(settings), changes);
        }
    }

    /// Returns whether the target's project destroys idle workspaces.
    fn mention_project_s_auto_destroy(&self, draft: &mut Draft) -> bool {
        let project = self
            .wanted
            .project
            .as_ref()
            .or(self.existing.and_then(|existing| existing.project.as_ref()));
        let project = project.map_or("Default Project", String::as_str);
        let Some(idle) = self
            .planner
            .current
            .auto_destroying_projects
            .as_ref()
            .and_then(|projects| projects.get(project))
        else {
            return false;
        };
        let final_settings = match self.existing {
            _ if self.planner.policy.auto_destroy
                && self
                    .wanted
                    .settings
                    .reports("inherits-project-auto-destroy") =>
            {
                Some(&self.wanted.settings)
            }
            existing => existing.map(|existing| &existing.settings),
        };
        if final_settings
            .is_none_or(|settings| *settings.get("inherits-project-auto-destroy") == true)
        {
            let summary = format!(
                "The target's project \"{project}\" destroys a workspace's resources after {idle} without activity"
            );
            let warning = Diagnostic::warning(Code::SideEffect, summary);
            draft.note(
                self.target,
                warning.help("Change that in the project, or map the project to another."),
            );
        }
        true
    }

    fn mention_other_defaults(&self, present: &Settings, draft: &mut Draft) {
        let wanted = &self.wanted.settings;
        for (setting, value) in wanted.iter() {
            let (name, here) = (setting.name, present.get(setting.name));
            let is_moved = setting.stage == Stage::Always || self.planner.policy.auto_destroy;
            if is_moved && wanted.inherits(setting) && present.inherits(setting) && value != here {
                draft.stays_behind(
                    self.target,
                    format!("{name} stays inherited, which makes it {here} here and not {value}"),
                );
            }
        }
    }

    fn to_write(&self, stage: Stage) -> Settings {
        let present = self.existing.map(|existing| &existing.settings);
        to_write(
            &self.wanted.settings,
            present,
            stage,
            self.planner.current.server(),
        )
    }

    fn changes(&self, settings: &Settings) -> Vec<Change> {
        let mut changes = Vec::new();
        for (setting, value) in settings.iter() {
            let before = self.existing.map_or(&setting.default, |existing| {
                existing.settings.get(setting.name)
            });
            changes.extend(Change::between(setting.name, before, value));
        }
        changes
    }
}

/// The settings of one stage that have to be sent. `present` is `None` for a new workspace.
fn to_write(
    wanted: &Settings,
    present: Option<&Settings>,
    stage: Stage,
    server: &Capabilities,
) -> Settings {
    let supports = |name: &str| server.has_setting(name);
    // An inherited value is not sent, or it would be pinned: unless the target knows no inheritance.
    let is_sendable = |(setting, _): &(&'static Setting, &Json)| {
        setting.stage == stage
            && supports(setting.name)
            && !(wanted.inherits(setting)
                && setting
                    .inherited_when
                    .is_some_and(|(flag, _)| supports(flag)))
    };
    let differs = |setting: &Setting, value: &Json| match present {
        Some(present) => {
            present.get(setting.name) != value || present.inherits(setting) && !value.is_null()
        }
        // A server's defaults can differ from the usual ones, so a new workspace gets every value.
        None => *value != setting.default || stage == Stage::Always && !value.is_null(),
    };
    let candidates: Vec<_> = wanted.iter().filter(is_sendable).collect();
    let is_bound = |setting: &Setting| {
        stage == Stage::Vcs || setting.inherited_when.is_some() || setting.is_inheritance_flag()
    };
    // The parts of a repository, and a flag and the value that it governs, only make sense together.
    let sends_bound = candidates
        .iter()
        .any(|(setting, value)| is_bound(setting) && differs(setting, value));
    let mut settings: Settings = candidates
        .into_iter()
        .filter(|(setting, value)| {
            differs(setting, value) || sends_bound && is_bound(setting) && !value.is_null()
        })
        .map(|(setting, value)| (setting, value.clone()))
        .collect();

    // Going back to the project's duration means clearing the workspace's own.
    if stage == Stage::AutoDestroy
        && *settings.get("inherits-project-auto-destroy") == true
        && settings.reports("inherits-project-auto-destroy")
        && present.is_some_and(|present| present.get("auto-destroy-activity-duration").is_string())
    {
        settings.put("auto-destroy-activity-duration", Json::Null);
    }
    // Switching between the two kinds of connection means clearing the other.
    let replaced = present
        .into_iter()
        .flat_map(Settings::iter)
        .filter(|(setting, value)| {
            stage == Stage::Vcs
                && sends_bound
                && setting.stage == stage
                && setting.refers_to.is_some()
                && value.is_string()
                && wanted.get(setting.name).is_null()
        });
    for (setting, _) in replaced {
        settings.set(setting, Json::Null);
    }
    settings
}
