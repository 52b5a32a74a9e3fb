//! Choosing the env variables that may leave a workspace for a local process or file.

use std::collections::BTreeSet;

pub(super) use crate::model::env_policy::Use;
use crate::model::env_policy::{is_portable_name, steers};
use crate::model::injected::dynamic_providers;
use crate::model::{Assignment, Assignments, Category, Effective, Fetched, Origin, matches_any};
use crate::remedy::Remedy;
use crate::text::listed;
use crate::value::{Type, Value};
use crate::{Code, Diagnostic};

/// The variables of a file or a process, and those that were refused a place in it.
#[derive(Default)]
pub(super) struct Export {
    pub values: Assignments,
    pub left_out: BTreeSet<String>,
    pub warnings: Vec<Diagnostic>,
}

impl Export {
    /// The env variables that `wanted` admits, less those that could steer this machine.
    pub fn of_env(
        effective: &[Effective],
        wanted: impl Fn(&str) -> bool,
        allowed: &[String],
        purpose: Use,
    ) -> Self {
        let mut export = Self::default();
        let winners = effective.iter().map(|rivals| rivals.winner);
        for winner in winners.filter(|winner| {
            winner.variable.category == Category::Env && wanted(&winner.variable.key)
        }) {
            let value = winner
                .variable
                .text
                .clone()
                .map_or(Value::Unknown(Type::String), Value::String);
            let assignment = Assignment {
                description: winner.variable.description.clone(),
                is_left_out: winner.variable.is_left_out(),
                ..Assignment::new(value, winner.origin())
            };
            export
                .values
                .insert(winner.variable.key.clone(), assignment);
        }
        export.leave_out(Category::Env, |name, _| match steers(name, purpose) {
            _ if !is_portable_name(name) => {
                Some(Self::reason("Its name is not one that a shell can hold."))
            }
            Some(what) if !matches_any(allowed, name) => Some(
                Self::reason(format!("It steers {what}, so it is held back.")).remedy(
                    Remedy::AllowEnv {
                        name: name.to_owned(),
                    },
                ),
            ),
            _ => None,
        });
        export
    }

    /// For [`Self::leave_out`], which says what it is about.
    pub fn reason(reason: impl std::fmt::Display) -> Diagnostic {
        Diagnostic::warning(Code::LeftOut, "").detail(reason)
    }

    /// Removes each variable for which `objection` gives a reason, with a warning.
    pub fn leave_out(
        &mut self,
        category: Category,
        objection: impl Fn(&str, &Value) -> Option<Diagnostic>,
    ) {
        self.values.retain(|key, assignment| {
            let Some(reason) = objection(key, &assignment.value) else {
                return true;
            };
            let subject = category.subject(key);
            self.warnings.push(
                Diagnostic {
                    summary: format!("{subject} is left out"),
                    ..reason
                }
                .subject(subject)
                .source(&assignment.origin),
            );
            self.left_out.insert(key.clone());
            false
        });
    }
}

/// A note if the workspace's runs use dynamic credentials.
pub(super) fn own_identity(fetched: &Fetched) -> Option<Diagnostic> {
    let providers = dynamic_providers(&fetched.effective());
    if providers.is_empty() {
        return None;
    }
    let note = Diagnostic::note(
        Code::DynamicCredentials,
        "This machine's own identity will be used",
    );
    Some(note.detail(format!(
        "Only a remote run gets the workspace's dynamic credentials for {}.",
        listed(providers)
    )))
}

pub(super) fn unavailable(category: &Category, key: &str, assignment: &Assignment) -> Diagnostic {
    let subject = category.subject(key);
    let cause = match &assignment.origin {
        Origin::Undecided => format!("It comes from {}.", assignment.origin),
        Origin::Run => "Only a remote run has it.".to_owned(),
        _ if assignment.is_left_out => {
            "The snapshot left it out, since it may be a secret.".to_owned()
        }
        origin => format!("It is sensitive in {origin}, so its value cannot be read."),
    };
    Diagnostic::warning(
        Code::ValueUnavailable,
        format!("Value for {subject} unavailable"),
    )
    .subject(subject)
    .detail(cause)
}
