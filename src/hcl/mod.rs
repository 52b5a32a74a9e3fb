//! Scanning, parsing, evaluating and writing HCL.

mod constraint;
#[cfg(test)]
mod corpus;
mod damage;
mod eval;
mod fault;
mod operators;
mod parse;
pub(crate) mod render;
pub(crate) mod scan;
mod template;
mod traverse;

pub(crate) use constraint::Constraint;
pub(crate) use damage::shell_damage;
pub(crate) use eval::Budget;
pub(crate) use fault::Fault;
pub(crate) use parse::is_expression;

use crate::value::Value;
use crate::{Code, Diagnostic};

impl Value {
    /// Evaluates one HCL expression as Terraform does, with no variables and no functions.
    ///
    /// ```
    /// let value = tfvarsync::Value::from_hcl("[0.1 + 0.2, true ? 1 : \"b\"]")?;
    /// assert_eq!(value.to_string(), r#"[0.3, "1"]"#);
    /// # Ok::<(), tfvarsync::Error>(())
    /// ```
    pub fn from_hcl(text: &str) -> crate::Result<Self> {
        Budget::default().evaluate(text).map_err(|fault| {
            fault
                .explain(
                    Diagnostic::error(Code::InvalidExpression, "Invalid expression"),
                    text,
                )
                .into()
        })
    }
}
