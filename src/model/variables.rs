//! The variables of one workspace or set, which copies share.

use std::fmt;
use std::ops::{Deref, DerefMut};
use std::sync::Arc;

use super::Variable;

/// A list of variables. Use it as a `Vec`.
///
/// A clone shares the list until one of the two changes it, so an organization is cheap to copy.
#[derive(Clone, Default, PartialEq, Eq)]
pub struct Variables(Arc<Vec<Variable>>);

impl Variables {
    /// Changes the variables that `is_chosen`. If there are none, the list stays shared.
    pub(crate) fn change_where(
        &mut self,
        is_chosen: impl Fn(&Variable) -> bool,
        mut change: impl FnMut(&mut Variable),
    ) {
        for index in 0..self.len() {
            if is_chosen(&self[index]) {
                change(&mut self[index]);
            }
        }
    }

    /// Whether both are one list, and so equal without a look at them.
    pub(crate) fn is_shared_with(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl Deref for Variables {
    type Target = Vec<Variable>;

    fn deref(&self) -> &Self::Target {
        &self.0
    }
}

impl DerefMut for Variables {
    fn deref_mut(&mut self) -> &mut Self::Target {
        Arc::make_mut(&mut self.0)
    }
}

impl From<Vec<Variable>> for Variables {
    fn from(mut variables: Vec<Variable>) -> Self {
        variables.shrink_to_fit();
        Self(Arc::new(variables))
    }
}

impl FromIterator<Variable> for Variables {
    fn from_iter<I: IntoIterator<Item = Variable>>(variables: I) -> Self {
        Vec::from_iter(variables).into()
    }
}

impl IntoIterator for Variables {
    type Item = Variable;
    type IntoIter = std::vec::IntoIter<Variable>;

    fn into_iter(self) -> Self::IntoIter {
        Arc::unwrap_or_clone(self.0).into_iter()
    }
}

impl<'a> IntoIterator for &'a Variables {
    type Item = &'a Variable;
    type IntoIter = std::slice::Iter<'a, Variable>;

    fn into_iter(self) -> Self::IntoIter {
        self.iter()
    }
}

impl<'a> IntoIterator for &'a mut Variables {
    type Item = &'a mut Variable;
    type IntoIter = std::slice::IterMut<'a, Variable>;

    fn into_iter(self) -> Self::IntoIter {
        self.iter_mut()
    }
}

impl fmt::Debug for Variables {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_copy_is_shared_until_something_in_it_changes() {
        let named = |key: &str| Variable {
            key: key.to_owned(),
            ..Variable::default()
        };
        let original: Variables = vec![named("a"), named("b")].into();
        let mut copy = original.clone();

        copy.change_where(|found| found.key == "c", |found| found.hcl = true);
        assert!(copy.is_shared_with(&original));

        copy.change_where(|found| found.key == "b", |found| found.hcl = true);
        assert_eq!((copy[0].hcl, copy[1].hcl), (false, true));
        assert!(!original[1].hcl);
    }
}
