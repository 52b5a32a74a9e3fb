//! Foreseeing what Terraform puts in the place of a value that nobody has supplied.

use std::cell::OnceCell;
use std::ffi::OsStr;
use std::fmt;

use super::Session;
use crate::local::Tool;
use crate::model::{Assignment, Category, Effective, Fetched, Origin, matches_any};
use crate::remedy::Remedy;
use crate::{Code, Diagnostic};

/// What would silently pass for a secret, and end up in the state.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum StandIn {
    Default,
    /// The workspace's own readable value, which a priority set's secret should hide.
    RunnerUp,
    /// What an undefined secret looks like in CI.
    EmptyEnv,
    /// What a committed file holds in a secret's place.
    BlankInFile,
}

/// A Terraform command that runs on this machine.
pub(super) struct Foresight<'a> {
    session: &'a Session,
    /// The workspace whose variables the command fetches by itself, and its winners.
    fetches: Option<(&'a Fetched, Vec<Effective<'a>>)>,
    /// `None` for a script, which may start either tool.
    program: Option<(Tool, &'a OsStr)>,
    sees_sets: OnceCell<Option<bool>>,
}

impl<'a> Foresight<'a> {
    pub fn new(
        session: &'a Session,
        fetches: Option<&'a Fetched>,
        program: Option<(Tool, &'a OsStr)>,
    ) -> Self {
        let fetches = fetches.filter(|fetched| !fetched.operations_are_local());
        Self {
            session,
            fetches: fetches.map(|fetched| (fetched, fetched.effective())),
            program,
            sees_sets: OnceCell::new(),
        }
    }

    /// `None` if the variable stays unknown, or fails loudly.
    pub fn stand_in(&self, key: &str) -> Option<StandIn> {
        if self
            .session
            .workdir
            .partial_module()
            .is_some_and(|module| module.has_blank_in_file(key))
        {
            return Some(StandIn::BlankInFile);
        }
        let (with_sets, without_sets) = (self.stand_in_if(key, true), self.stand_in_if(key, false));
        // Asking Terraform for its version takes time, so only when the answer matters.
        if with_sets == without_sets {
            return with_sets;
        }
        match self
            .sees_sets
            .get_or_init(|| self.ask_whether_it_sees_sets())
        {
            Some(true) => with_sets,
            Some(false) => without_sets,
            None => with_sets.max(without_sets),
        }
    }

    /// Terraform 1.14 and later fetch the server's winners, sets included, and get nothing from a
    /// server without that endpoint. Older ones and OpenTofu fetch the workspace's own variables.
    fn stand_in_if(&self, key: &str, sees_sets: bool) -> Option<StandIn> {
        let seen = self.fetches.as_ref().and_then(|(fetched, effective)| {
            let rivals = Effective::find(effective, &Category::Terraform, key)?;
            rivals.stored().find(|candidate| {
                if sees_sets {
                    fetched.server.all_vars
                } else {
                    candidate.is_own()
                }
            })
        });
        match seen {
            Some(candidate) if candidate.variable.text.is_none() => None,
            Some(_) => Some(StandIn::RunnerUp),
            None => {
                let declaration = self
                    .session
                    .workdir
                    .partial_module()?
                    .declarations
                    .get(key)?;
                declaration.default.as_ref().map(|_| StandIn::Default)
            }
        }
    }

    /// `None` if there is no telling.
    fn ask_whether_it_sees_sets(&self) -> Option<bool> {
        match self.program? {
            (Tool::OpenTofu, _) => Some(false),
            (Tool::Terraform, program) => Some(
                crate::local::engine::version(program, &self.session.workdir.environment)?
                    >= (1, 14),
            ),
        }
    }
}

impl StandIn {
    /// An error, unless `allowed` has a glob for `key`. `supply` says how to give the value.
    pub fn report(
        self,
        key: &str,
        missing: &Assignment,
        allowed: &[String],
        supply: &str,
    ) -> Diagnostic {
        let subject = Category::Terraform.subject(key);
        let what = match missing.origin {
            Origin::Run => "the value that only a remote run has",
            Origin::Undecided => "a value that cannot be told",
            _ => "the secret",
        };
        let finding = if matches_any(allowed, key) {
            Diagnostic::warning(
                Code::SecretDefault,
                format!("{subject} takes {self} in place of {what}"),
            )
        } else {
            Diagnostic::error(
                Code::SecretDefault,
                format!("{subject} would silently take {self} in place of {what}"),
            )
            .source(&missing.origin)
            .help(format!("To supply it, {supply}."))
            .remedy(Remedy::AllowDefault {
                key: key.to_owned(),
            })
        };
        finding.subject(subject)
    }
}

impl fmt::Display for StandIn {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Default => "its default",
            Self::RunnerUp => "the workspace's overridden value",
            Self::BlankInFile => "the blank in one of the module's variable files",
            Self::EmptyEnv => "your shell's empty TF_VAR_ variable",
        })
    }
}

/// The note for a withheld value that a local file gives.
pub(super) fn supplied_by(key: &str, file: &Origin) -> Diagnostic {
    let subject = Category::Terraform.subject(key);
    Diagnostic::note(
        Code::ValueUnavailable,
        format!("{subject} cannot be read, so the value at {file} is used"),
    )
    .subject(subject)
}
