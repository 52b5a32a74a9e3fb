//! The project, tags and settings that an apply wants of one workspace.

use serde_json::Value as Json;

use super::variables::Sides;
use super::{Application, Applier};
use crate::format::secrets::Holder;
use crate::model::settings::{Reference, SETTINGS, Setting, Settings, Stage};
use crate::model::{Aspect, Selector, Target, Topic, Workspace};
use crate::plan::desired::DesiredWorkspace;
use crate::{Code, Diagnostic};

/// Settings that only make sense together, so that choosing one chooses all.
fn belong_together(a: &Setting, b: &Setting) -> bool {
    let is_about_the_mode = |setting: &Setting| {
        setting.stage == Stage::Always
            && (setting.inherited_when.is_some() || setting.is_inheritance_flag())
    };
    a.name == b.name
        || is_about_the_mode(a) && is_about_the_mode(b)
        || a.stage == Stage::AutoDestroy && b.stage == a.stage
        || a.stage == Stage::Vcs
            && b.stage == a.stage
            && a.refers_to.is_some()
            && b.refers_to.is_some()
}

impl<'a> Applier<'a> {
    pub(super) fn add_workspace(&mut self, source: &'a Workspace) {
        let application = self.application;
        let described = Target::Workspace(source.name.clone());
        let existing = self.counterparts.get(source.name.as_str()).copied();
        if existing.is_none() && !self.may_create(source, &described) {
            return;
        }
        let name = existing.map_or(&source.name, |existing| &existing.name);
        let target = Target::Workspace(name.clone());
        let selects = |code, name: &str| {
            let topic = Topic::Setting(name.to_owned());
            existing.is_none()
                || [&described, &target]
                    .iter()
                    .any(|it| application.selects(it, code, &topic))
        };
        let is_selected = |name: &str| selects(Code::SettingChanged, name);

        let mut wanted = DesiredWorkspace {
            name: name.clone(),
            settings: self.settings(source, existing, &target, is_selected),
            variables: self.variables(&Sides {
                described: &described,
                present: existing.map(|_| &target),
                holder: Holder::workspace(&source.name),
            }),
            ..DesiredWorkspace::default()
        };
        if *name != source.name
            && selects(Code::WorkspaceRenamed, "name")
            && self.is_free(source, &target)
        {
            wanted.new_name = Some(source.name.clone());
        }
        if let Some(project) = &source.project
            && is_selected("project")
        {
            wanted.project = self.project(project, &source.inherited_tag_bindings);
            if wanted.project.is_none()
                && existing.is_none_or(|existing| !existing.is_in_project(project))
            {
                let summary =
                    "Its project is left out: the server has none, or the token may not list them";
                self.desired
                    .remarks
                    .note(&target, Diagnostic::warning(Code::Unsupported, summary));
            }
        }

        let nothing = Workspace::default();
        let existing = existing.unwrap_or(&nothing);
        let is_said = |name| {
            is_selected(name) && application.source.says(&described, Aspect::Attribute(name))
        };
        if is_said("tags") {
            wanted.tags.clone_from(&source.tags);
            wanted.unlisted_tags = &existing.tags - &source.tags;
        }
        if is_said("tag-bindings") {
            wanted.tag_bindings.clone_from(&source.tag_bindings);
            let keys = existing
                .tag_bindings
                .keys()
                .filter(|key| !source.tag_bindings.contains_key(*key));
            wanted.unlisted_tag_bindings = keys.cloned().collect();
        }
        let names = [&described, &target];
        self.count_extras(wanted.unlisted_tags.len(), names, "tags");
        self.count_extras(wanted.unlisted_tag_bindings.len(), names, "tag-bindings");
        self.desired.workspaces.push(wanted);
    }

    /// A part of a workspace cannot be applied without the rest.
    fn may_create(&mut self, source: &'a Workspace, target: &Target) -> bool {
        let application = self.application;
        if application.selects(target, Code::WorkspaceRemoved, &Topic::Whole) {
            return self.is_free(source, target) && self.created.insert(&source.name);
        }
        let is_named = |selector: &Selector| selector.names_a_place() && selector.covers(target);
        if application.selectors.iter().any(is_named) {
            let problem = Diagnostic::outstanding(
                "The workspace does not exist, and only a part of it is selected",
            );
            self.desired.remarks.leave_outstanding(
                target,
                problem.help(format!("Select {}:* to create it.", source.name)),
            );
        }
        false
    }

