//! What a target cannot hold: taken out of what is wanted, and named with the way out.

use serde_json::Value as Json;

use super::{Draft, Inputs, Kind};
use crate::model::settings::{Setting, Settings, Stage};
use crate::model::{Capabilities, Target, Workspace};

impl Inputs<'_> {
    pub(super) fn fit_workspace(&self, wanted: &mut Workspace, draft: &mut Draft) {
        let (server, target) = (&self.destination.organization.server, Target::Workspace(wanted.name.clone()));
        let mut lacks = |what: &str, kind: &str| {
            draft.leave_outstanding(
                &target,
                format!("The target has no {what}"),
                &format!("Pass --skip {kind} to go without."),
            );
        };
        if self.choices.moves(Kind::Tags) {
            if !server.flat_tags && !std::mem::take(&mut wanted.tags).is_empty() {
                lacks("flat tags", "tags");
            }
            if !server.tag_bindings && !std::mem::take(&mut wanted.tag_bindings).is_empty() {
                lacks("key-value tags", "tags");
            }
        }
        if !server.team_access && !std::mem::take(&mut wanted.access).is_empty() {
            lacks("API for team access", "access");
        }
        if !server.state_consumers && !std::mem::take(&mut wanted.consumers).is_empty() {
            lacks("list of state consumers", "consumers");
        }
        wanted.settings = self.fit_settings(&target, &wanted.settings, draft);
    }

    fn fit_settings(&self, target: &Target, wanted: &Settings, draft: &mut Draft) -> Settings {
        let server = &self.destination.organization.server;
        let mut fitted = Settings::default();
        for (setting, value) in wanted.iter() {
            if let Some((summary, help)) = self.objection(wanted, setting, value) {
                draft.leave_outstanding(target, summary, help);
            } else if server.has_setting(setting.name) || setting.stage == Stage::AutoDestroy {
                fitted.set(setting, value.clone());
            }
        }
        if !server.file_triggers_switch {
            self.follow_patterns(target, &mut fitted, draft);
        }
        fitted
    }

    /// Why the target cannot be given this value, and what to do about it.
    fn objection(&self, wanted: &Settings, setting: &Setting, value: &Json) -> Option<(String, &'static str)> {
        let server = &self.destination.organization.server;
        if !server.has_setting(setting.name) {
            let is_moved = match setting.stage {
                Stage::AtCreation => false,
                Stage::AutoDestroy => self.choices.auto_destroy && !wanted.inherits(setting),
                // Where there is no repository at all, saying so once is enough.
                Stage::Vcs => setting.name == "vcs-repo.identifier" || server.has_setting("vcs-repo.identifier"),
                Stage::Always | Stage::SshKey => true,
            };
            let matters = is_moved && *value != setting.default && !setting.is_inheritance_flag();
            let help = match setting.stage {
                Stage::Vcs => "Change it on the source, or pass --skip vcs.",
                _ => "Change it on the source, or pass --skip settings.",
            };
            return matters.then(|| (format!("The target has no setting {}", setting.name), help));
        }
        match (setting.name, value.as_str()?) {
            ("execution-mode", mode) if !server.execution_modes.contains(&mode) => Some((
                format!("The target has no execution mode \"{mode}\""),
                "Choose one of its modes on the source, or pass --skip settings.",
            )),
            ("terraform-version", version) if !accepts_version(server, version) => Some((
                format!("The target takes no version constraint such as \"{version}\""),
                "Give an exact version for it under terraform_versions in --map FILE.",
            )),
            _ => None,
        }
    }

    /// For a target whose file triggers are on exactly while it has patterns or prefixes.
    fn follow_patterns(&self, target: &Target, settings: &mut Settings, draft: &mut Draft) {
        let Some(switch) = Setting::named("file-triggers-enabled").filter(|switch| settings.reports(switch.name))
        else {
            return;
        };
        let is_on = *settings.get(switch.name) == true;
        let mut has_filter = false;
        for filter in ["trigger-patterns", "trigger-prefixes"].into_iter().filter_map(Setting::named) {
            if settings.get(filter.name).is_null() {
                continue;
            }
            if is_on {
                has_filter = true;
            } else {
                settings.set(filter, Json::Null);
                let summary = format!("{} stays behind: it is switched off, and the target would heed it", filter.name);
                draft.stays_behind(target, summary);
            }
        }
        if is_on
            && !has_filter
            && settings.get("vcs-repo.identifier").is_string()
            && settings.get("working-directory").is_string()
        {
            let summary = "On the target every push starts a run, and not only one that changes the working directory";
            draft.stays_behind(target, summary.into());
        }
        settings.set(switch, has_filter.into());
    }
}

fn accepts_version(server: &Capabilities, version: &str) -> bool {
    server.version_constraints || !version.contains(['~', '>', '<', '=', ',', ' '])
}
