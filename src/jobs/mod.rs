//! The jobs, each joining the layers below. They report progress and warnings as events.

mod api;
pub(crate) mod apply;
mod audit;
mod check;
pub(crate) mod diff;
pub(crate) mod edit;
mod env_export;
pub(crate) mod export;
mod foresight;
mod get;
pub(crate) mod inputs;
mod left_out;
pub(crate) mod list;
mod login;
pub(crate) mod migrate;
pub(crate) mod pull;
pub(crate) mod run;
pub(crate) mod secrets;
mod servers;

mod session;
pub(crate) mod sets;
mod snapshot;
pub(crate) mod survey;
mod validate;
pub(crate) mod workspace;
pub(crate) mod write;

pub use session::Session;
