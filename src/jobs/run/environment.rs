//! The env variables of a child process.

use std::collections::BTreeMap;

use super::supplied::Supplied;
use super::{Call, Native};
use crate::jobs::Session;
use crate::jobs::env_export::{Export, Use, unavailable};
use crate::jobs::inputs::arguments_in;
use crate::jobs::run::child_module;
use crate::local::Environment;
use crate::local::platform::Os;
use crate::model::arguments::{Argument, STORED_ARGUMENTS};
use crate::model::env_policy::{chooses_server, is_portable_name};
use crate::model::{Assignment, Candidate, Category, Fetched, Origin, matches_any, tf_var};
use crate::remedy::Remedy;
use crate::text::listed;
use crate::{Code, Diagnostic, Error, Result, Value};

/// Fails if a provider would connect to another server than it does in a remote run.
pub(super) fn export_env(
    session: &Session,
    run: &Call<'_>,
    fetched: &Fetched,
    native: &Native,
    supplied: &Supplied,
    environment: &mut Environment,
) -> Result<()> {
    let (module, request) = (child_module(session, run)?, run.request);
    let is_kept = |name: &str| {
        session.workdir.environment.raw(name).is_some() && matches_any(&request.keep_env, name)
    };
    let mut findings = Vec::new();
    let mut effective = fetched.effective();
    let injected = fetched.injected(&effective);
    effective.retain(|rivals| {
        let (stored, name) = (&rivals.winner, rivals.winner.variable.key.as_str());
        if stored.variable.category != Category::Env || is_kept(name) {
            false
        } else if let Some(key) = tf_var::key(name) {
            // A declared one travels in the file. From the environment, it would reach a remote run.
            module.map_or(native.operations_are_local, |module| !module.declarations.contains_key(key))
        } else if matches_any(&request.allow_env, name) {
            true
        } else if chooses_server(name) && run.invocation.evaluates(native.operations_are_local) {
            findings.extend(settle_server(session, run, stored, supplied, environment));
            false
        } else if module.is_some() && STORED_ARGUMENTS.contains(&name) {
            if arguments_in(stored).is_some_and(|arguments| arguments.contains(&Argument::Other)) {
                let summary =
                    format!("Of env.{name}, only -var and -var-file count here. Its other arguments are not passed on");
                findings.push(Diagnostic::note(Code::LeftOut, summary));
            }
            false
        } else {
            true
        }
    });

    let mut export = Export::of_env(&effective, |_| true, &request.allow_env, Use::Child);
    for (name, value) in injected
        .into_iter()
        .filter(|(name, value)| value.is_known() && !is_kept(name))
    {
        // A module that the script goes to may declare it, and a remote run would get the same.
        if module.is_none() && !is_kept(&tf_var::name(&name)) {
            export
                .values
                .entry(tf_var::name(&name))
                .or_insert(Assignment::new(value.clone(), Origin::Run));
        }
        export
            .values
            .entry(name)
            .or_insert(Assignment::new(value, Origin::Run));
    }
    export.leave_out(Category::Env, |name, value| {
        unfit_for_environment(name, value.as_str()?).map(Export::reason)
    });
    findings.append(&mut export.warnings);

    let mut replaced = Vec::new();
    for (name, assignment) in &export.values {
        let in_shell = session.workdir.environment.raw(name);
        match assignment
            .value
            .as_str()
            .or_else(|| supplied.env.get(name)?.value.as_str())
        {
            Some(text) => {
                replaced.extend(in_shell.filter(|own| *own != text).map(|_| name));
                environment.set(name, text);
            }
            None if in_shell.is_some() => findings.push(shell_supplies(name)),
            None => findings.push(
                unavailable(&Category::Env, name, assignment)
                    .help(format!("If it is needed, export {name}."))
                    .remedy(Remedy::SupplyToRun),
            ),
        }
    }
    if !replaced.is_empty() {
        let summary = format!(
            "The workspace's values replace your shell's: {}",
            listed(replaced)
        );
        findings.push(
            Diagnostic::note(Code::Overridden, summary).remedy(Remedy::KeepEnv {
                name: "NAME".into(),
            }),
        );
    }
    session.observer().report(Error::check(findings)?);
    Ok(())
}

