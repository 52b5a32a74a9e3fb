//! The Terraform variables of a child process: ours, under the user's own.

use std::collections::BTreeMap;

use super::supplied::Supplied;
use super::{Ask, Call, Native};
use crate::check::against_module;
use crate::jobs::Session;
use crate::jobs::foresight::supplied_by;
use crate::jobs::run::child_module;
use crate::jobs::run::secrets::settle_secrets;
use crate::local::{Environment, module_files};
use crate::model::arguments::Argument;
use crate::model::{Assignment, Assignments, Fetched, Inputs, KeyFilter, Module, Origin, tf_var};
use crate::{Code, Diagnostic, Error, Result, Value};

/// The values for our file. Fails if Terraform would fail on them, or quietly use wrong ones.
pub(super) fn child_values(
    session: &Session,
    run: &Call<'_>,
    fetched: &Fetched,
    native: &Native,
    supplied: &Supplied,
    child_environment: &Environment,
    ask: Ask<'_>,
) -> Result<BTreeMap<String, Value>> {
    fetched.require_within_limit(&KeyFilter::default())?;
    let (module, masking) = (child_module(session, run)?, session.masking()?);
    let given = |name: &str| {
        let in_file = supplied
            .env
            .get(name)
            .and_then(|given| given.value.as_str());
        in_file
            .or(session.workdir.environment.get(name))
            .map(str::to_owned)
    };
    let mut inputs = fetched.inputs(module, &masking, &given);
    inputs.retain(|key| module.is_none_or(|module| module.declarations.contains_key(key)));
    let Inputs {
        values: mut ours,
        mut invalid,
        mut remarks,
        gaps,
    } = inputs;

    let (theirs, unreadable) = users_own(session, run, module, child_environment);
    invalid.retain(|key, _| !theirs.contains_key(key));
    remarks.retain(|key, _| !theirs.contains_key(key));
    let problems: Vec<_> = invalid.into_values().chain(unreadable).collect();
    let mut notes: Vec<_> = remarks
        .into_values()
        .map(Diagnostic::into_warning)
        .collect();
    let auto_value = |key: &str| module?.auto_values.get(key);
    for key in theirs.keys() {
        let Some(stored) = ours.remove(key) else {
            continue;
        };
        let subject = format!("var.{key}");
        if matches!(stored.origin, Origin::Set { priority: true, .. }) && !stored.via_env {
            let summary = format!("Your own value for {subject} defeats {}", stored.origin);
            let warning = Diagnostic::warning(Code::Overridden, summary);
            notes.push(
                warning
                    .subject(&subject)
                    .detail("In a remote run, the set would win."),
            );
        }
        if !stored.value.is_known()
            && let Some(filed) = auto_value(key)
        {
            let summary = format!(
                "Your own value for {subject} is used, and not the one at {}",
                filed.origin
            );
            notes.push(Diagnostic::note(Code::Overridden, summary).subject(subject));
        }
    }
    for (key, assignment) in ours
        .iter_mut()
        .filter(|(_, assignment)| !assignment.value.is_known())
    {
        if let Some(local) = supplied
            .terraform
            .get(key)
            .or_else(|| auto_value(key).filter(|filed| !filed.value.is_blank()))
        {
            notes.push(supplied_by(key, &local.origin));
            *assignment = local.as_secret();
        }
    }

    if run.invocation.evaluates(native.operations_are_local) {
        session.observer().report(Error::check(gaps)?);
        session.observer().report(notes);
        let verdict = |ours: &Assignments| {
            verdict(
                session,
                run,
                ours.clone().into_iter().chain(theirs.clone()).collect(),
                problems.clone(),
            )
        };
        let warnings = Error::check(verdict(&ours)?)?;
        session.observer().report(warnings);
        settle_secrets(session, run, native, &mut ours, ask)?;
        Error::check(verdict(&ours)?)?;
    } else if module.is_some_and(|module| module.has_variable_sources) {
        Error::check(gaps)?;
    }

    // Terraform lets a variable file beat TF_VAR_x, a remote run does not. Our file settles that.
    let repeated = theirs
        .into_iter()
        .filter(|(key, assignment)| assignment.via_env && auto_value(key).is_some());
    Ok(ours
        .into_iter()
        .chain(repeated)
        .map(|(key, assignment)| (key, assignment.value))
        .filter(|(_, value)| value.is_known())
        .collect())
}

/// What the user gives Terraform directly, and errors for what it will not be able to read.
fn users_own(
    session: &Session,
    run: &Call<'_>,
    module: Option<&Module>,
    environment: &Environment,
) -> (Assignments, Vec<Diagnostic>) {
    let (mut values, mut invalid) = (Assignments::new(), Vec::new());
    let mut assign = |values: &mut Assignments, key: &str, text: &str, via_env: bool| {
        if module.is_some_and(|module| !module.declarations.contains_key(key)) {
            return;
        }
        match session.workdir.read_given(key, text) {
            Ok(value) => {
                values.insert(
                    key.to_owned(),
                    Assignment {
                        via_env,
                        ..Assignment::from_shell(value)
                    },
                );
            }
            Err(problem) => invalid.extend(problem.map(|problem| problem.source(Origin::User))),
        }
    };
    for (key, text) in environment
        .iter()
        .filter_map(|(name, text)| Some((tf_var::key(name)?, text)))
    {
        assign(&mut values, key, text, true);
    }
    for input in &run.invocation.inputs {
        match input {
            Argument::Variable { key, text } => assign(&mut values, key, text, false),
            // Terraform will say what is wrong with a file that cannot be read.
            Argument::File(path) if is_rereadable(session, path) => {
                let declarations = module
                    .map(|module| module.declarations.clone())
                    .unwrap_or_default();
                if let Ok(file) =
                    module_files::read(&session.workdir.environment.path(path), &declarations)
                {
                    values.extend(file.values);
                }
            }
            Argument::File(_) | Argument::Malformed | Argument::Other => {}
        }
    }
    (values, invalid)
}

/// What we read from a pipe, such as `<(sops -d secrets.tfvars)`, Terraform would never get.
fn is_rereadable(session: &Session, path: &str) -> bool {
    session.workdir.environment.path(path).is_file()
}

fn verdict(
    session: &Session,
    run: &Call<'_>,
    values: Assignments,
    problems: Vec<Diagnostic>,
) -> Result<Vec<Diagnostic>> {
    let Some(module) = child_module(session, run)? else {
        return Ok(problems);
    };
    let findings = against_module(&values, problems, module, &session.masking()?).into_iter();
    // A script, a test or a pipe may bring values of its own, and a console needs none.
    let has_pipe = run
        .invocation
        .inputs
        .iter()
        .any(|input| matches!(input, Argument::File(path) if !is_rereadable(session, path)));
    let may_lack_values = has_pipe
        || matches!(
            run.invocation.subcommand.as_deref(),
            None | Some("console" | "apply" | "test")
        );
    let findings =
        findings.filter(|finding| !matches!(finding.code, Code::Undeclared | Code::SecretDefault));
    Ok(findings
        .map(|finding| {
            if finding.code == Code::MissingValue && may_lack_values {
                finding.into_warning()
            } else {
                finding
            }
        })
        .collect())
}
