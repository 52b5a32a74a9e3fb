//! Editing variables, settings and sets, in one place or in many.

mod places;

pub use places::Places;
use places::{Reader, where_defined};

use super::Session;
use super::validate::validate_writes;
use super::workspace::{fetch_stored, in_module_of, inputs};
use super::write::{Applied, Goal, Prepared, Reading, Stop};
use crate::model::{
    Address, Assignment, Assignments, Location, Masking, Module, Organization, Origin, Target,
    Variable,
};
use crate::plan::intent::{Edit, Round};
use crate::plan::{Current, Desired, Plan, Policy};
use crate::report::plan::folded;
use crate::server::{Client, Depth};
use crate::{Code, Diagnostic, Result, Type, Value};

/// Where an [`Edit`] goes.
#[derive(Clone, Debug)]
pub enum Destination {
    /// A workspace. `None` is the directory's.
    Workspace(Option<Address>),
    /// A variable set of the session's organization, by name or ID.
    Set(String),
    /// Any number of workspaces and sets.
    Many(Places),
}

/// An edit, and the plan that it comes to. Nothing has been written yet.
#[non_exhaustive]
pub struct PreparedEdit<'a> {
    /// What would be written.
    pub plan: Plan,
    /// What the plan cannot do, such as renaming a secret without its value.
    pub outstanding: Vec<Diagnostic>,
    /// The host and the organization.
    pub place: String,
    prepared: Prepared<EditGoal<'a>>,
}

struct EditGoal<'a> {
    session: Session,
    masking: Masking,
    edit: &'a Edit,
    source: Source,
    /// Sorted.
    targets: Vec<Target>,
    secret_in: Option<Target>,
    /// The module at hand is one workspace's, and says nothing about many.
    fits_module: bool,
}

enum Source {
    Workspace(Client, Location),
    Scan(Reader),
}

/// A first reading of a destination.
struct Found {
    session: Session,
    source: Source,
    current: Current,
    targets: Vec<Target>,
    /// What the module's other variables are, for its validation rules. `None` where no module applies.
    others: Option<Assignments>,
}

pub(super) async fn prepare_edit<'a>(
    session: &Session,
    destination: &Destination,
    edit: &'a Edit,
) -> Result<PreparedEdit<'a>> {
    let Found {
        session,
        source,
        current,
        mut targets,
        others,
    } = find(session, destination, edit).await?;
    let organization = &current.organization;
    let mut masking = match others {
        Some(_) => session.masking()?,
        None => session.partial_masking(),
    };
    for target in &targets {
        let effective = organization.effective_in(target);
        masking = masking
            .with_twins_of(organization.variables_in(target))
            .with_twins_of(effective.iter().map(|rivals| rivals.winner.variable));
    }
    let mut notes = Vec::new();
    if let Edit::Push(push) = edit {
        masking = masking.with_twins_of(&push.secrets());
        for target in &targets {
            let address = organization.address_of(target);
            notes.extend(
                push.files
                    .iter()
                    .filter_map(|file| file.pulled_elsewhere(&address)),
            );
        }
    }
    let secret_in = secret_in(edit, &targets, organization);

    let must_find_it = matches!(edit, Edit::Rename(_))
        || matches!(destination, Destination::Many(places) if places.where_defined);
    if must_find_it {
        targets = where_defined(edit, &targets, organization)?;
    } else if matches!(edit, Edit::Unset(..)) && targets.len() > 1 {
        // One warning will do, and only if it is nowhere.
        targets = where_defined(edit, &targets, organization).unwrap_or_else(|nowhere| {
            notes.extend(nowhere.map(Diagnostic::into_warning));
            Vec::new()
        });
    }

    let goal = EditGoal {
        session,
        masking,
        edit,
        source,
        targets,
        secret_in,
        fits_module: others.is_some(),
    };
    let prepared = Prepared::new(goal, Reading { current, facts: () })
        .await
        .map_err(|error| folded(error.map(Diagnostic::outside_a_migration)))?;
    let mut plan = prepared.draft.plan.clone();
    plan.notes.extend(notes);
    if let Some(others) = others {
        plan.notes
            .extend(validate_writes(&prepared.goal.session, &plan, others)?);
    }
    Ok(PreparedEdit {
        plan,
        outstanding: prepared.outstanding(),
        place: prepared.place(),
        prepared,
    })
}

