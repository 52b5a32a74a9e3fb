//! Making the stored variables match files.

use std::collections::BTreeMap;

use super::store::Store;
use crate::format::VariableFile;
use crate::hcl::render;
use crate::model::{Assignment, Category, Effective, Subject, Variable, glob_matches, matches_any};
use crate::plan::desired::{DesiredVariable, DesiredVariables};
use crate::remedy::Remedy;
use crate::text::did_you_mean;
use crate::{Code, Diagnostic};

/// Variable files to push.
#[derive(Default)]
pub struct Push {
    /// The files. A later one wins.
    pub files: Vec<VariableFile>,
    /// Globs for the keys to store as sensitive.
    pub sensitive: Vec<String>,
    /// Whether to overwrite stored secrets.
    pub update_secrets: bool,
    /// Globs for the keys of the only secrets to overwrite, without `update_secrets`.
    pub secrets_to_update: Vec<String>,
    /// Whether to delete non-sensitive variables that the files lack.
    pub prune: bool,
}

impl Push {
    /// A key that is a secret in one file stays one when a later file gives it another value.
    fn is_secret(&self, category: &Category, key: &str) -> bool {
        let files = self
            .files
            .iter()
            .filter(|file| file.format.category() == *category);
        matches_any(&self.sensitive, key)
            || files
                .filter_map(|file| file.values.get(key))
                .any(|assignment| assignment.is_secret)
    }

    pub(crate) fn secrets(&self) -> Vec<Variable> {
        let mut secrets = Vec::new();
        for file in &self.files {
            let category = file.format.category();
            for key in file
                .values
                .keys()
                .filter(|key| self.is_secret(&category, key))
            {
                secrets.push(Variable {
                    key: key.clone(),
                    category: category.clone(),
                    sensitive: true,
                    ..Variable::default()
                });
            }
        }
        secrets
    }
    /// A slip would leave a secret readable, or not rotated. A wildcard may well match nothing, a name may not.
    fn unmatched_globs(&self) -> impl Iterator<Item = Diagnostic> {
        let sensitive = self
            .sensitive
            .iter()
            .map(|glob| (glob, "makes nothing sensitive"));
        let rotated = self
            .secrets_to_update
            .iter()
            .filter(|glob| *glob != "*")
            .map(|glob| (glob, "updates no secret"));
        let keys = || {
            self.files
                .iter()
                .flat_map(|file| file.values.keys())
                .map(String::as_str)
        };
        sensitive
            .chain(rotated)
            .filter(move |(glob, _)| !keys().any(|key| glob_matches(glob, key)))
            .map(move |(glob, outcome)| {
                let problem = Diagnostic::error(
                    Code::Usage,
                    format!("{glob} matches no key in the files, so it {outcome}"),
                )
                .help_if(did_you_mean(glob, keys()));
                if glob.contains(['*', '?']) {
                    problem.into_warning()
                } else {
                    problem
                }
            })
    }
}

