//! Changes between values, variables and settings.

mod change;
mod comparison;
mod focus;
mod pairs;

pub use change::{Change, ChangeKind};
pub(crate) use change::{means_the_same, plain};
pub(crate) use comparison::{Comparison, attributes};
pub use focus::Focus;
#[cfg(feature = "cli")]
pub(crate) use pairs::count;
pub use pairs::{ComparedPair, PairedDiff};