async fn find(session: &Session, destination: &Destination, edit: &Edit) -> Result<Found> {
    let is_about_variables = !matches!(edit, Edit::Configure(_) | Edit::ManageSet(_));
    // One file is rarely right for many workspaces, so a push goes to many only by `Destination::Many`.
    let is_for_one = |address: &Option<Address>| {
        matches!(edit, Edit::Push(_)) || !address.as_ref().is_some_and(Address::is_glob)
    };
    let mut places = match destination {
        Destination::Workspace(address) if is_about_variables && is_for_one(address) => {
            return find_workspace(session, address.as_ref()).await;
        }
        Destination::Workspace(address) => Places {
            workspaces: address.clone(),
            ..Places::default()
        },
        Destination::Set(name) => Places {
            sets: vec![name.clone()],
            ..Places::default()
        },
        Destination::Many(places) => places.clone(),
    };
    let names_nothing = places.workspaces.is_none()
        && places.project.is_none()
        && places.tags.is_empty()
        && places.sets.is_empty();
    if names_nothing && !matches!(edit, Edit::ManageSet(_)) {
        places.workspaces = Some(fetch_stored(session, None).await?.location.into());
    }

    let reader = Reader::new(session, &places, edit).await?;
    let (current, targets) = reader.read_and_choose(&places.sets).await?;
    if targets.is_empty() && !matches!(edit, Edit::ManageSet(_)) {
        return Err(
            Diagnostic::error(Code::NotFound, "The organization has no variable sets").into(),
        );
    }
    let others = match destination {
        Destination::Set(_) => Some(all_unknown(session.workdir.module()?)),
        _ => None,
    };
    Ok(Found {
        session: session.clone(),
        source: Source::Scan(reader),
        current,
        targets,
        others,
    })
}

async fn find_workspace(session: &Session, address: Option<&Address>) -> Result<Found> {
    let fetched = fetch_stored(session, address).await?;
    let session = in_module_of(session, &fetched)?;
    let mut others = Assignments::new();
    if session
        .workdir
        .module()?
        .is_some_and(Module::has_validations)
    {
        others = inputs(&session, &fetched, &session.masking()?).values;
    }
    let location = fetched.location.clone();
    Ok(Found {
        targets: vec![Target::Workspace(location.name.clone())],
        source: Source::Workspace(session.servers.client(&location.host).await?, location),
        current: Current::of(Organization::of_one(fetched)),
        others: Some(others),
        session,
    })
}

/// Beside a set's variable, the module's others differ from one workspace to the next.
fn all_unknown(module: Option<&Module>) -> Assignments {
    let keys = module
        .into_iter()
        .flat_map(|module| module.declarations.keys());
    let unknown = Assignment::new(Value::Unknown(Type::Any), Origin::Workspace);
    keys.map(|key| (key.clone(), unknown.clone())).collect()
}

/// Among several places, the first where the edit's variable is a secret, under either of its names.
fn secret_in(edit: &Edit, targets: &[Target], organization: &Organization) -> Option<Target> {
    if targets.len() < 2 {
        return None;
    }
    let subject = edit.subject()?;
    let is_it = |variable: &Variable| {
        variable.sensitive
            && (variable.subject() == subject || variable.twin().as_ref() == Some(&subject))
    };
    let holds_it = |target: &&Target| {
        let effective = organization.effective_in(target);
        organization.variables_in(target).iter().any(is_it)
            || effective.iter().any(|rivals| is_it(rivals.winner.variable))
    };
    targets.iter().find(holds_it).cloned()
}

impl Goal for EditGoal<'_> {
    type Facts = ();

    fn client(&self) -> &Client {
        match &self.source {
            Source::Workspace(client, _) => client,
            Source::Scan(reader) => &reader.client,
        }
    }

    fn policy(&self) -> Policy<'_> {
        let module = if self.fits_module {
            self.session.workdir.partial_module()
        } else {
            None
        };
        self.edit.policy(&self.targets, module, &self.masking)
    }

    fn desired<'a>(
        &'a self,
        reading: &'a Reading<()>,
        policy: &Policy,
        round: Round,
    ) -> Result<Desired<'a>> {
        self.edit.desired(
            &self.targets,
            self.secret_in.as_ref(),
            &reading.current,
            policy,
            round,
        )
    }

    async fn read_again(&self, (): &()) -> Result<Reading<()>> {
        let current = match &self.source {
            Source::Workspace(client, location) => {
                let fetched = client
                    .read_workspace(location, self.session.sets, Depth::Stored)
                    .await?;
                Current::of(Organization::of_one(fetched))
            }
            Source::Scan(reader) => reader.read_again(&self.targets).await?,
        };
        Ok(Reading { current, facts: () })
    }
}

impl PreparedEdit<'_> {
    /// Reads again, and returns the new plan if it is another one.
    pub async fn changed(&self) -> Result<Option<Plan>> {
        self.prepared.changed().await
    }

    /// Writes, then reads back to see what took effect.
    pub async fn apply(mut self) -> Applied {
        self.prepared.draft.plan = self.plan;
        self.prepared.apply(Stop::never()).await.into_applied()
    }
}
