//! A workspace or a set, as an edit finds it.

use crate::diff::Comparison;
use crate::model::{Effective, Module, Subject, Target, Variable};

pub(super) struct Store<'a> {
    pub target: &'a Target,
    pub own: &'a [Variable],
    /// For a workspace, the winner of each key.
    pub effective: Vec<Effective<'a>>,
    pub module: Option<&'a Module>,
    pub comparison: &'a Comparison<'a>,
}

impl Store<'_> {
    pub fn own(&self, subject: &Subject) -> Option<&Variable> {
        Variable::find(self.own, subject)
    }

    /// Whether the stored value, or the one that runs get in its absence, is a secret.
    pub fn holds_secret(&self, subject: &Subject) -> bool {
        self.own(subject).is_some_and(|own| own.sensitive)
            || Effective::inherited(&self.effective, subject, self.module)
                .is_some_and(|(winner, _)| winner.text.is_none())
    }

    pub fn means_the_same(&self, left: &Variable, right: &Variable) -> bool {
        self.comparison.is_same_value(left, right) == Some(true)
    }
}
