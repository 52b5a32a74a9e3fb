//! Reading both ends of a migration, and the files that go with it.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use crate::format::VariableFile;
use crate::format::secrets::{Holder, Secrets};
use crate::local::files;
use crate::model::settings::Reference;
use crate::model::{Names, Organization, Part, Selection, SetName, Workspace};
use crate::plan::migration::{Choices, Destination, Kind};
use crate::server::{Absent, Client, Scan, Scanned};
use crate::{Code, Diagnostic, Error, Result};

/// The parts that are read one workspace at a time, with the flag's word for each.
pub(super) const PARTS: [(Part, Kind, &str); 4] = [
    (Part::Access, Kind::Access, "access"),
    (Part::Triggers, Kind::Triggers, "triggers"),
    (Part::Consumers, Kind::Consumers, "consumers"),
    (Part::Notifications, Kind::Notifications, "notifications"),
];

/// Workspaces, each with a part that its server lacks or hides.
pub(super) type Gaps = Vec<(String, Part)>;

impl Workspace {
    fn has(&self, part: Part) -> bool {
        match part {
            Part::Access => !self.access.is_empty(),
            Part::Triggers => !self.triggers.is_empty(),
            Part::Consumers => !self.consumers.is_empty(),
            Part::Notifications => !self.notifications.is_empty(),
            Part::Sets => false,
        }
    }

    pub(super) fn forget(&mut self, part: Part) {
        match part {
            Part::Access => self.access.clear(),
            Part::Triggers => self.triggers.clear(),
            Part::Consumers => self.consumers.clear(),
            Part::Notifications => self.notifications.clear(),
            Part::Sets => {}
        }
    }
}

impl Client {
    async fn read_parts(
        &self,
        organization: &mut Organization,
        is_wanted: impl Fn(&str, Part, Kind) -> bool,
        names: &mut Names,
    ) -> Result<Gaps> {
        let (is_wanted, server) = (&is_wanted, &organization.server);
        let reads = organization.workspaces.values_mut().map(|workspace| async move {
            let mut gaps = Gaps::new();
            for (part, kind, _) in PARTS {
                if server.has_part(part)
                    && is_wanted(&workspace.name, part, kind)
                    && self.read_part(workspace, part).await.optional()?.is_none()
                {
                    gaps.push((workspace.name.clone(), part));
                }
            }
            Ok(gaps)
        });
        let gaps = Error::collect(self.observer().track("Reading attachments", reads).await)?.concat();
        let teams =
            organization.workspaces.values().any(|workspace| workspace.has(Part::Access)).then_some(Reference::Team);
        self.load_names(&organization.name, teams, names).await?;
        organization.workspaces.values_mut().for_each(|workspace| names.spell_out(workspace));
        Ok(gaps)
    }

    /// Adds to a scan what a migration needs besides.
    pub(super) async fn complete_source(&self, source: &mut Organization, choices: &Choices) -> Result<Gaps> {
        if !choices.moves(Kind::State) {
            self.look_for_state(source).await?;
        }
        self.read_parts(source, |_, _, kind| choices.moves(kind), &mut Default::default()).await
    }

    /// Asks for each workspace's state, on a server whose workspaces do not say whether they have any.
    async fn look_for_state(&self, organization: &mut Organization) -> Result<()> {
        if organization.server.reports_state {
            return Ok(());
        }
        let lookups = organization.workspaces.values_mut().map(|workspace| async {
            workspace.claims_state = self.current_state(&workspace.id).await?.is_some();
            Ok(())
        });
        Error::collect(self.observer().track("Looking for state", lookups).await).map(drop)
    }

    /// `is_restore` is whether the source is a snapshot of this very organization.
    pub(super) async fn read_destination(
        &self,
        name: &str,
        source: &Organization,
        pairs: &BTreeMap<String, String>,
        is_restore: bool,
    ) -> Result<(Destination, Gaps)> {
        let sources: BTreeMap<_, _> =
            source.workspaces.values().map(|workspace| (pairs[&workspace.name].as_str(), workspace)).collect();
        let restored: BTreeMap<_, _> = sources
            .iter()
            .filter(|(name, source)| is_restore && **name == source.name)
            .map(|(name, source)| (source.id.as_str(), *name))
            .collect();
        let is_counterpart =
            |workspace: &Workspace| sources.contains_key(&*workspace.name) || restored.contains_key(&*workspace.id);
        let projects = async { self.auto_destroying_projects(name).await.optional() };
        let scan = Scan { wanted: &is_counterpart, ..Scan::of(Selection::named("*"), [Part::Sets].into()) };
        let (Scanned { mut organization, mut names, has_every_winner }, auto_destroying_projects) =
            tokio::try_join!(self.read_workspaces(name, scan), projects)?;
        organization.require_complete()?;
        organization.server.lists_all_sets &= has_every_winner;
        self.look_for_state(&mut organization).await?;

        refuse_mistaken_identities(&organization, &names, &sources, &restored)?;

        // A workspace that was renamed since the snapshot is renamed back, not made a second time.
        let is_stray = |workspace: &&Workspace| !sources.contains_key(&*workspace.name);
        let present_names: BTreeMap<_, _> = organization
            .workspaces
            .values()
            .filter(is_stray)
            .map(|stray| (restored[&*stray.id].to_owned(), stray.name.clone()))
            .collect();
        let future_names: BTreeMap<_, _> =
            present_names.iter().map(|(future, present)| (present.clone(), future.clone())).collect();
        let future = |name: &String| future_names.get(name).unwrap_or(name).clone();

        let kinds =
            source.workspaces.values().flat_map(Workspace::references).flat_map(|(kind, _)| kind.alternatives());
        self.load_names(
            name,
            kinds.chain(auto_destroying_projects.is_some().then_some(Reference::Project)),
            &mut names,
        )
        .await?;
        // Nothing is deleted, so a part matters only where the source has some of it.
        let gaps = self
            .read_parts(&mut organization, |name, part, _| sources[&*future(&name.to_owned())].has(part), &mut names)
            .await?;

        let renamed = |all: &BTreeSet<String>| all.iter().map(future).collect();
        organization.sets.iter_mut().for_each(|set| set.workspaces = renamed(&set.workspaces));
        for (_, workspace) in std::mem::take(&mut organization.workspaces) {
            let workspace = Workspace {
                name: future(&workspace.name),
                triggers: renamed(&workspace.triggers),
                consumers: renamed(&workspace.consumers),
                ..workspace
            };
            names.insert(Reference::Workspace, &workspace.id, &workspace.name);
            organization.workspaces.insert(workspace.name.clone(), workspace);
        }
        let gaps = gaps.into_iter().map(|(name, part)| (future(&name), part)).collect();
        Ok((Destination { organization, present_names, names, auto_destroying_projects, bystanders: None }, gaps))
    }

