//! Making the stored variables match files.

use std::collections::BTreeSet;

use super::{Store, flag_is_fixed};
use crate::format::VariableFile;
use crate::hcl::render;
use crate::model::{Assignment, Assignments, Category, Effective, Variable, glob_matches};
use crate::plan::step::Plan;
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
    /// Whether to delete non-sensitive variables that the files lack.
    pub prune: bool,
}

impl Push {
    /// A slip in `--sensitive` would store a secret readable. A wildcard may well match nothing, a name may not.
    fn unmatched_globs(&self) -> impl Iterator<Item = Diagnostic> {
        let keys = || self.files.iter().flat_map(|file| file.values.keys()).map(String::as_str);
        self.sensitive.iter().filter(move |glob| !keys().any(|key| glob_matches(glob, key))).map(move |glob| {
            let problem = Diagnostic::error(Code::Usage, format!("--sensitive {glob} matches no key in the files"))
                .help_if(did_you_mean(glob, keys()));
            if glob.contains(['*', '?']) { problem.into_warning() } else { problem }
        })
    }
}

impl Store<'_> {
    pub(super) fn push(&self, push: &Push, update_secrets: bool, plan: &mut Plan) {
        plan.notes.extend(push.unmatched_globs());
        // Env comes first: a TF_VAR_x that this very push changes is nothing to inherit from.
        for category in [Category::Env, Category::Terraform] {
            let in_flux: BTreeSet<_> =
                plan.steps.iter().flat_map(|step| &step.changes).map(|change| change.subject.clone()).collect();
            let files: Vec<_> = push.files.iter().filter(|file| file.format.category() == category).collect();
            let values: Assignments = files
                .iter()
                .flat_map(|file| file.stored_values())
                .map(|(key, assignment)| (key.clone(), assignment.clone()))
                .collect();
            for key in files.iter().flat_map(|file| file.values.keys()).filter(|key| !values.contains_key(*key)) {
                let subject = category.subject(key);
                let summary =
                    format!("{subject} is not pushed: it was pulled from somewhere else than the stored variables");
                plan.notes.push(Diagnostic::note(Code::LeftOut, summary).subject(subject));
            }
            let mut changed = Assignments::new();
            for (key, assignment) in &values {
                let (steps, subject) = (plan.steps.len(), category.subject(key));
                let sensitive = assignment.is_secret || push.sensitive.iter().any(|glob| glob_matches(glob, key));
                let wanted = Variable { sensitive, ..Variable::holding(&category, key, &assignment.value) };
                let is_secret = self.holds_secret(&category, key);
                if !is_secret {
                    self.push_value(wanted, &in_flux, plan);
                } else if !update_secrets {
                    let skipped = Diagnostic::note(
                        Code::ValueUnavailable,
                        format!("{subject} is skipped: its stored value is a secret"),
                    );
                    plan.notes.push(skipped.subject(subject).help("Pass --update-secrets to overwrite it."));
                } else if assignment.value.is_blank() {
                    let problem =
                        Diagnostic::error(Code::Conflict, format!("{subject} is blank, and would replace a secret"));
                    plan.notes.push(
                        problem
                            .subject(subject)
                            .source(&assignment.origin)
                            .help("Fill it in, or take it out of the file."),
                    );
                } else {
                    self.push_secret(wanted, plan);
                }
                if plan.steps.len() > steps {
                    changed.insert(key.clone(), Assignment { is_secret: is_secret || sensitive, ..assignment.clone() });
                }
            }
            self.check(&category, &changed, plan);
            if push.prune && !files.is_empty() {
                self.prune(&category, &files, &values, plan);
            }
        }
    }

    fn push_value(&self, mut wanted: Variable, in_flux: &BTreeSet<String>, plan: &mut Plan) {
        let (own, subject) = (self.own(&wanted.category, &wanted.key), wanted.subject());
        let is_same = |other: &Variable| self.comparison.is_same_value(other, &wanted) == Some(true);
        if let Some(own) = own.filter(|own| is_same(own)) {
            (wanted.text, wanted.hcl, wanted.syntax) = (own.text.clone(), own.hcl, own.syntax);
        } else if let Some((winner, origin)) = self.inherited(&wanted.category, &wanted.key)
            && is_same(&winner)
            && !in_flux.contains(&origin)
        {
            let summary = format!("{subject} is not copied: {origin} already gives that value");
            return plan.notes.push(Diagnostic::note(Code::Overridden, summary).subject(subject));
        }
        wanted.sensitive |= own.is_none() && self.comparison.masking.is_declared(&wanted.category, &wanted.key);
        self.replace(own, wanted, plan);
    }

    fn push_secret(&self, mut wanted: Variable, plan: &mut Plan) {
        let own = self.own(&wanted.category, &wanted.key);
        if let Some(own) = own.filter(|own| own.sensitive && own.is_expression() != wanted.is_expression()) {
            let Some(respelled) = self.respelled(&wanted, own.hcl) else { return plan.notes.push(flag_is_fixed(own)) };
            wanted = respelled;
        }
        self.replace(own, Variable { sensitive: true, ..wanted }, plan);
    }

    /// A file has no descriptions, so the stored one stays.
    fn replace(&self, own: Option<&Variable>, wanted: Variable, plan: &mut Plan) {
        let description = own.map(|own| own.description.clone()).unwrap_or_default();
        self.write(own, Variable { description, ..wanted }, plan);
    }

    /// The same value under the other HCL flag, for a secret whose flag cannot change.
    fn respelled(&self, variable: &Variable, hcl: bool) -> Option<Variable> {
        let text = variable.text.as_deref().map(|text| if hcl { render::quoted(text) } else { text.to_owned() });
        Some(Variable { text, hcl, ..variable.clone() })
            .filter(|respelled| self.comparison.is_same_value(variable, respelled) == Some(true))
    }

    /// Whether the module requires a value that nothing else gives.
    fn is_needed(&self, Variable { category, key, .. }: &Variable) -> bool {
        let Some(module) = self.module.filter(|_| *category == Category::Terraform) else { return false };
        let is_alone = Effective::find(&self.effective, category, key).is_some_and(|rivals| rivals.hidden.is_empty());
        let is_required = module.declarations.get(key).is_some_and(|declaration| declaration.default.is_none());
        is_alone && is_required && !module.auto_values.contains_key(key)
    }

    fn prune(&self, category: &Category, files: &[&VariableFile], values: &Assignments, plan: &mut Plan) {
        if values.is_empty()
            && files.iter().all(|file| file.record.is_none())
            && self.own.iter().any(|own| own.category == *category)
        {
            let problem = Diagnostic::error(
                Code::Usage,
                format!("{} is empty, so --prune would delete every variable", files[0].source.name),
            );
            return plan.notes.push(problem.help("If that is meant, delete them with `tfvarsync unset`."));
        }
        let is_covered = |key: &str| files.iter().flat_map(|file| &file.record).all(|record| record.covers(key));
        for stale in self
            .own
            .iter()
            .filter(|own| own.category == *category && !values.contains_key(&own.key) && is_covered(&own.key))
        {
            if stale.sensitive {
                let kept = Diagnostic::note(
                    Code::ValueUnavailable,
                    format!("{} is not pruned: it is a secret", stale.subject()),
                );
                plan.notes.push(kept.subject(stale.subject()).help("Delete it with `tfvarsync unset`."));
            } else {
                plan.delete_variable(&self.target, stale, &self.comparison);
                plan.notes.extend(self.is_needed(stale).then(|| {
                    let summary = format!("{} is pruned, although the module requires it", stale.subject());
                    Diagnostic::warning(Code::MissingValue, summary).subject(stale.subject())
                }));
            }
        }
    }
}
