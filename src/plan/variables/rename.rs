//! Renaming a variable.
//!
//! A server cannot rename a secret, so one is created under the new key, and the old one is deleted once the new one
//! has been read back. Before that, the old one's description gets a mark. By the mark, a later run tells the secret
//! that an interrupted rename has made from someone else's, which must not be overwritten.

use super::Store;
use super::limits::past_limits;
use crate::diff::Change;
use crate::hcl::Budget;
use crate::limits::DESCRIPTION_CHARS;
use crate::model::capabilities::Syntax;
use crate::model::{Effective, Subject, Variable};
use crate::plan::step::Action;
use crate::remedy::Remedy;
use crate::{Code, Diagnostic};

impl Store<'_> {
    /// `taken` is what has the new name now. `value` is the secret's, if the user has given it.
    pub(super) fn rename(
        &mut self,
        old: &Variable,
        to: &Subject,
        taken: Option<&Variable>,
        value: Option<&str>,
    ) {
        let mark = format!("(tfvarsync is renaming this to {})", to.key);
        let is_under_way =
            old.sensitive && (old.description.ends_with(&mark) || self.was_written(to));
        if taken.is_some_and(|taken| !taken.sensitive || !is_under_way) {
            let summary = format!("{} is not renamed: {to} exists already", old.subject());
            let problem =
                Diagnostic::error(Code::Conflict, summary).help("Delete one of the two first.");
            return self.obstruct(problem.subject(to).remedy(Remedy::Unset));
        }

        let description = old.description.strip_suffix(&mark).map(str::trim_end);
        let new = Variable {
            key: to.key.clone(),
            description: description.unwrap_or(&old.description).to_owned(),
            // What looked like a secret under the old key is no less of one under the new.
            is_secret: self.planner.policy.comparison.masking.hides(old),
            ..old.clone()
        };
        if !old.sensitive {
            for problem in past_limits(&new) {
                self.draft.note(self.target, problem.subject(to));
            }
            if value.is_some_and(|value| old.text.as_deref() != Some(value)) {
                let summary =
                    format!("{to} keeps its present value: the supplied one is only for secrets");
                let warning = Diagnostic::warning(Code::Usage, summary).subject(to);
                self.draft.note(
                    self.target,
                    warning.help("To change the value, set it afterwards."),
                );
            }
            let before = old.clone();
            self.draft.plan.add(
                self.target,
                Action::UpdateVariable { before, after: new },
                Vec::new(),
            );
        } else if taken.is_some() && (value.is_none() || self.was_written(to)) {
            self.draft
                .plan
                .add(self.target, Action::RetireVariable(old.clone()), Vec::new());
        } else if let Some(value) = value {
            self.replace_secret(old, new, taken, value, &mark);
        } else {
            let summary = format!(
                "{} is not renamed: it is a secret, so its value has to be supplied",
                old.subject()
            );
            let problem = Diagnostic::outstanding(summary).subject(old.subject());
            return self
                .draft
                .leave_outstanding(self.target, problem.remedy(Remedy::GiveValueToRename));
        }
        self.mention_rivals(&old.subject(), to);
    }

    fn replace_secret(
        &mut self,
        old: &Variable,
        new: Variable,
        taken: Option<&Variable>,
        value: &str,
        mark: &str,
    ) {
        let new = Variable {
            text: Some(value.to_owned()),
            syntax: Syntax::ByFlag,
            version: None,
            ..new
        };
        if let Err(fault) = new.value(&mut Budget::default()) {
            return self.obstruct(new.invalid(&fault, self.planner.policy.comparison.masking));
        }
        let Some(new) = self.storable(taken, &new) else {
            return;
        };
        let marked = Variable {
            description: format!("{} {mark}", new.description)
                .trim_start()
                .to_owned(),
            ..old.clone()
        };
        if !old.description.ends_with(mark)
            && marked.description.chars().count() <= DESCRIPTION_CHARS
        {
            let before = old.clone();
            self.draft.plan.add(
                self.target,
                Action::MarkVariable {
                    before,
                    after: marked,
                },
                Vec::new(),
            );
        }
        self.write(taken, new);
        let changes: Vec<Change> = self.planner.policy.comparison.value(Some(old), None);
        self.draft
            .plan
            .add(self.target, Action::RetireVariable(old.clone()), changes);
    }

    fn mention_rivals(&mut self, from: &Subject, to: &Subject) {
        let best_other = |subject: &Subject| {
            let rivals = Effective::find(&self.effective, &subject.category, &subject.key)?;
            rivals
                .stored()
                .find(|candidate| !candidate.is_own())
                .copied()
        };
        let mut warnings = Vec::new();
        match best_other(to) {
            Some(other) if other.has_priority() => {
                let summary = format!("Runs will not see {to}: {} hides it", other.origin());
                warnings.push(Diagnostic::warning(Code::HiddenByPriority, summary).subject(to));
            }
            Some(other) => {
                let summary = format!("{to} will hide the value in {}", other.origin());
                warnings.push(Diagnostic::warning(Code::Overridden, summary).subject(to));
            }
            None => {}
        }
        if let Some(other) = best_other(from).filter(|other| !other.has_priority()) {
            let summary = format!("Renaming {from} uncovers the value in {}", other.origin());
            warnings.push(Diagnostic::warning(Code::Overridden, summary).subject(from));
        }
        for warning in warnings {
            self.draft.note(self.target, warning);
        }
    }
}
