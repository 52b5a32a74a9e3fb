//! What a root module declares.

use std::collections::BTreeMap;
use std::path::PathBuf;

use super::Assignments;
use super::validation::Validation;
use crate::hcl::{Budget, Constraint, Fault};
use crate::value::{Mismatch, Path, Problem, Type, Value};

/// A root module's variables, and the values that Terraform loads for them unasked.
#[derive(Clone, Debug, Default)]
pub struct Module {
    pub(crate) declarations: BTreeMap<String, Declaration>,
    /// From `terraform.tfvars` and `*.auto.tfvars`.
    pub(crate) auto_values: Assignments,
    pub(crate) directory: PathBuf,
    /// Whether a variable decides which modules it calls, so that even `validate` and `get` need values.
    pub(crate) has_variable_sources: bool,
}

/// A `variable` block.
#[derive(Clone, Debug)]
pub(crate) struct Declaration {
    pub constraint: Option<Constraint>,
    /// The constraint as it was written.
    pub type_expression: Option<String>,
    pub default: Option<Value>,
    pub nullable: bool,
    pub sensitive: bool,
    pub ephemeral: bool,
    /// What the module says to those who still set it.
    pub deprecated: Option<String>,
    pub validations: Vec<Validation>,
    /// File and line.
    pub place: String,
}

impl Declaration {
    pub fn at(place: String) -> Self {
        Self {
            constraint: None,
            type_expression: None,
            default: None,
            nullable: true,
            sensitive: false,
            ephemeral: false,
            deprecated: None,
            validations: Vec::new(),
            place,
        }
    }
    pub fn ty(&self) -> Type {
        self.constraint
            .as_ref()
            .map_or(Type::Any, |constraint| constraint.ty.clone())
    }

    /// The value that the module sees when it is given `value`.
    pub fn finish(&self, value: &Value) -> Result<Value, Vec<Mismatch>> {
        let value = match &self.default {
            _ if self.nullable || !value.is_null() => value,
            Some(default) if !default.is_null() => default,
            _ => {
                return Err(vec![Mismatch {
                    path: Path::default(),
                    wanted: self.ty(),
                    problem: Problem::WrongType,
                }]);
            }
        };
        self.constraint
            .as_ref()
            .map_or_else(|| Ok(value.clone()), |constraint| constraint.apply(value))
    }

    /// Whether Terraform reads `TF_VAR_x` and `-var` text for it as HCL, and not literally.
    pub fn reads_text_as_hcl(&self) -> bool {
        self.constraint
            .as_ref()
            .is_some_and(|constraint| !constraint.ty.is_primitive())
    }

    pub fn read_text(&self, text: &str) -> Result<Value, Fault> {
        if self.reads_text_as_hcl() {
            Budget::default().evaluate(text)
        } else {
            Ok(Value::string(text))
        }
    }
}

impl Module {
    pub(crate) fn has_blank_in_file(&self, key: &str) -> bool {
        self.auto_values
            .get(key)
            .is_some_and(|filed| filed.value.is_blank())
    }

    pub(crate) fn has_validations(&self) -> bool {
        self.declarations
            .values()
            .any(|declaration| !declaration.validations.is_empty())
    }

    /// `value` as the module would see it; unchanged if it is undeclared or does not fit.
    pub(crate) fn interpret(&self, key: &str, value: Value) -> Value {
        self.declarations
            .get(key)
            .filter(|declaration| declaration.ty() != Type::Any || value.is_null())
            .and_then(|declaration| declaration.finish(&value).ok())
            .unwrap_or(value)
    }
}
