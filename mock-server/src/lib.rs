//! A Terraform Cloud-compatible server on loopback, for tfvarsync's tests, benchmark and demo.
//!
//! It has its own model and shares no code with the client, so that the two can disagree.
//! Unmodified `terraform` and `tofu` can `init` and `import` against it.

mod certificate;
mod fault;
mod profile;
mod routes;
mod sample;
mod server;
mod winners;
mod world;

pub use certificate::Certificate;
pub use fault::{Effect, Fault};
pub use profile::{Include, Product, Profile, StateUrl};
pub use sample::{SAMPLE_MODULE, drift_sample, sample};
pub use server::{Logged, Options, Server};
pub use world::{Lock, Named, Project, StateVersion, TOKEN, User, Var, VarSet, Workspace, World};
