//! Workspace variables on Terraform Cloud-compatible servers, as a remote run would see them.
//!
//! ```no_run
#![doc = include_str!("../examples/fetch.rs")]
//! ```
//!
//! A [`Session`] finds the host and the token as Terraform would. A [`Client`] takes them from
//! you. Neither prints, prompts or exits: problems are [`Diagnostic`]s, and warnings and progress
//! go to the [`Observer`] in [`Options`]. Both need a Tokio runtime.
//!
//! Without default features, the crate leaves out the command line and the demo server.

#![warn(missing_docs)]

mod api;
#[cfg(feature = "cli")]
#[doc(hidden)]
pub mod cli;
mod code;
mod compare;
mod diagnostic;
mod event;
mod format;
mod jobs;
pub mod limits;
mod local;
mod model;
mod text;
mod value;

pub use api::{Client, Options};
pub use code::Code;
pub use compare::audit::{Audit, Finding, Level, Report, Totals};
pub use compare::migration::{Choices, Kind};
pub use compare::plan::{Plan, Step, Target};
pub use compare::push::{Edit, Push, Set};
pub use compare::{Change, ChangeKind};
pub use diagnostic::{Diagnostic, Error, Result, Severity, Snippet};
pub use event::{Event, Observer};
pub use format::rules::Rules;
pub use format::{Format, VariableFile};
pub use jobs::Session;
pub use jobs::diff::Side;
pub use jobs::edit::{Destination, PreparedEdit};
pub use jobs::execute::Applied;
pub use jobs::migrate::{Migrated, Migration, PreparedMigration, Row};
pub use jobs::pull::{Pull, Pulled};
pub use jobs::survey::{Survey, SurveySource};
pub use local::Environment;
pub use model::{
    Address, Candidate, Category, Effective, Fetched, Host, Location, Module, Organization, Origin, Part, Selection,
    SetName, Variable, Workspace,
};
pub use value::{Number, Type, Value};
