//! The surroundings that Terraform's rules depend on.

use std::ffi::OsString;
use std::io::IsTerminal;
use std::path::{Path, PathBuf};

use super::platform::Os;

/// A working directory and environment variables. The library reads no others.
#[derive(Clone, Default)]
pub struct Environment {
    pub(crate) directory: PathBuf,
    pub(crate) variables: Vec<(OsString, OsString)>,
    pub(crate) has_terminal: bool,
}

impl Environment {
    /// This process's own.
    pub fn current() -> Self {
        Self {
            has_terminal: std::io::stderr().is_terminal(),
            ..Self::new("", std::env::vars_os())
        }
    }

    /// Any others.
    pub fn new(
        directory: impl Into<PathBuf>,
        variables: impl IntoIterator<Item = (impl Into<OsString>, impl Into<OsString>)>,
    ) -> Self {
        let variables = variables
            .into_iter()
            .map(|(name, value)| (name.into(), value.into()))
            .collect();
        Self {
            directory: directory.into(),
            variables,
            has_terminal: false,
        }
    }

    /// The variables whose names and values are text, in order.
    pub(crate) fn iter(&self) -> impl DoubleEndedIterator<Item = (&str, &str)> {
        self.variables
            .iter()
            .filter_map(|(name, value)| Some((name.to_str()?, value.to_str()?)))
    }

    /// A variable's value, which may be empty.
    pub(crate) fn raw(&self, name: &str) -> Option<&str> {
        self.iter()
            .rfind(|(candidate, _)| Os::CURRENT.same_env_name(candidate, name))
            .map(|(_, value)| value)
    }

    /// A variable's value. As in Terraform, an empty one counts as unset.
    pub(crate) fn get(&self, name: &str) -> Option<&str> {
        self.raw(name).filter(|value| !value.is_empty())
    }

    pub(crate) fn set(&mut self, name: &str, value: &str) {
        self.variables.retain(|(other, _)| {
            !other
                .to_str()
                .is_some_and(|other| Os::CURRENT.same_env_name(other, name))
        });
        self.variables.push((name.into(), value.into()));
    }

    pub(crate) fn path(&self, relative: impl AsRef<Path>) -> PathBuf {
        self.directory.join(relative)
    }

    pub(crate) fn data_directory(&self) -> PathBuf {
        self.path(self.get("TF_DATA_DIR").unwrap_or(".terraform"))
    }
}