    pub(super) async fn read_bystanders(&self, destination: &Destination) -> Result<Organization> {
        let migrated: BTreeSet<_> =
            destination.organization.workspaces.values().map(|workspace| &workspace.id).collect();
        let is_bystander = |workspace: &Workspace| !migrated.contains(&workspace.id);
        let scan = Scan { wanted: &is_bystander, ..Scan::of(Selection::named("*"), [Part::Sets].into()) };
        Ok(self.read_workspaces(&destination.organization.name, scan).await?.organization)
    }
}

/// `sources` are by target name, and `restored` gives the snapshot's name for an ID.
fn refuse_mistaken_identities(
    target: &Organization,
    names: &Names,
    sources: &BTreeMap<&str, &Workspace>,
    restored: &BTreeMap<&str, &str>,
) -> Result<()> {
    let conflict = |summary| Diagnostic::error(Code::Conflict, summary).help("Rename one of them first.");
    let is_taken = |found: &Workspace, former: &str| {
        former != found.name && (target.workspaces.contains_key(former) || sources.contains_key(&*found.name))
    };
    let displaced = target.workspaces.values().filter_map(|found| {
        let former = restored.get(&*found.id).filter(|former| is_taken(found, former))?;
        Some(conflict(format!(
            "The snapshot's {former} is now named {}, and another workspace has or needs one of those names",
            found.name
        )))
    });
    let lower_case: BTreeMap<_, _> = names.all(Reference::Workspace).map(|name| (name.to_lowercase(), name)).collect();
    let namesakes = sources.keys().filter_map(|name| {
        let other = lower_case
            .get(&name.to_lowercase())
            .filter(|other| *other != name && !restored.values().any(|former| former == name))?;
        Some(conflict(format!("The target has {other}, which differs from {name} only in case")))
    });
    Error::check(displaced.chain(namesakes).collect()).map(drop)
}

/// Each path is a file or a folder. An `.hcl` file has a block for each workspace and set. Any
/// other is a variable file: for the workspace that it is named after, under `sets/` for that set,
/// and on its own for the only workspace.
pub(super) fn read_secrets(paths: &[PathBuf], source: &Organization) -> Result<Secrets> {
    let mut secrets = Secrets::default();
    let mut add = |path: &Path, holder: Option<Holder>| {
        match holder {
        _ if path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("hcl")) => secrets.add_blocks(&files::read(path)?),
        Some(holder) => VariableFile::open(path).map(|file| secrets.add_file(&holder, file)),
        None => Err(Diagnostic::error(Code::Usage, format!("Nothing says which workspace {} is for", path.display()))
            .help("Name a folder of WORKSPACE.tfvars and WORKSPACE.env files, or fill in the .hcl file that --secrets-template writes.")
            .into()),
    }
    };
    let mut outcomes = Vec::new();
    for path in paths {
        if !path.is_dir() {
            let only = source.workspaces.keys().next().filter(|_| source.workspaces.len() == 1);
            outcomes.push(add(path, only.map(|name| Holder::workspace(name))));
            continue;
        }
        for (is_set, folder) in [(false, path.clone()), (true, path.join("sets"))] {
            for (name, file) in files::list(&folder)? {
                let suffix = [".tfvars.json", ".tfvars", ".json", ".env", ".hcl"]
                    .into_iter()
                    .find(|suffix| name.to_ascii_lowercase().ends_with(suffix));
                let Some(stem) = suffix.map(|suffix| &name[..name.len() - suffix.len()]) else { continue };
                let namesake = source
                    .sets
                    .iter()
                    .find(|set| set.name.name == stem)
                    .map_or(SetName { name: stem.to_owned(), project: None }, |set| set.name.clone());
                outcomes.push(add(&file, Some(if is_set { Holder::set(&namesake) } else { Holder::workspace(stem) })));
            }
        }
    }
    Error::collect(outcomes).map(|_| secrets)
}
