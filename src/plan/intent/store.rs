//! A workspace or a set, as an edit finds it.

use crate::diff::Comparison;
use crate::model::{Effective, Module, Subject, Target, Variable};

use crate::plan::{Current, Policy};

pub(super) struct Store<'a> {
    pub target: &'a Target,
    /// As a pulled file records it.
    pub address: String,
    pub own: &'a [Variable],
    /// For a workspace, the winner of each key.
    pub effective: Vec<Effective<'a>>,
    pub module: Option<&'a Module>,
    pub comparison: &'a Comparison<'a>,
}

impl<'a> Store<'a> {
    pub fn of(target: &'a Target, current: &'a Current, policy: &'a Policy) -> Self {
        let organization = &current.organization;
        Self {
            target,
            address: organization.address_of(target),
            own: organization.variables_in(target),
            effective: organization.effective_in(target),
            module: policy.module,
            comparison: &policy.comparison,
        }
    }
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
