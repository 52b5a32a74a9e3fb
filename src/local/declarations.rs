//! Reading `variable` blocks.

use std::collections::BTreeMap;

use crate::format::body::{Body, Item, Syntax};
use crate::model::{Declaration, Module};
use crate::value::{Constraint, Fault, Type, Value};

#[derive(Default)]
pub(super) struct Declarations(BTreeMap<String, Declaration>);

impl Declarations {
    /// An override file changes only the attributes that it sets. Faults are added to `file`'s.
    pub fn read(&mut self, file: &mut Body, syntax: Syntax, is_override: bool) {
        for block in file.blocks("variable", 1) {
            let name = &block.labels[0];
            if let Some(first) = self.0.get(name).filter(|_| !is_override) {
                file.faults.push(block.fault(format!("var.{name} is already declared at {}.", first.place)));
            }
            let declaration = self
                .0
                .entry(name.clone())
                .or_insert_with(|| Declaration { place: block.place(), ..Declaration::default() });
            let mut body = block.body();
            if let Some(item) = body.attribute("type") {
                declaration.constraint = constraint(item, syntax).map_err(|fault| body.faults.push(fault)).ok();
            }
            declaration.default = body.read("default", "a value", Some).or(declaration.default.take());
            declaration.sensitive = flag(&mut body, "sensitive").unwrap_or(declaration.sensitive);
            declaration.nullable = flag(&mut body, "nullable").unwrap_or(declaration.nullable);
            if let (Some(default), Some(constraint)) = (&declaration.default, &declaration.constraint)
                && constraint.apply(default).is_err()
            {
                body.faults
                    .push(block.fault(format!("The default of var.{name} does not fit its type, {}.", constraint.ty)));
            }
            file.faults.append(&mut body.faults);
        }
    }

    pub fn into_module(self) -> Module {
        Module { declarations: self.0, ..Module::default() }
    }
}

/// JSON syntax holds the type's expression in a string.
fn constraint(item: &Item, syntax: Syntax) -> Result<Constraint, Fault> {
    let outcome = match syntax {
        Syntax::Json => Constraint::parse(item.value()?.as_str().unwrap_or_default()),
        _ => Constraint::parse(item.content),
    };
    outcome.map_err(|fault| item.locate(fault))
}

fn flag(body: &mut Body, name: &str) -> Option<bool> {
    body.read(name, "true or false", |value| value.convert(&Type::Bool).ok().map(|flag| flag == Value::Bool(true)))
}
