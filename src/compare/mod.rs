//! Differences, plans and rules. Nothing here reads or writes anything.

pub(crate) mod check;
mod misfit;
