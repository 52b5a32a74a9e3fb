//! Arithmetic, comparison, logic and the conditional.

use hcl::edit::expr::{BinaryOp, BinaryOperator, Conditional, Expression, UnaryOp, UnaryOperator};

use super::eval::{Evaluator, Outcome, weight};
use crate::value::{Number, Type, Value};

/// Finding the shortest decimal for a float costs about as much as this many other steps.
pub(super) const ROUNDING_STEPS: usize = 2000;

impl<'a> Evaluator<'a> {
    pub(super) fn unary(&mut self, operation: &'a UnaryOp) -> Outcome {
        let ty = if *operation.operator.value() == UnaryOperator::Neg {
            Type::Number
        } else {
            Type::Bool
        };
        Ok(match self.primitive(&operation.expr, &ty, "An operand")? {
            Some(Value::Number(number)) => Value::Number(number.negated()),
            Some(Value::Bool(flag)) => Value::Bool(!flag),
            _ => Value::Unknown(ty),
        })
    }

    pub(super) fn binary(&mut self, operation: &'a BinaryOp) -> Outcome {
        use BinaryOperator::*;
        let BinaryOp {
            lhs_expr, rhs_expr, ..
        } = operation;
        let operator = *operation.operator.value();
        match operator {
            And | Or => self.logic(operation, operator == Or),
            Eq | NotEq => {
                let (left, right) = (self.eval(lhs_expr)?, self.eval(rhs_expr)?);
                self.spend(weight(&left))?;
                Ok(if left.is_known() && right.is_known() {
                    Value::Bool(
                        (left == right || left.is_null() && right.is_null()) == (operator == Eq),
                    )
                } else {
                    Value::Unknown(Type::Bool)
                })
            }
            Less | LessEq | Greater | GreaterEq => Ok(match self.numbers(operation)? {
                Some((left, right)) => Value::Bool(match operator {
                    Less => left < right,
                    LessEq => left <= right,
                    Greater => left > right,
                    _ => left >= right,
                }),
                None => Value::Unknown(Type::Bool),
            }),
            Plus | Minus | Mul | Div | Mod => match self.numbers(operation)? {
                Some((left, right)) => self.arithmetic(lhs_expr, operator, &left, &right),
                None => Ok(Value::Unknown(Type::Number)),
            },
        }
    }

    fn numbers(&mut self, operation: &'a BinaryOp) -> Outcome<Option<(Number, Number)>> {
        let left = self.primitive(&operation.lhs_expr, &Type::Number, "An operand")?;
        let right = self.primitive(&operation.rhs_expr, &Type::Number, "An operand")?;
        Ok(match (left, right) {
            (Some(Value::Number(left)), Some(Value::Number(right))) => Some((left, right)),
            _ => None,
        })
    }

    fn arithmetic(
        &mut self,
        at: &Expression,
        operator: BinaryOperator,
        left: &Number,
        right: &Number,
    ) -> Outcome {
        let result = match operator {
            BinaryOperator::Plus => left.plus(right),
            BinaryOperator::Minus => left.plus(&right.negated()),
            BinaryOperator::Mul => left.times(right),
            BinaryOperator::Div => left.divided_by(right),
            _ => left.modulo(right),
        };
        let is_whole =
            |number: &Number| number.as_index().or(number.negated().as_index()).is_some();
        let is_cheap = is_whole(left) && is_whole(right) && result.as_ref().is_ok_and(is_whole);
        self.spend(if is_cheap { 10 } else { ROUNDING_STEPS })?;
        Ok(match result {
            Ok(number) => Value::Number(number),
            Err(error) => {
                self.fail(at, error.to_string());
                Value::Unknown(Type::Number)
            }
        })
    }

    /// `||` when `decisive` is true, else `&&`. A decisive side forgives a fault in the other.
    fn logic(&mut self, operation: &'a BinaryOp, decisive: bool) -> Outcome {
        let mut sides = Vec::new();
        for side in [&operation.lhs_expr, &operation.rhs_expr] {
            let (value, fault) = self.attempt(side)?;
            let Ok(value) = value.convert(&Type::Bool) else {
                self.record(fault);
                self.fail(
                    side,
                    format!("An operand must be a bool, but this is {}.", value.noun()),
                );
                return Ok(Value::Unknown(Type::Bool));
            };
            sides.push((side, value, fault));
        }
        // Terraform takes null for false while it looks for a decisive side.
        let decides = |value: &Value| value.is_known() && (*value == Value::Bool(true)) == decisive;
        if let Some(index) = sides.iter().position(|(_, value, _)| decides(value)) {
            self.record(sides.swap_remove(index).2);
            return Ok(Value::Bool(decisive));
        }
        let mut result = Value::Bool(!decisive);
        for (side, value, fault) in sides {
            if value.is_null() {
                self.fail(side, "An operand must be a bool, but this is null.");
            }
            if fault.is_some() || !matches!(value, Value::Bool(_)) {
                result = Value::Unknown(Type::Bool);
            }
            self.record(fault);
        }
        Ok(result)
    }

    pub(super) fn conditional(&mut self, conditional: &'a Conditional) -> Outcome {
        let (yes, no) = (
            self.attempt(&conditional.true_expr)?,
            self.attempt(&conditional.false_expr)?,
        );
        self.spend(weight(&yes.0) + weight(&no.0))?;
        let ty = match (&yes.0, &no.0) {
            (Value::Null(Type::Any), other) | (other, Value::Null(Type::Any)) => Some(other.ty()),
            (Value::Unknown(Type::Any), _) | (_, Value::Unknown(Type::Any)) => Some(Type::Any),
            (yes, no) => Type::unify(vec![&yes.ty(), &no.ty()]),
        };
        let inconsistent = "The two results of a conditional must have types that fit together.";
        let Some(ty) = ty else {
            return Ok(self.fail(&conditional.true_expr, inconsistent));
        };
        let Some(condition) = self.condition(&conditional.cond_expr)? else {
            return Ok(Value::Unknown(ty));
        };
        let (taken, fault) = if condition { yes } else { no };
        self.record(fault);
        Ok(taken
            .convert(&ty)
            .unwrap_or_else(|_| self.fail(&conditional.true_expr, inconsistent)))
    }
}
