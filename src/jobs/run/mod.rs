//! Preparing a child process so that Terraform sees what a remote run would.

mod inputs;
mod invocation;
mod secrets;
mod supplied;

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::PathBuf;

use secrecy::ExposeSecret;
use tempfile::TempDir;

pub(crate) use invocation::Invocation;
use invocation::{LOCAL_COMMANDS, OPERATIONS, var_file_argument};
use supplied::{Supplied, is_for_secret};

use super::Session;
use super::env_export::{Export, unavailable};
use crate::format::json;
use crate::local::platform::{Os, private_directory};
use crate::local::{Environment, Tool, Workspaces, files};
use crate::model::env_policy::is_portable_name;
use crate::model::{Address, Category, Fetched, Host, Module, glob_matches};
use crate::server::Absent;
use crate::text::listed;
use crate::{Code, Diagnostic, Result, Value};

/// A command to run with a workspace's variables.
#[derive(Clone, Debug, Default)]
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
}

/// A request, with its command line understood.
struct Call<'a> {
    request: &'a Run,
    invocation: Invocation,
}

/// Asks a person for a secret. `None` leaves it unknown.
type Ask<'a> = &'a dyn Fn(&str) -> Result<Option<String>>;

/// All that the child is to get. Nothing is on disk yet.
pub struct Launch {
    environment: Environment,
    values: BTreeMap<String, Value>,
    operations_are_local: bool,
}

/// What Terraform will do by itself, whatever we give it.
struct Native {
    /// The workspace whose variables it fetches for an import, if any.
    fetches: Option<Fetched>,
    operations_are_local: bool,
}

impl Session {
    /// Works out what `request`'s command must be given, and fails if it would see wrong values.
    /// `ask` is called with the name of each secret that nobody has supplied.
    pub async fn prepare_run(&self, request: &Run, ask: impl Fn(&str) -> Result<Option<String>>) -> Result<Launch> {
        let (run, ask) = (&Call { request, invocation: Invocation::parse(&request.command, &self.environment) }, &ask);
        let location = self.locate(run.request.workspace.as_ref())?;
        let mut environment = self.steered(run, &location)?;
        let (client, credential) = self.connection(&location.host).await?;
        let entitled = async { client.has_remote_operations(&location.organization).await.optional() };
        let (fetched, is_entitled) = tokio::try_join!(self.fetch(run.request.workspace.as_ref()), entitled)?;
        let native = self.native(run, &fetched, &environment, is_entitled != Some(false)).await?;

        let supplied = self.supplied_secrets(run, &fetched)?;
        environment.variables.retain(|(name, text)| {
            !(text.is_empty() && name.to_str().is_some_and(|name| is_for_secret(name, &fetched)))
        });
        let mut values = self.child_values(run, &fetched, &native, &supplied, &environment, ask).await?;
        self.export_env(run, &fetched, &native, &supplied, &mut environment);
        self.shadow_undeclared(&native, &mut environment, &mut values);

        let tools = run.invocation.tool.map_or(Tool::BOTH.to_vec(), |tool| vec![tool]);
        if !tools.iter().all(|tool| credential.found_by.contains(tool)) {
            environment
                .variables
                .retain(|(name, _)| name.to_str().and_then(Host::of_token_variable).as_ref() != Some(&location.host));
            let name = location.host.token_variable();
            environment.set(&name, credential.token.value.expose_secret().trim());
            self.observer().report((run.invocation.tool.is_none() && name.contains(':')).then(|| {
                Diagnostic::note(Code::NoToken, format!("The token is handed on as {name}, a name that dash drops"))
                    .help("If the script's Terraform finds no token, run the script with bash.")
            }));
        }
        Ok(Launch { environment, values, operations_are_local: native.operations_are_local })
    }

    /// The module that the child will evaluate. A script that starts among stray `.tf` files with
    /// no variables and no backend is on its way to another one.
    fn child_module(&self, run: &Call<'_>) -> Result<Option<&Module>> {
        let is_settled = run.invocation.tool.is_some() || self.backend()?.is_some();
        Ok(self.module()?.filter(|module| is_settled || !module.declarations.is_empty()))
    }

    fn is_flagged(&self, run: &Call<'_>) -> bool {
        run.request.workspace.is_some() || self.hostname.is_some() || self.organization.is_some()
    }

    /// Points the child at the workspace that the flags name, as far as the backend leaves that open.
    fn steered(&self, run: &Call<'_>, location: &crate::Location) -> Result<Environment> {
        let mut environment = self.environment.clone();
        let Some(backend) = self.backend()?.filter(|_| self.is_flagged(run)) else { return Ok(environment) };
        if backend.is_cloud {
            environment.set("TF_CLOUD_HOSTNAME", &location.host.to_string());
            environment.set("TF_CLOUD_ORGANIZATION", &location.organization);
        }
        match &backend.workspaces {
            Workspaces::Tags(_) | Workspaces::Unspecified => environment.set("TF_WORKSPACE", &location.name),
            Workspaces::Prefix(prefix) if let Some(name) = location.name.strip_prefix(prefix) => {
                environment.set("TF_WORKSPACE", name)
            }
            _ => {}
        }
        Ok(environment)
    }

