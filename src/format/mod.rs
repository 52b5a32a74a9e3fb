//! File formats: text in, text out.

pub(crate) mod body;
pub(crate) mod envfile;
pub(crate) mod json;
pub(crate) mod map;
pub(crate) mod pulled;
pub(crate) mod rules;
pub(crate) mod secrets;
pub(crate) mod snapshot;
mod source;
mod variable_file;

pub(crate) use source::Source;
pub use variable_file::{Format, VariableFile};
