//! Edits: what a command asks of each workspace or set that it is aimed at.

use super::configure::Configure;
use super::push::Push;
use super::round::Round;
use super::single::{Rename, Set};
use super::store::Store;
use super::varset::ManageSet;
use crate::diff::Comparison;
use crate::model::{Category, Masking, Module, Organization, Subject, Target, Variable};
use crate::plan::current::Current;
use crate::plan::desired::{Desired, DesiredSet, DesiredVariables, DesiredWorkspace};
use crate::plan::policy::{Overwrites, Policy, Prune, SideEffects};
use crate::{Code, Diagnostic, Error, Result};

/// What to write to workspaces or sets.
pub enum Edit {
    /// Make each match files.
    Push(Push),
    /// Change one variable.
    Set(Set),
    /// Delete one variable, even a secret.
    Unset(Category, String),
    /// Give one variable another key.
    Rename(Rename),
    /// Change one setting.
    Configure(Configure),
    /// Create, change, attach, detach or delete a variable set.
    ManageSet(ManageSet),
}

impl Edit {
    /// The variable that has to be there for the edit to find something.
    pub(crate) fn subject(&self) -> Option<Subject> {
        match self {
            Self::Set(Set { category, key, .. }) | Self::Unset(category, key) => {
                Some(category.subject(key))
            }
            Self::Rename(rename) => Some(rename.category.subject(&rename.from)),
            Self::Push(_) | Self::Configure(_) | Self::ManageSet(_) => None,
        }
    }

    /// Whether `target` has what this edit changes. A rename that is done counts, so that it can be run again.
    pub(crate) fn is_defined_in(&self, target: &Target, organization: &Organization) -> bool {
        let has = |subject: Subject| {
            Variable::find(organization.variables_in(target), &subject).is_some()
        };
        match (self, target) {
            (Self::Rename(rename), _) if has(rename.category.subject(&rename.to)) => true,
            (Self::Configure(configure), Target::Workspace(name)) => configure
                .checked()
                .is_ok_and(|checked| checked.is_defined_in(&organization.workspaces[name])),
            _ => self.subject().is_none_or(has),
        }
    }

    pub(crate) fn policy<'a>(
        &self,
        targets: &[Target],
        module: Option<&'a Module>,
        masking: &'a Masking,
    ) -> Policy<'a> {
        // A set serves other modules too, and a value that is given outright is stored as given.
        let converts = matches!((targets, self), ([Target::Workspace(_)], Self::Push(_)));
        let comparison = Comparison::new(if converts { module } else { None }, masking);
        let mut policy = Policy {
            module,
            overwrites: Overwrites::All,
            side_effects: SideEffects::Intended,
            ..Policy::cautious(comparison)
        };
        match self {
            Self::Push(push) => {
                policy.overwrites = Overwrites::of(push.update_secrets, &push.secrets_to_update);
                if push.prune {
                    policy.prune = Prune::Readable;
                }
            }
            Self::Configure(_) => {
                (policy.auto_destroy, policy.disconnects_repositories) = (true, true)
            }
            _ => {}
        }
        policy
    }

    /// `secret_in` is a chosen place where the variable is a secret, which makes it one in all of them.
    pub(crate) fn desired(
        &self,
        targets: &[Target],
        secret_in: Option<&Target>,
        current: &Current,
        policy: &Policy,
        round: Round,
    ) -> Result<Desired<'static>> {
        if let Self::ManageSet(manage) = self {
            return manage.desired(targets, current);
        }
        let mut desired = Desired::default();
        let mut problems = Vec::new();
        for target in targets {
            let mut notes = Vec::new();
            let store = Store::of(target, current, policy);
            let outcome = match (self, target) {
                (Self::Configure(configure), Target::Workspace(name)) => configure
                    .checked()?
                    .desired(&current.organization.workspaces[name], current)
                    .map(|wanted| desired.workspaces.push(wanted)),
                _ => self
                    .variables(&store, secret_in, round, &mut notes)
                    .map(|variables| desired.add_variables(target, variables)),
            };
            let place = |problem: Diagnostic| match &problem.source {
                None if targets.len() > 1 => problem.source(target),
                _ => problem,
            };
            desired
                .remarks
                .plan
                .notes
                .extend(notes.into_iter().map(place));
            problems.extend(outcome.err().into_iter().flatten().map(place));
        }
        Error::check(problems)?;
        if let Self::Rename(rename) = self {
            desired
                .remarks
                .plan
                .notes
                .extend(rename.warning(targets, &current.organization));
        }
        Ok(desired)
    }

    fn variables(
        &self,
        store: &Store,
        secret_in: Option<&Target>,
        round: Round,
        notes: &mut Vec<Diagnostic>,
    ) -> Result<DesiredVariables> {
        match self {
            Self::Push(push) => Ok(store.push(push, notes)),
            Self::Set(set) => store.set(set, secret_in, round, notes),
            Self::Unset(category, key) => store.unset(category.subject(key), notes),
            Self::Rename(rename) => store.rename(rename),
            Self::Configure(_) | Self::ManageSet(_) => {
                Err(Diagnostic::error(Code::Usage, "A variable set has no such setting").into())
            }
        }
    }
}

impl Desired<'_> {
    fn add_variables(&mut self, target: &Target, variables: DesiredVariables) {
        match target {
            Target::Set(name) => self.sets.push(DesiredSet {
                variables,
                ..DesiredSet::named(name)
            }),
            Target::Workspace(name) => self.workspaces.push(DesiredWorkspace {
                name: name.clone(),
                variables,
                ..DesiredWorkspace::default()
            }),
            Target::Project(_) | Target::Rule(_) => {}
        }
    }
}
