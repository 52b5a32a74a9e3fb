//! Converting a value to a type, by Terraform's rules.

use std::cmp::Ordering;
use std::collections::BTreeMap;

use super::{Number, Path, Type, Value};

/// A part of a value that does not fit its type.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Mismatch {
    pub path: Path,
    pub wanted: Type,
    pub problem: Problem,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Problem {
    WrongType,
    UnconvertibleString,
    MissingAttributes(Vec<String>),
    NoCommonType,
}

type Converted<T = Value> = Result<T, Vec<Mismatch>>;

impl Value {
    /// The value as `wanted`, or every part that does not fit.
    pub(crate) fn convert(&self, wanted: &Type) -> Converted {
        convert(self, wanted, &Path::default)
    }
}

/// The path is built only for a mismatch, since nearly everything fits.
type LazyPath<'a> = &'a dyn Fn() -> Path;

fn convert(value: &Value, wanted: &Type, path: LazyPath) -> Converted {
    let mismatch = |problem| {
        vec![Mismatch {
            path: path(),
            wanted: wanted.clone(),
            problem,
        }]
    };
    match (value, wanted) {
        (_, Type::Any)
        | (Value::String(_), Type::String)
        | (Value::Number(_), Type::Number)
        | (Value::Bool(_), Type::Bool) => Ok(value.clone()),
        (Value::Unknown(ty), _) if ty.could_become(wanted) => Ok(Value::Unknown(wanted.clone())),
        (Value::Null(ty), _) if ty.could_become(wanted) => Ok(Value::Null(wanted.clone())),
        (Value::Bool(flag), Type::String) => Ok(Value::String(flag.to_string())),
        (Value::Number(number), Type::String) => Ok(Value::String(number.to_string())),
        (Value::String(text), Type::Number) => Number::parse(text)
            .map(Value::Number)
            .map_err(|_| mismatch(Problem::UnconvertibleString)),
        (Value::String(text), Type::Bool) => match text.as_str() {
            "true" | "1" => Ok(Value::Bool(true)),
            "false" | "0" => Ok(Value::Bool(false)),
            _ => Err(mismatch(Problem::UnconvertibleString)),
        },
        (_, Type::List(element) | Type::Set(element)) if let Some(items) = value.items() => {
            let each = items
                .iter()
                .enumerate()
                .map(|(index, item)| convert(item, element, &|| path().index(index)));
            let (element, mut items) = homogenize(all(each)?, element, wanted).map_err(mismatch)?;
            if matches!(wanted, Type::List(_)) {
                return Ok(Value::List(element, items));
            }
            items.sort_by(set_order);
            items.dedup();
            Ok(Value::Set(element, items))
        }
        (_, Type::Map(element)) if let Some(entries) = value.entries() => {
            let each = entries
                .iter()
                .map(|(key, item)| convert(item, element, &|| path().key(key)));
            let (element, items) = homogenize(all(each)?, element, wanted).map_err(mismatch)?;
            Ok(Value::Map(
                element,
                entries.keys().cloned().zip(items).collect(),
            ))
        }
        (Value::Tuple(items), Type::Tuple(elements)) if items.len() == elements.len() => {
            let each = items
                .iter()
                .enumerate()
                .map(|(index, item)| convert(item, &elements[index], &|| path().index(index)));
            all(each).map(Value::Tuple)
        }
        (_, Type::Object(attributes)) if let Some(entries) = value.entries() => {
            let missing: Vec<_> = attributes
                .keys()
                .filter(|name| !entries.contains_key(*name))
                .cloned()
                .collect();
            let absent =
                (!missing.is_empty()).then(|| Err(mismatch(Problem::MissingAttributes(missing))));
            let present = attributes.iter().filter_map(|(name, ty)| {
                Some(convert(entries.get(name)?, ty, &|| path().attribute(name)))
            });
            let items = all(absent.into_iter().chain(present))?;
            Ok(Value::Object(
                attributes
                    .keys()
                    .cloned()
                    .zip(items)
                    .collect::<BTreeMap<_, _>>(),
            ))
        }
        _ => Err(mismatch(Problem::WrongType)),
    }
}

fn all(results: impl Iterator<Item = Converted>) -> Converted<Vec<Value>> {
    let (mut values, mut mismatches) = (Vec::new(), Vec::new());
    for result in results {
        match result {
            Ok(value) => values.push(value),
            Err(found) => mismatches.extend(found),
        }
    }
    if mismatches.is_empty() {
        Ok(values)
    } else {
        Err(mismatches)
    }
}

/// Settles each `any` in `element`, so that the items of `collection` share one type.
fn homogenize(
    items: Vec<Value>,
    element: &Type,
    collection: &Type,
) -> Result<(Type, Vec<Value>), Problem> {
    if items.is_empty() || !element.has_any() {
        return Ok((element.clone(), items));
    }
    let types: Vec<Type> = items.iter().map(Value::ty).collect();
    let unified = match (element, collection) {
        (Type::Any, Type::List(_) | Type::Set(_))
            if !Type::Tuple(types.clone().into()).could_become(collection) =>
        {
            None
        }
        // A set is settled only at its top level. Further in, its elements must agree as they are.
        (_, Type::Set(_)) if *element != Type::Any => Some(Type::Any),
        _ => Type::unify(types.iter().collect()),
    };
    let unified = unified.ok_or(Problem::NoCommonType)?;
    let items =
        all(items.iter().map(|item| item.convert(&unified))).map_err(|_| Problem::NoCommonType)?;
    let mut settled = items.iter().map(Value::ty).filter(|ty| *ty != Type::Any);
    let element = settled.next().unwrap_or(Type::Any);
    if settled.all(|ty| ty == element) {
        Ok((element, items))
    } else {
        Err(Problem::NoCommonType)
    }
}

/// Primitives in Terraform's order, with null last. Anything else only needs a stable order.
fn set_order(left: &Value, right: &Value) -> Ordering {
    match (left, right) {
        (Value::Null(_), _) | (_, Value::Null(_)) => left.is_null().cmp(&right.is_null()),
        (Value::String(left), Value::String(right)) => left.cmp(right),
        (Value::Number(left), Value::Number(right)) => left.cmp(right),
        _ => left.to_string().cmp(&right.to_string()),
    }
}
