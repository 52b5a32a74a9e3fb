//! A position inside a value.

/// Written as Terraform would index it: `["web"].ports[0]`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Path(pub Vec<PathStep>);

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum PathStep {
    Index(usize),
    Key(String),
    Attribute(String),
}

impl Path {
    pub fn index(&self, index: usize) -> Self {
        self.then(PathStep::Index(index))
    }

    pub fn key(&self, key: &str) -> Self {
        self.then(PathStep::Key(key.to_owned()))
    }

    pub fn attribute(&self, name: &str) -> Self {
        self.then(PathStep::Attribute(name.to_owned()))
    }

    fn then(&self, step: PathStep) -> Self {
        Self(self.0.iter().cloned().chain([step]).collect())
    }

    /// The position in `value`, if it has one.
    pub fn find<'a>(&self, value: &'a super::Value) -> Option<&'a super::Value> {
        self.0.iter().try_fold(value, |value, step| match step {
            PathStep::Index(index) => value.items()?.get(*index),
            PathStep::Key(name) | PathStep::Attribute(name) => value.entries()?.get(name),
        })
    }

    /// The path for a secret value, whose map keys are part of the secret.
    pub fn masked(&self) -> Self {
        let mask = |step: &PathStep| {
            if matches!(step, PathStep::Key(_)) {
                PathStep::Key("***".into())
            } else {
                step.clone()
            }
        };
        Self(self.0.iter().map(mask).collect())
    }
}
