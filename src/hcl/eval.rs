//! Evaluating a literal expression as Terraform does.
//!
//! A part that fails yields an unknown and records a fault, and evaluation goes on. Terraform
//! forgives a fault in an untaken branch, yet that branch still lends its type to the result.

use std::borrow::Cow;
use std::collections::BTreeMap;

use hcl::edit::expr::{Expression, ForExpr, FuncCall, ObjectKey};
use hcl::edit::{Decorated, Ident};

use super::Fault;
use super::parse::Parsed;
use crate::limits::{NESTING, STEPS_PER_SOURCE, STEPS_PER_VALUE};
use crate::value::{Number, Type, Value, normalized};

/// The work that the values of one file or workspace may still cause.
pub(crate) struct Budget {
    reserve: usize,
}

impl Default for Budget {
    fn default() -> Self {
        Self {
            reserve: STEPS_PER_SOURCE,
        }
    }
}

impl Budget {
    pub fn evaluate(&mut self, text: &str) -> Result<Value, Fault> {
        let parsed = Parsed::new(text)?;
        // A plain literal pays its own way, however long it is.
        self.run(&parsed, &parsed.root, 64 + 2 * text.len())
    }

    pub(super) fn evaluate_part(
        &mut self,
        parsed: &Parsed,
        part: &Expression,
    ) -> Result<Value, Fault> {
        self.run(parsed, part, 0)
    }

    fn run(
        &mut self,
        parsed: &Parsed,
        expression: &Expression,
        allowance: usize,
    ) -> Result<Value, Fault> {
        let loan = self.reserve.min(STEPS_PER_VALUE);
        let mut evaluator = Evaluator {
            parsed,
            scope: Vec::new(),
            fault: None,
            steps: allowance + loan,
        };
        let outcome = evaluator.attempt(expression);
        self.reserve -= loan.saturating_sub(evaluator.steps);
        match outcome {
            Err(Exhausted) => Err(Fault::new(
                0,
                format!("Evaluation passes the limit of {STEPS_PER_VALUE} steps."),
            )
            .advise("Store the result itself, or compute it in the module.")),
            Ok((_, Some(fault))) => Err(fault),
            Ok((value, None)) if value.depth() > NESTING => Err(Fault::too_deep(0)),
            Ok((value, None)) if !is_finite(&value) => Err(Fault::new(
                0,
                "The value is infinite or undefined, which no variable file can hold.",
            )),
            Ok((value, None)) => Ok(value),
        }
    }
}

fn is_finite(value: &Value) -> bool {
    match value {
        Value::Unknown(_) => false,
        Value::Number(number) => !number.is_infinite(),
        _ => value.children().all(is_finite),
    }
}

/// The steps ran out. Unlike a fault, no branch forgives this.
pub(super) struct Exhausted;

pub(super) type Outcome<T = Value> = Result<T, Exhausted>;

pub(super) const UNKNOWN: Value = Value::Unknown(Type::Any);

pub(super) struct Evaluator<'a> {
    pub parsed: &'a Parsed,
    /// The variables of the enclosing `for`s, innermost last.
    scope: Vec<(&'a str, Value)>,
    fault: Option<Fault>,
    steps: usize,
}

/// The names that a `for` binds: the key, if wanted, and the element.
pub(super) type Names<'a> = (Option<&'a Decorated<Ident>>, &'a Decorated<Ident>);

/// Steps to copy or build `value`, which bounds memory as well as time.
pub(super) fn weight(value: &Value) -> usize {
    let own = match value {
        Value::String(text) => text.len() / 16,
        Value::Number(number) => number.to_string().len() / 16,
        _ => value.entries().map_or(0, |entries| {
            8 + entries.keys().map(|key| key.len() / 16).sum::<usize>()
        }),
    };
    1 + own + value.children().map(weight).sum::<usize>()
}

impl<'a> Evaluator<'a> {
    pub fn spend(&mut self, steps: usize) -> Outcome<()> {
        let left = self.steps.checked_sub(steps);
        self.steps = left.unwrap_or(0);
        left.map(drop).ok_or(Exhausted)
    }

    /// Counts the making of `value`.
    pub fn charged(&mut self, value: Value) -> Outcome {
        self.spend(weight(&value))?;
        Ok(value)
    }

    pub fn record(&mut self, fault: Option<Fault>) {
        self.fault = self.fault.take().or(fault);
    }

    pub fn fail(&mut self, at: &Expression, message: impl Into<Cow<'static, str>>) -> Value {
        self.record(Some(self.parsed.fault(at, message)));
        UNKNOWN
    }