    async fn native(
        &self,
        run: &Call<'_>,
        fetched: &Fetched,
        child_environment: &Environment,
        is_entitled: bool,
    ) -> Result<Native> {
        if self.backend()?.is_none() {
            // With no module here, a script may go to one whose plans run remotely.
            let operations_are_local = self.child_module(run)?.is_some() || fetched.workspace.runs_locally();
            return Ok(Native { fetches: None, operations_are_local });
        }
        let mut state_holder = fetched.clone();
        if self.is_flagged(run) {
            let location =
                Session::open_for(child_environment.clone(), crate::Options::default(), Some(self.directory.tool))?
                    .locate(None)?;
            if location != fetched.location {
                let summary =
                    format!("The values are those of {}, but the backend works on {location}", fetched.location);
                let problem = Diagnostic::error(Code::Conflict, summary);
                if run.invocation.may_write_state() {
                    return Err(problem.help("Leave out -w, or point the backend at the same workspace.").into());
                }
                self.observer().report([problem.into_warning()]);
                state_holder = self.client(&location.host).await?.read_workspace(&location, self.sets).await?;
            }
        }
        let is_local_mode = state_holder.workspace.runs_locally();
        let is_forced = self.environment.get("TF_FORCE_LOCAL_BACKEND").is_some()
            || !is_entitled && state_holder.location == fetched.location;
        Ok(Native {
            fetches: (!is_local_mode).then_some(state_holder),
            operations_are_local: is_local_mode || is_forced,
        })
    }

    fn export_env(
        &self,
        run: &Call<'_>,
        fetched: &Fetched,
        native: &Native,
        supplied: &Supplied,
        environment: &mut Environment,
    ) {
        // A declared TF_VAR_x travels in the file. From the environment, it would reach a remote run.
        let may_export = |name: &str| match (name.strip_prefix("TF_VAR_"), self.child_module(run).ok().flatten()) {
            (Some(key), Some(module)) => !module.declarations.contains_key(key),
            (Some(_), None) => native.operations_are_local,
            (None, _) => true,
        };
        let is_kept = |name: &str| {
            self.environment.raw(name).is_some() && run.request.keep_env.iter().any(|glob| glob_matches(glob, name))
        };
        let mut export =
            Export::of_env(&fetched.effective(), |name| may_export(name) && !is_kept(name), &run.request.allow_env);
        export.leave_out(Category::Env, |name, value| {
            let text = value.as_str()?;
            (text.contains('\0') || name.len() + text.len() >= Os::CURRENT.longest_env_entry())
                .then(|| "The environment cannot hold its value.".to_owned())
        });

        let mut replaced = Vec::new();
        for (name, assignment) in &export.values {
            let in_shell = self.environment.raw(name);
            match assignment.value.as_str().or_else(|| supplied.env.get(name)?.value.as_str()) {
                Some(text) => {
                    replaced.extend(in_shell.filter(|own| *own != text).map(|_| name));
                    environment.set(name, text);
                }
                None if in_shell.is_some() => export.warnings.push(Diagnostic::note(
                    Code::ValueUnavailable,
                    format!("env.{name} is sensitive, so your shell's value is used"),
                )),
                None => export.warnings.push(
                    unavailable(&Category::Env, name, assignment)
                        .help(format!("If it is needed, export {name} or give it with --secrets FILE.")),
                ),
            }
        }
        if !replaced.is_empty() {
            let note = Diagnostic::note(
                Code::Overridden,
                format!("The workspace's values replace your shell's: {}", listed(replaced)),
            );
            export.warnings.push(note.help("Pass --keep-env NAME to keep yours."));
        }
        self.observer().report(export.warnings);
    }

    /// Terraform fails an import over a stored variable that the module does not declare, unless
    /// it also has a local value. One from the environment is ignored silently, but some shells
    /// drop unusual names, so those go in the file, at the price of a warning.
    fn shadow_undeclared(&self, native: &Native, environment: &mut Environment, values: &mut BTreeMap<String, Value>) {
        let (Some(fetched), Some(module)) = (&native.fetches, &self.directory.module) else { return };
        for variable in fetched.winners() {
            let name = format!("TF_VAR_{}", variable.key);
            if variable.category != Category::Terraform
                || module.declarations.contains_key(&variable.key)
                || environment.raw(&name).is_some()
            {
                continue;
            }
            if is_portable_name(&name) {
                environment.set(&name, "");
            } else {
                values.insert(variable.key.clone(), Value::string(""));
            }
        }
    }
}

impl Launch {
    /// Writes the values, which are gone once the directory is dropped, and returns the child's environment.
    pub fn materialize(mut self) -> Result<(TempDir, Vec<(OsString, OsString)>)> {
        let directory = private_directory()
            .map_err(|error| files::failure("create a directory in", &std::env::temp_dir(), error))?;
        let path = std::path::absolute(directory.path().join("workspace.tfvars.json"))
            .map_err(|error| files::failure("find", directory.path(), error))?;
        files::write_private(&path, &json::ascii(json::document(&self.values)))?;
        let ours = var_file_argument(&path.to_string_lossy());
        for command in LOCAL_COMMANDS.into_iter().chain(OPERATIONS.into_iter().filter(|_| self.operations_are_local)) {
            let name = format!("TF_CLI_ARGS_{command}");
            // Ours goes first, so that the user's own arguments win.
            let arguments = self.environment.get(&name).map_or(ours.clone(), |theirs| format!("{ours} {theirs}"));
            self.environment.set(&name, &arguments);
        }
        Ok((directory, self.environment.variables))
    }
}
