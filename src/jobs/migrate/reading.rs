//! The requests that a migration makes besides a plain scan.

use std::collections::{BTreeMap, BTreeSet};

use crate::model::settings::Reference;
use crate::model::{Names, Organization, Part, Selection, Workspace};
use crate::plan::Current;
use crate::plan::intent::{Choices, Kind};
use crate::server::{Absent, Client, Scan, Scanned};
use crate::{Code, Diagnostic, Error, Result};

/// The parts that are read one workspace at a time.
pub(super) const PARTS: [Part; 4] = [
    Part::Access,
    Part::Triggers,
    Part::Consumers,
    Part::Notifications,
];

/// The source's names of workspaces, each with a part that its server lacks or hides.
pub(super) type Gaps = BTreeSet<(String, Part)>;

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
}

impl Client {
    async fn read_parts(
        &self,
        organization: &mut Organization,
        is_wanted: impl Fn(&str, Part) -> bool,
        names: &mut Names,
    ) -> Result<Gaps> {
        let (is_wanted, server) = (&is_wanted, &organization.server);
        let reads = organization
            .workspaces
            .values_mut()
            .map(|workspace| async move {
                let mut gaps = Gaps::new();
                for part in PARTS {
                    if server.has_part(part)
                        && is_wanted(&workspace.name, part)
                        && self.read_part(workspace, part).await.optional()?.is_none()
                    {
                        gaps.insert((workspace.name.clone(), part));
                    }
                }
                Ok(gaps)
            });
        let gaps = Error::collect(self.observer().track("Reading attachments", reads).await)?
            .into_iter()
            .flatten()
            .collect();
        let teams = organization
            .workspaces
            .values()
            .any(|workspace| workspace.has(Part::Access))
            .then_some(Reference::Team);
        self.load_names(&organization.name, teams, names).await?;
        for workspace in organization.workspaces.values_mut() {
            names.spell_out(workspace);
        }
        Ok(gaps)
    }

    pub(super) async fn read_source_parts(
        &self,
        source: &mut Organization,
        choices: &Choices,
    ) -> Result<Gaps> {
        self.read_parts(
            source,
            |_, part| choices.moves(Kind::of(part)),
            &mut Names::default(),
        )
        .await
    }

    /// Asks for each workspace's state, on a server whose workspaces do not say whether they have any.
    pub(super) async fn look_for_state(&self, organization: &mut Organization) -> Result<()> {
        if organization.server.reports_state {
            return Ok(());
        }
        let lookups = organization.workspaces.values_mut().map(|workspace| async {
            workspace.claims_state = self.current_state(&workspace.id).await?.is_some();
            Ok(())
        });
        Error::collect(self.observer().track("Looking for state", lookups).await).map(drop)
    }
}

/// `is_restore` is whether the source is a snapshot of this very organization.
pub(super) async fn read_target(
    client: &Client,
    name: &str,
    source: &Organization,
    pairs: &BTreeMap<String, String>,
    is_restore: bool,
) -> Result<(Current, Gaps)> {
    let sources: BTreeMap<_, _> = source
        .workspaces
        .values()
        .map(|workspace| (pairs[&workspace.name].as_str(), workspace))
        .collect();
    let restored: BTreeMap<_, _> = sources
        .iter()
        .filter(|(name, source)| is_restore && **name == source.name)
        .map(|(name, source)| (source.id.as_str(), *name))
        .collect();
    let is_counterpart = |workspace: &Workspace| {
        sources.contains_key(&*workspace.name) || restored.contains_key(&*workspace.id)
    };
    let projects = async { client.auto_destroying_projects(name).await.optional() };
    let scan = Scan {
        wanted: &is_counterpart,
        ..Scan::of(Selection::named("*"), [Part::Sets].into())
    };
    let (
        Scanned {
            mut organization,
            mut names,
            has_every_winner,
        },
        auto_destroying_projects,
    ) = tokio::try_join!(client.read_workspaces(name, scan), projects)?;
    organization.require_complete()?;
    organization.server.lists_all_sets &= has_every_winner;
    client.look_for_state(&mut organization).await?;

    refuse_mistaken_identities(&organization, &names, &sources, &restored)?;

    // A workspace that was renamed since the snapshot is renamed back, not made a second time.
    let is_stray = |workspace: &&Workspace| !sources.contains_key(&*workspace.name);
    let present_names: BTreeMap<_, _> = organization
        .workspaces
        .values()
        .filter(is_stray)
        .map(|stray| (restored[&*stray.id].to_owned(), stray.name.clone()))
        .collect();
    let future_names: BTreeMap<_, _> = present_names
        .iter()
        .map(|(future, present)| (present.clone(), future.clone()))
        .collect();
    let future = |name: &String| future_names.get(name).unwrap_or(name).clone();

    let kinds = source
        .workspaces
        .values()
        .flat_map(Workspace::references)
        .flat_map(|(kind, _)| kind.alternatives());
    client
        .load_names(
            name,
            kinds.chain(
                auto_destroying_projects
                    .is_some()
                    .then_some(Reference::Project),
            ),
            &mut names,
        )
        .await?;
    // Nothing is deleted, so a part matters only where the source has some of it.
    let gaps = client
        .read_parts(
            &mut organization,
            |name, part| sources[&*future(&name.to_owned())].has(part),
            &mut names,
        )
        .await?;

    let renamed = |all: &BTreeSet<String>| all.iter().map(future).collect();
    for set in &mut organization.sets {
        set.workspaces = renamed(&set.workspaces);
    }
    for (_, workspace) in std::mem::take(&mut organization.workspaces) {
        let workspace = Workspace {
            name: future(&workspace.name),
            triggers: renamed(&workspace.triggers),
            consumers: renamed(&workspace.consumers),
            ..workspace
        };
        names.insert(Reference::Workspace, &workspace.id, &workspace.name);
        organization
            .workspaces
            .insert(workspace.name.clone(), workspace);
    }
    let gaps = gaps
        .into_iter()
        .map(|(name, part)| (sources[&*future(&name)].name.clone(), part))
        .collect();
    Ok((
        Current {
            organization,
            present_names,
            names,
            auto_destroying_projects,
            states: BTreeMap::new(),
            bystanders: None,
        },
        gaps,
    ))
}

/// `sources` are by target name, and `restored` gives the snapshot's name for an ID.
fn refuse_mistaken_identities(
    target: &Organization,
    names: &Names,
    sources: &BTreeMap<&str, &Workspace>,
    restored: &BTreeMap<&str, &str>,
) -> Result<()> {
    let conflict =
        |summary| Diagnostic::error(Code::Conflict, summary).help("Rename one of them first.");
    let is_taken = |found: &Workspace, former: &str| {
        former != found.name
            && (target.workspaces.contains_key(former) || sources.contains_key(&*found.name))
    };
    let displaced = target.workspaces.values().filter_map(|found| {
        let former = restored.get(&*found.id).filter(|former| is_taken(found, former))?;
        Some(conflict(format!(
            "The snapshot's {former} is now named {}, and another workspace has or needs one of those names",
            found.name
        )))
    });
    let lower_case: BTreeMap<_, _> = names
        .all(Reference::Workspace)
        .map(|name| (name.to_lowercase(), name))
        .collect();
    let namesakes = sources.keys().filter_map(|name| {
        let other = lower_case
            .get(&name.to_lowercase())
            .filter(|other| *other != name && !restored.values().any(|former| former == name))?;
        Some(conflict(format!(
            "The target has {other}, which differs from {name} only in case"
        )))
    });
    Error::check(displaced.chain(namesakes).collect()).map(drop)
}
