//! Gathering what a remote run's variables come from, stored arguments and their files included.

use std::collections::BTreeMap;

use crate::limits::WORKSPACE_BYTES;
use crate::local::module_files;
use crate::model::arguments::{Argument, STORED_ARGUMENTS, split_words};
use crate::model::{
    Assignment, Assignments, Candidate, Category, Effective, Fetched, Inputs, KeyFilter, Masking,
    Module, Origin, Sources, Variable,
};
use crate::remedy::Remedy;
use crate::{Code, Diagnostic, Error, Result, Value};

/// Looks up what the user gives for a withheld env variable.
pub(crate) type GivenEnv<'a> = &'a dyn Fn(&str) -> Option<String>;

impl Fetched {
    /// The Terraform variables, evaluated. A withheld secret is a [`Value::Unknown`].
    ///
    /// With a `module`, it also has what a run gets for the declared variables from a stored `TF_VAR_x`, from stored
    /// `-var` and `-var-file` arguments, and from the server itself.
    /// Fails with a diagnostic for each invalid expression, and for stored arguments that cannot be read.
    pub fn values(&self, module: Option<&Module>) -> Result<BTreeMap<String, Value>> {
        self.require_within_limit(&KeyFilter::default())?;
        let inputs = self.inputs(module, &Masking::new(module, false), &|_| None);
        Error::check(inputs.invalid.into_values().chain(inputs.gaps).collect())?;
        Ok(inputs
            .values
            .into_iter()
            .map(|(key, assignment)| (key, assignment.value))
            .collect())
    }

    /// Evaluated, values take many times their size.
    pub(crate) fn require_within_limit(&self, filter: &KeyFilter) -> Result<()> {
        let taken = self
            .winners()
            .filter(|variable| filter.admits(&variable.key));
        if taken.map(Variable::size).sum::<usize>() <= WORKSPACE_BYTES {
            return Ok(());
        }
        let summary = format!(
            "The values of {} pass the limit of {} MiB in all",
            self.location,
            WORKSPACE_BYTES >> 20
        );
        Err(Diagnostic::error(Code::Limit, summary)
            .remedy(Remedy::PullInParts)
            .into())
    }

    pub(crate) fn inputs(
        &self,
        module: Option<&Module>,
        masking: &Masking,
        given: GivenEnv,
    ) -> Inputs {
        self.inputs_where(module, masking, given, |_| true)
    }

    /// A stored variable is evaluated only if `is_wanted` takes its key, or something else competes for that key.
    pub(crate) fn inputs_where(
        &self,
        module: Option<&Module>,
        masking: &Masking,
        given: GivenEnv,
        is_wanted: impl Fn(&str) -> bool,
    ) -> Inputs {
        let mut effective = self.effective();
        let injected = self.injected(&effective);
        let StoredArguments {
            values: arguments,
            gaps,
        } = StoredArguments::read(&effective, module, given);
        effective.retain(|rivals| {
            let key = &rivals.winner.variable.key;
            is_wanted(key) || arguments.contains_key(key) || injected.contains_key(key)
        });
        let sources = Sources {
            effective: &effective,
            files: self.server.precedence.files,
            module,
            arguments,
            injected,
        };
        Inputs {
            gaps,
            ..sources.resolve(masking)
        }
    }
}

#[derive(Default)]
struct StoredArguments {
    values: Assignments,
    gaps: Vec<Diagnostic>,
}

