//! Checking values against a module's declarations.

mod wrong_type;

use std::cell::LazyCell;

use crate::hcl::scan::leading_zeros;
use crate::model::{Assignment, Assignments, Category, Declaration, Masking, Module, Origin};
use crate::remedy::{Remedy, Spelling};
use crate::text::did_you_mean;
use crate::{Code, Diagnostic};

/// What would fail a run, as errors, and what is probably not meant, as warnings.
/// `values` lie over the module's own variable files. `invalid` are those that did not evaluate.
pub(crate) fn against_module(
    values: &Assignments,
    invalid: Vec<Diagnostic>,
    module: &Module,
    masking: &Masking,
) -> Vec<Diagnostic> {
    let mut findings = invalid;
    let invalid: std::collections::BTreeSet<String> = findings
        .iter()
        .filter_map(|finding| finding.subject.clone())
        .collect();
    let spare: Vec<_> = values
        .keys()
        .filter(|key| !module.declarations.contains_key(*key))
        .map(String::as_str)
        .collect();
    let mut unset = Vec::new();
    for (key, declaration) in &module.declarations {
        match values.get(key).or(module.auto_values.get(key)) {
            _ if invalid.contains(&Category::Terraform.subject(key).to_string()) => {}
            Some(assignment) => {
                findings.extend(declared(key, assignment, declaration, module, masking))
            }
            None => {
                unset.push(key.as_str());
                findings.extend(
                    declaration
                        .default
                        .is_none()
                        .then(|| missing(key, declaration)),
                );
            }
        }
    }
    // A slip leaves the intended variable without a value, so only those are candidates.
    let may_suggest = spare.len() * unset.len() <= 100_000;
    findings.extend(spare.into_iter().map(|key| {
        Diagnostic::undeclared(Category::Terraform.subject(key))
            .source(&values[key].origin)
            .help_if(
                may_suggest
                    .then(|| did_you_mean(key, unset.iter().copied()))
                    .flatten(),
            )
    }));
    findings.sort_by_key(|finding| finding.severity);
    findings
}

fn missing(key: &str, declaration: &Declaration) -> Diagnostic {
    let subject = Category::Terraform.subject(key);
    let spelling = if declaration.sensitive {
        Spelling::Secret
    } else if declaration.reads_text_as_hcl() {
        Spelling::Hcl
    } else {
        Spelling::Text
    };
    Diagnostic::error(
        Code::MissingValue,
        format!("No value for required variable {subject}"),
    )
    .subject(subject)
    .source(&declaration.place)
    .help("Give the variable a default.")
    .remedy(Remedy::Store {
        key: key.to_owned(),
        spelling,
    })
}

fn declared(
    key: &str,
    assignment: &Assignment,
    declaration: &Declaration,
    module: &Module,
    masking: &Masking,
) -> Vec<Diagnostic> {
    let subject = Category::Terraform.subject(key);
    // Guessing at secrets reads the whole value, and most values give no finding.
    let is_masked = LazyCell::new(|| assignment.is_masked(&Category::Terraform, key, masking));
    let mut findings = wrong_type::explain(key, assignment, declaration, &|| *is_masked);
    if let Some(text) = &assignment.expression
        && let Some(offset) = leading_zeros(text)
    {
        let digits = text[offset..]
            .split(|c: char| !c.is_ascii_digit())
            .next()
            .filter(|_| !*is_masked);
        let warning = Diagnostic::warning(
            Code::LeadingZeros,
            format!("An unquoted number in {subject} loses its leading zeros"),
        );
        findings.push(warning.subject(&subject).help(format!(
            "Put it in quotes{}.",
            digits.map_or(String::new(), |digits| format!(": \"{digits}\""))
        )));
    }
    if !assignment.value.is_null()
        && let Some(advice) = declaration.deprecated.as_ref()
    {
        let warning = Diagnostic::warning(
            Code::Deprecated,
            format!("{subject} has a value, but is deprecated"),
        );
        findings.push(warning.subject(&subject).detail(advice));
    }
    let is_withheld = !assignment.value.is_known() && assignment.origin != Origin::Run;
    if is_withheld && declaration.default.is_some() && !module.auto_values.contains_key(key) {
        let warning = Diagnostic::warning(
            Code::SecretDefault,
            format!("Locally, the default of {subject} can silently stand in for the secret"),
        );
        findings.push(
            warning
                .subject(subject)
                .help(format!("Supply the secret in TF_VAR_{key}."))
                .remedy(Remedy::UseRun),
        );
    }
    let source = |origin: &Origin| {
        if assignment.via_env {
            format!("{origin}, as TF_VAR_{key}")
        } else {
            origin.to_string()
        }
    };
    findings
        .into_iter()
        .map(|finding| finding.source(source(&assignment.origin)))
        .collect()
}
