//! From what a command asks for to a `Desired` and a `Policy`.

mod apply;
mod choices;
mod configure;
mod edit;
mod migration;
mod push;
mod round;
mod single;
mod store;
mod supplied;
mod varset;

pub(crate) use apply::Application;
pub(crate) use choices::SourceKind;
pub use choices::{Choices, Kind};
pub use configure::Configure;
pub use edit::Edit;
pub(crate) use migration::Translation;
pub use push::Push;
pub(crate) use round::Round;
pub use single::{Rename, Set, TextSource};
pub use varset::{ManageSet, SetAttributes, SetOperation};
