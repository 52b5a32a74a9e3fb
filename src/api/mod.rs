//! The client for Terraform Cloud-compatible servers.

mod attachments;
mod client;
mod discovery;
mod failure;
mod names;
mod pace;
mod paging;
mod request;
mod sets;
mod transport;
mod variables;
mod wire;
mod workspaces;

pub use client::{Client, Options};
pub(crate) use failure::Absent;
pub(crate) use variables::Owner;
pub(crate) use workspaces::Listed;
