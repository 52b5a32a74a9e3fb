//! Deleting variables, on request or by pruning.

use super::Store;
use crate::model::{Category, Effective, Subject, Variable, looks_secret};
use crate::plan::policy::Prune;
use crate::plan::step::Action;
use crate::remedy::Remedy;
use crate::{Code, Diagnostic};

impl Store<'_> {
    /// `lost` is a variable that `extra` may be the only copy of.
    pub(super) fn prune(&mut self, extra: &Variable, lost: Option<&Subject>) {
        let (subject, policy) = (extra.subject(), self.planner.policy);
        if policy.prune == Prune::Nothing || matches!(extra.category, Category::Other(_)) {
            return;
        }
        let is_left_out_of_snapshots = || {
            policy.comparison.masking.hides(extra)
                || extra
                    .text
                    .as_ref()
                    .is_some_and(|text| looks_secret(&extra.key, text))
        };
        let reason = match lost {
            _ if extra.sensitive => Some("it is a secret".to_owned()),
            _ if policy.prune == Prune::Readable => None,
            _ if is_left_out_of_snapshots() => {
                Some("it may be a secret, which no snapshot or folder could bring back".to_owned())
            }
            Some(lost) => Some(format!(
                "it may be {lost} under a new name, whose value the snapshot does not hold"
            )),
            None => None,
        };
        if let Some(reason) = reason {
            let kept = Diagnostic::note(
                Code::ValueUnavailable,
                format!("{subject} is not pruned: {reason}"),
            );
            let place = self
                .planner
                .current
                .organization
                .address_for_flags(self.target);
            let remedy = Remedy::UnsetIn {
                key: subject.key.clone(),
                is_env: subject.category == Category::Env,
                place,
            };
            return self
                .draft
                .note(self.target, kept.subject(subject).remedy(remedy));
        }
        self.delete(extra);
        if self.is_only_source_of_a_required_value(&subject) {
            let summary = format!("{subject} is pruned, although the module requires it");
            self.draft
                .plan
                .notes
                .push(Diagnostic::warning(Code::MissingValue, summary).subject(subject));
        }
    }

    pub(super) fn delete(&mut self, stored: &Variable) {
        let changes = self.planner.policy.comparison.value(Some(stored), None);
        self.draft
            .plan
            .add(self.target, Action::DeleteVariable(stored.clone()), changes);
        if stored.sensitive {
            let summary = format!(
                "{} is a secret, and cannot be recovered once deleted",
                stored.subject()
            );
            self.draft.note(
                self.target,
                Diagnostic::warning(Code::ValueUnavailable, summary),
            );
        }
    }

    fn is_only_source_of_a_required_value(&self, Subject { category, key }: &Subject) -> bool {
        let (Some(module), Category::Terraform) = (self.planner.policy.module, category) else {
            return false;
        };
        let is_alone = Effective::find(&self.effective, category, key)
            .is_some_and(|rivals| rivals.hidden.is_empty());
        let is_required = module
            .declarations
            .get(key)
            .is_some_and(|declaration| declaration.default.is_none());
        is_alone && is_required && !module.auto_values.contains_key(key)
    }
}
