//! Having the user's own Terraform judge a module's `validation` blocks.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use super::Session;
use crate::hcl::Budget;
use crate::local::engine::{self, Complaint};
use crate::model::validation::{Validation, variables_in};
use crate::model::{Assignment, Assignments, Category, Masking, Module, Origin, tf_var};
use crate::plan::{Action, Plan};
use crate::{Code, Diagnostic, Error, Result, Value};

/// What follows a block's own message. A line number of our file comes next.
const CHECKED_BY: &str = "\n\nThis was checked by the validation rule at main.tf:";
const MESSAGE_LEFT_OUT: &str =
    "Its message is not shown, since it needs more than known, unmasked variables.";

/// The values that a module sees, after conversion and defaults.
struct Seen<'a> {
    module: &'a Module,
    given: &'a Assignments,
    masking: &'a Masking,
}

/// A rule that can be evaluated.
struct Trial<'a> {
    key: &'a str,
    rule: &'a Validation,
    /// Whether Terraform's account of a failed evaluation could quote a masked value.
    is_masked: bool,
    shows_message: bool,
    /// Where it stands in the file that Terraform is given.
    lines: Range<usize>,
}

/// An error for each broken rule, and a warning for each that was not evaluated.
/// Only rules that use a variable which `is_concerned` takes are looked at.
pub(super) fn validate(
    session: &Session,
    module: &Module,
    given: &Assignments,
    is_concerned: impl Fn(&str) -> bool,
) -> Result<Vec<Diagnostic>> {
    let seen = Seen {
        module,
        given,
        masking: &session.masking()?,
    };
    let (mut findings, mut trials, mut values) = (Vec::new(), Vec::new(), BTreeMap::new());
    for (key, declaration) in &module.declarations {
        for rule in &declaration.validations {
            let used = variables_in(&rule.condition);
            if !is_concerned(key) && !used.iter().flatten().any(|other| is_concerned(other)) {
                continue;
            }
            match used
                .and_then(|used| seen.values(used.into_iter().chain([key.as_str()]).collect()))
            {
                Ok(needed) => trials.push(seen.trial(key, rule, needed, &mut values)),
                Err(need) => findings.push(not_evaluated(key, rule, &format!("It needs {need}."))),
            }
        }
    }

    // One broken rule keeps Terraform from the rules that depend on its variable, so those get another turn.
    while !trials.is_empty() {
        let configuration = configuration(module, &values, &mut trials);
        let Some(complaints) = engine::plan(
            &configuration,
            &values,
            session.workdir.directory.tool,
            &session.workdir.environment,
        )?
        else {
            let reason = "That takes terraform or tofu, and neither could be run.";
            findings.extend(
                trials
                    .iter()
                    .map(|trial| not_evaluated(trial.key, trial.rule, reason)),
            );
            break;
        };
        let (before, mut rest) = (trials.len(), Vec::new());
        for trial in trials {
            match complaints
                .iter()
                .find(|complaint| trial.is_subject_of(complaint))
            {
                Some(complaint) => findings.push(trial.verdict(complaint, &seen)),
                None => rest.push(trial),
            }
        }
        if rest.len() == before {
            if let Some(complaint) = complaints.first() {
                let reason = format!("Terraform stopped before it: {}.", complaint.summary);
                findings.extend(
                    rest.iter()
                        .map(|trial| not_evaluated(trial.key, trial.rule, &reason)),
                );
            }
            break;
        }
        trials = rest;
    }
    Ok(findings)
}

impl<'a> Seen<'a> {
    fn value(&self, key: &str) -> Option<Value> {
        let declaration = self.module.declarations.get(key)?;
        let assignment = self.given.get(key).or(self.module.auto_values.get(key));
        let value = assignment
            .map(|assignment| &assignment.value)
            .or(declaration.default.as_ref())?;
        value.is_known().then(|| declaration.finish(value).ok())?
    }

    /// The value of each key, or else what is lacking.
    fn values(&self, keys: BTreeSet<&str>) -> Result<BTreeMap<String, Value>, String> {
        let pair = |key: &str| match self.value(key) {
            Some(value) => Ok((key.to_owned(), value)),
            None => Err(format!("var.{key}, which has no known, valid value")),
        };
        keys.into_iter().map(pair).collect()
    }

    fn masks_any(&self, values: &BTreeMap<String, Value>) -> bool {
        values.iter().any(|(key, value)| {
            self.given
                .get(key)
                .is_some_and(|assignment| assignment.is_secret)
                || self.masking.hides_value(&Category::Terraform, key, value)
        })
    }

    /// Adds what the trial needs to `values`.
    fn trial(
        &self,
        key: &'a str,
        rule: &'a Validation,
        needed: BTreeMap<String, Value>,
        values: &mut BTreeMap<String, Value>,
    ) -> Trial<'a> {
        let quoted = variables_in(&rule.error_message)
            .and_then(|keys| self.values(keys))
            .ok();
        let quoted = quoted.filter(|quoted| !self.masks_any(quoted));
        let trial = Trial {
            key,
            rule,
            is_masked: self.masks_any(&needed),
            shows_message: quoted.is_some(),
            lines: 0..0,
        };
        values.extend(needed.into_iter().chain(quoted.into_iter().flatten()));
        trial
    }
}