impl Store<'_> {
    pub(super) fn push(&self, push: &Push, notes: &mut Vec<Diagnostic>) -> DesiredVariables {
        notes.extend(push.unmatched_globs());
        notes.extend(push.files.iter().filter_map(VariableFile::assumed_format));
        let mut desired = DesiredVariables::new();
        // Env comes first: a TF_VAR_x that this very push changes is nothing to inherit from.
        for category in [Category::Env, Category::Terraform] {
            self.comparison.renew();
            let files: Vec<_> = push
                .files
                .iter()
                .filter(|file| file.format.category() == category)
                .collect();
            let values: BTreeMap<_, _> =
                files.iter().flat_map(|file| file.stored_values()).collect();
            for key in files
                .iter()
                .flat_map(|file| file.values.keys())
                .filter(|key| !values.contains_key(key))
            {
                let subject = category.subject(key);
                let summary = format!(
                    "{subject} is not pushed: it was pulled from somewhere else than the stored variables"
                );
                notes.push(Diagnostic::note(Code::LeftOut, summary).subject(subject));
            }
            for (key, assignment) in &values {
                let subject = category.subject(key);
                let is_secret = push.is_secret(&category, key);
                let given = Variable {
                    sensitive: is_secret,
                    with_crlf: assignment.with_crlf.clone(),
                    ..Variable::holding(&category, key, &assignment.value)
                };
                match self.gives_already(&given, &desired) {
                    Some(origin) if is_secret => {
                        let summary = format!(
                            "{subject} is a secret, but {origin} has the same value readable"
                        );
                        let warning =
                            Diagnostic::warning(Code::ReadableSecret, summary).subject(&subject);
                        notes.push(warning.help("Make that one sensitive too, or delete it."));
                    }
                    Some(origin) => {
                        let summary =
                            format!("{subject} is not copied: {origin} already gives that value");
                        notes.push(Diagnostic::note(Code::Overridden, summary).subject(subject));
                        continue;
                    }
                    None if !is_secret && self.was_inherited(&files, key) => {
                        if self
                            .own(&subject)
                            .is_none_or(|own| !self.means_the_same(own, &given))
                        {
                            let summary = format!(
                                "{subject} is not pushed: it was inherited when it was pulled, and has changed on the server since, or its set was not read"
                            );
                            let note = Diagnostic::note(Code::Overridden, summary).subject(subject);
                            notes.push(note.help(
                                "Pull again. To keep the old value in this workspace, set it.",
                            ));
                        }
                        continue;
                    }
                    None => {}
                }
                let variable = self.in_place_of_stored(given);
                let assignment = (category == Category::Terraform).then(|| {
                    Box::new(Assignment {
                        is_secret: variable.sensitive,
                        ..(*assignment).clone()
                    })
                });
                desired.insert(
                    subject,
                    DesiredVariable::Given {
                        variable,
                        assignment,
                    },
                );
            }
            if !push.prune || files.is_empty() {
                continue;
            }

            let is_covered = |key: &str| {
                files
                    .iter()
                    .flat_map(|file| &file.record)
                    .all(|record| record.covers(key))
            };
            let mut stored = self
                .own
                .iter()
                .filter(|own| own.category == category)
                .peekable();
            if values.is_empty()
                && files.iter().all(|file| file.record.is_none())
                && stored.peek().is_some()
            {
                let summary = format!(
                    "{} is empty, so pruning would delete every variable",
                    files[0].source.name
                );
                notes.push(Diagnostic::error(Code::Usage, summary).remedy(Remedy::Unset));
            }
            for unlisted in
                stored.filter(|own| !values.contains_key(&own.key) && is_covered(&own.key))
            {
                desired.insert(unlisted.subject(), DesiredVariable::Unlisted);
            }
        }
        notes.extend(self.undoes_later_changes(push, &desired));
        desired
    }

    /// A pulled file that nobody has edited can differ from its workspace only because the workspace has changed.
    fn undoes_later_changes(&self, push: &Push, desired: &DesiredVariables) -> Option<Diagnostic> {
        let [file] = &push.files[..] else {
            return None;
        };
        let record = file.record.as_ref()?;
        if record.source != self.address || !record.is_untouched(&file.source.text) {
            return None;
        }
        let differs =
            |(subject, wanted): (&Subject, &DesiredVariable)| match (self.own(subject), wanted) {
                (Some(own), DesiredVariable::Given { variable, .. }) => {
                    self.comparison.differs(own, variable)
                }
                (None, DesiredVariable::Given { variable, .. }) => variable.text.is_some(),
                (own, _) => own.is_some_and(|own| !own.sensitive),
            };
        if !desired.iter().any(differs) {
            return None;
        }
        let summary = format!(
            "{} has not been edited since it was pulled, so this undoes later changes on the server",
            file.source.name
        );
        Some(Diagnostic::warning(Code::WouldOverwrite, summary).help("To keep those, pull again."))
    }

    /// Whether the value that counts for `key` is one that `pull` took from a set, and nobody has edited.
    fn was_inherited(&self, files: &[&VariableFile], key: &str) -> bool {
        let last = files
            .iter()
            .rev()
            .find_map(|file| Some((file.record.as_ref(), file.values.get(key)?)));
        matches!(last, Some((Some(record), given)) if record.is_as_inherited(&self.address, key, &given.value))
    }

    /// Where runs get this value from without the store's help, if they do and will go on doing so.
    fn gives_already(&self, given: &Variable, desired: &DesiredVariables) -> Option<String> {
        let subject = given.subject();
        if self
            .own(&subject)
            .is_some_and(|own| own.sensitive || self.means_the_same(own, given))
        {
            return None;
        }
        let (winner, holder) = Effective::inherited(&self.effective, &subject, self.module)?;
        let stays = match desired.get(&holder.variable.subject()) {
            None => true,
            Some(DesiredVariable::Given { variable, .. }) => variable.text == holder.variable.text,
            Some(_) => false,
        };
        (stays && self.means_the_same(&winner, given))
            .then(|| holder.describe_as_source_of(&subject))
    }

    /// A file has no descriptions or flags, and does not care how a value is spelled, so those stay as stored.
    fn in_place_of_stored(&self, mut wanted: Variable) -> Variable {
        let subject = wanted.subject();
        wanted.sensitive |= self.holds_secret(&subject);
        let Some(own) = self.own(&subject) else {
            wanted.sensitive |= self
                .comparison
                .masking
                .is_declared(&wanted.category, &wanted.key);
            return wanted;
        };
        wanted.description.clone_from(&own.description);
        if self.means_the_same(own, &wanted) {
            (wanted.text, wanted.hcl, wanted.syntax) = (own.text.clone(), own.hcl, own.syntax);
        } else if !own.sensitive && self.comparison.masking.is_twin_of_a_secret(&subject) {
            wanted.sensitive = true;
        } else if own.sensitive && own.is_expression() != wanted.is_expression() {
            // A secret's HCL flag cannot change, but the same value may be written under the other.
            let text = if own.hcl {
                wanted.text.as_deref().map(render::quoted)
            } else {
                wanted.text.clone()
            };
            let respelled = Variable {
                text,
                hcl: own.hcl,
                ..wanted.clone()
            };
            if self.means_the_same(&wanted, &respelled) {
                return respelled;
            }
        }
        wanted
    }
}
