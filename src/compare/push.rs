//! Planning push, set and unset.

use super::Comparison;
use super::check::against_module;
use super::plan::{Plan, Target};
use crate::format::VariableFile;
use crate::model::{Assignment, Assignments, Category, Effective, Module, Origin, Variable, glob_matches};
use crate::value::{Budget, render};
use crate::{Code, Diagnostic, Result};

/// What to write to a workspace or a set.
pub enum Edit {
    /// Make it match files.
    Push(Push),
    /// Change one variable.
    Set(Set),
    /// Delete one variable, even a secret.
    Unset(Category, String),
}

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

/// Changes to one variable. Whatever is `None` stays as it is.
#[derive(Default)]
pub struct Set {
    /// The variable's key.
    pub key: String,
    /// Its category.
    pub category: Category,
    /// The text to store.
    pub text: Option<String>,
    /// Whether the text came from a command line, where a secret must not be.
    pub text_is_exposed: bool,
    /// The HCL flag.
    pub hcl: Option<bool>,
    /// Whether to make it sensitive, which cannot be undone.
    pub sensitive: bool,
    /// The description.
    pub description: Option<String>,
}

/// A workspace or a set as it stands.
pub(crate) struct Store<'a> {
    pub target: Target,
    pub own: &'a [Variable],
    /// For a workspace, the winner of each key.
    pub effective: Vec<Effective<'a>>,
    pub module: Option<&'a Module>,
    pub comparison: Comparison<'a>,
}

