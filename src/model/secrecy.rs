//! Which readable values must not be shown.

use std::collections::BTreeSet;

use super::{Category, Module, Organization, Redacted, Subject, Variable, looks_secret, tf_var};
use crate::value::Value;

/// Decides what is masked: what the server or the module calls sensitive, and what looks secret.
#[derive(Clone, Debug, Default)]
pub(crate) struct Masking {
    declared: BTreeSet<String>,
    twins: BTreeSet<Subject>,
    kept_out: SecretNames,
    reveal: bool,
}

impl Masking {
    /// `reveal` shows values that only look like secrets. Sensitive ones stay masked.
    pub fn new(module: Option<&Module>, reveal: bool) -> Self {
        let declarations = module.into_iter().flat_map(|module| &module.declarations);
        let secret =
            declarations.filter(|(_, declaration)| declaration.sensitive || declaration.ephemeral);
        let declared = secret.map(|(key, _)| key.clone()).collect();
        Self {
            declared,
            reveal,
            ..Self::default()
        }
    }

    /// Also masks the twins of the secrets among `variables`, wherever those turn up.
    pub fn with_twins_of<'a>(mut self, variables: impl IntoIterator<Item = &'a Variable>) -> Self {
        let secrets = variables
            .into_iter()
            .filter(|variable| variable.sensitive || variable.is_secret);
        self.twins.extend(secrets.filter_map(Variable::twin));
        self
    }

    /// Also masks the names that a snapshot or a folder keeps out, wherever those turn up.
    pub fn with_secrets_of(mut self, written: &Organization) -> Self {
        self.kept_out.0.extend(SecretNames::kept_out_of(written).0);
        self
    }

    pub fn is_twin_of_a_secret(&self, subject: &Subject) -> bool {
        self.twins.contains(subject)
    }

    /// Whether the variable's value must not be shown.
    pub fn hides(&self, variable: &Variable) -> bool {
        variable.sensitive
            || variable.is_secret
            || self.kept_out.cover(variable)
            || variable
                .text
                .as_ref()
                .is_none_or(|text| self.hides_text(&variable.category, &variable.key, text))
    }

    /// For a map or a list that is hidden only because some part looks secret, the rest of it.
    pub fn redact(&self, variable: &Variable, value: &Value) -> Option<Redacted> {
        let is_guess = !variable.sensitive
            && !variable.is_secret
            && !self.kept_out.cover(variable)
            && !self.is_declared(&variable.category, &variable.key);
        (is_guess && value.is_collection()).then(|| Redacted::of(&variable.key, value))
    }

    pub(crate) fn hides_value(&self, category: &Category, key: &str, value: &Value) -> bool {
        match value.as_str() {
            Some(text) => self.hides_text(category, key, text),
            None => !value.is_known() || self.hides_text(category, key, &value.to_string()),
        }
    }

    fn hides_text(&self, category: &Category, key: &str, text: &str) -> bool {
        self.is_declared(category, key)
            || holds_arguments(key)
                && self
                    .declared
                    .iter()
                    .any(|input| gives_as_argument(key, text, input))
            || !self.reveal && looks_secret(key, text)
    }

    pub(crate) fn is_declared(&self, category: &Category, key: &str) -> bool {
        let name = if *category == Category::Terraform {
            Some(key)
        } else {
            tf_var::key(key)
        };
        name.is_some_and(|name| self.declared.contains(name))
            || !self.twins.is_empty() && self.is_twin_of_a_secret(&category.subject(key))
    }
}

/// Variables that are secrets wherever they turn up, and whatever else gives a run the same inputs.
#[derive(Clone, Debug, Default)]
pub(crate) struct SecretNames(pub BTreeSet<Subject>);

impl SecretNames {
    /// What a snapshot or a folder keeps out on better grounds than a guess. Whoever wrote it may have had a module
    /// that declares these sensitive.
    pub fn kept_out_of(written: &Organization) -> Self {
        let variables = written.all_variables();
        let secrets = variables.filter(|variable| variable.is_left_out() && variable.is_secret);
        Self(secrets.map(Variable::subject).collect())
    }

    /// A list of arguments is covered for what it holds, and not for its name.
    pub fn cover(&self, variable: &Variable) -> bool {
        if self.0.is_empty() {
            return false;
        }
        if holds_arguments(&variable.key) {
            let text = variable.text.as_deref().unwrap_or_default();
            let mut inputs = self.0.iter().filter_map(input_of);
            return inputs.any(|input| gives_as_argument(&variable.key, text, input));
        }
        self.0.contains(&variable.subject())
            || variable.twin().is_some_and(|twin| self.0.contains(&twin))
    }
}

pub(crate) fn holds_arguments(key: &str) -> bool {
    key.starts_with("TF_CLI_ARGS")
}

/// Whether the stored variable `key` seems to give `input` a value with `-var`.
fn gives_as_argument(key: &str, text: &str, input: &str) -> bool {
    holds_arguments(key) && text.contains(&format!("{input}="))
}

/// Whether `variable` is `subject`, or gives the same input with `-var`.
pub(super) fn gives_value_of(variable: &Variable, subject: &Subject) -> bool {
    let text = variable.text.as_deref().unwrap_or_default();
    variable.identity() == (&subject.category, &subject.key)
        || input_of(subject).is_some_and(|input| gives_as_argument(&variable.key, text, input))
}

fn input_of(subject: &Subject) -> Option<&str> {
    match subject.category {
        Category::Env => tf_var::key(&subject.key),
        _ => Some(&subject.key),
    }
}
