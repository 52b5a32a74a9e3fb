//! One workspace with the sets that apply to it.

use std::collections::BTreeMap;

use super::{Capabilities, Effective, Inputs, Location, Masking, Module, Sources, Variable, VariableSet, Workspace};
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
    pub(crate) server: Capabilities,
}

impl Fetched {
    /// The winner of each key and what it hides, sorted by category and key.
    pub fn effective(&self) -> Vec<Effective<'_>> {
        self.server.precedence.resolve(&self.workspace, &self.sets)
    }

    pub(crate) fn winners(&self) -> impl Iterator<Item = &Variable> {
        self.effective().into_iter().map(|rivals| rivals.winner.variable)
    }

    /// The Terraform variables, evaluated. A withheld secret is a [`Value::Unknown`].
    ///
    /// With a `module`, an env variable `TF_VAR_x` supplies `x` where nothing else does.
    /// Fails with a diagnostic for each invalid expression.
    pub fn values(&self, module: Option<&Module>) -> Result<BTreeMap<String, Value>> {
        let inputs = self.inputs(module, &Masking::new(module, false));
        Error::check(inputs.invalid.into_values().collect())?;
        Ok(inputs.values.into_iter().map(|(key, assignment)| (key, assignment.value)).collect())
    }

    pub(crate) fn inputs(&self, module: Option<&Module>, masking: &Masking) -> Inputs {
        Sources { effective: &self.effective(), files: self.server.precedence.files, module }.resolve(masking)
    }
}