    /// Runs `work`, handing its fault to the caller, who may forgive it.
    pub fn isolated<T>(
        &mut self,
        work: impl FnOnce(&mut Self) -> Outcome<T>,
    ) -> Outcome<(T, Option<Fault>)> {
        let earlier = self.fault.take();
        let value = work(self)?;
        Ok((value, std::mem::replace(&mut self.fault, earlier)))
    }

    pub fn attempt(&mut self, expression: &'a Expression) -> Outcome<(Value, Option<Fault>)> {
        self.isolated(|this| this.eval(expression))
    }

    pub fn eval(&mut self, expression: &'a Expression) -> Outcome {
        self.spend(1)?;
        if let Some(entries) = self.parsed.object_entries(expression) {
            return self.object(entries);
        }
        match expression {
            Expression::Null(_) => Ok(Value::Null(Type::Any)),
            Expression::Bool(flag) => Ok(Value::Bool(*flag.value())),
            Expression::Number(number) => {
                self.number(expression, number.as_repr().map_or("", |repr| repr))
            }
            Expression::String(text) => self.charged(Value::string(text)),
            Expression::Array(items) => Ok(Value::Tuple(
                items
                    .iter()
                    .map(|item| self.eval(item))
                    .collect::<Outcome<_>>()?,
            )),
            Expression::StringTemplate(template) => self.quoted_template(template),
            Expression::HeredocTemplate(heredoc) => self.heredoc(heredoc),
            Expression::Parenthesis(wrapper) => self.eval(wrapper.inner()),
            Expression::Variable(name) => self.variable(expression, name.as_str()),
            Expression::FuncCall(call) => Ok(self.call(expression, call)),
            Expression::Conditional(conditional) => self.conditional(conditional),
            Expression::UnaryOp(operation) => self.unary(operation),
            Expression::BinaryOp(operation) => self.binary(operation),
            Expression::Traversal(traversal) => self.traversal(traversal),
            Expression::ForExpr(comprehension) => self.comprehension(comprehension),
            Expression::Object(_) => Ok(UNKNOWN),
        }
    }

    /// Evaluates to a primitive of type `wanted`. `None` is unknown, or a recorded fault.
    pub fn primitive(
        &mut self,
        expression: &'a Expression,
        wanted: &Type,
        role: &str,
    ) -> Outcome<Option<Value>> {
        let value = self.eval(expression)?;
        Ok(match value.convert(wanted) {
            Ok(Value::Unknown(_)) => None,
            Ok(converted) if !converted.is_null() => Some(converted),
            _ => {
                self.fail(
                    expression,
                    format!("{role} must be a {wanted}, but this is {}.", value.noun()),
                );
                None
            }
        })
    }

    pub fn condition(&mut self, expression: &'a Expression) -> Outcome<Option<bool>> {
        Ok(self
            .primitive(expression, &Type::Bool, "A condition")?
            .map(|value| value == Value::Bool(true)))
    }

    pub fn text(&mut self, expression: &'a Expression, role: &str) -> Outcome<Option<String>> {
        Ok(self
            .primitive(expression, &Type::String, role)?
            .and_then(|value| value.as_str().map(str::to_owned)))
    }

    /// The parser rounds to 64 bits, so the digits are read again from the source.
    fn number(&mut self, at: &Expression, source: &str) -> Outcome {
        let digits = source
            .rsplit(['/', ' ', '\t'])
            .next()
            .unwrap_or(source)
            .trim_start_matches('-');
        if digits.len() > 100 {
            self.spend(super::operators::ROUNDING_STEPS)?;
        }
        match Number::parse(digits) {
            Ok(number) if source.starts_with('-') => self.charged(Value::Number(number.negated())),
            Ok(number) => self.charged(Value::Number(number)),
            Err(error) => Ok(self.fail(at, error.to_string())),
        }
    }

    fn variable(&mut self, at: &Expression, name: &str) -> Outcome {
        if let Some((_, value)) = self.scope.iter().rev().find(|(bound, _)| *bound == name) {
            return self.charged(value.clone());
        }
        let advice = match name {
            "var" | "local" | "module" | "data" => {
                "Write the value itself, or compute it in the module."
            }
            "True" | "TRUE" | "False" | "FALSE" | "Null" | "NULL" | "None" => {
                "Write true, false or null in lower case."
            }
            _ => {
                "If this is text, put it in double quotes; inside quotes, write $${ for a literal ${."
            }
        };
        self.record(Some(
            self.parsed
                .fault(at, "A value cannot refer to a variable.")
                .advise(advice),
        ));
        Ok(UNKNOWN)
    }

    fn call(&mut self, at: &Expression, call: &FuncCall) -> Value {
        let advice = match call.name.name.as_str() {
            name @ ("tomap" | "tolist" | "toset" | "tostring" | "tonumber" | "tobool") => {
                format!(
                    "The {name}(...) wrapper can simply go: Terraform converts the value to the declared type."
                )
            }
            _ => "Write the function's result, or call it in the module.".to_owned(),
        };
        self.record(Some(
            self.parsed
                .fault(at, "A value cannot call a function.")
                .advise(advice),
        ));
        UNKNOWN
    }

