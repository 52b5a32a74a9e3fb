//! Setting and deleting one variable.

use super::{Store, flag_is_fixed};
use crate::hcl::Budget;
use crate::model::capabilities::Syntax;
use crate::model::{Assignment, Assignments, Category, Origin, Variable};
use crate::plan::step::Plan;
use crate::text::did_you_mean;
use crate::value::Value;
use crate::{Code, Diagnostic, Result};

const OTHER_WAYS: &str = "Give it with --value-file, on standard input, or at the prompt.";

/// Changes to one variable. Whatever is `None` stays as it is.
#[derive(Default)]
pub struct Set {
    /// The variable's key.
    pub key: String,
    /// Its category.
    pub category: Category,
    /// The text to store.
    pub text: Option<String>,
    /// Where that text came from.
    pub text_source: TextSource,
    /// The HCL flag.
    pub hcl: Option<bool>,
    /// Whether to make it sensitive, which cannot be undone.
    pub sensitive: bool,
    /// The description.
    pub description: Option<String>,
}

/// How a [`Set`]'s text arrived, as far as that limits what it may be used for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum TextSource {
    /// In private, and surely meant as the value.
    #[default]
    Direct,
    /// On a command line, where a secret must not be.
    CommandLine,
    /// On standard input, unasked. It may be the rest of a script, or of a loop's input.
    InheritedInput,
}

impl Set {
    fn has_flags(&self) -> bool {
        self.hcl.is_some() || self.description.is_some() || self.sensitive
    }
}

impl Store<'_> {
    pub(super) fn set(&self, set: &Set, is_verification: bool, plan: &mut Plan) -> Result<()> {
        self.refuse_subject_as_key(&set.category, &set.key)?;
        let own = self.own(&set.category, &set.key);
        let is_secret =
            self.comparison.masking.is_declared(&set.category, &set.key) || self.holds_secret(&set.category, &set.key);
        let fresh = Variable {
            key: set.key.clone(),
            category: set.category.clone(),
            sensitive: is_secret,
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
            // New text is meant as it is typed, however this server has to be given it.
            syntax: if set.text.is_some() { Syntax::ByFlag } else { base.syntax },
            ..base.clone()
        };
        let subject = wanted.subject();
        let refuse = |summary: String, help: &str| {
            Err(Diagnostic::error(Code::Usage, summary).subject(&subject).help(help).into())
        };
        let is_secret = is_secret || wanted.sensitive;
        if set.text_source == TextSource::CommandLine && is_secret {
            return refuse(format!("{subject} is sensitive, so its value must not be on a command line"), OTHER_WAYS);
        } else if set.text.is_none() && (own.is_none() || !set.has_flags()) {
            let empty = if is_secret { "" } else { " For an empty one, pass ''." };
            return refuse(format!("No value was given for {subject}"), &format!("{OTHER_WAYS}{empty}"));
        } else if let Some(own) = own.filter(|own| own.sensitive && own.is_expression() != wanted.is_expression()) {
            return Err(flag_is_fixed(own).into());
        } else if !is_verification && own.is_some_and(|own| self.may_be_stray_input(set, own, &wanted)) {
            return refuse(
                format!("There is text on standard input, which may not be meant as the value of {subject}"),
                "If it is, add --value-file -. To change only flags, give the command no input: </dev/null.",
            );
        }

        let value =
            wanted.value(&mut Budget::default()).map_err(|fault| wanted.invalid(&fault, self.comparison.masking))?;
        // Under a flag that the user may not know of, 1.20 would become 1.2, and 10-2 would become 8.
        let is_computed = matches!(value, Value::Number(_) | Value::Bool(_))
            && set.text.as_ref().is_some_and(|text| text.trim() != value.to_string());
        if is_computed && set.hcl.is_none() {
            return refuse(
                format!("{subject} is stored as HCL, which would not keep this value as it is typed"),
                "Pass --no-hcl to store it as text, or --hcl to have it evaluated.",
            );
        }
        if set.text.is_some() || set.hcl.is_some() {
            let expression = wanted.text.clone().filter(|_| wanted.hcl);
            let assignment = Assignment { expression, is_secret, ..Assignment::new(value, Origin::User) };
            self.check(&set.category, &Assignments::from([(set.key.clone(), assignment)]), plan);
        }
        match own {
            Some(own) if own.hcl == wanted.hcl && self.comparison.is_same_value(own, &wanted) == Some(true) => {
                (wanted.text, wanted.syntax) = (own.text.clone(), own.syntax);
            }
            Some(_) => {}
            None => plan.notes.extend(self.namesake(&set.key).map(|advice| {
                Diagnostic::warning(Code::Usage, format!("{subject} is new")).subject(&subject).help(advice)
            })),
        }
        self.write(own, wanted, plan);
        Ok(())
    }

    /// A command that changes flags is complete without input, and a loop over keys leaves keys on it.
    fn may_be_stray_input(&self, set: &Set, own: &Variable, wanted: &Variable) -> bool {
        let Some(text) = set.text.as_ref().filter(|_| set.text_source == TextSource::InheritedInput) else {
            return false;
        };
        let first_word = text.split([' ', '\t', '\n', ',', '=']).next();
        let changes_flags =
            (own.hcl, own.sensitive, &own.description) != (wanted.hcl, wanted.sensitive, &wanted.description);
        set.has_flags() && (changes_flags || self.own.iter().any(|other| Some(&*other.key) == first_word))
    }

    pub(super) fn unset(&self, category: &Category, key: &str, plan: &mut Plan) -> Result<()> {
        self.refuse_subject_as_key(category, key)?;
        let subject = category.subject(key);
        let Some(own) = self.own(category, key) else {
            let elsewhere = self.inherited(category, key).map(|(_, origin)| format!("Runs get it from {origin}."));
            let guess = did_you_mean(key, self.own.iter().map(|own| own.key.as_str()));
            let warning = Diagnostic::warning(Code::NotFound, format!("There is no {subject} in {}", self.target));
            plan.notes.push(warning.help_if(elsewhere.or(self.namesake(key)).or(guess)));
            return Ok(());
        };
        plan.delete_variable(&self.target, own, &self.comparison);
        plan.notes.extend(own.sensitive.then(|| {
            Diagnostic::warning(
                Code::ValueUnavailable,
                format!("{subject} is a secret, and cannot be recovered once deleted"),
            )
        }));
        Ok(())
    }

    /// For a key that one category lacks, a pointer to the other.
    fn namesake(&self, key: &str) -> Option<String> {
        let other = self.own.iter().find(|own| own.key == key)?;
        Some(format!("There is {}. --env chooses between the two.", other.subject()))
    }

    /// Our own output says `var.region`, so that is what people type.
    fn refuse_subject_as_key(&self, category: &Category, key: &str) -> Result<()> {
        let meant = match key.split_once('.').filter(|_| self.own(category, key).is_none()) {
            Some(("var", name)) => name.to_owned(),
            Some(("env", name)) => format!("{name} --env"),
            _ => return Ok(()),
        };
        Err(Diagnostic::error(Code::Usage, format!("{key} is not a key")).help(format!("Write it as {meant}")).into())
    }
}
