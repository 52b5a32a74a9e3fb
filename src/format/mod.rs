//! File formats: text in, text out.

pub(crate) mod body;
mod dotenv;
pub(crate) mod envfile;
pub(crate) mod folder;
mod input;
pub(crate) mod json;
pub(crate) mod json_edit;
pub(crate) mod map;
pub(crate) mod pulled;
mod reader;
pub(crate) mod rules;
pub(crate) mod secrets;
pub(crate) mod snapshot;
pub(crate) mod sops;
mod source;
mod variable_file;

pub(crate) use input::{Input, Secrecy};
pub(crate) use source::Source;
pub use variable_file::{Format, VariableFile};
