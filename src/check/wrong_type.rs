//! Explaining why a value does not fit its type, and what was probably meant.

use std::collections::BTreeMap;

use crate::hcl::{Budget, Constraint, render, shell_damage};
use crate::model::{Assignment, Declaration, Origin};
use crate::remedy::Remedy;
use crate::text::{listed, nearest, shortened};
use crate::value::{Mismatch, Path, Problem, Type, Value};
use crate::{Code, Diagnostic};

/// Past this many in one value, more do not help.
const MOST_FINDINGS: usize = 20;

/// Errors for the parts that do not fit, and warnings for attributes that would vanish.
pub(super) fn explain(
    key: &str,
    assignment: &Assignment,
    declaration: &Declaration,
    is_masked: &dyn Fn() -> bool,
) -> Vec<Diagnostic> {
    let checked = Checked {
        key,
        assignment,
        is_masked,
    };
    if declaration.ty() == Type::Any && declaration.nullable {
        return Vec::new();
    }
    let mismatches = declaration
        .finish(&assignment.value)
        .err()
        .unwrap_or_default();
    let mut findings: Vec<_> = mismatches
        .iter()
        .take(MOST_FINDINGS)
        .map(|found| (found.path.clone(), checked.mismatch(found)))
        .collect();
    let Some(constraint) = &declaration.constraint else {
        return findings.into_iter().map(|(_, finding)| finding).collect();
    };

    constraint.walk(
        &assignment.value,
        &Path::default(),
        &mut |constraint, value, path| {
            if let (Type::Object(attributes), Some(entries)) = (&constraint.ty, value.entries()) {
                findings.extend(
                    checked
                        .dropped(attributes, entries, path)
                        .map(|warning| (path.clone(), warning)),
                );
            }
            findings.len() < MOST_FINDINGS
        },
    );

    // One slip in the shape causes every finding below it, so the first of them stands for all.
    constraint.walk(
        &assignment.value,
        &Path::default(),
        &mut |constraint, value, path| {
            let is_below = |(at, _): &(Path, Diagnostic)| at.0.starts_with(&path.0);
            let Some(first) = findings.iter().position(is_below) else {
                return false;
            };
            let Some((advice, remedy)) = checked.likely_slip(constraint, value, path) else {
                return true;
            };
            let (at, finding) = findings.remove(first);
            findings.retain(|finding| !is_below(finding));
            findings.insert(
                first.min(findings.len()),
                (
                    at,
                    Diagnostic {
                        remedies: Vec::from_iter(remedy),
                        ..finding.help(advice)
                    },
                ),
            );
            false
        },
    );
    findings.into_iter().map(|(_, finding)| finding).collect()
}

struct Checked<'a> {
    key: &'a str,
    assignment: &'a Assignment,
    is_masked: &'a dyn Fn() -> bool,
}

