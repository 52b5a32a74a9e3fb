//! Workspaces, variables, sets and modules, and the precedence among them.

mod address;
pub(crate) mod arguments;
mod assignment;
pub(crate) mod capabilities;
pub(crate) mod env_policy;
mod fetched;
mod host;
pub(crate) mod injected;
mod inputs;
mod module;
mod names;
mod organization;
mod precedence;
mod secrecy;
mod selection;
pub(crate) mod settings;
mod spelling;
mod target;
pub(crate) mod tf_var;
pub(crate) mod validation;
mod variable;
mod workspace;

pub use address::{Address, Location};
pub(crate) use assignment::{Assignment, Assignments};
pub(crate) use capabilities::{Capabilities, Product};
pub use fetched::Fetched;
pub use host::Host;
pub(crate) use inputs::{Inputs, Sources};
pub(crate) use module::Declaration;
pub use module::Module;
pub(crate) use names::Names;
pub use organization::{Organization, Part};

pub use precedence::{Candidate, Effective, Origin};
pub(crate) use secrecy::Masking;
pub(crate) use secrecy::looks_secret;
pub use selection::Selection;
pub(crate) use selection::{KeyFilter, glob_matches, matches_any};
pub(crate) use spelling::Unstorable;
pub use target::Target;
pub(crate) use variable::VariableSet;
pub use variable::{Category, SetName, Variable};
pub use workspace::Workspace;
pub(crate) use workspace::{Attributes, Configuration, Notification};
