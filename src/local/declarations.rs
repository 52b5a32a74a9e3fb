//! Reading `variable` blocks.

use crate::format::body::{Body, Item, Syntax};
use crate::hcl::Constraint;
use crate::model::validation::{Validation, variables_in};
use crate::model::{Declaration, Module};
use crate::value::{Type, Value};

#[derive(Default)]
pub(super) struct Declarations(Module);

impl Declarations {
    /// An override file changes only the attributes that it sets. Faults are added to `file`'s.
    pub fn read(&mut self, file: &mut Body, syntax: Syntax, is_override: bool) {
        for block in file.blocks("variable", 1) {
            let name = &block.labels[0];
            if !is_override && let Some(first) = self.0.declarations.get(name) {
                file.faults.push(block.fault(format!(
                    "var.{name} is already declared at {}.",
                    first.place
                )));
            }
            let declaration = self
                .0
                .declarations
                .entry(name.clone())
                .or_insert_with(|| Declaration::at(block.place()));
            let mut body = block.body();
            if let Some(item) = body.attribute("type").cloned() {
                let expression = type_expression(&item, syntax);
                declaration.constraint = Constraint::parse(&expression)
                    .map_err(|fault| body.faults.push(item.locate(fault)))
                    .ok();
                declaration.type_expression = Some(expression);
            }
            declaration.default = body
                .read("default", "a value", Some)
                .or(declaration.default.take());
            declaration.sensitive = flag(&mut body, "sensitive").unwrap_or(declaration.sensitive);
            declaration.ephemeral = flag(&mut body, "ephemeral").unwrap_or(declaration.ephemeral);
            declaration.nullable = flag(&mut body, "nullable").unwrap_or(declaration.nullable);
            declaration.deprecated = body.string("deprecated").or(declaration.deprecated.take());
            declaration
                .validations
                .extend(body.blocks("validation", 0).iter().filter_map(validation));
            self.0.has_variable_sources |= flag(&mut body, "const") == Some(true);
            if let (Some(default), Some(constraint)) =
                (&declaration.default, &declaration.constraint)
                && constraint.apply(default).is_err()
            {
                body.faults.push(block.fault(format!(
                    "The default of var.{name} does not fit its type, {}.",
                    constraint.ty
                )));
            }
            file.faults.append(&mut body.faults);
        }
    }

    /// Module calls concern us for nothing else, so a fault in one is Terraform's to report.
    pub fn read_module_calls(&mut self, file: &mut Body) {
        let known_faults = file.faults.len();
        for call in file.blocks("module", 1) {
            let body = call.body();
            for item in ["source", "version"]
                .into_iter()
                .filter_map(|name| body.attribute(name))
            {
                let is_constant =
                    variables_in(&item.expression()).is_ok_and(|variables| variables.is_empty());
                self.0.has_variable_sources |= !is_constant;
            }
        }
        file.faults.truncate(known_faults);
    }

    pub fn into_module(self) -> Module {
        self.0
    }
}

/// JSON syntax holds the type's expression in a string.
fn type_expression(item: &Item, syntax: Syntax) -> String {
    match syntax {
        Syntax::Json if let Ok(Value::String(expression)) = item.value() => expression,
        _ => item.content.to_owned(),
    }
}

fn validation(block: &Item) -> Option<Validation> {
    let body = block.body();
    Some(Validation {
        condition: body.attribute("condition")?.expression(),
        error_message: body.attribute("error_message")?.expression(),
        place: block.place(),
    })
}

fn flag(body: &mut Body, name: &str) -> Option<bool> {
    body.read(name, "true or false", |value| {
        value
            .convert(&Type::Bool)
            .ok()
            .map(|flag| flag == Value::Bool(true))
    })
}
