//! Making an organization match a folder or a snapshot.

use std::collections::BTreeSet;
use std::path::Path;

use super::Session;
use super::secrets::{self, Recipients, SecretSource};
use super::write::{Applied, Goal, Prepared, Reading, Stop};
use crate::audit::selectors::naming_nothing;
use crate::diff::Comparison;
use crate::format::folder::{self, Places};
use crate::format::secrets::Secrets;
use crate::local::folder::Contents;
use crate::model::settings::Reference;
use crate::model::{
    Address, Masking, Organization, Part, Selection, Selector, Workspace, glob_matches,
};
use crate::plan::intent::{Application, Round};
use crate::plan::{Current, Desired, Obstacles, Overwrites, Plan, Policy, Prune, SideEffects};
use crate::remedy::Remedy;
use crate::report::plan::folded;
use crate::server::{Absent, Client, Scan, Scanned, sets_unreadable};
use crate::text::counted;
use crate::{Code, Diagnostic, Error, Result};

/// How to apply a folder or a snapshot. The default deletes nothing, and overwrites no secret.
#[derive(Clone, Debug, Default)]
pub struct Apply {
    /// Whether to delete the non-sensitive variables, the tags and the attachments that the source lacks.
    pub prune: bool,
    /// Selectors, such as `shop-prod:var.replicas`, for the parts to apply. Empty applies all.
    pub select: Vec<String>,
    /// The values of secrets.
    pub secrets: Vec<SecretSource>,
    /// Globs for the keys of the stored secrets that those may overwrite.
    pub secrets_to_update: Vec<String>,
}

/// An apply that has been planned and checked. Nothing has been written yet.
#[non_exhaustive]
pub struct PreparedApply {
    /// What would be written.
    pub plan: Plan,
    /// What will not match even after the plan, such as secrets that nobody has supplied.
    pub outstanding: Vec<Diagnostic>,
    /// The host and the organization.
    pub place: String,
    prepared: Prepared<ApplyGoal>,
}

struct ApplyGoal {
    client: Client,
    source: Organization,
    request: Apply,
    selectors: Vec<Selector>,
    secrets: Secrets,
    masking: Masking,
}

pub(super) async fn prepare_apply_from(
    session: &Session,
    path: &Path,
    request: Apply,
) -> Result<PreparedApply> {
    if !path.is_dir() {
        return prepare_apply(session, Organization::open(path)?, request).await;
    }
    let contents = Contents::open(path)?;
    let folder = contents.read(false)?;
    let secret_files: Vec<_> = request
        .secrets
        .iter()
        .filter_map(SecretSource::path)
        .collect();
    session
        .observer()
        .report(Contents::misplaced(path, &secret_files)?);
    match plan(session, folder.organization, request).await {
        Ok(prepared) => Ok(prepared),
        Err(error) => {
            let places = folder::places(&contents.files)?;
            Err(folded(error.map(|problem| at_its_line(problem, &places))))
        }
    }
}

pub(super) async fn prepare_apply(
    session: &Session,
    source: Organization,
    request: Apply,
) -> Result<PreparedApply> {
    plan(session, source, request).await.map_err(folded)
}

