//! The values that a remote run gives to a module's variables.

use std::collections::BTreeMap;

use super::capabilities::FileRank;
use super::precedence::Rank;
use super::{
    Assignment, Assignments, Candidate, Category, Effective, Masking, Module, Origin, Variable,
    tf_var,
};
use crate::hcl::Budget;
use crate::value::{Type, Value};
use crate::{Code, Diagnostic};

/// Everything that competes to give a Terraform variable its value.
pub(crate) struct Sources<'a> {
    pub effective: &'a [Effective<'a>],
    pub files: FileRank,
    /// Without a module, only the stored Terraform variables count.
    pub module: Option<&'a Module>,
    /// What stored `-var` and `-var-file` arguments give to declared variables.
    pub arguments: Assignments,
    /// What the server itself gives to each run.
    pub injected: BTreeMap<String, Value>,
}

/// What a run gets. A value that only the module's own variable files give is left to Terraform.
#[derive(Default)]
pub(crate) struct Inputs {
    pub values: Assignments,
    /// By key, the winners that do not evaluate.
    pub invalid: BTreeMap<String, Diagnostic>,
    /// By key, what is surprising about the winner. An error would fail a remote run, but not a local one.
    pub remarks: BTreeMap<String, Diagnostic>,
    /// Sources that could not be read. With an error among them, every value is in doubt.
    pub gaps: Vec<Diagnostic>,
}

