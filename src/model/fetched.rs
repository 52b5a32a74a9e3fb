//! One workspace with the sets that apply to it.

use super::{Capabilities, Effective, Location, Variable, VariableSet, Workspace};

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
    /// `None` if it was not read.
    pub(crate) project_name: Option<String>,
}

impl Fetched {
    /// The winner of each key and what it hides, sorted by category and key.
    pub fn effective(&self) -> Vec<Effective<'_>> {
        self.server.precedence.resolve(&self.workspace, &self.sets)
    }

    pub(crate) fn winners(&self) -> impl Iterator<Item = &Variable> {
        self.effective()
            .into_iter()
            .map(|rivals| rivals.winner.variable)
    }

    /// Whether `plan` and `apply` run on the user's machine.
    pub(crate) fn operations_are_local(&self) -> bool {
        self.workspace.runs_locally() || !self.server.remote_operations
    }
}
