//! The values that a remote run gives to a module's variables.

use std::collections::BTreeMap;

use super::capabilities::FileRank;
use super::{Assignment, Assignments, Candidate, Category, Effective, Masking, Module, Origin, Variable};
use crate::value::Budget;
use crate::{Code, Diagnostic};

/// Everything that competes to give a Terraform variable its value.
pub(crate) struct Sources<'a> {
    pub effective: &'a [Effective<'a>],
    pub files: FileRank,
    /// Only a module says how to read a stored `TF_VAR_x`, so without one those are passed over.
    pub module: Option<&'a Module>,
}

/// What a run gets. A value that only the module's own variable files give is left to Terraform.
#[derive(Default)]
pub(crate) struct Inputs {
    pub values: Assignments,
    /// By key, the winners that do not evaluate.
    pub invalid: BTreeMap<String, Diagnostic>,
    /// By key, what is surprising about the winner. An error would fail a remote run, but not a local one.
    pub remarks: BTreeMap<String, Diagnostic>,
}

impl Sources<'_> {
    pub fn resolve(&self, masking: &Masking) -> Inputs {
        let mut inputs = Inputs::default();
        let mut budget = Budget::default();
        for Effective { winner, .. } in self.effective {
            let Variable { key, category, .. } = winner.variable;
            if *category == Category::Terraform {
                self.add_stored(winner, &mut inputs, masking, &mut budget);
            } else if let (Category::Env, Some(key)) = (category, key.strip_prefix("TF_VAR_")) {
                self.add_through_env(key, winner, &mut inputs, masking, &mut budget);
            }
        }
        inputs
    }

    fn add_stored(&self, stored: &Candidate, inputs: &mut Inputs, masking: &Masking, budget: &mut Budget) {
        let key = &stored.variable.key;
        let subject = stored.variable.subject();
        let Some(filed) = self.module.and_then(|module| module.auto_values.get(key)) else {
            return inputs.evaluate(stored.variable, stored, masking, budget);
        };
        let is_in_default_file = matches!(&filed.origin, Origin::File { path, .. } if std::path::Path::new(path).ends_with("terraform.tfvars"));
        match self.files {
            FileRank::BelowStored => inputs.evaluate(stored.variable, stored, masking, budget),
            FileRank::StoredInTerraformTfvars if is_in_default_file => {
                inputs.evaluate(stored.variable, stored, masking, budget);
                let problem = Diagnostic::error(Code::Conflict, format!("{subject} is set twice in a remote run"))
                    .detail(format!("This server appends the value of {} to that file.", stored.origin()))
                    .help("Remove one of the two.");
                inputs.remarks.insert(key.clone(), problem.subject(subject).source(&filed.origin));
            }
            FileRank::StoredInTerraformTfvars | FileRank::AboveStored => {
                // It is probably another version of the same secret.
                let is_secret = stored.variable.sensitive;
                inputs.values.insert(key.clone(), Assignment { is_secret, ..filed.clone() });
                if stored.variable.value(budget).as_ref() != Ok(&filed.value) {
                    let summary = format!("{subject} comes from {}, and not from {}", filed.origin, stored.origin());
                    let warning = Diagnostic::warning(Code::Overridden, summary)
                        .detail("On this server, a run prefers the files that Terraform loads by itself.")
                        .help("If the file is stale, or never reaches the server, remove that line.");
                    inputs.remarks.insert(key.clone(), warning.subject(subject));
                }
            }
        }
    }

    /// Terraform ranks its environment below every file.
    fn add_through_env(&self, key: &str, env: &Candidate, inputs: &mut Inputs, masking: &Masking, budget: &mut Budget) {
        let Some(module) = self.module else { return };
        let Some(declaration) = module.declarations.get(key) else { return };
        if module.auto_values.contains_key(key) || Effective::find(self.effective, &Category::Terraform, key).is_some()
        {
            return;
        }
        let variable = Variable {
            key: key.to_owned(),
            category: Category::Terraform,
            hcl: declaration.reads_text_as_hcl(),
            ..env.variable.clone()
        };
        inputs.evaluate(&variable, env, masking, budget);
    }
}

impl Inputs {
    /// `variable` is the Terraform variable that `stored` comes to.
    fn evaluate(&mut self, variable: &Variable, stored: &Candidate, masking: &Masking, budget: &mut Budget) {
        match variable.value(budget) {
            Ok(value) => {
                let assignment = Assignment {
                    expression: if variable.is_read_as_hcl() { variable.text.clone() } else { None },
                    description: variable.description.clone(),
                    via_env: stored.variable.category == Category::Env,
                    ..Assignment::new(value, stored.origin())
                };
                self.values.insert(variable.key.clone(), assignment);
            }
            Err(fault) => {
                self.invalid.insert(variable.key.clone(), variable.invalid(&fault, masking).source(stored.origin()));
            }
        }
    }

    pub fn retain(&mut self, is_wanted: impl Fn(&str) -> bool) {
        self.values.retain(|key, _| is_wanted(key));
        self.invalid.retain(|key, _| is_wanted(key));
        self.remarks.retain(|key, _| is_wanted(key));
    }
}
