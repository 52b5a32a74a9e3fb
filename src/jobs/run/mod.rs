//! Preparing a child process so that Terraform sees what a remote run would.

mod environment;
mod inputs;
mod invocation;
mod launch;
mod secrets;
mod supplied;

use std::ffi::OsString;
use std::path::PathBuf;

use secrecy::ExposeSecret;

pub(crate) use invocation::Invocation;
use invocation::{LOCAL_COMMANDS, MODULE_LOADERS, OPERATIONS};
pub use launch::Launch;
use supplied::is_for_secret;

use super::Session;
use super::env_export::own_identity;
use crate::jobs::run::environment::{export_as_env, export_env, shadow_undeclared};
use crate::jobs::run::inputs::child_values;
use crate::jobs::run::supplied::supplied_secrets;
use crate::jobs::survey::pick;
use crate::jobs::workspace::{fetch, in_module_of};
use crate::local::credentials::Credential;
use crate::local::{Environment, Tool, Workdir, Workspaces};
use crate::model::{Address, Fetched, Host, Location, Module, Organization};
use crate::remedy::Remedy;
use crate::server::Depth;
use crate::{Code, Diagnostic, Result};

/// A command to run with a workspace's variables.
#[derive(Clone, Default)]
pub struct Run {
    /// The workspace. `None` is the directory's.
    pub workspace: Option<Address>,
    /// The program and its arguments.
    pub command: Vec<OsString>,
    /// Variable files with the values of withheld secrets.
    pub secrets: Vec<PathBuf>,
    /// Globs for the env variables whose values in the session's environment win.
    pub keep_env: Vec<String>,
    /// Globs for env variables to export although they could steer this machine.
    pub allow_env: Vec<String>,
    /// Globs for the secrets that may fall back to their defaults.
    pub allow_default: Vec<String>,
    /// Whether to export the values as `TF_VAR_x` too.
    pub as_env: bool,
    /// A snapshot to take the values from, in place of the server.
    pub from: Option<PathBuf>,
}

/// Leaves out the arguments, which may hold values.
impl std::fmt::Debug for Run {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Run")
            .field("workspace", &self.workspace)
            .field("program", &self.command.first())
            .finish_non_exhaustive()
    }
}

/// A request, with its command line understood.
struct Call<'a> {
    request: &'a Run,
    invocation: Invocation,
}

/// Asks a person for a secret. `None` leaves it unknown.
type Ask<'a> = &'a dyn Fn(&str) -> Result<Option<String>>;

/// What Terraform will do by itself, whatever we give it.
struct Native {
    /// The workspace whose variables it fetches for an import, if any.
    fetches: Option<Fetched>,
    operations_are_local: bool,
}

pub(super) async fn prepare_run(
    session: &Session,
    request: &Run,
    ask: impl Fn(&str) -> Result<Option<String>>,
) -> Result<Launch> {
    let run = &Call {
        request,
        invocation: Invocation::parse(&request.command, &session.workdir.environment),
    };
    let (address, session) = (
        request.workspace.as_ref(),
        &as_the_child_sees_it(session, &run.invocation)?,
    );
    let fetched = match &request.from {
        Some(path) => pick(session, &Organization::open(path)?, address)?,
        None => fetch(session, address).await?,
    };
    let here = if run.invocation.chdir.is_some() {
        session.clone()
    } else {
        in_module_of(session, &fetched)?
    };
    let mut launch = launch(&here, run, &fetched, &ask).await?;
    // A script finds its own way.
    if run.invocation.tool.is_some()
        && here.workdir.environment.directory != session.workdir.environment.directory
    {
        launch.directory = Some(here.workdir.environment.directory);
    }
    Ok(launch)
}

