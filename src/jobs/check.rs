//! Checking a workspace or a file against the module.

use super::Session;
use crate::compare::check::against_module;
use crate::format::VariableFile;
use crate::model::{Fetched, Inputs, Module};
use crate::{Code, Diagnostic, Result};

impl Session {
    /// Holds a workspace's effective variables against the module. Errors would fail a run.
    pub fn check(&self, fetched: &Fetched) -> Result<Vec<Diagnostic>> {
        let (module, masking) = (self.required_module()?, self.masking()?);
        let Inputs { values, invalid, remarks } = fetched.inputs(Some(module), &masking);
        let problems = invalid.into_values().chain(self.directory.auto_file_problems.clone());
        let mut findings = against_module(&values, problems.collect(), module, &masking);
        findings.extend(remarks.into_values());
        findings.sort_by_key(|finding| finding.severity);
        Ok(findings)
    }

    /// Holds variable files against the module. A later file wins.
    pub fn check_files(&self, files: &[VariableFile]) -> Result<Vec<Diagnostic>> {
        if let Some(file) = files.iter().find(|file| file.format.category() != crate::Category::Terraform) {
            return Err(Diagnostic::error(
                Code::Usage,
                format!("{} holds env variables, which a module does not declare", file.source.name),
            )
            .into());
        }
        let values = files.iter().flat_map(VariableFile::values_and_placeholders).collect();
        Ok(against_module(
            &values,
            self.directory.auto_file_problems.clone(),
            self.required_module()?,
            &self.masking()?,
        ))
    }

    pub(crate) fn required_module(&self) -> Result<&Module> {
        self.module()?.ok_or_else(|| {
            Diagnostic::error(Code::Usage, "There is no Terraform module here")
                .help("Work in a directory with .tf files, or pass -C DIR.")
                .into()
        })
    }
}
