//! The jobs, each joining the layers below. They report progress and warnings as events.

mod check;
mod env_export;
mod fetch;
pub(crate) mod list;
mod login;
pub(crate) mod pull;
pub(crate) mod run;
mod session;

pub use session::Session;
