//! Indexes, attributes and splats.

use hcl::edit::Decorated;
use hcl::edit::expr::{Expression, Traversal, TraversalOperator};

use super::eval::{Evaluator, Outcome, UNKNOWN};
use crate::limits::NESTING;
use crate::value::{Type, Value};

type Operators<'a> = &'a [Decorated<TraversalOperator>];

impl<'a> Evaluator<'a> {
    pub(super) fn traversal(&mut self, traversal: &'a Traversal) -> Outcome {
        let at = &traversal.expr;
        let is_splat = |operator: &&Decorated<TraversalOperator>| {
            matches!(
                operator.value(),
                TraversalOperator::FullSplat(_) | TraversalOperator::AttrSplat(_)
            )
        };
        if traversal.operators.iter().filter(is_splat).count() > NESTING {
            return Ok(self.fail(
                at,
                format!("This passes the limit of {NESTING} splats in a row."),
            ));
        }
        // The parser reads `-1[*]` as a splat of -1; Terraform negates the list, and fails.
        if matches!(at, Expression::Number(number) if number.as_repr().is_some_and(|repr| repr.starts_with('-')))
        {
            return Ok(self.fail(at, "A number has no elements."));
        }
        let value = self.eval(at)?;
        self.follow(at, value, &traversal.operators)
    }

    fn follow(
        &mut self,
        at: &Expression,
        mut value: Value,
        mut operators: Operators<'a>,
    ) -> Outcome {
        while let Some((operator, rest)) = operators.split_first() {
            self.spend(1)?;
            operators = rest;
            value = match operator.value() {
                TraversalOperator::GetAttr(name) if value.items().is_none() => {
                    self.index(at, value, &Value::string(name.as_str()))
                }
                TraversalOperator::GetAttr(_) => self.fail(at, "A list has no attributes."),
                TraversalOperator::LegacyIndex(index) => {
                    self.index(at, value, &Value::String(index.value().to_string()))
                }
                TraversalOperator::Index(key) => {
                    let key = self.eval(key)?;
                    self.index(at, value, &key)
                }
                TraversalOperator::FullSplat(_) => return self.splat(at, value, rest),
                TraversalOperator::AttrSplat(_) => {
                    // The older `.*` covers only the dotted steps that follow it.
                    let is_dotted = |operator: &&Decorated<TraversalOperator>| {
                        matches!(
                            operator.value(),
                            TraversalOperator::GetAttr(_) | TraversalOperator::LegacyIndex(_)
                        )
                    };
                    let (each, after) = rest.split_at(rest.iter().take_while(is_dotted).count());
                    operators = after;
                    self.splat(at, value, each)?
                }
            };
        }
        Ok(value)
    }

    fn index(&mut self, at: &Expression, collection: Value, key: &Value) -> Value {
        let is_sequence = collection.items().is_some();
        let found = match (
            collection,
            key.convert(if is_sequence {
                &Type::Number
            } else {
                &Type::String
            }),
        ) {
            (Value::Unknown(ty), _) if !ty.is_primitive() && !key.is_null() => Some(UNKNOWN),
            (collection, Ok(Value::Unknown(_))) if collection.is_collection() => Some(UNKNOWN),
            (Value::Tuple(items) | Value::List(_, items), Ok(Value::Number(index))) => index
                .as_index()
                .and_then(|index| items.into_iter().nth(index)),
            (Value::Object(mut entries) | Value::Map(_, mut entries), Ok(Value::String(key))) => {
                entries.remove(&key)
            }
            _ => None,
        };
        found.unwrap_or_else(|| self.fail(at, "This value has no such element or attribute."))
    }

    fn splat(&mut self, at: &Expression, source: Value, each: Operators<'a>) -> Outcome {
        let (items, is_list) = match source {
            _ if !source.is_known() => return Ok(UNKNOWN),
            Value::Null(Type::List(_) | Type::Set(_) | Type::Tuple(_)) => {
                return Ok(self.fail(at, "A null list has no elements."));
            }
            Value::Null(_) => (Vec::new(), false),
            Value::Tuple(items) => (items, false),
            Value::List(_, items) | Value::Set(_, items) => (items, true),
            single => (vec![single], false),
        };
        self.spend(items.len())?;
        let results = Value::Tuple(
            items
                .into_iter()
                .map(|item| self.follow(at, item, each))
                .collect::<Outcome<_>>()?,
        );
        Ok(if is_list {
            results
                .convert(&Type::List(Type::Any.into()))
                .unwrap_or(results)
        } else {
            results
        })
    }
}
