//! Secrets that nobody has supplied: asking for them, and foreseeing what Terraform does without.

use super::{Ask, Call, Native};
use crate::jobs::Session;
use crate::jobs::env_export::unavailable;
use crate::local::Tool;
use crate::model::{Assignment, Assignments, Category, Effective, Fetched, Origin, glob_matches};
use crate::{Code, Diagnostic, Error, Result, Value};

const ATTEMPTS: usize = 3;

/// What takes an unsupplied secret's place, from best to worst.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Fate {
    Unknown,
    /// The default, or without one a loud failure.
    Unset,
    /// The workspace's own readable value, which a priority set's secret should hide.
    RunnerUp,
}

impl Session {
    pub(super) async fn settle_secrets(
        &self,
        run: &Call<'_>,
        native: &Native,
        values: &mut Assignments,
        ask: Ask<'_>,
    ) -> Result<()> {
        let declaration = |key: &str| self.directory.module.as_ref().and_then(|module| module.declarations.get(key));
        let (mut findings, mut sees_sets) = (Vec::new(), None);
        let (effective, has_module) =
            (native.fetches.as_ref().map(Fetched::effective).unwrap_or_default(), self.child_module(run)?.is_some());
        for (key, assignment) in values.iter_mut().filter(|(_, assignment)| !assignment.value.is_known()) {
            if let Some(value) = self.ask_for(key, ask)? {
                *assignment = Assignment::new(value, Origin::User).as_secret();
                continue;
            }

            let supply = format!("set TF_VAR_{key}, or give it with --secrets FILE");
            let stand_in = |fate| match fate {
                Fate::RunnerUp => Some("the workspace's overridden value"),
                Fate::Unset if declaration(key).is_some_and(|declaration| declaration.default.is_some()) => {
                    Some("its default")
                }
                _ => None,
            };
            let [with_sets, without_sets] = [true, false].map(|sees_sets| {
                self.fate(run, native, Effective::find(&effective, &Category::Terraform, key), sees_sets)
            });
            // Asking Terraform for its version takes time, so only when the answer matters.
            if stand_in(with_sets) != stand_in(without_sets) && sees_sets.is_none() {
                sees_sets = Some(self.child_sees_sets(run).await);
            }
            let fate = sees_sets
                .flatten()
                .map_or(with_sets.max(without_sets), |sees| if sees { with_sets } else { without_sets });
            findings.push(match stand_in(fate) {
                None if !has_module => unavailable(&Category::Terraform, key, assignment).help(format!(
                    "With no module here, nothing says whether a default will take its place. To be safe, {supply}."
                )),
                None => unavailable(&Category::Terraform, key, assignment).help(format!("If it is needed, {supply}.")),
                Some(what) if run.request.allow_default.iter().any(|glob| glob_matches(glob, key)) => {
                    Diagnostic::warning(Code::SecretDefault, format!("var.{key} takes {what} in place of the secret"))
                }
                Some(what) => Diagnostic::error(
                    Code::SecretDefault,
                    format!("var.{key} would silently take {what} in place of the secret"),
                )
                .subject(format!("var.{key}"))
                .source(&assignment.origin)
                .help(format!("To supply it, {supply}. To accept that, pass --allow-default {key}.")),
            });
        }
        self.observer().report(Error::check(findings)?);
        Ok(())
    }

    /// An invalid answer is asked for again, so that one slip does not cost all the earlier answers.
    fn ask_for(&self, key: &str, ask: Ask<'_>) -> Result<Option<Value>> {
        for _ in 1..ATTEMPTS {
            match self.ask_once(key, ask) {
                Err(problem) if problem.code() == Code::InvalidExpression => self.observer().report(problem),
                answer => return answer,
            }
        }
        self.ask_once(key, ask)
    }

    fn ask_once(&self, key: &str, ask: Ask<'_>) -> Result<Option<Value>> {
        ask(&format!("var.{key} (sensitive; leave blank to go without)"))?
            .map(|text| self.read_given(key, &text))
            .transpose()
    }

    /// Terraform 1.14 and later fetch the server's winners, sets included, and get nothing from a
    /// server without that endpoint. Older ones and OpenTofu fetch the workspace's own variables.
    fn fate(&self, run: &Call<'_>, native: &Native, rivals: Option<&Effective>, sees_sets: bool) -> Fate {
        let Some(holder) = native.fetches.as_ref().filter(|_| !native.operations_are_local) else { return Fate::Unset };
        let is_cloud = matches!(self.backend(), Ok(Some(backend)) if backend.is_cloud);
        let console_stubs_everything = !is_cloud || run.invocation.tool == Some(Tool::OpenTofu);
        if run.invocation.subcommand.as_deref() == Some("console") && console_stubs_everything {
            return Fate::Unknown;
        }
        let seen = rivals.and_then(|rivals| {
            rivals.candidates().find(|candidate| if sees_sets { holder.server.all_vars } else { candidate.is_own() })
        });
        match seen.map(|candidate| candidate.variable.sensitive) {
            Some(true) => Fate::Unknown,
            Some(false) => Fate::RunnerUp,
            None => Fate::Unset,
        }
    }

    /// `None` if there is no telling, as with a script.
    async fn child_sees_sets(&self, run: &Call<'_>) -> Option<bool> {
        if run.invocation.tool? == Tool::OpenTofu {
            return Some(false);
        }
        let mut command = tokio::process::Command::new(&run.request.command[0]);
        command
            .args(["version", "-json"])
            .env_remove("TF_CLI_ARGS")
            .env("CHECKPOINT_DISABLE", "1")
            .stdin(std::process::Stdio::null());
        let report: serde_json::Value = serde_json::from_slice(&command.output().await.ok()?.stdout).ok()?;
        let mut version = report["terraform_version"].as_str()?.split('.').map(str::parse::<u32>);
        Some((version.next()?.ok()?, version.next()?.ok()?) >= (1, 14))
    }
}