impl<'a> Sources<'a> {
    pub fn stored(
        effective: &'a [Effective<'a>],
        files: FileRank,
        module: Option<&'a Module>,
    ) -> Self {
        Self {
            effective,
            files,
            module,
            arguments: Assignments::new(),
            injected: BTreeMap::new(),
        }
    }

    pub fn resolve(&self, masking: &Masking) -> Inputs {
        let mut inputs = Inputs::default();
        let mut budget = Budget::default();
        for Effective { winner, .. } in self.effective {
            let Variable { key, category, .. } = winner.variable;
            if *category == Category::Terraform {
                self.add_stored(winner, &mut inputs, masking, &mut budget);
            } else if let (Category::Env, Some(key)) = (category, tf_var::key(key)) {
                self.add_through_env(key, winner, &mut inputs, masking, &mut budget);
            }
        }
        for (key, argument) in &self.arguments {
            self.add_argument(key, argument, &mut inputs);
        }
        for (key, value) in &self.injected {
            if self.is_left_to_the_environment(key) && !inputs.invalid.contains_key(key) {
                inputs
                    .values
                    .entry(key.clone())
                    .or_insert(Assignment::new(value.clone(), Origin::Run));
            }
        }
        self.note_hidden_files(&mut inputs);
        inputs
    }

    fn add_stored(
        &self,
        stored: &Candidate,
        inputs: &mut Inputs,
        masking: &Masking,
        budget: &mut Budget,
    ) {
        let key = &stored.variable.key;
        let subject = stored.variable.subject();
        let Some(filed) = self.module.and_then(|module| module.auto_values.get(key)) else {
            return inputs.evaluate(stored.variable, stored, masking, budget);
        };
        match self.files {
            FileRank::BelowStored => inputs.evaluate(stored.variable, stored, masking, budget),
            FileRank::StoredInTerraformTfvars
                if filed.origin.is_in_file_named("terraform.tfvars") =>
            {
                inputs.evaluate(stored.variable, stored, masking, budget);
                let problem = Diagnostic::error(
                    Code::Conflict,
                    format!("{subject} is set twice in a remote run"),
                )
                .detail(format!(
                    "This server appends the value of {} to that file.",
                    stored.origin()
                ))
                .help("Remove one of the two.");
                inputs
                    .remarks
                    .insert(key.clone(), problem.subject(subject).source(&filed.origin));
            }
            FileRank::StoredInTerraformTfvars | FileRank::AboveStored => {
                // It is probably another version of the same secret.
                let is_secret = stored.variable.sensitive;
                inputs.values.insert(
                    key.clone(),
                    Assignment {
                        is_secret,
                        ..filed.clone()
                    },
                );
                if stored.variable.value(budget).as_ref() != Ok(&filed.value)
                    && !self.arguments.contains_key(key)
                {
                    let summary = format!(
                        "{subject} comes from {}, and not from {}",
                        filed.origin,
                        stored.origin()
                    );
                    let warning = Diagnostic::warning(Code::Overridden, summary)
                        .detail("On this server, a run prefers the files that Terraform loads by itself.")
                        .help("If the file is stale, or never reaches the server, remove that line.");
                    inputs.remarks.insert(key.clone(), warning.subject(subject));
                }
            }
        }
    }

    /// Terraform ranks its environment below every file.
    fn is_left_to_the_environment(&self, key: &str) -> bool {
        let Some(module) = self.module else {
            return false;
        };
        module.declarations.contains_key(key)
            && !module.auto_values.contains_key(key)
            && Effective::find(self.effective, &Category::Terraform, key).is_none()
    }

    fn add_through_env(
        &self,
        key: &str,
        env: &Candidate,
        inputs: &mut Inputs,
        masking: &Masking,
        budget: &mut Budget,
    ) {
        if self.is_left_to_the_environment(key) {
            let declaration = self.module.and_then(|module| module.declarations.get(key));
            inputs.evaluate(
                &tf_var::as_terraform(env.variable, declaration),
                env,
                masking,
                budget,
            );
        }
    }

    /// Only a priority set beats an argument, and only where stored values do not reach a run as a mere file.
    fn add_argument(&self, key: &str, argument: &Assignment, inputs: &mut Inputs) {
        let mut winner = argument.clone();
        if let Some(rivals) = Effective::find(self.effective, &Category::Terraform, key) {
            winner.is_secret |= rivals
                .stored()
                .any(|candidate| candidate.variable.sensitive);
            let best = rivals.stored().next().map(|candidate| candidate.rank);
            match best {
                _ if self.files != FileRank::BelowStored => {}
                Some(Rank::PrioritySet(_)) => return,
                Some(Rank::Unlisted)
                    if rivals
                        .hidden
                        .iter()
                        .any(|other| other.is_own() || other.has_priority()) =>
                {
                    return;
                }
                // Nothing says whether the set that we cannot list has priority.
                Some(Rank::Unlisted) => {
                    winner = Assignment::new(Value::Unknown(Type::Any), Origin::Undecided)
                }
                _ => {}
            }
        }
        inputs.invalid.remove(key);
        inputs.values.insert(key.to_owned(), winner);
    }

    fn note_hidden_files(&self, inputs: &mut Inputs) {
        let Some(module) = self.module else { return };
        for (key, filed) in &module.auto_values {
            let Some(winner) = inputs
                .values
                .get(key)
                .filter(|winner| winner.origin.is_stored())
            else {
                continue;
            };
            let meaning = |assignment: &Assignment| module.interpret(key, assignment.value.clone());
            if module.declarations.contains_key(key)
                && winner.value.is_known()
                && meaning(winner) != meaning(filed)
            {
                let subject = Category::Terraform.subject(key);
                let summary = format!(
                    "{subject} comes from {}, which hides another value",
                    winner.origin
                );
                let warning = Diagnostic::warning(Code::Overridden, summary)
                    .help("A plain `terraform import` would take the file's value. If it is stale, remove that line.");
                inputs
                    .remarks
                    .entry(key.clone())
                    .or_insert(warning.subject(subject).source(&filed.origin));
            }
        }
    }
}

impl Inputs {
    /// `variable` is the Terraform variable that `stored` comes to.
    fn evaluate(
        &mut self,
        variable: &Variable,
        stored: &Candidate,
        masking: &Masking,
        budget: &mut Budget,
    ) {
        match variable.value(budget) {
            Ok(value) => {
                let assignment = Assignment {
                    expression: if variable.is_read_as_hcl() {
                        variable.text.clone()
                    } else {
                        None
                    },
                    description: variable.description.clone(),
                    via_env: stored.variable.category == Category::Env,
                    is_secret: variable.is_secret,
                    is_left_out: variable.is_left_out(),
                    ..Assignment::new(value, stored.origin())
                };
                self.values.insert(variable.key.clone(), assignment);
            }
            Err(fault) => {
                self.invalid.insert(
                    variable.key.clone(),
                    variable.invalid(&fault, masking).source(stored.origin()),
                );
            }
        }
    }

    pub fn retain(&mut self, is_wanted: impl Fn(&str) -> bool) {
        self.values.retain(|key, _| is_wanted(key));
        self.invalid.retain(|key, _| is_wanted(key));
        self.remarks.retain(|key, _| is_wanted(key));
    }
}
