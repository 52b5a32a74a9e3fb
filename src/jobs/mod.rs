//! The jobs, each joining the layers below. They report progress and warnings as events.

mod check;
pub(crate) mod diff;
pub(crate) mod edit;
mod env_export;
pub(crate) mod execute;
mod foresight;
pub(crate) mod inputs;
mod login;
pub(crate) mod migrate;
pub(crate) mod pull;
pub(crate) mod run;

mod session;
mod stop;
pub(crate) mod survey;
mod validate;
mod workspace;

pub use session::Session;
