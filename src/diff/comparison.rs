//! The one comparison of variables and settings, behind diff, push, audit and migrate.

use std::cell::RefCell;
use std::collections::btree_map::{BTreeMap, IntoValues};

use super::change::{Change, ChangeKind, means_the_same};
use crate::hcl::Budget;
use crate::model::settings::{SETTINGS, Settings};
use crate::model::{Category, Masking, Module, Redacted, Variable, mentions_a_secret};
use crate::value::Value;

/// A variable before and after. At least one side is there.
pub(crate) type Pair<'v> = (Option<&'v Variable>, Option<&'v Variable>);

/// Compares by meaning: after evaluation and, with a module, after conversion.
pub(crate) struct Comparison<'a> {
    module: Option<&'a Module>,
    pub masking: &'a Masking,
    /// Whether a secret's version on one side says anything about the other's.
    pub shares_versions: bool,
    budget: RefCell<Budget>,
}

impl<'a> Comparison<'a> {
    pub fn new(module: Option<&'a Module>, masking: &'a Masking) -> Self {
        Self {
            module,
            masking,
            shares_versions: false,
            budget: RefCell::default(),
        }
    }

    /// An invalid expression has no meaning, so it is left to its text.
    fn meaning(&self, variable: &Variable) -> Result<Value, Value> {
        let value = variable
            .value(&mut self.budget.borrow_mut())
            .map_err(|_| Value::String(variable.text.clone().unwrap_or_default()))?;
        Ok(match self.module {
            Some(module) if variable.category == Category::Terraform => {
                module.interpret(&variable.key, value)
            }
            _ => value,
        })
    }

    /// `None` if there is no telling.
    pub fn is_same_value(&self, left: &Variable, right: &Variable) -> Option<bool> {
        let (Some(left_text), Some(right_text)) = (&left.text, &right.text) else {
            if self.has_turned_secret(left, right) || self.has_turned_secret(right, left) {
                return Some(false);
            }
            return left
                .version
                .as_ref()
                .zip(right.version.as_ref())
                .filter(|_| self.shares_versions)
                .map(|(left, right)| left == right);
        };
        let is_same_text = left_text == right_text
            && left.is_read_as_hcl() == right.is_read_as_hcl()
            && (left.is_read_as_hcl() || left.syntax == right.syntax);
        let is_other_reading = |filed: &Variable, stored: &Variable| {
            filed.with_crlf.as_deref().is_some_and(|reading| {
                self.is_same_value(
                    &Variable::holding(&filed.category, &filed.key, reading),
                    stored,
                ) == Some(true)
            })
        };
        Some(
            is_same_text
                || is_other_reading(left, right)
                || is_other_reading(right, left)
                || matches!((self.meaning(left), self.meaning(right)), (Ok(left), Ok(right)) if means_the_same(&left, &right)),
        )
    }

    /// Whether the two are known to have different values.
    pub fn differs(&self, left: &Variable, right: &Variable) -> bool {
        self.is_same_value(left, right) == Some(false)
    }

    /// A snapshot leaves out a readable value only if it looks secret, so one that no guess would is another.
    fn has_turned_secret(&self, plain: &Variable, omitted: &Variable) -> bool {
        let is_plain = plain
            .text
            .as_ref()
            .is_some_and(|text| !mentions_a_secret(&plain.key, text))
            && !self.masking.hides(plain);
        is_plain && plain.version.is_none() && omitted.is_omitted_as_likely_secret()
    }

    /// How a variable's value differs. If either side is masked, both are.
    pub fn value(&self, before: Option<&Variable>, after: Option<&Variable>) -> Vec<Change> {
        let Some(either) = before.or(after) else {
            return Vec::new();
        };
        let kind = match (before, after) {
            (Some(before), Some(after)) => match self.is_same_value(before, after) {
                Some(true) => return Vec::new(),
                Some(false) if before.text.is_some() && after.text.is_some() => ChangeKind::Changed,
                Some(false) => ChangeKind::Rewritten,
                None => ChangeKind::CannotTell,
            },
            (None, _) => ChangeKind::Added,
            (_, None) => ChangeKind::Removed,
        };
        let subject = either.subject();
        if before
            .into_iter()
            .chain(after)
            .any(|variable| self.masking.hides(variable))
        {
            let redact = |side: Option<&Variable>| {
                side.map(|variable| self.redacted(variable).ok_or(()))
                    .transpose()
            };
            let parts = match (redact(before), redact(after)) {
                (Ok(before), Ok(after)) => Change::around_secrets(&subject, before, after),
                _ => Vec::new(),
            };
            let is_left_out = before.into_iter().chain(after).any(Variable::is_left_out);
            return vec![Change {
                parts,
                is_left_out,
                ..Change::masked(&subject, kind)
            }];
        }
        match (
            before.map(|variable| self.meaning(variable)),
            after.map(|variable| self.meaning(variable)),
        ) {
            (Some(Ok(before)), Some(Ok(after))) => Change::within(&subject, &before, &after),
            (before, after) => {
                let shown = |meaning: Result<Value, Value>| meaning.unwrap_or_else(|text| text);
                vec![Change::new(&subject, before.map(shown), after.map(shown))]
            }
        }
    }

    fn redacted(&self, variable: &Variable) -> Option<Redacted> {
        self.masking.redact(variable, &self.meaning(variable).ok()?)
    }

    /// How a variable's value, flags and description differ.
    pub fn variable(&self, before: Option<&Variable>, after: Option<&Variable>) -> Vec<Change> {
        let mut changes = self.value(before, after);
        if let (Some(before), Some(after)) = (before, after) {
            let says_flag = !before.is_by_meaning && !after.is_by_meaning;
            changes.extend(
                attributes(before, after)
                    .into_iter()
                    .filter(|change| says_flag || !change.is_of_attribute("hcl")),
            );
        }
        changes
    }

    /// Starts on another workspace or set, which has its own allowance for evaluation.
    pub fn renew(&self) {
        self.budget.take();
    }

    /// Both sides of every key of one workspace or set, sorted by category and key.
    pub fn paired<'v>(
        &self,
        before: impl IntoIterator<Item = &'v Variable>,
        after: impl IntoIterator<Item = &'v Variable>,
    ) -> IntoValues<(&'v Category, &'v str), Pair<'v>> {
        self.renew();
        let mut pairs: BTreeMap<_, _> = before
            .into_iter()
            .map(|variable| (variable.identity(), (Some(variable), None)))
            .collect();
        for variable in after {
            pairs.entry(variable.identity()).or_insert((None, None)).1 = Some(variable);
        }
        pairs.into_values()
    }

    /// A setting that a server does not report counts as its default.
    pub fn settings(before: &Settings, after: &Settings) -> Vec<Change> {
        SETTINGS
            .iter()
            .filter(|setting| !before.hides_inherited(setting) && !after.hides_inherited(setting))
            .flat_map(|setting| {
                Change::between(
                    setting.name,
                    before.get(setting.name),
                    after.get(setting.name),
                )
            })
            .collect()
    }
}

pub(crate) fn attributes(before: &Variable, after: &Variable) -> Vec<Change> {
    let describe = |variable: &Variable| {
        [
            ("hcl", Value::Bool(variable.is_expression())),
            ("sensitive", Value::Bool(variable.sensitive)),
            ("description", Value::String(variable.description.clone())),
        ]
    };
    let differing = describe(before)
        .into_iter()
        .zip(describe(after))
        .filter(|(old, new)| old != new);
    differing
        .map(|((name, old), (_, new))| {
            Change::new(after.subject(), Some(old), Some(new)).of_attribute(name)
        })
        .collect()
}
