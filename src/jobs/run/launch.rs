//! Handing the values to a child process.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use super::invocation::var_file_argument;
use crate::local::{Environment, ValuesFile};
use crate::{Result, Value};

/// All that the child is to get. Nothing is on disk yet.
pub struct Launch {
    pub(super) environment: Environment,
    pub(super) values: BTreeMap<String, Value>,
    /// The Terraform commands that are given the file.
    pub(super) commands: Vec<&'static str>,
    pub(super) directory: Option<PathBuf>,
}

impl Launch {
    /// Where to start the child, if Terraform has to go to the workspace's working directory.
    pub fn directory(&self) -> Option<&Path> {
        self.directory.as_deref()
    }

    /// Writes the values, which are gone once the file is dropped, and returns the child's environment.
    pub fn materialize(mut self) -> Result<(ValuesFile, Vec<(OsString, OsString)>)> {
        let values = ValuesFile::new(&self.values)?;
        let ours = var_file_argument(&values.file().to_string_lossy());
        for command in self.commands {
            let name = format!("TF_CLI_ARGS_{command}");
            // Ours goes first, so that the user's own arguments win.
            let arguments = self
                .environment
                .get(&name)
                .map_or(ours.clone(), |theirs| format!("{ours} {theirs}"));
            self.environment.set(&name, &arguments);
        }
        Ok((values, self.environment.variables))
    }
}