impl StoredArguments {
    fn read(effective: &[Effective], module: Option<&Module>, given: GivenEnv) -> Self {
        let Some(module) = module else {
            return Self {
                gaps: unread_arguments(effective).into_iter().collect(),
                ..Self::default()
            };
        };
        let mut read = Self::default();
        for stored in holders(effective) {
            let (name, subject) = (&stored.variable.key, stored.variable.subject());
            let Some(text) = stored.variable.text.clone().or_else(|| given(name)) else {
                let problem = Diagnostic::error(
                    Code::ValueUnavailable,
                    format!("{subject} is withheld"),
                )
                .detail("It may hold -var or -var-file arguments, which would change any value.")
                .help(format!("Export {name} with the same text."))
                .remedy(Remedy::SupplyToRun);
                read.gaps
                    .push(problem.subject(subject).source(stored.origin()));
                continue;
            };
            if stored.variable.text.is_none() {
                let note = Diagnostic::note(
                    Code::ValueUnavailable,
                    format!("{subject} is sensitive, so the text that you gave for it is used"),
                );
                read.gaps
                    .push(note.help("If the stored text has other -var or -var-file arguments, the values are wrong."));
            }
            let Some(words) = split_words(&text) else {
                let problem = Diagnostic::error(
                    Code::InvalidExpression,
                    format!("Terraform cannot split {subject}"),
                )
                .help("Close each quote, and put parentheses inside quotes.");
                read.gaps
                    .push(problem.subject(subject).source(stored.origin()));
                continue;
            };
            for argument in Argument::parse_all(words) {
                if let Err(error) = read.apply(&argument, &stored, module) {
                    read.gaps.extend(error);
                }
            }
        }
        read
    }

    fn apply(&mut self, argument: &Argument, stored: &Candidate, module: &Module) -> Result<()> {
        let holder = format!("{} in {}", stored.variable.subject(), stored.origin());
        let origin = |from: String| Origin::Argument {
            from,
            stored_in: holder.clone(),
        };
        match argument {
            Argument::Variable { key, text } => {
                let subject = Category::Terraform.subject(key);
                let Some(declaration) = module.declarations.get(key) else {
                    let summary =
                        format!("A stored -var sets {subject}, which the module does not declare");
                    let problem = Diagnostic::error(Code::Undeclared, summary)
                        .subject(subject)
                        .source(holder);
                    return Err(problem
                        .help("That fails every run. Declare it, or take the argument out.")
                        .into());
                };
                let value = declaration.read_text(text).map_err(|fault| {
                    fault
                        .explain(Diagnostic::invalid_expression(subject), text)
                        .source(&holder)
                })?;
                let is_secret = stored.variable.sensitive;
                self.values.insert(
                    key.clone(),
                    Assignment {
                        is_secret,
                        ..Assignment::new(value, origin("-var".into()))
                    },
                );
            }
            Argument::File(path) => {
                for (key, filed) in module_files::read_stored_argument(module, path, &holder)? {
                    self.values.insert(
                        key,
                        Assignment {
                            origin: origin(filed.origin.to_string()),
                            ..filed
                        },
                    );
                }
            }
            Argument::Malformed => {
                let problem = Diagnostic::error(
                    Code::InvalidExpression,
                    "A stored -var lacks NAME=VALUE, or a -var-file its path",
                );
                return Err(problem
                    .source(holder)
                    .help("That fails every run. Complete it, or take it out.")
                    .into());
            }
            Argument::Other => {}
        }
        Ok(())
    }
}

fn holders<'a>(effective: &[Effective<'a>]) -> impl Iterator<Item = Candidate<'a>> {
    STORED_ARGUMENTS
        .into_iter()
        .filter_map(|name| Some(Effective::find(effective, &Category::Env, name)?.winner))
}

/// The arguments in a stored env variable. `None` if it is withheld or malformed.
pub(super) fn arguments_in(stored: &Candidate) -> Option<Vec<Argument>> {
    split_words(stored.variable.text.as_ref()?).map(Argument::parse_all)
}

/// A warning if stored arguments may set variables, for where there is no module to read them by.
pub(crate) fn unread_arguments(effective: &[Effective]) -> Option<Diagnostic> {
    let sets_variables = |arguments: Vec<Argument>| {
        arguments
            .iter()
            .any(|argument| *argument != Argument::Other)
    };
    let stored =
        holders(effective).find(|stored| arguments_in(stored).is_none_or(sets_variables))?;
    let subject = stored.variable.subject();
    let warning = Diagnostic::warning(Code::LeftOut, "The values may be incomplete")
        .detail(format!(
            "{subject} may give a run other values, with -var or -var-file."
        ))
        .help("Those are read for one workspace, in its module's directory.  Work there.")
        .remedy(Remedy::WorkInModule);
    Some(warning.subject(subject))
}
