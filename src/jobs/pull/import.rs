//! What would go wrong in an import with the pulled file.

use super::Pulled;
use crate::jobs::Session;
use crate::jobs::env_export::unavailable;
use crate::jobs::foresight::{Foresight, StandIn, supplied_by};
use crate::model::env_policy::chooses_server;
use crate::model::{Assignments, Category, Fetched, tf_var};
use crate::remedy::Remedy;
use crate::{Code, Diagnostic};

/// Says what an import with the file would get for each withheld value, and marks the stand-ins in `pulled`.
pub(super) fn check_for_stand_ins(
    session: &Session,
    fetched: &Fetched,
    withheld: &Assignments,
    allowed: &[String],
    pulled: &mut Pulled,
) -> Vec<Diagnostic> {
    let (module, tool) = (
        session.workdir.partial_module(),
        session.workdir.directory.tool,
    );
    // A backend that leaves the workspace open is taken to be pointed at this one.
    let holds_the_state = session.workdir.has_remote_backend()
        && session
            .workdir
            .environment
            .get("TF_FORCE_LOCAL_BACKEND")
            .is_none()
        && session
            .workdir
            .locate(None)
            .ok()
            .is_none_or(|own| own == fetched.location);
    let foresight = Foresight::new(
        session,
        holds_the_state.then_some(fetched),
        Some((tool, tool.program().as_ref())),
    );

    let mut findings = Vec::new();
    for (key, missing) in withheld {
        let (name, is_in_file) = (tf_var::name(key), pulled.unavailable.contains(key));
        let is_declared = module.is_some_and(|module| module.declarations.contains_key(key));
        let filed = module
            .and_then(|module| module.auto_values.get(key))
            .filter(|_| is_declared);
        let in_shell = session.workdir.environment.raw(&name);
        let stand_in = match in_shell {
            _ if filed.is_some_and(|filed| filed.value.is_blank()) => Some(StandIn::BlankInFile),
            _ if filed.is_some() || !is_declared => None,
            Some("") => Some(StandIn::EmptyEnv),
            Some(_) => None,
            None => foresight.stand_in(key),
        };
        if let Some(stand_in) = stand_in {
            let finding = stand_in.report(key, missing, allowed, &how_to_supply(&name));
            pulled.is_fit_for_import &= !finding.is_error();
            if finding.is_error() && is_in_file {
                pulled.stand_ins.push(key.clone());
            }
            findings.push(finding.into_warning());
        } else if !is_in_file {
            continue;
        } else if let Some(filed) = filed {
            let beaten = in_shell.map(|_| format!("That file beats your shell's {name}."));
            findings.push(supplied_by(key, &filed.origin).help_if(beaten));
        } else if in_shell.is_some_and(|text| !text.is_empty()) {
            let summary = format!("var.{key} cannot be read, so your shell's {name} is used");
            findings.push(
                Diagnostic::note(Code::ValueUnavailable, summary).subject(format!("var.{key}")),
            );
        } else {
            let warning = unavailable(&Category::Terraform, key, missing);
            findings.push(warning.help(format!("If it is needed, {}.", how_to_supply(&name))));
        }
    }
    findings
}

/// A file of Terraform variables cannot say where providers connect.
pub(super) fn other_servers(session: &Session, fetched: &Fetched) -> Vec<Diagnostic> {
    let mut warnings = Vec::new();
    for stored in fetched
        .winners()
        .filter(|stored| stored.category == Category::Env && chooses_server(&stored.key))
    {
        let in_shell = session.workdir.environment.get(&stored.key);
        if stored.text.as_ref().map_or(in_shell.is_none(), |text| {
            text != in_shell.unwrap_or_default()
        }) {
            let summary = format!(
                "{} chooses where a provider connects, and your shell does not agree",
                stored.subject()
            );
            let warning = Diagnostic::warning(Code::Conflict, summary).subject(stored.subject());
            warnings.push(
                warning
                    .help("Export it before you import.")
                    .remedy(Remedy::UseRun),
            );
        }
    }
    warnings
}

pub(super) fn how_to_supply(env_name: &str) -> String {
    format!("set {env_name}, or assign it in the file: the next pull keeps that")
}
