//! The client for Terraform Cloud-compatible servers.
//!
//! What differs between servers ends here. Above, there are only the model and the server's `Capabilities`.

mod attachments;
mod client;
mod configure;
mod crypto;
mod discovery;
mod failure;
mod http;
mod learnt;
mod names;
mod organizations;
mod pace;
mod paging;
mod product;
mod proxy;
mod read;
mod request;
mod response;
mod services;
mod sets;
mod state;
mod tls;
mod transport;
mod variables;
mod wire;
mod workspaces;

pub use client::{Client, Options};
pub(crate) use failure::Absent;
pub(crate) use read::{CrossCheck, Depth, Lists, Scan, Scanned, sets_unreadable};
pub(crate) use state::{State, StateVersion, Unlock};
pub(crate) use variables::Owner;
