//! Typed attributes out of a folder's `.hcl` file, with a fault for each that is wrong.

use std::collections::{BTreeMap, BTreeSet};

use crate::format::body::{Body, Item};
use crate::hcl::Fault;
use crate::value::{Type, Value, normalized};

impl Item<'_> {
    /// Like [`Item::value`], but a plain string keeps its very characters. These are not Terraform's values, which
    /// are normalized.
    pub(super) fn exact_value(&self) -> Result<Value, Fault> {
        let value = self.value()?;
        let unescaped = self.content.replace("$${", "${").replace("%%{", "%{");
        match serde_json::from_str::<String>(&unescaped) {
            Ok(exact) if value.as_str() == Some(&normalized(&exact)) => Ok(Value::String(exact)),
            _ => Ok(value),
        }
    }
}

impl<'a> Body<'a> {
    pub(super) fn text(&mut self, name: &str) -> Option<String> {
        self.string(name)?;
        self.attribute(name)?
            .exact_value()
            .ok()?
            .as_str()
            .map(str::to_owned)
    }

    pub(super) fn flag(&mut self, name: &str) -> Option<bool> {
        self.read(name, "true or false", |value| match value {
            Value::Bool(flag) => Some(flag),
            _ => None,
        })
    }

    pub(super) fn names(&mut self, name: &str) -> BTreeSet<String> {
        self.strings(name).into_iter().flatten().collect()
    }

    pub(super) fn text_map(&mut self, name: &str) -> BTreeMap<String, String> {
        let read = |value: Value| {
            let map = value.convert(&Type::Map(Type::String.into())).ok()?;
            map.entries()?
                .iter()
                .map(|(key, text)| Some((key.clone(), text.as_str()?.to_owned())))
                .collect()
        };
        self.read(name, "a map of strings", read)
            .unwrap_or_default()
    }

    /// The body of a block that may occur once.
    pub(super) fn only_block(&mut self, name: &str) -> Option<Body<'a>> {
        let blocks = self.blocks(name, 0);
        if let Some(second) = blocks.get(1) {
            self.faults
                .push(second.fault(format!("There is a {name} block already.")));
        }
        Some(blocks.first()?.body())
    }

    /// A fault at an attribute, or at the top if there is none.
    pub fn refuse(&mut self, name: &str, message: String) {
        let offset = self.attribute(name).map_or(0, |item| item.span.start);
        self.faults.push(Fault::new(offset, message));
    }
}