    fn object(&mut self, entries: Vec<(&'a ObjectKey, &'a Expression)>) -> Outcome {
        self.spend(8)?;
        let mut object = Some(BTreeMap::new());
        for (key, value) in entries {
            let key = match key {
                ObjectKey::Ident(name) => Some(normalized(name.as_str())),
                ObjectKey::Expression(Expression::Null(_)) => Some("null".to_owned()),
                ObjectKey::Expression(key) => self.text(key, "A key")?,
            };
            self.spend(key.as_ref().map_or(0, |key| key.len() / 16))?;
            let value = self.eval(value)?;
            match (&mut object, key) {
                (Some(object), Some(key)) => {
                    object.insert(key, value);
                }
                _ => object = None,
            }
        }
        Ok(object.map_or(UNKNOWN, Value::Object))
    }

    /// The keys and elements that a `for` walks over. `None` is unknown, or a recorded fault.
    pub fn elements(&mut self, collection: &'a Expression) -> Outcome<Option<Vec<(Value, Value)>>> {
        let value = self.eval(collection)?;
        // Loops are the only way to nest a value deeper than its text.
        if value.depth() > NESTING {
            return Err(Exhausted);
        }
        Ok(match self.charged(value)? {
            Value::Tuple(items) | Value::List(_, items) | Value::Set(_, items) => Some(
                items
                    .into_iter()
                    .enumerate()
                    .map(|(index, item)| (Value::Number(index.into()), item))
                    .collect(),
            ),
            Value::Object(entries) | Value::Map(_, entries) => Some(
                entries
                    .into_iter()
                    .map(|(key, item)| (Value::String(key), item))
                    .collect(),
            ),
            Value::Unknown(Type::Any) => None,
            other => {
                self.fail(
                    collection,
                    format!("A for needs a list or a map, but this is {}.", other.noun()),
                );
                None
            }
        })
    }

    /// Runs `body` with a `for`'s names bound to one element.
    pub fn binding<T>(
        &mut self,
        names: Names<'a>,
        element: (Value, Value),
        body: impl FnOnce(&mut Self) -> Outcome<T>,
    ) -> Outcome<T> {
        self.spend(1)?;
        let outer = self.scope.len();
        self.scope
            .extend(names.0.map(|name| (name.as_str(), element.0)));
        self.scope.push((names.1.as_str(), element.1));
        let outcome = body(self);
        self.scope.truncate(outer);
        outcome
    }

    fn comprehension(&mut self, comprehension: &'a ForExpr) -> Outcome {
        let ForExpr {
            intro,
            key_expr,
            value_expr,
            grouping,
            cond,
            ..
        } = comprehension;
        let names = (intro.key_var.as_ref(), &intro.value_var);
        let Some(elements) = self.elements(&intro.collection_expr)? else {
            return Ok(UNKNOWN);
        };
        // Terraform tries the filter once with unknowns, even for an empty collection.
        if let Some(filter) = cond {
            let (_, fault) = self.isolated(|this| {
                this.binding(names, (UNKNOWN, UNKNOWN), |this| {
                    this.condition(&filter.expr)
                })
            })?;
            if fault.is_some() {
                self.record(fault);
                return Ok(UNKNOWN);
            }
        }

        let mut groups: BTreeMap<String, Vec<Value>> = BTreeMap::new();
        let mut known = true;
        for element in elements {
            self.binding(names, element, |this| {
                let wanted = cond
                    .as_ref()
                    .map_or(Ok(Some(true)), |filter| this.condition(&filter.expr))?;
                if wanted == Some(false) {
                    return Ok(());
                }
                let key = key_expr
                    .as_ref()
                    .map_or(Ok(Some(String::new())), |key| this.text(key, "A key"))?;
                match wanted.and(key) {
                    Some(key) => groups.entry(key).or_default().push(this.eval(value_expr)?),
                    None => known = false,
                }
                Ok(())
            })?;
        }

        let Some(key_expr) = key_expr.as_ref().filter(|_| known) else {
            return Ok(if known {
                Value::Tuple(groups.into_values().flatten().collect())
            } else {
                UNKNOWN
            });
        };
        if !grouping && groups.values().any(|group| group.len() > 1) {
            self.fail(key_expr, "Two elements give the same key.");
        }
        let entry = |(key, mut group): (String, Vec<Value>)| {
            (
                key,
                if *grouping {
                    Value::Tuple(group)
                } else {
                    group.swap_remove(0)
                },
            )
        };
        Ok(Value::Object(groups.into_iter().map(entry).collect()))
    }
}
