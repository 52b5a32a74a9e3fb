//! What a target cannot hold: taken out of what is wanted, and named with the way out.

use serde_json::Value as Json;

use super::desired::DesiredWorkspace;
use super::draft::Draft;
use super::policy::Planner;
use crate::Diagnostic;
use crate::model::Target;
use crate::model::settings::{Setting, Settings, Stage};
use crate::remedy::Remedy;

impl Planner<'_> {
    pub(super) fn fit_workspace(
        &self,
        target: &Target,
        wanted: &mut DesiredWorkspace,
        draft: &mut Draft,
    ) {
        let server = self.current.server();
        let mut lacks = |what: &str, kind| {
            let problem = Diagnostic::outstanding(format!("The target has no {what}"));
            draft.leave_outstanding(target, problem.remedy(Remedy::Skip(kind)));
        };
        if !server.flat_tags && !std::mem::take(&mut wanted.tags).is_empty() {
            lacks("flat tags", "tags");
        }
        if !server.tag_bindings && !std::mem::take(&mut wanted.tag_bindings).is_empty() {
            lacks("key-value tags", "tags");
        }
        if !server.team_access && !std::mem::take(&mut wanted.access).is_empty() {
            lacks("API for team access", "access");
        }
        if !server.state_consumers && !std::mem::take(&mut wanted.consumers).is_empty() {
            lacks("list of state consumers", "consumers");
        }
        wanted.settings = self.fit_settings(target, &wanted.settings, draft);
    }

    fn fit_settings(&self, target: &Target, wanted: &Settings, draft: &mut Draft) -> Settings {
        let server = self.current.server();
        let mut fitted = Settings::default();
        for (setting, value) in wanted.iter() {
            if let Some(objection) = self.objection(wanted, setting, value) {
                draft.leave_outstanding(target, objection);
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
    fn objection(&self, wanted: &Settings, setting: &Setting, value: &Json) -> Option<Diagnostic> {
        let server = self.current.server();
        if !server.has_setting(setting.name) {
            let is_moved = match setting.stage {
                Stage::AtCreation | Stage::Never => false,
                Stage::AutoDestroy => self.policy.auto_destroy && !wanted.inherits(setting),
                // Where there is no repository at all, saying so once is enough.
                Stage::Vcs => {
                    setting.name == "vcs-repo.identifier"
                        || server.has_setting("vcs-repo.identifier")
                }
                Stage::Always | Stage::SshKey => true,
            };
            let matters = is_moved && *value != setting.default && !setting.is_inheritance_flag();
            let skip = Remedy::Skip(if setting.stage == Stage::Vcs {
                "vcs"
            } else {
                "settings"
            });
            let problem =
                || Diagnostic::outstanding(format!("The target has no setting {}", setting.name));
            return matters.then(|| problem().help("Change it on the source.").remedy(skip));
        }
        match (setting.name, value.as_str()?) {
            ("execution-mode", mode) if !server.execution_modes.contains(&mode) => {
                let problem =
                    Diagnostic::outstanding(format!("The target has no execution mode \"{mode}\""));
                Some(
                    problem
                        .help("Choose one of its modes on the source.")
                        .remedy(Remedy::Skip("settings")),
                )
            }
            ("terraform-version", version) if !server.accepts_version(version) => {
                let summary =
                    format!("The target takes no version constraint such as \"{version}\"");
                Some(Diagnostic::outstanding(summary).remedy(Remedy::MapVersion))
            }
            _ => None,
        }
    }

    /// For a target whose file triggers are on exactly while it has patterns or prefixes.
    fn follow_patterns(&self, target: &Target, settings: &mut Settings, draft: &mut Draft) {
        let Some(switch) =
            Setting::named("file-triggers-enabled").filter(|switch| settings.reports(switch.name))
        else {
            return;
        };
        let is_on = *settings.get(switch.name) == true;
        let mut has_filter = false;
        for filter in ["trigger-patterns", "trigger-prefixes"]
            .into_iter()
            .filter_map(Setting::named)
        {
            if settings.get(filter.name).is_null() {
                continue;
            }
            if is_on {
                has_filter = true;
            } else {
                settings.set(filter, Json::Null);
                let summary = format!(
                    "{} stays behind: it is switched off, and the target would heed it",
                    filter.name
                );
                draft.stays_behind(target, summary);
            }
        }
        if is_on
            && !has_filter
            && settings.get("vcs-repo.identifier").is_string()
            && settings.get("working-directory").is_string()
        {
            let summary = "On the target every push starts a run, and not only one that changes the working directory";
            draft.stays_behind(target, summary);
        }
        settings.set(switch, has_filter.into());
    }
}