impl Store<'_> {
    /// A plan made to verify an earlier one leaves secrets out: they never compare equal.
    pub fn plan(&self, edit: &Edit, is_verification: bool) -> Result<Plan> {
        let mut plan = Plan::default();
        match edit {
            Edit::Push(push) => self.push(push, push.update_secrets && !is_verification, &mut plan),
            Edit::Set(set) => self.set(set, is_verification, &mut plan)?,
            Edit::Unset(category, key) => self.unset(category, key, &mut plan),
        }
        plan.checked()
    }

    fn own(&self, category: &Category, key: &str) -> Option<&Variable> {
        self.own
            .binary_search_by(|variable| variable.identity().cmp(&(category, key)))
            .ok()
            .map(|index| &self.own[index])
    }

    /// What a run gets for the key, if not the store's own variable, and where from.
    fn inherited(&self, category: &Category, key: &str) -> Option<(Variable, String)> {
        let winner = |category, key: &str| {
            let index =
                self.effective.binary_search_by(|rivals| rivals.winner.variable.identity().cmp(&(category, key)));
            index.ok().map(|index| self.effective[index].winner)
        };
        if let Some(winner) = winner(category, key) {
            return (!winner.is_own()).then(|| (winner.variable.clone(), winner.origin().to_string()));
        }
        let is_outranked = self.module.is_some_and(|module| module.auto_values.contains_key(key));
        let env = winner(&Category::Env, &format!("TF_VAR_{key}"))
            .filter(|_| *category == Category::Terraform && !is_outranked)?
            .variable;
        let hcl = match self.module.and_then(|module| module.declarations.get(key)) {
            Some(declaration) => declaration.reads_text_as_hcl(),
            None => env.text.as_ref().is_some_and(|text| text.trim_start().starts_with(['[', '{'])),
        };
        Some((Variable { key: key.to_owned(), category: Category::Terraform, hcl, ..env.clone() }, env.subject()))
    }

    fn push(&self, push: &Push, update_secrets: bool, plan: &mut Plan) {
        for category in [Category::Terraform, Category::Env] {
            let files: Vec<_> = push.files.iter().filter(|file| file.format.category() == category).collect();
            let values: Assignments = files.iter().flat_map(|file| file.values.clone()).collect();
            let mut changed = Assignments::new();
            for (key, assignment) in &values {
                let steps = plan.steps.len();
                let is_marked = push.sensitive.iter().any(|glob| glob_matches(glob, key));
                self.push_value(Variable::holding(&category, key, &assignment.value), is_marked, update_secrets, plan);
                let is_secret = is_marked || self.own(&category, key).is_some_and(|own| own.sensitive);
                changed.extend(
                    (plan.steps.len() > steps).then(|| (key.clone(), Assignment { is_secret, ..assignment.clone() })),
                );
            }
            self.check(&category, &changed, plan);
            if push.prune && !files.is_empty() {
                self.prune(&category, &files, &values, plan);
            }
        }
    }

    fn push_value(&self, mut wanted: Variable, is_marked: bool, update_secrets: bool, plan: &mut Plan) {
        let (own, inherited, subject) =
            (self.own(&wanted.category, &wanted.key), self.inherited(&wanted.category, &wanted.key), wanted.subject());
        let is_same = |other: &Variable| self.comparison.is_same_value(other, &wanted) == Some(true);
        let is_secret =
            own.is_some_and(|own| own.sensitive) || inherited.as_ref().is_some_and(|(winner, _)| winner.text.is_none());
        let note = |code, summary| Diagnostic::note(code, summary).subject(&subject);
        match (own, &inherited) {
            _ if is_secret && !update_secrets => {
                let skipped =
                    note(Code::ValueUnavailable, format!("{subject} is skipped: its stored value is a secret"));
                return plan.notes.push(skipped.help("Pass --update-secrets to overwrite it."));
            }
            (Some(own), _) if is_same(own) && !is_secret => (wanted.text, wanted.hcl) = (own.text.clone(), own.hcl),
            (_, Some((winner, origin))) if is_same(winner) && !is_secret => {
                return plan.notes.push(note(
                    Code::Overridden,
                    format!("{subject} is not copied: {origin} already gives that value"),
                ));
            }
            (Some(own), _) if own.sensitive && own.is_expression() != wanted.is_expression() => {
                match self.respelled(&wanted, own.hcl) {
                    Some(respelled) => wanted = respelled,
                    None => return plan.notes.push(flag_is_fixed(own)),
                }
            }
            _ => {}
        }
        let is_declared = own.is_none() && self.comparison.masking.is_declared(&wanted.category, &wanted.key);
        wanted.sensitive = is_secret || is_marked || is_declared;
        wanted.description = own.map(|own| own.description.clone()).unwrap_or_default();
        self.write(own, wanted, plan);
    }

    /// The same value under the other HCL flag, for a secret whose flag cannot change.
    fn respelled(&self, variable: &Variable, hcl: bool) -> Option<Variable> {
        let text = variable.text.as_deref().map(|text| if hcl { render::quoted(text) } else { text.to_owned() });
        Some(Variable { text, hcl, ..variable.clone() })
            .filter(|respelled| self.comparison.is_same_value(variable, respelled) == Some(true))
    }

    fn write(&self, own: Option<&Variable>, wanted: Variable, plan: &mut Plan) {
        let (steps, subject) = (plan.steps.len(), wanted.subject());
        let is_exposed = !wanted.sensitive && wanted.text.is_some() && self.comparison.masking.hides(&wanted);
        let hidden_by = self.priority_winner(&wanted);
        plan.write_variable(&self.target, own, wanted, &self.comparison);
        if plan.steps.len() == steps {
            return;
        }
        if is_exposed {
            let warning = Diagnostic::warning(
                Code::ReadableSecret,
                format!("{subject} looks like a secret, and will be readable"),
            );
            plan.notes.push(warning.subject(&subject).help("Pass --sensitive to store it as one."));
        }
        plan.notes.extend(hidden_by.map(|origin| {
            Diagnostic::warning(Code::HiddenByPriority, format!("Runs will not see {subject}: {origin} hides it"))
                .subject(&subject)
        }));
    }

    fn priority_winner(&self, variable: &Variable) -> Option<Origin> {
        let index = self
            .effective
            .binary_search_by(|rivals| rivals.winner.variable.identity().cmp(&variable.identity()))
            .ok()?;
        let rivals = &self.effective[index];
        let beats_own = rivals.hidden.iter().any(|candidate| candidate.is_own());
        (rivals.winner.has_priority() || beats_own).then(|| rivals.winner.origin())
    }

    /// What the module has to say about the values that are about to be written.
    fn check(&self, category: &Category, values: &Assignments, plan: &mut Plan) {
        let Some(module) = self.module.filter(|_| *category == Category::Terraform) else { return };
        let module = Module { declarations: module.declarations.clone(), ..Module::default() };
        let findings = against_module(values, Vec::new(), &module, self.comparison.masking);
        plan.notes.extend(findings.into_iter().filter(|finding| finding.code != Code::MissingValue));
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
            }
        }
    }

    fn set(&self, set: &Set, is_verification: bool, plan: &mut Plan) -> Result<()> {
        let own = self.own(&set.category, &set.key);
        let is_declared = self.comparison.masking.is_declared(&set.category, &set.key);
        let fresh = Variable {
            key: set.key.clone(),
            category: set.category.clone(),
            sensitive: is_declared,
            ..Variable::default()
        };
        let base = own.unwrap_or(&fresh);
        let mut wanted = Variable {
            text: set
                .text
                .clone()
                .or(base.text.clone())
                .filter(|_| !(is_verification && own.is_some_and(|own| own.sensitive))),
            hcl: set.hcl.unwrap_or(base.hcl),
            sensitive: set.sensitive || base.sensitive,
            description: set.description.clone().unwrap_or(base.description.clone()),
            ..base.clone()
        };
        let refuse = |summary: String, help: &str| {
            Err(Diagnostic::error(Code::Usage, summary).subject(base.subject()).help(help).into())
        };
        let elsewhere = "Give it with --value-file, on standard input, or at the prompt.";
        if set.text_is_exposed && (wanted.sensitive || is_declared) {
            return refuse(
                format!("{} is sensitive, so its value must not be on a command line", wanted.subject()),
                elsewhere,
            );
        } else if set.text.is_none()
            && (own.is_none() || set.hcl.is_none() && set.description.is_none() && !set.sensitive)
        {
            return refuse(
                format!("No value was given for {}", wanted.subject()),
                &format!("{elsewhere} For an empty one, pass ''."),
            );
        } else if let Some(own) = own.filter(|own| own.sensitive && own.is_expression() != wanted.is_expression()) {
            return Err(flag_is_fixed(own).into());
        }

        let value =
            wanted.value(&mut Budget::default()).map_err(|fault| wanted.invalid(&fault, self.comparison.masking))?;
        if set.text.is_some() || set.hcl.is_some() {
            let assignment = Assignment {
                expression: wanted.text.clone().filter(|_| wanted.hcl),
                is_secret: wanted.sensitive,
                ..Assignment::new(value, Origin::User)
            };
            self.check(&set.category, &Assignments::from([(set.key.clone(), assignment)]), plan);
        }
        if let Some(own) =
            own.filter(|own| own.hcl == wanted.hcl && self.comparison.is_same_value(own, &wanted) == Some(true))
        {
            wanted.text = own.text.clone();
        }
        self.write(own, wanted, plan);
        Ok(())
    }

    fn unset(&self, category: &Category, key: &str, plan: &mut Plan) {
        let subject = category.subject(key);
        let Some(own) = self.own(category, key) else {
            let elsewhere = self.inherited(category, key).map(|(_, origin)| format!("Runs get it from {origin}."));
            let other = self
                .own
                .iter()
                .find(|own| own.key == key)
                .map(|own| format!("There is {}. --env chooses between the two.", own.subject()));
            let guess = crate::text::did_you_mean(key, self.own.iter().map(|own| own.key.as_str()));
            return plan.notes.push(
                Diagnostic::warning(Code::NotFound, format!("There is no {subject} in {}", self.target))
                    .help_if(elsewhere.or(other).or(guess)),
            );
        };
        plan.delete_variable(&self.target, own, &self.comparison);
        plan.notes.extend(own.sensitive.then(|| {
            Diagnostic::warning(
                Code::ValueUnavailable,
                format!("{subject} is a secret, and cannot be recovered once deleted"),
            )
        }));
    }
}

fn flag_is_fixed(own: &Variable) -> Diagnostic {
    Diagnostic::error(Code::Conflict, format!("{} is sensitive, so its HCL flag cannot change", own.subject()))
        .subject(own.subject())
        .help("Delete it with `tfvarsync unset`, then store it again.")
}
