//! What a migration leaves alone, and should say so.

use std::collections::BTreeMap;

use super::Translation;
use crate::format::secrets::{Holder, Secrets};
use crate::model::Subject;
use crate::model::settings::Reference;
use crate::model::{Target, Variable, Workspace};
use crate::plan::desired::DesiredWorkspace;
use crate::plan::draft::Draft;
use crate::plan::intent::choices::Kind;
use crate::text::{did_you_mean, listed};
use crate::{Code, Diagnostic};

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

    /// A slip in one would leave a secret as it is, in a run that reports a match.
    pub(super) fn idle_rotations(&self) -> impl Iterator<Item = Diagnostic> {
        let is_idle = |glob: &&String| {
            let workspaces = self
                .source
                .workspaces
                .values()
                .map(|workspace| &workspace.variables);
            let mut variables = workspaces
                .chain(self.source.sets.iter().map(|set| &set.variables))
                .flatten();
            *glob != "*"
                && !variables.any(|variable| crate::model::glob_matches(glob, &variable.key))
        };
        self.choices
            .secrets_to_update
            .iter()
            .filter(is_idle)
            .map(|glob| {
                Diagnostic::error(
                    Code::Usage,
                    format!("{glob} matches no key in the source, so it updates no secret"),
                )
            })
    }

    /// Probably a slip of the keyboard, which would otherwise show only as a missing secret.
    pub(super) fn unused_secrets(&self) -> Vec<Diagnostic> {
        if self.secrets.entries().next().is_none() {
            return Vec::new();
        }
        let mut holders_of: BTreeMap<Subject, Vec<Holder>> = BTreeMap::new();
        let mut note = |holder: Holder, variable: &Variable| {
            for name in Secrets::names_for(variable) {
                holders_of.entry(name).or_default().push(holder.clone());
            }
        };
        for set in &self.source.sets {
            for variable in &set.variables {
                note(Holder::set(&set.name), variable);
            }
        }
        for workspace in self.source.workspaces.values() {
            for rivals in self.source.effective(workspace) {
                for candidate in rivals.candidates() {
                    note(Holder::workspace(&workspace.name), candidate.variable);
                }
            }
        }

        let mut warnings = Vec::new();
        for (label, subject, assignment) in self.secrets.entries() {
            let summary = match holders_of.get(subject) {
                Some(holders) if holders.iter().any(|holder| label.covers(holder)) => continue,
                Some(_) => format!(
                    "A secret was given for {subject} where this migration does not have it"
                ),
                // It may be a piece of a secret, so it is not repeated.
                None => "A secret was given for a key that this migration does not have".to_owned(),
            };
            let known = holders_of.keys().filter(|known| known.key != subject.key);
            let guess = did_you_mean(&subject.key, known.map(|known| known.key.as_str()));
            warnings.push(
                Diagnostic::warning(Code::Undeclared, summary)
                    .source(&assignment.origin)
                    .help_if(guess),
            );
        }
        warnings
    }
}
