//! One workspace with the sets that apply to it.

use std::collections::BTreeMap;

use super::{Effective, Location, Masking, Module, Variable, VariableSet, Workspace, resolve, terraform_values};
use crate::{Error, Result, Value};

/// Everything that decides which variables a run of one workspace gets.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Fetched {
    /// Where it is.
    pub location: Location,
    /// The workspace, with its own variables.
    pub workspace: Workspace,
    pub(crate) sets: Vec<VariableSet>,
    /// Whether the server resolves precedence itself, which newer Terraform relies on.
    pub(crate) has_all_vars: bool,
}

impl Fetched {
    /// The winner of each key and what it hides, sorted by category and key.
    pub fn effective(&self) -> Vec<Effective<'_>> {
        resolve(&self.workspace, &self.sets)
    }

    pub(crate) fn winners(&self) -> impl Iterator<Item = &Variable> {
        self.effective().into_iter().map(|rivals| rivals.winner.variable)
    }

    /// The Terraform variables, evaluated. A withheld secret is a [`Value::Unknown`].
    ///
    /// With a `module`, an env variable `TF_VAR_x` supplies `x` where nothing else does.
    /// Fails with a diagnostic for each invalid expression.
    pub fn values(&self, module: Option<&Module>) -> Result<BTreeMap<String, Value>> {
        let (values, invalid) = terraform_values(&self.effective(), module, &Masking::new(module, false));
        Error::check(invalid)?;
        Ok(values.into_iter().map(|(key, assignment)| (key, assignment.value)).collect())
    }
}