impl Checked<'_> {
    fn name(&self, path: &Path) -> String {
        format!(
            "var.{}{}",
            self.key,
            if (self.is_masked)() {
                path.masked()
            } else {
                path.clone()
            }
        )
    }

    fn mismatch(
        &self,
        Mismatch {
            path,
            wanted,
            problem,
        }: &Mismatch,
    ) -> Diagnostic {
        let found = path
            .find(&self.assignment.value)
            .unwrap_or(&self.assignment.value);
        let shown = match found {
            Value::Null(_) => "null".to_owned(),
            _ if (self.is_masked)() => found.noun().to_owned(),
            _ => format!("{}: {}", found.noun(), shortened(&found.to_string(), 60)),
        };
        let expected = shortened(&wanted.to_string(), 120).into_owned();
        let (detail, help) = match (problem, found, wanted) {
            (Problem::MissingAttributes(names), ..) => (
                format!(
                    "Expected {expected}, but found an object without: {}.",
                    listed(names)
                ),
                None,
            ),
            (Problem::NoCommonType, ..) => (
                format!(
                    "Expected {expected}, whose elements must all have one type, but found {shown}."
                ),
                None,
            ),
            (_, Value::Null(_), _) => (
                "The variable is not nullable and has no default, but its value is null."
                    .to_owned(),
                None,
            ),
            (_, found, wanted) => (
                format!("Expected {expected}, but found {shown}."),
                plain_advice(found, wanted),
            ),
        };
        let name = self.name(path);
        Diagnostic::error(Code::WrongType, format!("Wrong type for {name}"))
            .subject(name)
            .detail(detail)
            .help_if(help)
    }

    fn dropped(
        &self,
        attributes: &BTreeMap<String, Type>,
        entries: &BTreeMap<String, Value>,
        path: &Path,
    ) -> Option<Diagnostic> {
        let extra: Vec<_> = entries
            .keys()
            .filter(|name| !attributes.contains_key(*name))
            .collect();
        let unused = attributes
            .keys()
            .filter(|name| !entries.contains_key(*name))
            .map(String::as_str);
        let guess = nearest(extra.first()?, unused).map(|name| format!("Did you mean \"{name}\"?"));
        let names = if (self.is_masked)() {
            crate::text::counted(extra.len(), "attribute")
        } else {
            shortened(&listed(&extra), 120).into_owned()
        };
        let name = self.name(path);
        let warning = Diagnostic::warning(
            Code::DroppedAttribute,
            format!("Terraform silently drops part of {name}"),
        );
        Some(
            warning
                .subject(name)
                .detail(format!("Its type has no place for: {names}."))
                .help_if(guess),
        )
    }

    fn likely_slip(
        &self,
        constraint: &Constraint,
        value: &Value,
        path: &Path,
    ) -> Option<(String, Option<Remedy>)> {
        let fits = |value: &Value| value.is_collection() && constraint.apply(value).is_ok();
        if !constraint.ty.is_primitive()
            && let Some(text) = value.as_str()
        {
            if Budget::default()
                .evaluate(text)
                .is_ok_and(|parsed| fits(&parsed))
            {
                return Some(self.unquoting_advice(path));
            }
            if let Some(advice) = shell_damage(text) {
                let advice = if (self.is_masked)() {
                    "A shell seems to have mangled the quotes in this text.".to_owned()
                } else {
                    advice
                };
                return Some((advice, Some(Remedy::StoreAsHcl)));
            }
        }

        let element = constraint.element();
        let shape = || element.and_then(|element| attribute_shape(element, value));
        let wraps_the_whole = |inner: &Value| {
            attribute_shape(constraint, inner).is_some()
                || !matches!(constraint.ty, Type::Object(_)) && fits(inner)
        };
        let children: Vec<_> = value
            .items()
            .into_iter()
            .flatten()
            .chain(value.entries().into_iter().flat_map(BTreeMap::values))
            .collect();
        let advice = match &constraint.ty {
            Type::Map(_) if let Some(shape) = shape() => Some(format!(
                "A map level is missing: {} holds one object, whose attributes were taken for keys. Give it a key:\n{{ \"KEY\" = {shape} }}",
                self.name(path)
            )),
            Type::List(_) | Type::Set(_) if let Some(shape) = shape() => Some(format!(
                "This is one object where a list of objects is wanted. Put it in brackets:\n[{shape}]"
            )),
            _ if children.len() == 1
                && attribute_shape(constraint, value).is_none()
                && wraps_the_whole(children[0]) =>
            {
                let outer = match value.entries().and_then(|entries| entries.keys().next()) {
                    Some(key) if !(self.is_masked)() => {
                        format!("{{ {} = ... }}", render::quoted(key))
                    }
                    Some(_) => "{ KEY = ... }".to_owned(),
                    None => "[ ... ]".to_owned(),
                };
                Some(format!(
                    "There is one level too many in {}. Remove the outer {outer} and keep what is inside.",
                    self.name(path)
                ))
            }
            _ => None,
        };
        Some((advice?, None))
    }

    fn unquoting_advice(&self, path: &Path) -> (String, Option<Remedy>) {
        let is_literal = path.0.is_empty() && self.assignment.expression.is_none();
        let set = match &self.assignment.origin {
            Origin::Workspace if is_literal => None,
            Origin::User if is_literal => {
                return (
                    "The text is right, but it is given as a string.".to_owned(),
                    Some(Remedy::StoreAsHcl),
                );
            }
            Origin::Set { name, .. } if is_literal => Some(name.clone()),
            _ => {
                return (
                    "The text is right, but it is inside a string. Remove the quotes around it."
                        .to_owned(),
                    None,
                );
            }
        };
        (
            "The text is right, but its HCL flag is off.".to_owned(),
            Some(Remedy::TurnHclOn {
                key: self.key.to_owned(),
                set,
            }),
        )
    }
}

fn plain_advice(found: &Value, wanted: &Type) -> Option<String> {
    let advice = match (found, wanted) {
        (Value::Unknown(_), _) => {
            "Its HCL flag is off. A secret's flag cannot change, so unset it, and set it again as HCL."
        }
        (Value::String(text), _)
            if wanted.is_primitive() && Value::string(text.trim()).convert(wanted).is_ok() =>
        {
            "Remove the whitespace around it."
        }
        (_, Type::Bool) => "Write true or false, in lower case.",
        (_, Type::List(element) | Type::Set(element))
            if !found.is_collection() && found.convert(element).is_ok() =>
        {
            "For a list of one, put it in brackets, with the HCL flag on."
        }
        (_, Type::Tuple(elements)) if found.items().is_some() => {
            return Some(format!("Give exactly {} elements.", elements.len()));
        }
        _ => return None,
    };
    Some(advice.to_owned())
}

/// `{ a = ..., b = ... }`, if most of `value`'s keys are attributes of the object type.
fn attribute_shape(constraint: &Constraint, value: &Value) -> Option<String> {
    let (Type::Object(attributes), entries) = (&constraint.ty, value.entries()?) else {
        return None;
    };
    let shared: Vec<_> = entries
        .keys()
        .filter(|name| attributes.contains_key(*name))
        .map(|name| format!("{name} = ..."))
        .collect();
    (shared.len() * 2 > entries.len()).then(|| format!("{{ {} }}", listed(shared)))
}
