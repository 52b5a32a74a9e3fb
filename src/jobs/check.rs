//! Checking a workspace or a file against the module.

use std::path::PathBuf;

use super::Session;
use crate::check::against_module;
use crate::format::{Format, VariableFile};
use crate::local::files;
use crate::model::injected::may_be_injected;
use crate::model::{Assignment, Assignments, Category, Fetched, Inputs, Module, Origin};
use crate::{Code, Diagnostic, Error, Result, Type, Value};

impl Session {
    /// Holds what a run of the workspace gets against the module. Errors would fail a run.
    ///
    /// If the module has `validation` blocks, this starts `terraform` or `tofu` to judge them.
    pub fn check(&self, fetched: &Fetched) -> Result<Vec<Diagnostic>> {
        let session = self.in_module_of(fetched)?;
        let module = session.required_module()?;
        let Inputs { mut values, invalid, remarks, gaps } = session.inputs(fetched, &session.masking()?);
        let (withheld, broken): (Vec<_>, Vec<_>) = gaps.into_iter().partition(|gap| gap.code == Code::ValueUnavailable);
        for key in invalid.keys().filter(|key| module.declarations.contains_key(*key)) {
            values.insert(key.clone(), Assignment::new(Value::Unknown(Type::Any), Origin::Workspace));
        }

        let mut findings = session.judge(module, &values, invalid.into_values().collect())?;
        if !withheld.is_empty() {
            // The arguments that we cannot see may put any of this right.
            findings = findings.into_iter().chain(withheld).map(Diagnostic::into_warning).collect();
        }
        findings.extend(broken.into_iter().chain(remarks.into_values()));
        findings.sort_by_key(|finding| finding.severity);
        Ok(findings)
    }

    /// Holds variable files against the module, over the environment's `TF_VAR_x`. A later file wins.
    pub fn check_files(&self, files: &[VariableFile]) -> Result<Vec<Diagnostic>> {
        if let Some(file) = files.iter().find(|file| file.format.category() != Category::Terraform) {
            let summary = format!("{} holds env variables, which a module does not declare", file.source.name);
            return Err(Diagnostic::error(Code::Usage, summary).into());
        }
        let module = self.required_module()?;
        let mut values: Assignments = files.iter().flat_map(VariableFile::values_and_placeholders).collect();
        let mut problems: Vec<_> = files.iter().flat_map(|file| file.warnings.clone()).collect();
        for key in module.declarations.keys() {
            if values.get(key).is_some_and(|filed| filed.value.is_known()) || module.auto_values.contains_key(key) {
                continue;
            }
            if let Some(text) = self.environment.raw(&format!("TF_VAR_{key}")) {
                match self.read_given(key, text) {
                    Ok(value) => drop(values.insert(key.clone(), Assignment::from_shell(value))),
                    Err(error) => problems.extend(error.map(|problem| problem.source(format!("TF_VAR_{key}")))),
                }
            } else if may_be_injected(key) && matches!(self.backend(), Ok(Some(_))) {
                values.insert(key.clone(), Assignment::new(Value::Unknown(Type::Any), Origin::Run));
            }
        }
        self.judge(module, &values, problems)
    }

    /// Like [`Session::check_files`], but a file that Terraform would refuse is a finding too.
    pub fn check_paths(&self, paths: &[PathBuf]) -> Result<Vec<Diagnostic>> {
        let declarations = &self.required_module()?.declarations;
        let open =
            |path: &PathBuf| VariableFile::as_terraform_reads(files::read(path)?, Format::of(path), declarations);
        let is_malformed = |problem: &Diagnostic| matches!(problem.code, Code::InvalidFile | Code::InvalidExpression);
        match Error::collect(paths.iter().map(open)) {
            Err(error) if error.diagnostics().iter().all(is_malformed) => Ok(error.into_iter().collect()),
            files => self.check_files(&files?),
        }
    }

    fn judge(&self, module: &Module, values: &Assignments, mut problems: Vec<Diagnostic>) -> Result<Vec<Diagnostic>> {
        problems.extend(self.directory.auto_file_problems.clone());
        let mut findings = against_module(values, problems, module, &self.masking()?);
        let mut verdicts = self.validate(module, values, |_| true)?;
        // A value that is missing or of the wrong type has been reported already.
        verdicts.retain(|verdict| !findings.iter().any(|found| found.is_error() && found.subject == verdict.subject));
        findings.extend(verdicts);
        findings.sort_by_key(|finding| finding.severity);
        Ok(findings)
    }

    pub(crate) fn required_module(&self) -> Result<&Module> {
        self.module()?.ok_or_else(|| {
            Diagnostic::error(Code::Usage, "There is no Terraform module here")
                .help("Work in a directory with .tf files, or pass -C DIR.")
                .into()
        })
    }
}
