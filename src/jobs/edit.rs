//! Push, set and unset.

use super::Session;
use super::validate::validate_writes;
use super::workspace::{fetch_stored, in_module_of, inputs};
use super::write::{Applied, Goal, Prepared, Reading, Stop};
use crate::model::{
    Address, Assignment, Assignments, Location, Masking, Organization, Origin, Target, VariableSet,
};
use crate::plan::intent::{Edit, Round};
use crate::plan::{Current, Desired, Plan, Policy};
use crate::server::{Client, Depth};
use crate::text::{did_you_mean, listed};
use crate::{Code, Diagnostic, Result, Type, Value};

/// Where an [`Edit`] goes.
#[derive(Clone, Debug)]
pub enum Destination {
    /// A workspace. `None` is the directory's.
    Workspace(Option<Address>),
    /// A variable set of the session's organization, by name or ID.
    Set(String),
}

/// An edit, and the plan that it comes to. Nothing has been written yet.
#[non_exhaustive]
pub struct PreparedEdit<'a> {
    /// What would be written.
    pub plan: Plan,
    /// The host and the organization.
    pub place: String,
    prepared: Prepared<EditGoal<'a>>,
}

struct EditGoal<'a> {
    session: Session,
    masking: Masking,
    edit: &'a Edit,
    client: Client,
    organization: String,
    target: Target,
}

pub(super) async fn prepare_edit<'a>(
    session: &Session,
    destination: &Destination,
    edit: &'a Edit,
) -> Result<PreparedEdit<'a>> {
    let mut session = session.clone();
    let mut notes = Vec::new();
    // What the module's other variables are, for its validation rules.
    let mut others = Assignments::new();
    let (organization, target) = match destination {
        Destination::Workspace(address) => {
            let fetched = fetch_stored(&session, address.as_ref()).await?;
            session = in_module_of(&session, &fetched)?;
            if let Edit::Push(push) = edit {
                notes.extend(
                    push.files
                        .iter()
                        .filter_map(|file| file.pulled_elsewhere(&fetched.location)),
                );
            }
            if session
                .workdir
                .module()?
                .is_some_and(|module| module.has_validations())
            {
                others = inputs(&session, &fetched, &session.masking()?).values;
            }
            let target = Target::Workspace(fetched.location.name.clone());
            (Organization::of_one(fetched), target)
        }
        Destination::Set(name) => {
            let (organization, host) = (
                session.workdir.find_organization(None)?,
                session.workdir.find_host(None)?,
            );
            let organization = session
                .servers
                .client(&host.value)
                .await?
                .read_sets(&organization.value)
                .await?;
            // They differ from one workspace to the next.
            for key in session
                .workdir
                .module()?
                .into_iter()
                .flat_map(|module| module.declarations.keys())
            {
                others.insert(
                    key.clone(),
                    Assignment::new(Value::Unknown(Type::Any), Origin::Workspace),
                );
            }
            let target = Target::Set(find_set(&organization, name)?.name.clone());
            (organization, target)
        }
    };

    let client = session.servers.client(&organization.host).await?;
    let effective = organization.effective_in(&target);
    let mut masking = session
        .masking()?
        .with_twins_of(organization.variables_in(&target))
        .with_twins_of(effective.iter().map(|rivals| rivals.winner.variable));
    if let Edit::Push(push) = edit {
        masking = masking.with_twins_of(&push.secrets());
    }
    let goal = EditGoal {
        session,
        masking,
        edit,
        client,
        organization: organization.name.clone(),
        target,
    };
    let prepared = Prepared::new(
        goal,
        Reading {
            current: Current::of(organization),
            facts: (),
        },
    )
    .await?;
    let mut plan = prepared.draft.plan.clone();
    plan.notes.extend(notes);
    plan.notes
        .extend(validate_writes(&prepared.goal.session, &plan, others)?);
    Ok(PreparedEdit {
        plan,
        place: prepared.place(),
        prepared,
    })
}

impl Goal for EditGoal<'_> {
    type Facts = ();

    fn client(&self) -> &Client {
        &self.client
    }

    fn policy(&self) -> Policy<'_> {
        self.edit.policy(
            &self.target,
            self.session.workdir.partial_module(),
            &self.masking,
        )
    }

    fn desired<'a>(
        &'a self,
        reading: &'a Reading<()>,
        policy: &Policy,
        round: Round,
    ) -> Result<Desired<'a>> {
        self.edit
            .desired(&self.target, &reading.current, policy, round)
    }

    async fn read_again(&self, (): &()) -> Result<Reading<()>> {
        let organization = match &self.target {
            Target::Workspace(name) => {
                let location = Location {
                    host: self.client.host().clone(),
                    organization: self.organization.clone(),
                    name: name.clone(),
                };
                Organization::of_one(
                    self.client
                        .read_workspace(&location, self.session.sets, Depth::Stored)
                        .await?,
                )
            }
            _ => self.client.read_sets(&self.organization).await?,
        };
        let current = Current::of(organization);
        if matches!(&self.target, Target::Set(name) if current.find_set(name).is_none()) {
            return Err(
                Diagnostic::error(Code::NotFound, format!("The {} is gone", self.target)).into(),
            );
        }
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
        let written = self.prepared.apply(Stop::never()).await;
        let mut applied = written.applied;
        match written
            .remaining
            .and_then(|(draft, ())| draft.plan.checked())
        {
            Ok(remaining) => applied.add_unplanned(remaining),
            Err(error) => applied.unverified = Some(error),
        }
        applied
    }
}

fn find_set<'a>(organization: &'a Organization, name: &str) -> Result<&'a VariableSet> {
    let (mut found, others): (Vec<_>, Vec<_>) = organization
        .sets
        .iter()
        .partition(|set| set.name.name == name || set.id == name);
    if found.len() > 1 {
        let problem = Diagnostic::error(
            Code::Usage,
            format!("Several variable sets are named \"{name}\""),
        );
        return Err(problem
            .help(format!(
                "Give one by its ID: {}",
                listed(found.iter().map(|set| format!("{} ({})", set.id, set.name)))
            ))
            .into());
    }
    found.pop().ok_or_else(|| {
        Diagnostic::error(
            Code::NotFound,
            format!(
                "No variable set \"{name}\" in {}, or the token may not see it",
                organization.name
            ),
        )
        .help_if(did_you_mean(
            name,
            others.iter().map(|set| set.name.name.as_str()),
        ))
        .into()
    })
}
