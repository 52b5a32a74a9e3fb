//! The client for Terraform Cloud-compatible servers.

mod attachments;
mod client;
mod configure;
mod discovery;
mod failure;
mod http;
mod names;
mod pace;
mod paging;
mod request;
mod sets;
mod state;
mod transport;
mod variables;
mod wire;
mod workspaces;

pub use client::{Client, Options};
pub(crate) use failure::Absent;
pub(crate) use state::{StateIdentity, StateVersion};
pub(crate) use variables::Owner;
pub(crate) use workspaces::Listed;