/// Neither exporting nor dropping such a variable is safe, so the user has to agree with it or decide.
fn settle_server(
    session: &Session,
    run: &Call<'_>,
    stored: &Candidate,
    supplied: &Supplied,
    environment: &mut Environment,
) -> Option<Diagnostic> {
    let (name, subject) = (&stored.variable.key, stored.variable.subject());
    let in_shell = session.workdir.environment.get(name);
    match &stored.variable.text {
        _ if matches_any(&run.request.keep_env, name) => return None,
        Some(text) if text == in_shell.unwrap_or_default() => return None,
        None if let Some(text) = supplied
            .env
            .get(name)
            .and_then(|given| given.value.as_str()) =>
        {
            environment.set(name, text);
            return None;
        }
        None if in_shell.is_some() => return Some(shell_supplies(name)),
        _ => {}
    }
    let yours = if in_shell.is_some() {
        "has another value"
    } else {
        "does not set it"
    };
    let problem = Diagnostic::error(
        Code::Conflict,
        format!("{subject} chooses where a provider connects"),
    )
    .detail(format!(
        "Your shell {yours}, so the command would not reach the server that a remote run does."
    ))
    .help("Exporting it sends your credentials where it says.")
    .remedy(Remedy::AllowEnv { name: name.clone() })
    .remedy(Remedy::KeepEnv { name: name.clone() });
    Some(problem.subject(subject).source(stored.origin()))
}

/// For programs that know no variable files.
pub(super) fn export_as_env(
    session: &Session,
    values: &BTreeMap<String, Value>,
    environment: &mut Environment,
) {
    let module = session.workdir.partial_module();
    for (key, value) in values {
        let name = tf_var::name(key);
        let reads_hcl = match module.and_then(|module| module.declarations.get(key)) {
            Some(declaration) => declaration.reads_text_as_hcl(),
            None => value.is_collection(),
        };
        let text = match value {
            Value::String(text) if !reads_hcl => text.clone(),
            _ => value.to_string(),
        };
        let objection = if !reads_hcl && (value.is_collection() || value.is_null()) {
            Some(
                "Without a declared list, map or object type, it would be read back as a string."
                    .to_owned(),
            )
        } else {
            unfit_for_environment(&name, &text)
        };
        match objection {
            None => environment.set(&name, &text),
            Some(reason) => {
                let warning = Diagnostic::warning(Code::LeftOut, format!("{name} is not exported"));
                session.observer().report([warning
                    .subject(Category::Terraform.subject(key))
                    .detail(reason)]);
            }
        }
    }
}

/// Terraform fails an import over a stored variable that the module does not declare, unless
/// it also has a local value. One from the environment is ignored silently, but some shells
/// drop unusual names, so those go in the file, at the price of a warning.
pub(super) fn shadow_undeclared(
    session: &Session,
    native: &Native,
    environment: &mut Environment,
    values: &mut BTreeMap<String, Value>,
) {
    let (Some(fetched), Some(module)) = (&native.fetches, &session.workdir.directory.module) else {
        return;
    };
    for variable in fetched.winners() {
        let name = tf_var::name(&variable.key);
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

fn unfit_for_environment(name: &str, text: &str) -> Option<String> {
    let is_unfit = name.contains(['=', '\0'])
        || text.contains('\0')
        || name.len() + text.len() >= Os::CURRENT.longest_env_entry();
    is_unfit.then(|| "The environment cannot hold its value.".to_owned())
}

fn shell_supplies(name: &str) -> Diagnostic {
    Diagnostic::note(
        Code::ValueUnavailable,
        format!("env.{name} is sensitive, so your shell's value is used"),
    )
}
