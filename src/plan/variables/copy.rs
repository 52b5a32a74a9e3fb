//! Copying a variable to the letter, from a source that may withhold its value.

use super::Store;
use crate::format::secrets::Holder;
use crate::model::{Category, Variable};
use crate::plan::SideEffects;
use crate::remedy::Remedy;
use crate::{Code, Diagnostic};

impl Store<'_> {
    pub(super) fn write_copy(
        &mut self,
        stored: Option<&Variable>,
        source: &Variable,
        holder: &Holder,
    ) {
        let subject = source.subject();
        if matches!(source.category, Category::Other(_)) {
            return self.draft.stays_behind(
                self.target,
                format!("{subject} stays behind: its category cannot be written"),
            );
        }
        let (mut source, policy) = (source.clone(), self.planner.policy);
        if let Some(stored) = stored
            && source.is_by_meaning
            && policy.comparison.is_same_value(stored, &source) == Some(true)
        {
            (source.text, source.hcl, source.syntax) =
                (stored.text.clone(), stored.hcl, stored.syntax);
        }
        let Some(mut wanted) = self.storable(stored, &source) else {
            return;
        };
        if wanted.text.is_none() {
            return self.write_withheld(stored, wanted, holder);
        }

        if let Some(secret) = stored.filter(|stored| stored.sensitive)
            && (self.was_written(&subject) || !policy.overwrites.admits(&subject.key))
        {
            wanted.text = None;
            if self.was_written(&subject) {
                self.draft.secrets_not_compared += 1;
            } else if self.is_unchanged_as_far_as_known(secret, &wanted) {
                let note = Diagnostic::note(
                    Code::ValueUnavailable,
                    format!("{subject} is left alone: the target has that secret already"),
                );
                self.draft
                    .note(self.target, note.remedy(Remedy::OverwriteSecrets));
            }
        }
        // Once its text is known, the version that stood in for it says nothing more.
        wanted.version = None;
        let is_new_value =
            wanted.text.is_some() && stored.is_none_or(|stored| stored.text != wanted.text);
        if self.write(stored, wanted.clone())
            && is_new_value
            && policy.side_effects == SideEffects::Intended
        {
            self.warn_of_surprises(&wanted);
        }
    }

    /// A withheld value is never created empty, and no other value is made to pass for it.
    fn write_withheld(&mut self, stored: Option<&Variable>, wanted: Variable, holder: &Holder) {
        let subject = wanted.subject();
        let Some(stored) = stored.filter(|stored| stored.sensitive == wanted.sensitive) else {
            let problem = Diagnostic::outstanding(format!("The secret {subject} is missing"));
            self.draft.missing.push((holder.clone(), wanted));
            return self.obstruct(problem.remedy(Remedy::SupplyToMigration));
        };
        if wanted.sensitive {
            if !self.is_unchanged_as_far_as_known(stored, &wanted) {
                self.draft.missing.push((holder.clone(), wanted.clone()));
            }
            self.write(Some(stored), wanted);
            return;
        }

        // A snapshot left it out. Its flags mean nothing without its value, so nothing about it is written.
        let summary = match self
            .planner
            .policy
            .comparison
            .is_same_value(stored, &wanted)
        {
            Some(true) => return,
            Some(false) => {
                format!("{subject} was written since the snapshot, which does not hold its value")
            }
            None => format!("{subject} cannot be compared: the snapshot does not hold its value"),
        };
        self.draft.leave_outstanding(
            self.target,
            Diagnostic::outstanding(summary).remedy(Remedy::SupplyToMigration),
        );
        self.draft.missing.push((holder.clone(), wanted));
    }

    /// For a secret that stays as it is. One that is known to have been written since is left outstanding.
    fn is_unchanged_as_far_as_known(&mut self, stored: &Variable, wanted: &Variable) -> bool {
        match self.planner.policy.comparison.is_same_value(stored, wanted) {
            Some(true) => true,
            None => {
                self.draft.secrets_not_compared += 1;
                true
            }
            Some(false) => {
                let problem = Diagnostic::outstanding(format!(
                    "The secret {} was written since the snapshot",
                    wanted.subject()
                ))
                .help("If its new value is right, take a new snapshot.");
                self.draft.leave_outstanding(
                    self.target,
                    problem
                        .remedy(Remedy::SupplyToMigration)
                        .remedy(Remedy::OverwriteSecrets),
                );
                false
            }
        }
    }
}
