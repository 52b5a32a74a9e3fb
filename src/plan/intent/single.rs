//! Setting, deleting and renaming one variable.

use super::round::Round;
use super::store::Store;
use crate::format::sops::{Encrypted, is_ciphertext};
use crate::hcl::Budget;
use crate::hcl::scan::is_identifier;
use crate::model::capabilities::Syntax;
use crate::model::settings::Setting;
use crate::model::{
    Assignment, Category, Effective, Organization, Origin, Subject, Target, Variable, looks_secret,
};
use crate::plan::desired::{DesiredVariable, DesiredVariables};
use crate::remedy::Remedy;
use crate::text::did_you_mean;
use crate::{Code, Diagnostic, Result, Value};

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

/// A new key for a variable, whose text, flags and ID stay.
#[derive(Default)]
pub struct Rename {
    /// The key that it has.
    pub from: String,
    /// The key that it is to have.
    pub to: String,
    /// Its category.
    pub category: Category,
    /// Its value, which is needed only where it is a secret.
    pub secret: Option<String>,
}

impl Rename {
    /// A warning if nothing has the old key, if several secrets that may differ would get one value, or if the new
    /// key has a drawback.
    pub(super) fn warning(
        &self,
        targets: &[Target],
        organization: &Organization,
    ) -> Option<Diagnostic> {
        let [from, to] = [&self.from, &self.to].map(|key| self.category.subject(key));
        let copies: Vec<_> = targets
            .iter()
            .filter_map(|target| Variable::find(organization.variables_in(target), &from))
            .collect();
        let secrets = copies.iter().filter(|old| old.sensitive).count();
        let loses_its_mask = |old: &&Variable| {
            old.text
                .as_ref()
                .is_some_and(|text| looks_secret(&from.key, text) && !looks_secret(&to.key, text))
        };
        if copies.is_empty() {
            let summary = format!("There is no {from} to rename, and {to} exists already");
            Some(Diagnostic::warning(Code::NotFound, summary))
        } else if secrets > 1 && self.secret.is_some() {
            let summary = format!(
                "{from} is a secret in {secrets} places, and all of them get the one value that was given"
            );
            Some(
                Diagnostic::warning(Code::ValueUnavailable, summary)
                    .help("If they differ, rename it in one place at a time."),
            )
        } else if copies.iter().any(loses_its_mask) {
            let summary = format!(
                "{from} is masked because of its key. As {to}, its value will be shown and exported"
            );
            Some(
                Diagnostic::warning(Code::ReadableSecret, summary)
                    .help("If it is a secret, mark it sensitive."),
            )
        } else if self.category == Category::Terraform && !is_identifier(&self.to) {
            let summary = format!("No module can declare a variable named \"{}\"", self.to);
            Some(Diagnostic::warning(Code::Usage, summary))
        } else {
            None
        }
    }
}

fn refuse_ciphertext(subject: &Subject, text: Option<&str>) -> Result<()> {
    if text.is_some_and(|text| is_ciphertext(text) || Encrypted::recognise(text).is_some()) {
        let summary = format!("The value for {subject} is still encrypted with SOPS");
        return Err(Diagnostic::error(Code::Usage, summary)
            .subject(subject)
            .help("Pass it through `sops --decrypt`.")
            .into());
    }
    Ok(())
}

impl Set {
    fn has_flags(&self) -> bool {
        self.hcl.is_some() || self.description.is_some() || self.sensitive
    }

    fn applied_to(&self, base: &Variable) -> Variable {
        Variable {
            text: self.text.clone().or(base.text.clone()),
            hcl: self.hcl.unwrap_or(base.hcl),
            sensitive: self.sensitive || base.sensitive,
            description: self.description.clone().unwrap_or(base.description.clone()),
            // New text is meant as it is typed, however this server has to be given it.
            syntax: if self.text.is_some() {
                Syntax::ByFlag
            } else {
                base.syntax
            },
            ..base.clone()
        }
    }
}

