//! Terraform variables that are given as the env variable `TF_VAR_<key>`.

use super::{Category, Declaration, Variable};

const PREFIX: &str = "TF_VAR_";

pub(crate) fn name(key: &str) -> String {
    format!("{PREFIX}{key}")
}

/// The Terraform variable that the env variable `name` sets, if any.
pub(crate) fn key(name: &str) -> Option<&str> {
    name.strip_prefix(PREFIX)
}

/// The Terraform variable that `env` comes to. Without its declaration, the type is guessed from the text.
pub(crate) fn as_terraform(env: &Variable, declaration: Option<&Declaration>) -> Variable {
    let hcl = match declaration {
        Some(declaration) => declaration.reads_text_as_hcl(),
        None => env
            .text
            .as_ref()
            .is_some_and(|text| text.trim_start().starts_with(['[', '{'])),
    };
    let key = key(&env.key).unwrap_or(&env.key).to_owned();
    Variable {
        key,
        category: Category::Terraform,
        hcl,
        ..env.clone()
    }
}
