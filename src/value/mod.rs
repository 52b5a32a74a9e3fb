//! Terraform's values and types, and conversion between them.

mod convert;
mod number;
mod path;
mod types;

use std::collections::BTreeMap;

use serde::ser::{Error as _, Serialize, Serializer};
use serde_json::value::RawValue;
use unicode_normalization::UnicodeNormalization;

pub(crate) use convert::{Mismatch, Problem};
pub use number::Number;
pub(crate) use path::{Path, PathStep};
pub use types::Type;

/// A Terraform value. Literals make tuples and objects; lists, sets and maps come from conversion.
///
/// `Display` writes it as HCL. `Debug` gives only its kind, so that logging one cannot leak a secret.
#[derive(Clone, PartialEq, Eq)]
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
            Self::Object(entries) => {
                Type::object(entries.iter().map(|(key, value)| (key.clone(), value.ty())))
            }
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

    pub(crate) fn children(&self) -> impl Iterator<Item = &Value> {
        self.items()
            .into_iter()
            .flatten()
            .chain(self.entries().into_iter().flat_map(BTreeMap::values))
    }

    /// Levels of collections, this one included.
    pub(crate) fn depth(&self) -> usize {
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

impl std::fmt::Debug for Value {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Value({})", self.noun())
    }
}

pub(crate) fn normalized(text: &str) -> String {
    if text.is_ascii() {
        text.to_owned()
    } else {
        text.nfc().collect()
    }
}

/// For `serde_json`, with every digit kept. An unknown has no JSON form and is an error.
impl Serialize for Value {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Unknown(_) => Err(S::Error::custom("an unknown value has no JSON form")),
            Self::Null(_) => serializer.serialize_unit(),
            Self::Bool(flag) => flag.serialize(serializer),
            Self::Number(number) => RawValue::from_string(number.to_string())
                .map_err(S::Error::custom)?
                .serialize(serializer),
            Self::String(text) => text.serialize(serializer),
            Self::Tuple(items) | Self::List(_, items) | Self::Set(_, items) => {
                items.serialize(serializer)
            }
            Self::Object(entries) | Self::Map(_, entries) => entries.serialize(serializer),
        }
    }
}