impl Store<'_> {
    pub(super) fn set(
        &self,
        set: &Set,
        secret_in: Option<&Target>,
        round: Round,
        notes: &mut Vec<Diagnostic>,
    ) -> Result<DesiredVariables> {
        let subject = set.category.subject(&set.key);
        self.refuse_subject_as_key(&subject)?;
        let own = self.own(&subject);
        let is_secret = self.comparison.masking.is_declared(&set.category, &set.key)
            || self.holds_secret(&subject)
            || secret_in.is_some();
        let fresh = Variable {
            key: set.key.clone(),
            category: set.category.clone(),
            sensitive: is_secret,
            ..Variable::default()
        };
        let mut wanted = set.applied_to(own.unwrap_or(&fresh));

        let refuse = |summary: String| Diagnostic::error(Code::Usage, summary).subject(&subject);
        refuse_ciphertext(&subject, set.text.as_deref())?;
        let is_secret = is_secret || wanted.sensitive;
        if set.text_source == TextSource::CommandLine && is_secret {
            let problem = refuse(format!(
                "{subject} is sensitive, so its value must not be on a command line"
            ));
            return Err(problem.remedy(Remedy::GiveValuePrivately).into());
        }
        if set.text.is_none() && (own.is_none() || !set.has_flags()) {
            let problem = refuse(format!("No value was given for {subject}"))
                .remedy(Remedy::GiveValuePrivately);
            return Err(if is_secret {
                problem
            } else {
                problem.remedy(Remedy::GiveEmptyValue)
            }
            .into());
        }
        let changes_fixed_flag =
            own.is_some_and(|own| own.sensitive && own.is_expression() != wanted.is_expression());
        if round == Round::Writing
            && !changes_fixed_flag
            && own.is_some_and(|own| self.may_be_stray_input(set, own, &wanted))
        {
            let problem = refuse(format!(
                "There is text on standard input, which may not be meant as the value of {subject}"
            ));
            return Err(problem.remedy(Remedy::NameValueSource).into());
        }

        if let Some(place) = secret_in
            && set.text.is_some()
            && !wanted.sensitive
        {
            wanted.sensitive = true;
            let summary =
                format!("{subject} becomes sensitive here, since it is a secret in {place}");
            notes.push(
                Diagnostic::note(Code::ReadableSecret, summary)
                    .subject(&subject)
                    .source(self.target),
            );
        }
        let value = wanted
            .value(&mut Budget::default())
            .map_err(|fault| wanted.invalid(&fault, self.comparison.masking))?;
        // Under a flag that the user may not know of, 1.20 would become 1.2, and 10-2 would become 8.
        let is_computed = matches!(value, Value::Number(_) | Value::Bool(_))
            && set
                .text
                .as_ref()
                .is_some_and(|text| text.trim() != value.to_string());
        if is_computed && set.hcl.is_none() {
            let problem = refuse(format!(
                "{subject} is stored as HCL, which would not keep this value as it is typed"
            ));
            return Err(problem.remedy(Remedy::ChooseHclFlag).into());
        }
        // With a module, its declared type decides.
        if self.module.is_none()
            && set.hcl.is_none()
            && own.is_none()
            && wanted.holds_collection_as_text()
        {
            let problem = refuse(format!(
                "The value looks like a list or a map, but the new {subject} would be a string"
            ));
            return Err(problem.remedy(Remedy::ChooseHclFlag).into());
        }
        let mut assignment = None;
        if set.category == Category::Terraform && (set.text.is_some() || set.hcl.is_some()) {
            let expression = if wanted.hcl {
                wanted.text.clone()
            } else {
                None
            };
            assignment = Some(Box::new(Assignment {
                expression,
                is_secret,
                ..Assignment::new(value, Origin::User)
            }));
        }
        match own {
            Some(own) if own.hcl == wanted.hcl && self.means_the_same(own, &wanted) => {
                (wanted.text, wanted.syntax) = (own.text.clone(), own.syntax);
            }
            Some(_) => {}
            None => {
                let warning =
                    Diagnostic::warning(Code::Usage, format!("{subject} is new")).subject(&subject);
                if Setting::named(&set.key).is_some() && set.key.contains('-') {
                    notes.push(warning.remedy(Remedy::MeanTheSetting));
                } else {
                    notes.extend(self.point_to_namesake(&set.key, warning));
                }
            }
        }
        Ok([(
            subject,
            DesiredVariable::Given {
                variable: wanted,
                assignment,
            },
        )]
        .into())
    }

    /// A command that changes flags is complete without input, and a loop over keys leaves keys on it.
    fn may_be_stray_input(&self, set: &Set, own: &Variable, wanted: &Variable) -> bool {
        let (Some(text), TextSource::InheritedInput) = (&set.text, set.text_source) else {
            return false;
        };
        let first_word = text.split([' ', '\t', '\n', ',', '=']).next();
        let changes_flags = (own.hcl, own.sensitive, &own.description)
            != (wanted.hcl, wanted.sensitive, &wanted.description);
        set.has_flags()
            && (changes_flags || self.own.iter().any(|other| Some(&*other.key) == first_word))
    }

    pub(super) fn unset(
        &self,
        subject: Subject,
        notes: &mut Vec<Diagnostic>,
    ) -> Result<DesiredVariables> {
        self.refuse_subject_as_key(&subject)?;
        if self.own(&subject).is_none() {
            let warning = Diagnostic::warning(
                Code::NotFound,
                format!("There is no {subject} in {}", self.target),
            );
            let guess = did_you_mean(&subject.key, self.own.iter().map(|own| own.key.as_str()));
            notes.push(
                match Effective::inherited(&self.effective, &subject, self.module) {
                    Some((_, holder)) => warning.help(format!(
                        "Runs get it from {}.",
                        holder.describe_as_source_of(&subject)
                    )),
                    None => self
                        .point_to_namesake(&subject.key, warning.clone())
                        .unwrap_or(warning.help_if(guess)),
                },
            );
        }
        Ok([(subject, DesiredVariable::Absent)].into())
    }

    pub(super) fn rename(&self, rename: &Rename) -> Result<DesiredVariables> {
        let [from, to] = [&rename.from, &rename.to].map(|key| rename.category.subject(key));
        self.refuse_subject_as_key(&to)?;
        refuse_ciphertext(&to, rename.secret.as_deref())?;
        if from == to {
            return Err(
                Diagnostic::error(Code::Usage, format!("{from} has that key already")).into(),
            );
        }
        let value = rename.secret.clone();
        Ok([(to, DesiredVariable::Renamed { from, value })].into())
    }

    /// For a key that one category lacks, and the other has.
    fn point_to_namesake(&self, key: &str, warning: Diagnostic) -> Option<Diagnostic> {
        let other = self.own.iter().find(|own| own.key == key)?;
        Some(
            warning
                .help(format!("There is {}.", other.subject()))
                .remedy(Remedy::ChooseCategory),
        )
    }

    /// Our own output says `var.region`, so that is what people type.
    fn refuse_subject_as_key(&self, subject: &Subject) -> Result<()> {
        let remedy = match subject.key.split_once('.') {
            _ if self.own(subject).is_some() => return Ok(()),
            Some((prefix @ ("var" | "env"), key)) => Remedy::WriteKeyAs {
                key: key.to_owned(),
                is_env: prefix == "env",
            },
            _ => return Ok(()),
        };
        Err(
            Diagnostic::error(Code::Usage, format!("{} is not a key", subject.key))
                .remedy(remedy)
                .into(),
        )
    }
}
