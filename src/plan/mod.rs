//! Planning writes.

pub(crate) mod edit;
pub(crate) mod migration;
pub(crate) mod step;