/// The session in the directory that `-chdir` names, by the rules of the tool that is started.
fn as_the_child_sees_it(session: &Session, invocation: &Invocation) -> Result<Session> {
    let Workdir {
        environment,
        directory,
        ..
    } = &session.workdir;
    if invocation.chdir.is_none() && invocation.tool.is_none_or(|tool| tool == directory.tool) {
        return Ok(session.clone());
    }
    let path = environment.path(invocation.chdir.as_deref().unwrap_or_default());
    let moved = Session::at(
        session.workdir.moved_to(path, invocation.tool)?,
        session.servers.options().clone(),
    );
    Ok(Session {
        reveal: session.reveal,
        sets: session.sets,
        ..moved
    })
}

async fn launch(
    session: &Session,
    run: &Call<'_>,
    fetched: &Fetched,
    ask: Ask<'_>,
) -> Result<Launch> {
    let location = match run.request.from {
        Some(_) => session
            .workdir
            .locate(run.request.workspace.as_ref())
            .unwrap_or(fetched.location.clone()),
        None => fetched.location.clone(),
    };
    let mut environment = steered(session, run, &location)?;
    let native = native(session, run, fetched, &location, &environment).await?;
    if run.request.as_env
        && !native.operations_are_local
        && OPERATIONS.iter().any(|name| run.invocation.is(name))
    {
        let problem = Diagnostic::error(
            Code::Usage,
            "The values cannot be exported for a command that runs remotely",
        )
        .detail("Terraform would send each TF_VAR_x along, where it overrides the workspace.");
        return Err(problem
            .help("The remote run has the values already.")
            .remedy(Remedy::DropAsEnv)
            .into());
    }

    let is_in_doubt = !native.operations_are_local && child_module(session, run)?.is_none();
    if is_in_doubt && run.invocation.is_terragrunt_operation && !run.request.as_env {
        let problem = Diagnostic::error(
            Code::Usage,
            "Nothing here says whether this runs locally, so it would get no values",
        )
        .help("If it runs remotely, it has them already: start it by itself.");
        return Err(problem.remedy(Remedy::UseAsEnv).into());
    }

    let supplied = supplied_secrets(session, run, fetched)?;
    environment.variables.retain(|(name, text)| {
        !(text.is_empty()
            && name
                .to_str()
                .is_some_and(|name| is_for_secret(name, fetched)))
    });
    let mut values = child_values(session, run, fetched, &native, &supplied, &environment, ask)?;
    export_env(session, run, fetched, &native, &supplied, &mut environment)?;
    if run.invocation.evaluates(native.operations_are_local) {
        session.observer().report(own_identity(fetched));
    }
    if run.request.as_env {
        export_as_env(session, &values, &mut environment);
    }
    shadow_undeclared(session, &native, &mut environment, &mut values);

    // With a snapshot, only the child may still need a token.
    let credential = match run.request.from {
        Some(_) if session.workdir.backend()?.is_none() => None,
        Some(_) => session.servers.find_credential(&location.host).await.ok(),
        None => Some(session.servers.connection(&location.host).await?.1),
    };
    if let Some(credential) = credential {
        hand_on_token(session, run, &location.host, &credential, &mut environment);
    }

    let mut commands = LOCAL_COMMANDS.to_vec();
    if native.operations_are_local {
        commands.extend(OPERATIONS);
    }
    // OpenTofu also lets a module further down choose its source by a variable, and always takes the flag.
    if run.invocation.tool == Some(Tool::OpenTofu)
        || session
            .workdir
            .module()?
            .is_some_and(|module| module.has_variable_sources)
    {
        commands.extend(MODULE_LOADERS);
    }
    Ok(Launch {
        environment,
        values,
        commands,
        directory: None,
    })
}

