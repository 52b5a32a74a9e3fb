//! Terraform's values and types, and the evaluation of literal expressions.

mod constraint;
mod convert;
mod damage;
mod eval;
mod fault;
mod number;
mod operators;
mod parse;
mod path;
pub(crate) mod render;
pub(crate) mod scan;
mod template;
mod traverse;
mod types;

use std::collections::BTreeMap;

use serde::ser::{Error as _, Serialize, Serializer};
use serde_json::value::RawValue;
use unicode_normalization::UnicodeNormalization;

pub(crate) use constraint::Constraint;
pub(crate) use convert::{Mismatch, Problem};
pub(crate) use damage::shell_damage;
pub(crate) use eval::Budget;
pub(crate) use fault::Fault;
pub use number::Number;
pub(crate) use parse::is_expression;
pub(crate) use path::Path;
pub use types::Type;

use crate::{Code, Diagnostic, Snippet};

/// A Terraform value. Literals make tuples and objects; lists, sets and maps come from conversion.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Value {
    /// A value that exists but cannot be read, such as a secret that the server withholds.
    Unknown(Type),
    /// Terraform's `null`.
    Null(Type),
    /// `true` or `false`.
    Bool(bool),
    /// A number, exactly as Terraform holds it.
    Number(Number),
    /// Text.
    String(String),
    /// A sequence of values of any types.
    Tuple(Vec<Value>),
    /// A sequence of values of the given type.
    List(Type, Vec<Value>),
    /// Distinct values of the given type, sorted.
    Set(Type, Vec<Value>),
    /// Named values of any types.
    Object(BTreeMap<String, Value>),
    /// Named values of the given type.
    Map(Type, BTreeMap<String, Value>),
}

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
            fault.explain(Diagnostic::error(Code::InvalidExpression, "Invalid expression"), text).into()
        })
    }

    /// A string, normalized as Terraform normalizes every string.
    pub fn string(text: &str) -> Self {
        Self::String(normalized(text))
    }

    /// The value's type.
    pub fn ty(&self) -> Type {
        match self {
            Self::Unknown(ty) | Self::Null(ty) => ty.clone(),
            Self::Bool(_) => Type::Bool,
            Self::Number(_) => Type::Number,
            Self::String(_) => Type::String,
            Self::Tuple(items) => Type::Tuple(items.iter().map(Self::ty).collect()),
            Self::List(element, _) => Type::List(element.clone().into()),
            Self::Set(element, _) => Type::Set(element.clone().into()),
            Self::Object(entries) => Type::object(entries.iter().map(|(key, value)| (key.clone(), value.ty()))),
            Self::Map(element, _) => Type::Map(element.clone().into()),
        }
    }

    /// The text of a string.
    pub fn as_str(&self) -> Option<&str> {
        match self {
            Self::String(text) => Some(text),
            _ => None,
        }
    }

    /// The elements of a tuple, list or set.
    pub fn items(&self) -> Option<&[Value]> {
        match self {
            Self::Tuple(items) | Self::List(_, items) | Self::Set(_, items) => Some(items),
            _ => None,
        }
    }

    /// The entries of an object or map.
    pub fn entries(&self) -> Option<&BTreeMap<String, Value>> {
        match self {
            Self::Object(entries) | Self::Map(_, entries) => Some(entries),
            _ => None,
        }
    }

    /// Whether the value can be read, in every part.
    pub fn is_known(&self) -> bool {
        !matches!(self, Self::Unknown(_)) && self.children().all(Self::is_known)
    }

    /// Null or an empty string: what an unfilled template or an unset CI secret gives.
    pub(crate) fn is_blank(&self) -> bool {
        self.is_null() || self.as_str() == Some("")
    }

    pub(crate) fn is_null(&self) -> bool {
        matches!(self, Self::Null(_))
    }

    pub(crate) fn is_collection(&self) -> bool {
        self.items().is_some() || self.entries().is_some()
    }

    fn children(&self) -> impl Iterator<Item = &Value> {
        self.items().into_iter().flatten().chain(self.entries().into_iter().flat_map(BTreeMap::values))
    }

    /// Levels of collections, this one included.
    fn depth(&self) -> usize {
        usize::from(self.is_collection()) + self.children().map(Self::depth).max().unwrap_or(0)
    }

    /// What a reader would call it: "a list", "a string".
    pub(crate) fn noun(&self) -> &'static str {
        match self {
            Self::Unknown(Type::String) => "a sensitive string",
            Self::Unknown(_) => "a sensitive value",
            Self::Null(_) => "null",
            Self::Bool(_) => "a bool",
            Self::Number(_) => "a number",
            Self::String(_) => "a string",
            Self::Tuple(_) | Self::List(..) | Self::Set(..) => "a list",
            Self::Object(_) | Self::Map(..) => "an object",
        }
    }
}

impl Fault {
    /// Adds the cause, the advice and a masked snippet of `text` to a diagnostic.
    pub(crate) fn explain(&self, diagnostic: Diagnostic, text: &str) -> Diagnostic {
        diagnostic.snippet(Snippet::at(text, self.offset).masked()).detail(&self.message).help_if(self.advice.as_ref())
    }
}

pub(crate) fn normalized(text: &str) -> String {
    if text.is_ascii() { text.to_owned() } else { text.nfc().collect() }
}

/// For `serde_json`, with every digit kept. An unknown has no JSON form and is an error.
impl Serialize for Value {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Unknown(_) => Err(S::Error::custom("an unknown value has no JSON form")),
            Self::Null(_) => serializer.serialize_unit(),
            Self::Bool(flag) => flag.serialize(serializer),
            Self::Number(number) => {
                RawValue::from_string(number.to_string()).map_err(S::Error::custom)?.serialize(serializer)
            }
            Self::String(text) => text.serialize(serializer),
            Self::Tuple(items) | Self::List(_, items) | Self::Set(_, items) => items.serialize(serializer),
            Self::Object(entries) | Self::Map(_, entries) => entries.serialize(serializer),
        }
    }
}

#[cfg(test)]
mod corpus;