    /// Whether no other workspace has the name that `source` is to have.
    fn is_free(&mut self, source: &Workspace, target: &Target) -> bool {
        let own = self
            .counterparts
            .get(source.name.as_str())
            .map(|found| found.name.as_str());
        let mut names = self.application.current.names.all(Reference::Workspace);
        let Some(other) =
            names.find(|name| name.eq_ignore_ascii_case(&source.name) && Some(*name) != own)
        else {
            return true;
        };
        let problem = Diagnostic::error(
            Code::Conflict,
            format!("Another workspace is named {other}"),
        );
        self.desired
            .remarks
            .note(target, problem.help("Rename one of the two first."));
        false
    }

    fn settings(
        &mut self,
        source: &Workspace,
        existing: Option<&Workspace>,
        target: &Target,
        is_selected: impl Fn(&str) -> bool,
    ) -> Settings {
        let Application {
            source: organization,
            current,
            ..
        } = self.application;
        let mut wanted = source.settings.clone();
        // A snapshot leaves these out while they are unset.
        if organization.folder.is_none() {
            for setting in SETTINGS
                .iter()
                .filter(|setting| setting.is_absent_when_unset())
            {
                wanted.set(setting, source.settings.get(setting.name).clone());
            }
        }
        let present = existing.map(|existing| &existing.settings);
        let keeps_repository =
            wanted.has_repository() && present.is_some_and(Settings::has_repository);
        let is_chosen = |setting: &Setting| {
            let is_bound = |other: &&Setting| {
                belong_together(setting, other)
                    || !keeps_repository && setting.stage == Stage::Vcs && other.stage == Stage::Vcs
            };
            is_selected(setting.name)
                || SETTINGS
                    .iter()
                    .filter(is_bound)
                    .any(|other| is_selected(other.name))
        };

        let mut settings = Settings::default();
        for (setting, value) in wanted.iter() {
            let stored = present.map(|present| present.get(setting.name));
            if !is_chosen(setting) {
                continue;
            }
            if setting.stage == Stage::AtCreation && stored.is_some_and(|stored| stored != value) {
                let summary = format!(
                    "{} differs, and only a new workspace can be given it",
                    setting.name
                );
                self.desired
                    .remarks
                    .leave_outstanding(target, Diagnostic::outstanding(summary));
            }
            let value = match value.as_str() {
                Some(text) if stored != Some(value) && !wanted.inherits(setting) => {
                    let checked = match setting.refers_to {
                        Some(kind) => current.require_named(kind, text),
                        None => setting.canonical(text).map_err(|expected| {
                            Diagnostic::error(
                                Code::WrongType,
                                format!("{} must be {expected}", setting.name),
                            )
                            .into()
                        }),
                    };
                    checked.map(Json::String)
                }
                _ => Ok(value.clone()),
            };
            match value {
                Ok(value) => settings.set(setting, value),
                Err(error) => {
                    for problem in error {
                        self.desired
                            .remarks
                            .note(target, problem.subject(setting.name));
                    }
                }
            }
        }

        let pool = match present {
            Some(present) if !wanted.reports("agent-pool") => present.get("agent-pool"),
            _ => wanted.get("agent-pool"),
        };
        let mode = "execution-mode";
        if settings.get(mode) == "agent"
            && pool.is_null()
            && present.is_none_or(|present| present.get(mode) != "agent")
        {
            let problem =
                Diagnostic::error(Code::Usage, "Agent mode needs an agent pool").subject(mode);
            self.desired
                .remarks
                .note(target, problem.help("Set agent-pool too."));
        }

        // The server takes a repository whole, so the parts that are not changed go along as they are.
        let changes_repository = settings
            .iter()
            .any(|(setting, _)| setting.stage == Stage::Vcs);
        let names_connection = settings.iter().any(|(setting, value)| {
            setting.stage == Stage::Vcs && setting.refers_to.is_some() && value.is_string()
        });
        for (setting, value) in present.into_iter().flat_map(Settings::iter) {
            let is_replaced =
                settings.reports(setting.name) || setting.refers_to.is_some() && names_connection;
            if changes_repository && setting.stage == Stage::Vcs && !is_replaced {
                settings.set(setting, value.clone());
            }
        }
        settings
    }
}
