//! From an organization to the entries of a folder's files.

use std::collections::{BTreeMap, BTreeSet};

use md5::{Digest, Md5};

use super::entry::Entry;
use super::settings::{self, Written};
use super::variables::{Placement, Spread};
use super::{Layout, MANIFEST, SETS, WORKSPACES, manifest, stem_of};
use crate::model::{Organization, Target, Variable, VariableSet, Workspace};
use crate::text::{file_stem, hex};
use crate::value::Value;

/// Windows gives these to devices, whatever follows the dot.
const DEVICES: [&str; 4] = ["aux", "con", "nul", "prn"];
const NUMBERED_DEVICES: [&str; 2] = ["com", "lpt"];

/// An organization as a folder's files. They are made for one workspace or set at a time.
pub(crate) struct Rendering<'a> {
    organization: &'a Organization,
    layout: &'a Layout,
    defaults: Written,
    /// Each one's path, without an extension.
    pub stems: BTreeMap<Target, String>,
    /// The same, the other way round.
    holders: BTreeMap<String, Target>,
}

impl<'a> Rendering<'a> {
    /// `organization` must hold the text of no secret.
    pub fn of(organization: &'a Organization, layout: &'a Layout) -> Self {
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
        let stems = stems(organization, layout);
        let holders = stems
            .iter()
            .map(|(target, stem)| (stem.clone(), target.clone()));
        Self {
            organization,
            layout,
            defaults,
            holders: holders.collect(),
            stems,
        }
    }

    /// Those of the workspaces and sets, and the manifest's.
    pub(super) fn all_stems(&self) -> impl Iterator<Item = &str> {
        let holders = self.holders.keys().map(String::as_str);
        holders.chain([stem_of(MANIFEST)])
    }

    pub(super) fn has(&self, stem: &str) -> bool {
        stem == stem_of(MANIFEST) || self.holders.contains_key(stem)
    }

    /// By path. A workspace's settings are all here, including those that are the default.
    pub(super) fn files_of(&self, stem: &str) -> BTreeMap<String, Vec<Entry>> {
        let (organization, defaults) = (self.organization, &self.defaults);
        if stem == stem_of(MANIFEST) {
            return [(
                MANIFEST.to_owned(),
                manifest::entries(organization, defaults),
            )]
            .into();
        }
        let mut files = BTreeMap::new();
        let Some(target) = self.holders.get(stem) else {
            return files;
        };
        let mut own = match target {
            Target::Set(name) if let Some(set) = organization.set(name) => set_entries(set),
            Target::Workspace(name) => workspace_entries(&organization.workspaces[name], defaults),
            _ => Vec::new(),
        };
        let Spread {
            tfvars,
            env,
            blocks,
        } = self.spread(target);
        own.retain(|entry| !entry.is_empty());
        own.extend(blocks);
        for (extension, entries) in [("tfvars", tfvars), ("env", env), ("hcl", own)] {
            if !entries.is_empty() {
                files.insert(format!("{stem}.{extension}"), entries);
            }
        }
        files
    }

    fn spread(&self, target: &Target) -> Spread {
        let layout = self.layout;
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
        Spread::of(self.organization.variables_in(target), placement)
    }

    /// The entries of the file at `path`, less the settings that the manifest's defaults stand for.
    pub(super) fn as_written(&self, path: &str, mut entries: Vec<Entry>) -> Vec<Entry> {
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
