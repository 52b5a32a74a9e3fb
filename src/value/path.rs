//! A position inside a value.

use std::fmt;

use super::render;

/// Written as Terraform would index it: `["web"].ports[0]`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Path(pub Vec<Step>);

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Step {
    Index(usize),
    Key(String),
    Attribute(String),
}

impl Path {
    pub fn index(&self, index: usize) -> Self {
        self.then(Step::Index(index))
    }

    pub fn key(&self, key: &str) -> Self {
        self.then(Step::Key(key.to_owned()))
    }

    pub fn attribute(&self, name: &str) -> Self {
        self.then(Step::Attribute(name.to_owned()))
    }

    fn then(&self, step: Step) -> Self {
        Self(self.0.iter().cloned().chain([step]).collect())
    }

    /// The position in `value`, if it has one.
    pub fn find<'a>(&self, value: &'a super::Value) -> Option<&'a super::Value> {
        self.0.iter().try_fold(value, |value, step| match step {
            Step::Index(index) => value.items()?.get(*index),
            Step::Key(name) | Step::Attribute(name) => value.entries()?.get(name),
        })
    }

    /// The path for a secret value, whose map keys are part of the secret.
    pub fn masked(&self) -> Self {
        let mask = |step: &Step| if matches!(step, Step::Key(_)) { Step::Key("***".into()) } else { step.clone() };
        Self(self.0.iter().map(mask).collect())
    }
}

impl fmt::Display for Path {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.iter().try_for_each(|step| match step {
            Step::Index(index) => write!(f, "[{index}]"),
            Step::Key(key) => write!(f, "[{}]", render::quoted(key)),
            Step::Attribute(name) => write!(f, ".{name}"),
        })
    }
}
