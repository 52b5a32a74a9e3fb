//! Type constraints, as written in a `variable` block.

use std::collections::BTreeMap;

use hcl::edit::expr::{Expression, ObjectKey};

use super::parse::Parsed;
use super::{Budget, Fault};
use crate::value::{Mismatch, Path, Type, Value, normalized};

/// A type, and what stands in for each optional attribute.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Constraint {
    pub ty: Type,
    inside: Inside,
}

#[derive(Clone, Debug, PartialEq, Eq)]
enum Inside {
    Nothing,
    Element(Box<Constraint>),
    Positions(Vec<Constraint>),
    Attributes(BTreeMap<String, Attribute>),
}

#[derive(Clone, Debug, PartialEq, Eq)]
struct Attribute {
    constraint: Constraint,
    /// `None` for a required attribute; null for an optional one without a default.
    fallback: Option<Value>,
}

impl From<Type> for Constraint {
    fn from(ty: Type) -> Self {
        Self {
            ty,
            inside: Inside::Nothing,
        }
    }
}

impl Constraint {
    pub fn parse(text: &str) -> Result<Self, Fault> {
        let parsed = Parsed::new(text)?;
        match &parsed.root {
            Expression::Variable(name) if name.as_str() == "list" => {
                Ok(Type::List(Type::Any.into()).into())
            }
            Expression::Variable(name) if name.as_str() == "map" => {
                Ok(Type::Map(Type::Any.into()).into())
            }
            root => read(&parsed, root),
        }
    }

    /// Fills in optional attributes, then converts.
    pub fn apply(&self, value: &Value) -> Result<Value, Vec<Mismatch>> {
        self.with_defaults(value).convert(&self.ty)
    }

    fn with_defaults(&self, value: &Value) -> Value {
        match (&self.inside, value.items(), value.entries()) {
            (Inside::Element(element), Some(items), _) => Value::Tuple(
                items
                    .iter()
                    .map(|item| element.with_defaults(item))
                    .collect(),
            ),
            (Inside::Element(element), _, Some(entries)) if matches!(self.ty, Type::Map(_)) => {
                Value::Object(
                    entries
                        .iter()
                        .map(|(key, item)| (key.clone(), element.with_defaults(item)))
                        .collect(),
                )
            }
            (Inside::Positions(positions), Some(items), _) if items.len() == positions.len() => {
                Value::Tuple(
                    positions
                        .iter()
                        .zip(items)
                        .map(|(position, item)| position.with_defaults(item))
                        .collect(),
                )
            }
            (Inside::Attributes(attributes), _, Some(entries)) => {
                let filled = attributes.iter().filter_map(|(name, attribute)| {
                    let given = entries.get(name);
                    let chosen = given
                        .filter(|value| !value.is_null())
                        .or(attribute.fallback.as_ref())
                        .or(given)?;
                    Some((name.clone(), attribute.constraint.with_defaults(chosen)))
                });
                Value::Object(filled.collect())
            }
            _ => value.clone(),
        }
    }

    /// Calls `visit` for `value` and each part of it that the type describes, outermost first.
    /// It returns whether to look inside that part.
    pub fn walk(
        &self,
        value: &Value,
        path: &Path,
        visit: &mut impl FnMut(&Self, &Value, &Path) -> bool,
    ) {
        if !visit(self, value, path) {
            return;
        }
        match (&self.inside, value.items(), value.entries()) {
            (Inside::Element(element), _, Some(entries)) if matches!(self.ty, Type::Map(_)) => {
                for (key, item) in entries.iter() {
                    element.walk(item, &path.key(key), visit);
                }
            }
            (Inside::Element(element), Some(items), _) if !matches!(self.ty, Type::Map(_)) => {
                for (index, item) in items.iter().enumerate() {
                    element.walk(item, &path.index(index), visit);
                }
            }
            (Inside::Positions(positions), Some(items), _) => {
                for (index, (position, item)) in positions.iter().zip(items).enumerate() {
                    position.walk(item, &path.index(index), visit);
                }
            }
            (Inside::Attributes(attributes), _, Some(entries)) => {
                for (name, attribute) in attributes {
                    if let Some(item) = entries.get(name) {
                        attribute
                            .constraint
                            .walk(item, &path.attribute(name), visit);
                    }
                }
            }
            _ => {}
        }
    }

