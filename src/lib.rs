//! Workspace variables on Terraform Cloud-compatible servers, as a remote run would see them.
//!
//! ```no_run
#![doc = include_str!("../examples/fetch.rs")]
//! ```
//!
//! Every job is a method of a [`Session`]. [`Session::open`] finds hosts and tokens as Terraform would.
//! [`Session::with_client`] takes a [`Client`] that you have made from a token, and looks for nothing else.
//!
//! The library never prints, prompts or exits. Problems are [`Diagnostic`]s, and warnings and progress go to the
//! [`Observer`] in [`Options`]. It needs a Tokio runtime, and its jobs can be spawned.
//!
//! A job that writes has two steps. Preparing it gives you a plan to show or to check, and `apply` carries that out.
//! Here is each of the main jobs:
//!
//! ```no_run
#![doc = include_str!("../examples/jobs.rs")]
//! ```
//!
//! Without default features, the crate leaves out the command line and the demo server.

#![warn(missing_docs)]
// Our Windows build compiles the standard library too, whose crates would count as unused.
#![cfg_attr(not(any(test, windows)), warn(unused_crate_dependencies))]
// Some pages of text are only printed by the command line. Its builds still report dead code.
#![cfg_attr(not(feature = "cli"), allow(dead_code))]

mod audit;
mod check;
#[cfg(feature = "cli")]
#[doc(hidden)]
pub mod cli;
mod code;
mod diagnostic;
mod diff;
mod event;
mod format;
mod hcl;
mod jobs;
pub mod limits;
mod local;
mod model;
mod plan;
mod remedy;
mod report;
mod server;
mod text;
mod value;

pub use code::Code;
pub use diagnostic::{Diagnostic, Error, Result, Severity, Snippet};
pub use event::{Event, Observer};
pub use format::{Format, VariableFile};
pub use jobs::Session;
pub use local::Environment;
pub use model::{
    Address, Candidate, Category, Effective, Fetched, Host, Location, Module, Organization, Origin,
    Selection, Variable, Variables, Workspace,
};
pub use server::{Client, Options};
pub use value::{Number, Type, Value};

/// What the jobs of a [`Session`] take and return. Reading values needs none of these.
pub mod job {
    pub use crate::audit::{Audit, Finding, Level, Report, Totals};
    pub use crate::diff::{Change, ChangeKind, ComparedPair, Focus, PairedDiff};
    pub use crate::format::map::{NameMap, Section};
    pub use crate::format::rules::Rules;
    pub use crate::jobs::apply::{Apply, PreparedApply};
    pub use crate::jobs::diff::Side;
    pub use crate::jobs::edit::{Destination, Places, PreparedEdit};
    pub use crate::jobs::export::{Export, Exported, ListedSecret};
    pub use crate::jobs::list::List;
    pub use crate::jobs::migrate::{Migration, PreparedMigration};
    pub use crate::jobs::pull::{Pull, Pulled};
    pub use crate::jobs::run::{Launch, Run};
    pub use crate::jobs::secrets::SecretSource;
    pub use crate::jobs::survey::{Survey, SurveySource};
    pub use crate::jobs::write::Applied;
    pub use crate::local::ValuesFile;
    pub use crate::model::{Part, SetName, Target};
    pub use crate::plan::intent::{
        Choices, Configure, Edit, Kind, ManageSet, Push, Rename, Set, SetAttributes, SetOperation,
        TextSource,
    };
    pub use crate::report::audit::{GroupBy, NextStep, Presentation, ReportFormat};
    pub use crate::report::plan::Detail;

    pub use crate::jobs::sets::FetchedSet;
    pub use crate::plan::{Effect, Migrated, Plan, Row, Step, ValueChange};
    pub use crate::report::listing::{Entry, Listed, Shown, Source};
    pub use crate::report::sets::{ListedSet, SetListing};
}
