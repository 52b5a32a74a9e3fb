//! The Terraform variables of a child process: ours, under the user's own.

use std::collections::BTreeMap;

use super::invocation::Input;
use super::supplied::Supplied;
use super::{Ask, Call, Native};
use crate::compare::check::against_module;
use crate::format::VariableFile;
use crate::jobs::Session;
use crate::local::Environment;
use crate::model::{Assignment, Assignments, Category, Fetched, Inputs, Module, Origin};
use crate::{Code, Diagnostic, Error, Result, Value};

impl Session {
    /// The values for our file. Fails if Terraform would fail on them, or quietly use wrong ones.
    pub(super) async fn child_values(
        &self,
        run: &Call<'_>,
        fetched: &Fetched,
        native: &Native,
        supplied: &Supplied,
        child_environment: &Environment,
        ask: Ask<'_>,
    ) -> Result<BTreeMap<String, Value>> {
        let (module, masking) = (self.child_module(run)?, self.masking()?);
        let mut inputs = fetched.inputs(module, &masking);
        inputs.retain(|key| module.is_none_or(|module| module.declarations.contains_key(key)));
        let Inputs { values: mut ours, mut invalid, mut remarks } = inputs;

        let (theirs, unreadable) = self.users_own(run, module, child_environment);
        invalid.retain(|key, _| !theirs.contains_key(key));
        remarks.retain(|key, _| !theirs.contains_key(key));
        let problems: Vec<_> = invalid.into_values().chain(unreadable).collect();
        let mut notes: Vec<_> = remarks.into_values().map(Diagnostic::into_warning).collect();
        for key in theirs.keys() {
            if let Some(Assignment { origin: origin @ Origin::Set { priority: true, .. }, via_env: false, .. }) =
                ours.remove(key)
            {
                let warning =
                    Diagnostic::warning(Code::Overridden, format!("Your own value for var.{key} defeats {origin}"));
                notes.push(warning.subject(format!("var.{key}")).detail("In a remote run, the set would win."));
            }
        }
        for (key, assignment) in ours.iter_mut().filter(|(_, assignment)| !assignment.value.is_known()) {
            let local = supplied.terraform.get(key).or_else(|| module?.auto_values.get(key));
            notes.extend(local.map(|local| {
                Diagnostic::note(
                    Code::ValueUnavailable,
                    format!("var.{key} is sensitive, so the value at {} is used", local.origin),
                )
            }));
            *assignment = local.map_or(assignment.clone(), Assignment::as_secret);
        }

        if run.invocation.evaluates(native.operations_are_local) {
            self.observer().report(notes);
            let verdict = |ours: &Assignments| {
                self.verdict(run, ours.clone().into_iter().chain(theirs.clone()).collect(), problems.clone())
            };
            let warnings = Error::check(verdict(&ours)?)?;
            self.observer().report(warnings);
            self.settle_secrets(run, native, &mut ours, ask).await?;
            Error::check(verdict(&ours)?)?;
        }

        // Terraform lets a variable file beat TF_VAR_x, a remote run does not. Our file settles that.
        let outranked = |key: &str| module.is_some_and(|module| module.auto_values.contains_key(key));
        let repeated = theirs.into_iter().filter(|(key, assignment)| assignment.via_env && outranked(key));
        Ok(ours
            .into_iter()
            .chain(repeated)
            .map(|(key, assignment)| (key, assignment.value))
            .filter(|(_, value)| value.is_known())
            .collect())
    }

    /// What the user gives Terraform directly, and errors for what it will not be able to read.
    fn users_own(
        &self,
        run: &Call<'_>,
        module: Option<&Module>,
        environment: &Environment,
    ) -> (Assignments, Vec<Diagnostic>) {
        let (mut values, mut invalid) = (Assignments::new(), Vec::new());
        let mut assign = |values: &mut Assignments, key: &str, text: &str, via_env: bool| {
            if module.is_some_and(|module| !module.declarations.contains_key(key)) {
                return;
            }
            match self.read_given(key, text) {
                Ok(value) => drop(values.insert(
                    key.to_owned(),
                    Assignment { via_env, ..Assignment::new(value, Origin::User) }.as_secret(),
                )),
                Err(problem) => invalid.extend(problem.map(|problem| problem.source(Origin::User))),
            }
        };
        for (key, text) in environment.iter().filter_map(|(name, text)| Some((name.strip_prefix("TF_VAR_")?, text))) {
            assign(&mut values, key, text, true);
        }
        for input in &run.invocation.inputs {
            match input {
                Input::Variable(key, text) => assign(&mut values, key, text, false),
                // Terraform will say what is wrong with a file that cannot be read.
                Input::File(path) if self.is_rereadable(path) => {
                    values.extend(
                        VariableFile::open(&self.environment.path(path)).into_iter().flat_map(|file| file.values),
                    );
                }
                Input::File(_) => {}
            }
        }
        (values, invalid)
    }

    /// What we read from a pipe, such as `<(sops -d secrets.tfvars)`, Terraform would never get.
    fn is_rereadable(&self, path: &str) -> bool {
        self.environment.path(path).is_file()
    }

    /// Reads text as Terraform reads it from `TF_VAR_x` or `-var`.
    pub(super) fn read_given(&self, key: &str, text: &str) -> Result<Value> {
        let declaration = self.directory.module.as_ref().and_then(|module| module.declarations.get(key));
        declaration.map_or(Ok(Value::string(text)), |declaration| declaration.read_text(text)).map_err(|fault| {
            fault.explain(Diagnostic::invalid_expression(Category::Terraform.subject(key)), text).into()
        })
    }

    fn verdict(&self, run: &Call<'_>, values: Assignments, problems: Vec<Diagnostic>) -> Result<Vec<Diagnostic>> {
        let Some(module) = self.child_module(run)? else { return Ok(problems) };
        let findings = against_module(&values, problems, module, &self.masking()?).into_iter();
        // A script or a pipe may bring values of its own, and a console needs none.
        let has_pipe =
            run.invocation.inputs.iter().any(|input| matches!(input, Input::File(path) if !self.is_rereadable(path)));
        let may_lack_values =
            has_pipe || matches!(run.invocation.subcommand.as_deref(), None | Some("console" | "apply"));
        let findings = findings.filter(|finding| !matches!(finding.code, Code::Undeclared | Code::SecretDefault));
        Ok(findings
            .map(
                |finding| {
                    if finding.code == Code::MissingValue && may_lack_values { finding.into_warning() } else { finding }
                },
            )
            .collect())
    }
}
