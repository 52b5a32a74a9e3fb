//! Evaluated values of Terraform variables, wherever they come from.

use std::collections::BTreeMap;

use super::{Category, Masking, Origin, Variable};
use crate::hcl::Fault;
use crate::value::Value;
use crate::{Diagnostic, Snippet};

pub(crate) type Assignments = BTreeMap<String, Assignment>;

#[derive(Clone, PartialEq, Eq)]
pub(crate) struct Assignment {
    pub value: Value,
    pub origin: Origin,
    /// The HCL that gave the value. `None` for a literal string, JSON or an unknown.
    pub expression: Option<String>,
    pub description: String,
    /// Whether it is stored as the env variable `TF_VAR_<key>`.
    pub via_env: bool,
    /// Whether it is a secret although it can be read, as one that the user supplied is.
    pub is_secret: bool,
    /// Whether it is unknown only because a snapshot left it out.
    pub is_left_out: bool,
    /// What Terraform makes of a heredoc in a file with CRLF line ends, which it keeps.
    pub with_crlf: Option<Box<Value>>,
}

/// Leaves out the expression, which spells the value.
impl std::fmt::Debug for Assignment {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Assignment")
            .field("origin", &self.origin)
            .finish_non_exhaustive()
    }
}

impl Assignment {
    pub fn new(value: Value, origin: Origin) -> Self {
        Self {
            value,
            origin,
            expression: None,
            description: String::new(),
            via_env: false,
            is_secret: false,
            is_left_out: false,
            with_crlf: None,
        }
    }

    /// From the user's own `TF_VAR_x`, which is how secrets are supplied.
    pub fn from_shell(value: Value) -> Self {
        Self {
            via_env: true,
            is_secret: true,
            ..Self::new(value, Origin::User)
        }
    }

    pub fn as_secret(&self) -> Self {
        Self {
            is_secret: true,
            ..self.clone()
        }
    }

    /// As a variable with the very text that was written, which compares quickest.
    pub fn as_written(&self, category: &Category, key: &str) -> Variable {
        let variable = match &self.expression {
            Some(text) if self.value.is_collection() => Variable {
                key: key.to_owned(),
                text: Some(text.clone()),
                hcl: true,
                ..Variable::default()
            },
            _ => Variable::holding(category, key, &self.value),
        };
        Variable {
            sensitive: variable.sensitive || self.is_secret,
            with_crlf: self.with_crlf.clone(),
            ..variable
        }
    }

    pub fn is_masked(&self, category: &Category, key: &str, masking: &Masking) -> bool {
        self.is_secret || masking.hides_value(category, key, &self.value)
    }
}

impl Variable {
    pub(crate) fn invalid(&self, fault: &Fault, masking: &Masking) -> Diagnostic {
        let text = self.text.as_deref().unwrap_or_default();
        let advice = "Correct the value or, if it is plain text, turn its HCL flag off.";
        let diagnostic = fault.explain(
            Diagnostic::invalid_expression(self.subject()).help(advice),
            text,
        );
        if masking.hides(self) {
            return diagnostic;
        }
        diagnostic
            .snippet(Snippet::at(text, fault.offset))
            .help_if(crate::hcl::shell_damage(text))
    }
}