    /// The constraint on each element of a list, set or map.
    pub fn element(&self) -> Option<&Self> {
        match &self.inside {
            Inside::Element(element) => Some(element),
            _ => None,
        }
    }
}

fn read(parsed: &Parsed, expression: &Expression) -> Result<Constraint, Fault> {
    let invalid = |message| parsed.fault(expression, message);
    let (name, arguments) = match expression {
        Expression::Variable(name) => (name.as_str(), Vec::new()),
        Expression::FuncCall(call) => (call.name.name.as_str(), call.args.iter().collect()),
        _ => {
            return Err(invalid(
                "A type is a keyword such as string, or a constructor such as list(string).",
            ));
        }
    };
    let (ty, inside) = match (name, arguments.as_slice()) {
        ("string", []) => (Type::String, Inside::Nothing),
        ("number", []) => (Type::Number, Inside::Nothing),
        ("bool", []) => (Type::Bool, Inside::Nothing),
        ("any", []) => (Type::Any, Inside::Nothing),
        ("list" | "set" | "map", [element]) => {
            let element = read(parsed, element)?;
            let collection = match name {
                "list" => Type::List,
                "set" => Type::Set,
                _ => Type::Map,
            };
            (
                collection(element.ty.clone().into()),
                Inside::Element(element.into()),
            )
        }
        ("tuple", [Expression::Array(elements)]) => {
            let positions: Vec<_> = elements
                .iter()
                .map(|element| read(parsed, element))
                .collect::<Result<_, _>>()?;
            (
                Type::Tuple(
                    positions
                        .iter()
                        .map(|position| position.ty.clone())
                        .collect(),
                ),
                Inside::Positions(positions),
            )
        }
        ("object", [object]) if let Some(entries) = parsed.object_entries(object) => {
            let mut attributes = BTreeMap::new();
            for (key, value) in entries {
                let name = match key {
                    ObjectKey::Ident(name) => normalized(name.as_str()),
                    ObjectKey::Expression(Expression::Null(_)) => "null".to_owned(),
                    ObjectKey::Expression(Expression::Bool(flag)) => flag.value().to_string(),
                    ObjectKey::Expression(_) => {
                        return Err(invalid("An attribute's name must not be quoted."));
                    }
                };
                if attributes
                    .insert(name, read_attribute(parsed, value)?)
                    .is_some()
                {
                    return Err(invalid("An attribute is declared twice."));
                }
            }
            let types = attributes
                .iter()
                .map(|(name, attribute)| (name.clone(), attribute.constraint.ty.clone()));
            (Type::object(types), Inside::Attributes(attributes))
        }
        _ => {
            return Err(invalid(
                "This is not a type that Terraform knows, or it has the wrong arguments.",
            ));
        }
    };
    Ok(Constraint { ty, inside })
}

fn read_attribute(parsed: &Parsed, expression: &Expression) -> Result<Attribute, Fault> {
    let arguments: Vec<_> = match expression {
        Expression::FuncCall(call) if call.name.name.as_str() == "optional" => {
            call.args.iter().collect()
        }
        _ => {
            return Ok(Attribute {
                constraint: read(parsed, expression)?,
                fallback: None,
            });
        }
    };
    let (constraint, default) = match arguments.as_slice() {
        [ty] => (read(parsed, ty)?, Value::Null(Type::Any)),
        [ty, default] => (
            read(parsed, ty)?,
            Budget::default().evaluate_part(parsed, default)?,
        ),
        _ => {
            return Err(parsed.fault(
                expression,
                "optional() takes a type and, if wanted, a default.",
            ));
        }
    };
    let fallback = constraint
        .apply(&default)
        .map_err(|_| parsed.fault(expression, "The default does not fit the attribute's type."))?;
    Ok(Attribute {
        constraint,
        fallback: Some(fallback),
    })
}
