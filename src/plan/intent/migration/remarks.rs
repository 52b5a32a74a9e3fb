//! What a migration leaves alone, and should say so.

use super::Translation;
use crate::model::settings::Reference;
use crate::model::{Target, Workspace};
use crate::plan::desired::DesiredWorkspace;
use crate::plan::draft::Draft;
use crate::plan::intent::choices::Kind;
use crate::text::listed;

impl Translation<'_, '_> {
    pub(super) fn mention_extras(&self, wanted: &DesiredWorkspace, remarks: &mut Draft) {
        let Some(existing) = self.current.organization.workspaces.get(&wanted.name) else {
            return;
        };
        let mut extras = Vec::new();
        if self.choices.moves(Kind::Tags) {
            let bindings = existing
                .tag_bindings
                .keys()
                .filter(|key| !wanted.tag_bindings.contains_key(*key));
            extras.extend(
                existing
                    .tags
                    .difference(&wanted.tags)
                    .chain(bindings)
                    .map(|tag| format!("tag {tag}")),
            );
        }
        let teams = existing
            .access
            .keys()
            .filter(|team| !wanted.access.contains_key(*team));
        extras.extend(teams.map(|team| format!("access for team \"{team}\"")));
        extras.extend(
            existing
                .triggers
                .difference(&wanted.triggers)
                .map(|source| format!("run trigger from {source}")),
        );
        if !extras.is_empty() {
            let summary = format!(
                "Only the target has these, and nothing is deleted: {}",
                listed(extras)
            );
            remarks.stays_behind(&Target::Workspace(wanted.name.clone()), summary);
        }
    }

    /// What a workspace inherits is its organization's or its project's, and those do not move.
    pub(super) fn mention_inheritance(
        &self,
        source: &Workspace,
        wanted: &DesiredWorkspace,
        remarks: &mut Draft,
    ) {
        if self.source.is_same_as(&self.current.organization) {
            return;
        }
        let (target, existing) = (
            Target::Workspace(wanted.name.clone()),
            self.current.organization.workspaces.get(&wanted.name),
        );
        for (setting, mode) in wanted
            .settings
            .iter()
            .filter(|(setting, _)| setting.name == "execution-mode")
        {
            let stays_inherited = wanted.settings.inherits(setting)
                && self
                    .current
                    .server()
                    .has_setting("setting-overwrites.execution-mode");
            if existing.is_none() && stays_inherited && *mode != "remote" {
                remarks.stays_behind(
                    &target,
                    format!("execution-mode stays inherited, so it is {mode} here only if the target's default is"),
                );
            }
        }
        let has_project = wanted.project.as_ref().is_some_and(|project| {
            self.current
                .names
                .find(Reference::Project, project)
                .is_some()
        });
        let is_lacking = |(key, value): &(&String, &String)| {
            existing.is_none_or(|existing| existing.inherited_tag_bindings.get(*key) != Some(value))
        };
        let tags = listed(
            source
                .inherited_tag_bindings
                .iter()
                .filter(is_lacking)
                .map(|(key, _)| key),
        );
        if has_project && !tags.is_empty() && self.choices.moves(Kind::Tags) {
            remarks.stays_behind(
                &target,
                format!(
                    "The target's project exists, and is not given the tags of the source's: {tags}"
                ),
            );
        }
    }
}
