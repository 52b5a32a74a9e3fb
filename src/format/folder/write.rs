//! From an organization to the entries of a folder's files.

use std::collections::{BTreeMap, BTreeSet};

use md5::{Digest, Md5};

use super::entry::Entry;
use super::settings::{self, Written};
use super::variables::{Placement, Spread};
use super::{Layout, MANIFEST, SETS, WORKSPACES, manifest};
use crate::model::{Organization, Target, Variable, VariableSet, Workspace};
use crate::text::{file_stem, hex};
use crate::value::Value;

/// Windows gives these to devices, whatever follows the dot.
const DEVICES: [&str; 4] = ["aux", "con", "nul", "prn"];
const NUMBERED_DEVICES: [&str; 2] = ["com", "lpt"];

/// An organization as a folder's files.
pub(crate) struct Rendering {
    /// By path. A workspace's settings are all here, including those that are the default.
    pub(super) files: BTreeMap<String, Vec<Entry>>,
    pub(super) defaults: Written,
    /// Each one's path, without an extension.
    pub stems: BTreeMap<Target, String>,
}

impl Rendering {
    /// `organization` must hold the text of no secret.
    pub fn of(organization: &Organization, layout: &Layout) -> Self {
        let defaults = match &layout.defaults {
            Some(defaults) => defaults.clone(),
            None if organization
                .folder
                .as_ref()
                .is_some_and(|facts| !facts.names_host) =>
            {
                Written::new()
            }
            None => settings::usual_defaults(organization),
        };
        let mut rendering = Self {
            files: [(
                MANIFEST.to_owned(),
                manifest::entries(organization, &defaults),
            )]
            .into(),
            stems: stems(organization, layout),
            defaults,
        };
        for workspace in organization.workspaces.values() {
            let own = workspace_entries(workspace, &rendering.defaults);
            rendering.add(
                Target::Workspace(workspace.name.clone()),
                own,
                &workspace.variables,
                layout,
            );
        }
        for set in &organization.sets {
            rendering.add(
                Target::Set(set.name.clone()),
                set_entries(set),
                &set.variables,
                layout,
            );
        }
        rendering
    }

    fn add(
        &mut self,
        target: Target,
        mut own: Vec<Entry>,
        variables: &[Variable],
        layout: &Layout,
    ) {
        let placement = |variable: &Variable| {
            if layout.in_blocks.is_empty() && layout.typed_plainly.is_empty() {
                return Placement::Usual;
            }
            let place = (target.clone(), variable.subject());
            match layout.typed_plainly.get(&place) {
                Some(typed)
                    if (&typed.text, &typed.description)
                        == (&variable.text, &variable.description) =>
                {
                    Placement::Plain
                }
                _ if layout.in_blocks.contains(&place) => Placement::Block,
                _ => Placement::Usual,
            }
        };
        let Spread {
            tfvars,
            env,
            blocks,
        } = Spread::of(variables, placement);
        own.retain(|entry| !entry.is_empty());
        own.extend(blocks);
        for (extension, entries) in [("tfvars", tfvars), ("env", env), ("hcl", own)] {
            if !entries.is_empty() {
                self.files
                    .insert(format!("{}.{extension}", self.stems[&target]), entries);
            }
        }
    }

    /// What the file at `path` is to say.
    pub(super) fn entries(&self, path: &str) -> Vec<Entry> {
        let mut entries = self.files.get(path).cloned().unwrap_or_default();
        if path.starts_with(WORKSPACES)
            && path.ends_with(".hcl")
            && let Some(index) = entries.iter().position(|entry| entry.name == "settings")
        {
            let mut values = settings::values_in(&entries[index]);
            values.retain(|name, value| self.defaults.get(name) != Some(value));
            entries[index] = settings::block("settings", &values);
            entries.retain(|entry| !entry.is_empty());
        }
        entries
    }
}

fn workspace_entries(workspace: &Workspace, defaults: &Written) -> Vec<Entry> {
    let mut entries = vec![Entry::text("name", &workspace.name)];
    entries.extend(
        workspace
            .project
            .as_deref()
            .map(|project| Entry::text("project", project)),
    );
    entries.extend([
        Entry::list("tags", &workspace.tags),
        Entry::map("tag-bindings", &workspace.tag_bindings),
        settings::block(
            "settings",
            &settings::written(&workspace.settings, defaults),
        ),
    ]);
    entries
}

/// What a set's file leaves out is left alone, so even a `false` is written.
fn set_entries(set: &VariableSet) -> Vec<Entry> {
    let mut entries = vec![Entry::text("name", &set.name.name)];
    entries.extend(
        set.name
            .project
            .as_deref()
            .map(|owner| Entry::text("owner", owner)),
    );
    entries.extend([
        Entry::text("description", &set.description),
        Entry::new("priority", Value::Bool(set.priority)),
        Entry::new("global", Value::Bool(set.global)),
        Entry::list("projects", &set.projects),
        Entry::list("workspaces", &set.workspaces),
    ]);
    entries
}

/// A file keeps its name. A new one is named after its workspace or set, with a checksum if that would clash.
fn stems(organization: &Organization, layout: &Layout) -> BTreeMap<Target, String> {
    let mut taken: BTreeSet<_> = layout
        .stems
        .values()
        .map(|stem| stem.to_lowercase())
        .collect();
    let mut stems = BTreeMap::new();
    for (target, _) in organization.holders() {
        let (directory, name) = match &target {
            Target::Set(set) => (SETS, file_stem(&set.name)),
            Target::Workspace(name) | Target::Project(name) | Target::Rule(name) => {
                (WORKSPACES, file_stem(name))
            }
        };
        let stem = match layout.stems.get(&target) {
            Some(stem) => stem.clone(),
            None => {
                let mut stem = format!("{directory}/{name}");
                if is_reserved(&name.to_lowercase()) || taken.contains(&stem.to_lowercase()) {
                    stem += &format!("-{}", hex(&Md5::digest(target.to_string())[..4]));
                }
                taken.insert(stem.to_lowercase());
                stem
            }
        };
        stems.insert(target, stem);
    }
    stems
}

fn is_reserved(name: &str) -> bool {
    let is_numbered = |device: &&str| {
        name.strip_prefix(device)
            .is_some_and(|rest| rest.len() == 1 && rest.as_bytes()[0].is_ascii_digit())
    };
    name.is_empty() || DEVICES.contains(&name) || NUMBERED_DEVICES.iter().any(is_numbered)
}
