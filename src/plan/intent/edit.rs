//! Push, set and unset, on one workspace or set.

use super::push::Push;
use super::round::Round;
use super::single::Set;
use super::store::Store;
use crate::Result;
use crate::diff::Comparison;
use crate::model::{Category, Masking, Module, Target};
use crate::plan::current::Current;
use crate::plan::desired::{Desired, DesiredSet, DesiredWorkspace};
use crate::plan::policy::{Overwrites, Policy, Prune, SideEffects};

/// What to write to a workspace or a set.
pub enum Edit {
    /// Make it match files.
    Push(Push),
    /// Change one variable.
    Set(Set),
    /// Delete one variable, even a secret.
    Unset(Category, String),
}

impl Edit {
    pub(crate) fn policy<'a>(
        &self,
        target: &Target,
        module: Option<&'a Module>,
        masking: &'a Masking,
    ) -> Policy<'a> {
        // A set serves other modules too, and a value that is given outright is stored as given.
        let converts = matches!((target, self), (Target::Workspace(_), Self::Push(_)));
        let comparison = Comparison::new(if converts { module } else { None }, masking);
        let (prune, overwrites) = match self {
            Self::Push(push) => (
                if push.prune {
                    Prune::Readable
                } else {
                    Prune::Nothing
                },
                Overwrites::of(push.update_secrets, &push.secrets_to_update),
            ),
            Self::Set(_) | Self::Unset(..) => (Prune::Nothing, Overwrites::All),
        };
        Policy {
            module,
            prune,
            overwrites,
            side_effects: SideEffects::Intended,
            ..Policy::cautious(comparison)
        }
    }

    pub(crate) fn desired(
        &self,
        target: &Target,
        current: &Current,
        policy: &Policy,
        round: Round,
    ) -> Result<Desired<'static>> {
        let organization = &current.organization;
        let store = Store {
            target,
            own: organization.variables_in(target),
            effective: organization.effective_in(target),
            module: policy.module,
            comparison: &policy.comparison,
        };
        let mut desired = Desired::default();
        let notes = &mut desired.remarks.plan.notes;
        let variables = match self {
            Self::Push(push) => store.push(push, notes),
            Self::Set(set) => store.set(set, round, notes)?,
            Self::Unset(category, key) => store.unset(category.subject(key), notes)?,
        };
        match target {
            Target::Set(name) => desired.sets.push(DesiredSet {
                name: name.clone(),
                definition: None,
                variables,
            }),
            Target::Workspace(name) => {
                desired.workspaces.push(DesiredWorkspace {
                    name: name.clone(),
                    variables,
                    ..DesiredWorkspace::default()
                });
            }
            Target::Project(_) | Target::Rule(_) => {}
        }
        Ok(desired)
    }
}