/// Only if the child would not find it by itself.
fn hand_on_token(
    session: &Session,
    run: &Call<'_>,
    host: &Host,
    credential: &Credential,
    environment: &mut Environment,
) {
    let tools = run
        .invocation
        .tool
        .map_or(Tool::BOTH.to_vec(), |tool| vec![tool]);
    if tools.iter().all(|tool| credential.found_by.contains(tool)) {
        return;
    }
    environment
        .variables
        .retain(|(name, _)| name.to_str().and_then(Host::of_token_variable).as_ref() != Some(host));
    let name = host.token_variable();
    environment.set(&name, credential.token.value.expose_secret().trim());
    if run.invocation.tool.is_none() && name.contains(':') {
        let note = Diagnostic::note(
            Code::NoToken,
            format!("The token is handed on as {name}, a name that dash drops"),
        );
        session.observer().report([
            note.help("If the script's Terraform finds no token, run the script with bash.")
        ]);
    }
}

/// The module that the child will evaluate. A script that starts among stray `.tf` files with
/// no variables and no backend is on its way to another one.
fn child_module<'a>(session: &'a Session, run: &Call<'_>) -> Result<Option<&'a Module>> {
    let is_settled = run.invocation.tool.is_some() || session.workdir.backend()?.is_some();
    Ok(session
        .workdir
        .module()?
        .filter(|module| is_settled || !module.declarations.is_empty()))
}

fn is_flagged(session: &Session, run: &Call<'_>) -> bool {
    run.request.workspace.is_some()
        || session.workdir.hostname.is_some()
        || session.workdir.organization.is_some()
}

/// Points the child at the workspace that the flags name, as far as the backend leaves that open.
fn steered(session: &Session, run: &Call<'_>, location: &Location) -> Result<Environment> {
    let mut environment = session.workdir.environment.clone();
    let (Some(backend), true) = (session.workdir.backend()?, is_flagged(session, run)) else {
        return Ok(environment);
    };
    if backend.is_cloud {
        environment.set("TF_CLOUD_HOSTNAME", &location.host.to_string());
        environment.set("TF_CLOUD_ORGANIZATION", &location.organization);
    }
    match &backend.workspaces {
        Workspaces::Tags(_) | Workspaces::Unspecified => {
            environment.set("TF_WORKSPACE", &location.name)
        }
        Workspaces::Prefix(prefix) if let Some(name) = location.name.strip_prefix(prefix) => {
            environment.set("TF_WORKSPACE", name)
        }
        _ => {}
    }
    Ok(environment)
}

/// `meant` is the workspace that the user means, which a snapshot may know on another host.
async fn native(
    session: &Session,
    run: &Call<'_>,
    fetched: &Fetched,
    meant: &Location,
    child_environment: &Environment,
) -> Result<Native> {
    if session.workdir.backend()?.is_none() {
        // With no module here, a script may go to one whose plans run remotely.
        let operations_are_local =
            child_module(session, run)?.is_some() || fetched.workspace.runs_locally();
        return Ok(Native {
            fetches: None,
            operations_are_local,
        });
    }
    let mut state_holder = fetched.clone();
    if is_flagged(session, run) {
        let child = Workdir::open(
            child_environment.clone(),
            Some(session.workdir.directory.tool),
        )?;
        let location = child.locate(None)?;
        if location != *meant {
            let summary = format!(
                "The values are those of {}, but the backend works on {location}",
                fetched.location
            );
            let problem = Diagnostic::error(Code::Conflict, summary);
            if run.invocation.may_write_state() {
                return Err(problem
                    .help("Leave out -w, or point the backend at the same workspace.")
                    .into());
            }
            session.observer().report([problem.into_warning()]);
            if run.request.from.is_some() {
                return Ok(Native {
                    fetches: None,
                    operations_are_local: false,
                });
            }
            let client = session.servers.client(&location.host).await?;
            state_holder = client
                .read_workspace(&location, session.sets, Depth::ForRun)
                .await?;
        }
    }
    if session
        .workdir
        .environment
        .get("TF_FORCE_LOCAL_BACKEND")
        .is_some()
    {
        state_holder.server.remote_operations = false;
    }
    let operations_are_local = state_holder.operations_are_local();
    Ok(Native {
        fetches: Some(state_holder).filter(|holder| !holder.workspace.runs_locally()),
        operations_are_local,
    })
}