async fn plan(
    session: &Session,
    mut source: Organization,
    request: Apply,
) -> Result<PreparedApply> {
    if source.is_flattened() {
        return Err(Diagnostic::error(
            Code::Usage,
            "The folder has its sets flattened, so it would copy their values into every workspace",
        )
        .help("Export it again without that, or use `tfvarsync migrate` to take it elsewhere.")
        .into());
    }
    if request.secrets.is_empty() && !request.secrets_to_update.is_empty() {
        let summary = "Secrets are to be updated, but none was supplied";
        return Err(Diagnostic::error(Code::Usage, summary).into());
    }
    source.require_complete()?;
    settle_target(session, &mut source)?;
    let masking = session.partial_masking().with_secrets_of(&source);
    if !session.sets {
        source.forget_sets();
    }
    let workspaces: Vec<_> = source.workspaces.keys().map(String::as_str).collect();
    let recipients = Recipients {
        only: (workspaces.len() == 1).then(|| source.location(workspaces[0])),
        workspaces,
        sets: &source.sets,
    };
    let secrets = secrets::read(session, &request.secrets, &recipients)?;
    let mut goal = ApplyGoal {
        client: session.servers.client(&source.host).await?,
        selectors: request
            .select
            .iter()
            .map(|text| Selector::new(text))
            .collect(),
        masking,
        source,
        request,
        secrets,
    };
    let reading = goal.read_again(&()).await?;
    let present = &reading.current.organization;
    goal.source
        .interpret_as_on(&present.host, &present.name, &present.server);
    // Applying nothing must not pass for having undone something.
    let slips = naming_nothing(&goal.selectors, &[&goal.source, present], &[]);
    Error::check(slips.into_iter().map(Diagnostic::into_error).collect())?;

    let prepared = Prepared::new(goal, reading)
        .await
        .map_err(|error| error.map(Diagnostic::outside_a_migration))?;
    let mut plan = prepared.draft.plan.clone();
    plan.notes = plan.notes.into_iter().map(in_terms_of_files).collect();
    if prepared.draft.secrets_not_compared > 0 {
        let secrets = counted(prepared.draft.secrets_not_compared, "secret");
        plan.notes.push(Diagnostic::note(
            Code::NotCompared,
            format!("{secrets} could not be compared"),
        ));
    }
    Ok(PreparedApply {
        plan,
        outstanding: prepared.outstanding(),
        place: prepared.place(),
        prepared,
    })
}

/// The source names its target, and a pull request could change that. So whatever else names one must agree.
fn settle_target(session: &Session, source: &mut Organization) -> Result<()> {
    let (workdir, names_host) = (
        &session.workdir,
        source.folder.as_ref().is_none_or(|facts| facts.names_host),
    );
    let named = Address {
        host: names_host.then(|| source.host.clone()),
        organization: (!source.name.is_empty()).then(|| source.name.clone()),
        name: "*".to_owned(),
    };
    let location = workdir.locate(Some(&named))?;
    let variable = |name: &'static str| (name, workdir.environment.get(name).map(str::to_owned));
    let mut others = Vec::new();
    // A session of clients can reach no other host than theirs.
    if named.host.is_some() && workdir.is_on_disk {
        let hosts = [
            (
                "--hostname",
                workdir.hostname.as_ref().map(ToString::to_string),
            ),
            variable("TF_CLOUD_HOSTNAME"),
        ];
        others.extend(hosts.into_iter().filter(|(_, host)| {
            host.as_ref()
                .is_some_and(|host| host.parse().as_ref() != Ok(&location.host))
        }));
    }
    if named.organization.is_some() {
        let names = [
            ("--organization", workdir.organization.clone()),
            variable("TF_CLOUD_ORGANIZATION"),
        ];
        others.extend(names.into_iter().filter(|(_, name)| {
            name.as_ref()
                .is_some_and(|name| !name.eq_ignore_ascii_case(&location.organization))
        }));
    }
    if let Some((given_by, Some(other))) = others.first() {
        let summary = format!(
            "The files are of {}/{}, but {given_by} says {other}",
            location.host, location.organization
        );
        return Err(Diagnostic::error(Code::Conflict, summary)
            .remedy(Remedy::MigrateInstead)
            .into());
    }
    (source.host, source.name) = (location.host, location.organization);
    Ok(())
}

fn in_terms_of_files(mut note: Diagnostic) -> Diagnostic {
    if note.remedies.contains(&Remedy::StoreAsSecret) {
        note.remedies.clear();
        note = note.help(
            "To store it as one, give it a block with sensitive = true, and supply its value.",
        );
    }
    note.outside_a_migration()
}

