//! What Terraform would read on this machine, the keyring, and safe file writes.

mod backend;
mod cli_config;
pub(crate) mod credentials;
mod declarations;
mod directory;
pub(crate) mod engine;
mod environment;
pub(crate) mod exposure;
pub(crate) mod files;
pub(crate) mod folder;
pub(crate) mod git;
pub(crate) mod input;
pub(crate) mod keyring;
pub(crate) mod module_files;
pub(crate) mod platform;
mod sops;
pub(crate) mod state_file;
mod values_file;
mod workdir;

pub(crate) use backend::{Backend, Found, Workspaces};
pub(crate) use cli_config::CliConfig;
pub(crate) use directory::{Directory, Tool};
pub use environment::Environment;
pub use values_file::ValuesFile;
pub(crate) use workdir::Workdir;