/// The `variable` blocks for `values`, with only the rules on trial. Tells each trial its lines.
fn configuration(
    module: &Module,
    values: &BTreeMap<String, Value>,
    trials: &mut [Trial],
) -> String {
    let mut lines = Vec::new();
    let mut write = |text: &str| {
        lines.extend(text.lines().map(str::to_owned));
        lines.len() + 1
    };
    for key in values.keys() {
        let declaration = &module.declarations[key];
        let ty = declaration.type_expression.as_deref().unwrap_or("any");
        let mut next = write(&format!(
            "variable \"{key}\" {{\ntype = {ty}\nsensitive = {}",
            declaration.sensitive
        ));
        for trial in trials.iter_mut().filter(|trial| trial.key == key) {
            let Validation {
                condition,
                error_message,
                ..
            } = trial.rule;
            let message = if trial.shows_message {
                error_message
            } else {
                &format!("\"{MESSAGE_LEFT_OUT}\"")
            };
            trial.lines = next..write(&format!(
                "validation {{\ncondition = {condition}\nerror_message = {message}\n}}"
            ));
            next = trial.lines.end;
        }
        write("}");
    }
    lines.join("\n") + "\n"
}

impl Trial<'_> {
    fn is_subject_of(&self, complaint: &Complaint) -> bool {
        let line = match complaint.detail.rsplit_once(CHECKED_BY) {
            Some((_, place)) => place.split(',').next().and_then(|line| line.parse().ok()),
            None => complaint.range.as_ref().map(|range| range.start.line),
        };
        line.is_some_and(|line| self.lines.contains(&line))
    }

    fn verdict(&self, complaint: &Complaint, seen: &Seen) -> Diagnostic {
        let Complaint {
            summary, detail, ..
        } = complaint;
        let detail = match detail.rsplit_once(CHECKED_BY) {
            Some((message, _)) => message.trim().to_owned(),
            // This binary is older than the module, or the module needs the other tool.
            None if summary.starts_with("Call to unknown function")
                || summary.starts_with("Invalid reference") =>
            {
                return not_evaluated(
                    self.key,
                    self.rule,
                    &format!("The Terraform here cannot: {detail}"),
                );
            }
            None if self.is_masked => format!("{summary}."),
            None => format!("{summary}: {detail}"),
        };
        let subject = Category::Terraform.subject(self.key);
        let assignment = seen
            .given
            .get(self.key)
            .or(seen.module.auto_values.get(self.key));
        Diagnostic::error(
            Code::Validation,
            format!(
                "{subject} breaks the validation rule at {}",
                self.rule.place
            ),
        )
        .subject(subject)
        .source(assignment.map_or("its default".to_owned(), |assignment| {
            assignment.origin.to_string()
        }))
        .detail(detail)
    }
}

fn not_evaluated(key: &str, rule: &Validation, reason: &str) -> Diagnostic {
    let subject = Category::Terraform.subject(key);
    Diagnostic::warning(
        Code::NotEvaluated,
        format!("A validation rule of {subject} was not evaluated"),
    )
    .subject(subject)
    .source(&rule.place)
    .detail(reason)
}

/// What the module's `validation` blocks say to the values that `plan` would write over `current`.
pub(super) fn validate_writes(
    session: &Session,
    plan: &Plan,
    current: Assignments,
) -> Result<Vec<Diagnostic>> {
    let Some(module) = session
        .workdir
        .module()?
        .filter(|module| module.has_validations())
    else {
        return Ok(Vec::new());
    };
    let mut written = Assignments::new();
    for step in &plan.steps {
        let variable = match &step.action {
            Action::CreateVariable(after) => after,
            Action::UpdateVariable { before, after }
                if (&before.key, &before.text, before.hcl)
                    != (&after.key, &after.text, after.hcl) =>
            {
                after
            }
            _ => continue,
        };
        let (key, value) = match (
            &variable.category,
            tf_var::key(&variable.key),
            &variable.text,
        ) {
            (Category::Terraform, _, Some(_)) => {
                (&*variable.key, variable.value(&mut Budget::default()).ok())
            }
            (Category::Env, Some(key), Some(text)) => {
                (key, session.workdir.read_given(key, text).ok())
            }
            _ => continue,
        };
        let assignment = value.map(|value| Assignment::new(value, Origin::User));
        written.extend(assignment.map(|plain| {
            (
                key.to_owned(),
                Assignment {
                    is_secret: variable.sensitive || variable.is_secret,
                    ..plain
                },
            )
        }));
    }
    let values = current.into_iter().chain(written.clone()).collect();
    Error::check(validate(session, module, &values, |key| {
        written.contains_key(key)
    })?)
}
