//! Checking a workspace or a file against the module.

use std::path::PathBuf;

use super::Session;
use crate::check::against_module;
use crate::format::VariableFile;
use crate::jobs::validate::validate;
use crate::jobs::workspace::{in_module_of, inputs};
use crate::model::injected::may_be_injected;
use crate::model::{
    Assignment, Assignments, Category, Fetched, Inputs, KeyFilter, Module, Origin, tf_var,
};
use crate::{Code, Diagnostic, Error, Result, Type, Value};

pub(super) fn check(session: &Session, fetched: &Fetched) -> Result<Vec<Diagnostic>> {
    fetched.require_within_limit(&KeyFilter::default())?;
    let session = in_module_of(session, fetched)?;
    let module = session.workdir.required_module()?;
    let Inputs {
        mut values,
        invalid,
        remarks,
        gaps,
    } = inputs(&session, fetched, &session.masking()?);
    let (withheld, broken): (Vec<_>, Vec<_>) = gaps
        .into_iter()
        .partition(|gap| gap.code == Code::ValueUnavailable);
    for key in invalid
        .keys()
        .filter(|key| module.declarations.contains_key(*key))
    {
        values.insert(
            key.clone(),
            Assignment::new(Value::Unknown(Type::Any), Origin::Workspace),
        );
    }

    let mut findings = judge(&session, module, &values, invalid.into_values().collect())?;
    if !withheld.is_empty() {
        // The arguments that we cannot see may put any of this right.
        findings = findings
            .into_iter()
            .chain(withheld)
            .map(Diagnostic::into_warning)
            .collect();
    }
    findings.extend(broken.into_iter().chain(remarks.into_values()));
    findings.sort_by_key(|finding| finding.severity);
    Ok(findings)
}

pub(super) fn check_files(session: &Session, files: &[VariableFile]) -> Result<Vec<Diagnostic>> {
    if let Some(file) = files
        .iter()
        .find(|file| file.format.category() != Category::Terraform)
    {
        let summary = format!(
            "{} holds env variables, which a module does not declare",
            file.source.name
        );
        return Err(Diagnostic::error(Code::Usage, summary).into());
    }
    let module = session.workdir.required_module()?;
    let mut values: Assignments = files
        .iter()
        .flat_map(VariableFile::values_and_placeholders)
        .collect();
    let mut problems: Vec<_> = files
        .iter()
        .flat_map(|file| file.warnings.clone())
        .collect();
    for key in module.declarations.keys() {
        if values.get(key).is_some_and(|filed| filed.value.is_known())
            || module.auto_values.contains_key(key)
        {
            continue;
        }
        if let Some(text) = session.workdir.environment.raw(&tf_var::name(key)) {
            match session.workdir.read_given(key, text) {
                Ok(value) => {
                    values.insert(key.clone(), Assignment::from_shell(value));
                }
                Err(error) => {
                    problems.extend(error.map(|problem| problem.source(tf_var::name(key))))
                }
            }
        } else if may_be_injected(key) && session.workdir.has_remote_backend() {
            values.insert(
                key.clone(),
                Assignment::new(Value::Unknown(Type::Any), Origin::Run),
            );
        }
    }
    judge(session, module, &values, problems)
}

pub(super) fn check_paths(session: &Session, paths: &[PathBuf]) -> Result<Vec<Diagnostic>> {
    let declarations = &session.workdir.required_module()?.declarations;
    let open = |path: &PathBuf| {
        VariableFile::as_terraform_reads(
            session.open_input(path, crate::limits::FILE_BYTES)?,
            declarations,
        )
    };
    let is_malformed =
        |problem: &Diagnostic| matches!(problem.code, Code::InvalidFile | Code::InvalidExpression);
    match Error::collect(paths.iter().map(open)) {
        Err(error) if error.diagnostics().iter().all(is_malformed) => {
            Ok(error.into_iter().collect())
        }
        files => check_files(session, &files?),
    }
}

fn judge(
    session: &Session,
    module: &Module,
    values: &Assignments,
    mut problems: Vec<Diagnostic>,
) -> Result<Vec<Diagnostic>> {
    problems.extend(session.workdir.directory.auto_file_problems.clone());
    let mut findings = against_module(values, problems, module, &session.masking()?);
    let mut verdicts = validate(session, module, values, |_| true)?;
    // A value that is missing or of the wrong type has been reported already.
    verdicts.retain(|verdict| {
        !findings
            .iter()
            .any(|found| found.is_error() && found.subject == verdict.subject)
    });
    findings.extend(verdicts);
    findings.sort_by_key(|finding| finding.severity);
    Ok(findings)
}
