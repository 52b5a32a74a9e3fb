//! Push, set and unset: read, plan, apply, and read again.

use super::Session;
use super::execute::{Applied, Executor};
use super::stop::Stop;
use crate::diff::Comparison;
use crate::hcl::Budget;
use crate::jobs::validate::validate;
use crate::jobs::workspace::{fetch_stored, inputs};
use crate::model::settings::Reference;
use crate::model::{
    Address, Assignment, Assignments, Category, Location, Module, Names, Organization, Origin, Target, VariableSet,
    tf_var,
};
use crate::plan::edit::{Edit, Store};
use crate::plan::step::{Action, Plan};
use crate::server::Client;
use crate::text::{did_you_mean, listed};
use crate::{Code, Diagnostic, Error, Result, Type, Value};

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
    session: &'a Session,
    destination: &'a Destination,
    edit: &'a Edit,
    client: Client,
    organization: String,
    names: Names,
}

pub(super) async fn prepare_edit<'a>(
    session: &'a Session,
    destination: &'a Destination,
    edit: &'a Edit,
) -> Result<PreparedEdit<'a>> {
    plan_edit(session, destination, edit, false).await
}

/// What the module's `validation` blocks say to the values that `plan` would write over `current`.
fn validate_writes(session: &Session, plan: &Plan, current: impl FnOnce() -> Assignments) -> Result<Vec<Diagnostic>> {
    let has_rules = |module: &&Module| module.declarations.values().any(|declared| !declared.validations.is_empty());
    let Some(module) = session.workdir.module()?.filter(has_rules) else { return Ok(Vec::new()) };
    let mut written = Assignments::new();
    for step in &plan.steps {
        let variable = match &step.action {
            Action::CreateVariable(after) => after,
            Action::UpdateVariable { before, after } if (&before.text, before.hcl) != (&after.text, after.hcl) => after,
            _ => continue,
        };
        let (key, value) = match (&variable.category, tf_var::key(&variable.key), &variable.text) {
            (Category::Terraform, _, Some(_)) => (&*variable.key, variable.value(&mut Budget::default()).ok()),
            (Category::Env, Some(key), Some(text)) => (key, session.workdir.read_given(key, text).ok()),
            _ => continue,
        };
        let assignment = value.map(|value| Assignment::new(value, Origin::User));
        written.extend(assignment.map(|plain| (key.to_owned(), Assignment { is_secret: variable.sensitive, ..plain })));
    }
    let values = current().into_iter().chain(written.clone()).collect();
    Error::check(validate(session, module, &values, |key| written.contains_key(key))?)
}

async fn plan_edit<'a>(
    session: &'a Session,
    destination: &'a Destination,
    edit: &'a Edit,
    is_verification: bool,
) -> Result<PreparedEdit<'a>> {
    let (module, masking, mut names) = (session.workdir.module()?, session.masking()?, Names::default());
    // A set serves other modules too, and a value that is given outright is stored as given.
    let converts = matches!((destination, edit), (Destination::Workspace(_), Edit::Push(_)));
    let plan = |target, own, effective, server| {
        let comparison = Comparison::new(module.filter(|_| converts), &masking);
        Store { target, own, effective, server, module, comparison }.plan(edit, is_verification)
    };
    let (fetched, holder);
    let (plan, host, organization) = match destination {
        Destination::Workspace(address) => {
            fetched = fetch_stored(session, address.as_ref()).await?;
            let Location { host, organization, name } = fetched.location.clone();
            names.insert(Reference::Workspace, &fetched.workspace.id, &name);
            let mut plan =
                plan(Target::Workspace(name), &fetched.workspace.variables, fetched.effective(), &fetched.server)?;
            if let Edit::Push(push) = edit {
                plan.notes.extend(push.files.iter().filter_map(|file| file.pulled_elsewhere(&fetched.location)));
            }
            if !is_verification {
                plan.notes.extend(validate_writes(session, &plan, || inputs(session, &fetched, &masking).values)?);
            }
            (plan, host, organization)
        }
        Destination::Set(name) => {
            let (organization, host) =
                (session.workdir.find_organization(None)?.value, session.workdir.find_host(None)?.value);
            holder = session.servers.client(&host).await?.read_sets(&organization).await?;
            let set = find_set(&holder, name)?;
            names.sets.insert(set.name.clone(), set.id.clone());
            let mut plan = plan(Target::Set(set.name.clone()), &set.variables, Vec::new(), &holder.server)?;
            if !is_verification {
                // The other variables differ from one workspace to the next.
                let unknown = Assignment::new(Value::Unknown(Type::Any), Origin::Workspace);
                let keys = module.into_iter().flat_map(|module| module.declarations.keys());
                plan.notes.extend(validate_writes(session, &plan, || {
                    keys.map(|key| (key.clone(), unknown.clone())).collect()
                })?);
            }
            (plan, host, organization)
        }
    };
    Ok(PreparedEdit {
        plan,
        place: format!("{host}/{organization}"),
        session,
        destination,
        edit,
        client: session.servers.client(&host).await?,
        organization,
        names,
    })
}

impl PreparedEdit<'_> {
    /// Reads again, and returns the new plan if it is another one.
    pub async fn changed(&self) -> Result<Option<Plan>> {
        let fresh = plan_edit(self.session, self.destination, self.edit, false).await?.plan;
        Ok(Some(fresh).filter(|fresh| fresh.steps != self.plan.steps))
    }

    /// Writes, then reads back to see what took effect.
    pub async fn apply(self) -> Applied {
        let executor = Executor {
            client: &self.client,
            organization: &self.organization,
            names: self.names.into(),
            stop: Stop::never(),
            mover: None,
        };
        let mut applied = executor.run(self.plan.steps).await;
        match plan_edit(self.session, self.destination, self.edit, true).await {
            Ok(remaining) => {
                applied.verify(&remaining.plan);
                applied.add_unplanned(remaining.plan);
            }
            Err(error) => applied.unverified = Some(error),
        }
        applied
    }
}

fn find_set<'a>(organization: &'a Organization, name: &str) -> Result<&'a VariableSet> {
    let (mut found, others): (Vec<_>, Vec<_>) =
        organization.sets.iter().partition(|set| set.name.name == name || set.id == name);
    if found.len() > 1 {
        let problem = Diagnostic::error(Code::Usage, format!("Several variable sets are named \"{name}\""));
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
            format!("No variable set \"{name}\" in {}, or the token may not see it", organization.name),
        )
        .help_if(did_you_mean(name, others.iter().map(|set| set.name.name.as_str())))
        .into()
    })
}
