//! Differences, plans and rules. Nothing here reads or writes anything.

pub(crate) mod audit;
mod change;
pub(crate) mod check;
mod comparison;
pub(crate) mod edit;
pub(crate) mod migration;
mod misfit;
pub(crate) mod plan;

pub use change::{Change, ChangeKind};
pub(crate) use comparison::Comparison;
pub(crate) use plan::Target;
