//! Secrets that nobody has supplied: asking for them, and refusing a stand-in.

use super::{Ask, Call, Native};
use crate::jobs::Session;
use crate::jobs::env_export::unavailable;
use crate::jobs::foresight::Foresight;
use crate::jobs::run::child_module;
use crate::jobs::secrets::ask_until_valid;
use crate::local::Tool;
use crate::model::{Assignment, Assignments, Category, Origin, tf_var};
use crate::remedy::Remedy;
use crate::{Error, Result, Value};

pub(super) fn settle_secrets(
    session: &Session,
    run: &Call<'_>,
    native: &Native,
    values: &mut Assignments,
    ask: Ask<'_>,
) -> Result<()> {
    let is_test = run.invocation.is("test");
    let program = run
        .invocation
        .tool
        .zip(run.request.command.first().map(AsRef::as_ref));
    let foresight = Foresight::new(
        session,
        native.fetches.as_ref().filter(|_| !is_test),
        program,
    );
    let is_cloud = matches!(session.workdir.backend(), Ok(Some(backend)) if backend.is_cloud);
    let console_knows_nothing = run.invocation.is("console")
        && !native.operations_are_local
        && (!is_cloud || run.invocation.tool == Some(Tool::OpenTofu));
    let has_module = child_module(session, run)?.is_some();

    let mut findings = Vec::new();
    for (key, assignment) in values
        .iter_mut()
        .filter(|(_, assignment)| !assignment.value.is_known())
    {
        if let Some(value) = ask_for(session, key, &assignment.origin, ask)? {
            *assignment = Assignment::new(value, Origin::User).as_secret();
            continue;
        }
        let supply = format!("set {}", tf_var::name(key));
        let missing = unavailable(&Category::Terraform, key, assignment);
        let mut finding = match foresight.stand_in(key).filter(|_| !console_knows_nothing) {
            // A test writes no state, and may well set the variable itself.
            Some(stand_in) if is_test => stand_in.report(key, assignment, std::slice::from_ref(key), &supply),
            Some(stand_in) => stand_in.report(key, assignment, &run.request.allow_default, &supply),
            None if has_module => missing.help(format!("If it is needed, {supply}.")),
            None => missing.help(format!(
                "With no module here, nothing says whether a default will take its place. To be safe, {supply}."
            )),
        };
        if finding.help.is_some() {
            finding.remedies.insert(0, Remedy::SupplyToRun);
        }
        findings.push(finding);
    }
    session.observer().report(Error::check(findings)?);
    Ok(())
}

fn ask_for(session: &Session, key: &str, origin: &Origin, ask: Ask<'_>) -> Result<Option<Value>> {
    let why = if *origin == Origin::Run {
        "only a remote run has it"
    } else {
        "sensitive"
    };
    ask_until_valid(
        session.observer(),
        || ask(&format!("var.{key} ({why}; leave blank to go without)")),
        |text| session.workdir.read_given(key, text),
    )
}
