//! Changes between values, variables and settings.

mod change;
mod comparison;

pub use change::{Change, ChangeKind};
pub(crate) use change::{means_the_same, plain};
pub(crate) use comparison::{Comparison, attributes};