fn at_its_line(problem: Diagnostic, places: &Places) -> Diagnostic {
    let holder = problem.source.clone().unwrap_or_default();
    let place = |part: Option<String>| places.get(&(holder.clone(), part.unwrap_or_default()));
    match place(problem.subject.clone()).or(place(None)) {
        Some(place) => problem.source(place),
        None => problem,
    }
}

impl Goal for ApplyGoal {
    type Facts = ();

    fn client(&self) -> &Client {
        &self.client
    }

    fn policy(&self) -> Policy<'_> {
        let mut comparison = Comparison::new(None, &self.masking);
        comparison.shares_versions = true;
        Policy {
            prune: if self.request.prune {
                Prune::Restorable
            } else {
                Prune::Nothing
            },
            overwrites: Overwrites::of(false, &self.request.secrets_to_update),
            obstacles: Obstacles::LeaveOutstanding,
            side_effects: SideEffects::Intended,
            auto_destroy: true,
            disconnects_repositories: true,
            ..Policy::cautious(comparison)
        }
    }

    fn desired<'a>(
        &'a self,
        reading: &'a Reading<()>,
        policy: &Policy,
        _: Round,
    ) -> Result<Desired<'a>> {
        let application = Application {
            source: &self.source,
            current: &reading.current,
            policy,
            secrets: &self.secrets,
            secrets_to_update: &self.request.secrets_to_update,
            selectors: &self.selectors,
        };
        Ok(application.desired())
    }

    async fn read_again(&self, (): &()) -> Result<Reading<()>> {
        let (client, source, name) = (&self.client, &self.source, &self.source.name);
        let mut named: BTreeSet<_> = source.sets.iter().flat_map(|set| &set.workspaces).collect();
        named.extend(
            source
                .workspaces
                .values()
                .flat_map(|workspace| [&workspace.name, &workspace.id]),
        );
        let is_needed = |workspace: &Workspace| {
            named.contains(&workspace.name) || named.contains(&workspace.id)
        };
        let is_wanted = |workspace: &Workspace| {
            is_needed(workspace)
                || self.request.prune && glob_matches(&source.selection.name, &workspace.name)
        };
        let parts = source
            .parts
            .iter()
            .copied()
            .filter(|part| *part == Part::Sets);
        let scan = Scan {
            wanted: &is_wanted,
            ..Scan::of(Selection::named("*"), parts.collect())
        };
        let projects = async { client.auto_destroying_projects(name).await.optional() };
        let (scanned, auto_destroying_projects) =
            tokio::try_join!(client.read_workspaces(name, scan), projects)?;
        let Scanned {
            mut organization,
            mut names,
            has_every_winner,
        } = scanned;
        if !has_every_winner && !source.sets.is_empty() {
            return Err(sets_unreadable(&organization.location("*")));
        }
        organization
            .unreadable
            .retain(|name, _| named.contains(name));
        organization.require_complete()?;

        let references = source
            .workspaces
            .values()
            .flat_map(Workspace::references)
            .map(|(kind, _)| kind);
        let kinds = references.chain(
            auto_destroying_projects
                .is_some()
                .then_some(Reference::Project),
        );
        client
            .load_names(name, kinds.collect::<Vec<_>>(), &mut names)
            .await?;
        let has_read_all = names.all(Reference::Workspace).count() == organization.workspaces.len();
        let current = Current {
            bystanders: has_read_all.then(|| organization.without_contents()),
            names,
            auto_destroying_projects,
            ..Current::of(organization)
        };
        Ok(Reading { current, facts: () })
    }
}

impl PreparedApply {
    /// Reads again, and returns the new plan if it is another one.
    pub async fn changed(&self) -> Result<Option<Plan>> {
        self.prepared.changed().await
    }

    /// Writes, then reads back to see what took effect.
    pub async fn apply(self) -> Applied {
        self.prepared.apply(Stop::never()).await.into_applied()
    }
}
