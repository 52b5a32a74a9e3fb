//! Checking workspaces against rules.

use std::collections::HashMap;

use super::supplies::{Supplies, Supply};
use super::{Finding, Level};
use crate::Code;
use crate::diff::{Change, Comparison, means_the_same, plain};
use crate::format::rules::{Allowed, Rule, Rules, VariableRule};
use crate::hcl::Budget;
use crate::model::version::Constraint;
use crate::model::{
    Organization, Subject, Target, Topic, Variable, Workspace, glob_matches, matches_any,
};
use crate::value::{Type, Value};

/// A set's value that is longer than this is shown for the first workspace only.
const REPEATED_BYTES: usize = 4096;

pub(super) fn check(
    organization: &Organization,
    rules: &Rules,
    comparison: &Comparison,
) -> Vec<Finding> {
    let mut findings = Vec::new();
    for rule in &rules.0 {
        let mut selected = organization
            .workspaces
            .values()
            .filter(|workspace| rule.selects(workspace))
            .peekable();
        let unused = |why: &str| {
            Finding::new(
                Level::Hint,
                Code::RuleUnused,
                &Target::Rule(rule.name.clone()),
                why.to_owned(),
            )
        };
        if selected.peek().is_none() {
            findings.push(unused("It selects no workspace"));
        } else if rule.checks_nothing() {
            findings.push(unused("It checks nothing"));
        }
        let mut judged = HashMap::new();
        for workspace in selected {
            let mut inspection = Inspection {
                rule,
                target: Target::Workspace(workspace.name.clone()),
                comparison,
                findings: &mut findings,
                judged: &mut judged,
            };
            inspection.sets(organization, workspace);
            inspection.settings(workspace);
            if !rule.variables.is_empty() {
                comparison.renew();
                let effective = organization.effective(workspace);
                for variables in &rule.variables {
                    let files = organization.server.precedence.files;
                    let supplies = Supplies::of(&variables.category, &effective, files);
                    inspection.variables(variables, &supplies);
                }
            }
        }
    }
    findings
}

struct Inspection<'a> {
    rule: &'a Rule,
    target: Target,
    comparison: &'a Comparison<'a>,
    findings: &'a mut Vec<Finding>,
    /// The verdicts on sets' large values, by the addresses of what is allowed and of the stored variable.
    judged: &'a mut HashMap<(usize, usize), Verdict>,
}

#[derive(Clone, Copy)]
enum Verdict {
    Passes,
    Fails,
    CannotTell,
}

impl Inspection<'_> {
    fn report(&mut self, code: Code, topic: Topic, summary: String) -> &mut Finding {
        let level = if code == Code::RuleUnverifiable {
            Level::Hint
        } else {
            Level::Finding
        };
        let summary = format!("{summary} (rule \"{}\")", self.rule.name);
        self.findings
            .push_mut(Finding::new(level, code, &self.target, summary).about(topic))
    }

    fn sets(&mut self, organization: &Organization, workspace: &Workspace) {
        for name in &self.rule.sets {
            let applies = organization
                .sets
                .iter()
                .any(|set| set.name.name == *name && set.applies_to(workspace));
            if !applies {
                let summary = format!("The set \"{name}\" should apply");
                self.report(Code::RuleSet, Topic::Whole, summary).name = Some(name.clone());
            }
        }
    }

    fn settings(&mut self, workspace: &Workspace) {
        for (setting, allowed) in &self.rule.settings {
            let (name, found) = (setting.name, plain(workspace.settings.get(setting.name)));
            let topic = Topic::Setting(name.to_owned());
            if workspace.settings.hides_inherited(setting) {
                let summary =
                    format!("{name} is inherited, and a folder does not say what that comes to");
                self.report(Code::RuleUnverifiable, topic, summary);
                continue;
            }
            match judge_setting(allowed, &found) {
                Verdict::Passes => {}
                Verdict::CannotTell => {
                    let summary = format!("{name} is {found}, which names no version to check");
                    self.report(Code::RuleUnverifiable, topic, summary);
                }
                Verdict::Fails => {
                    let summary = format!("{name} should be {allowed}");
                    self.report(Code::RuleSetting, topic, summary).changes =
                        vec![Change::new(name, Some(allowed.as_written()), Some(found))];
                }
            }
        }
    }

    fn variables(&mut self, rule: &VariableRule, supplies: &Supplies) {
        let topic = |key: &str| Topic::Variable(rule.category.subject(key));
        for glob in &rule.required {
            if !supplies.by_key.keys().any(|key| glob_matches(glob, key)) {
                let summary = format!("{} is required", rule.category.subject(glob));
                self.report(Code::RuleRequired, topic(glob), summary);
            }
        }
        for (key, sources) in &supplies.by_key {
            let subject = rule.category.subject(key);
            if matches_any(&rule.forbidden, key) {
                let summary = format!("{subject} is forbidden, but comes from {}", sources[0]);
                self.report(Code::RuleForbidden, topic(key), summary);
            }
            if matches_any(&rule.sensitive, key) {
                // A hidden copy can be read just as well as the winner.
                for readable in sources.iter().filter(|source| source.is_readable()) {
                    let summary = format!("{subject} should be sensitive in {readable}");
                    self.report(Code::RuleSensitive, topic(key), summary);
                }
            }
        }
        for (key, allowed) in &rule.values {
            let found = supplies.by_key.get(key).map(|sources| &sources[0]);
            self.value(rule.category.subject(key), allowed, found);
        }
        if !rule.forbidden.is_empty() || !rule.values.is_empty() {
            for subject in &supplies.unread {
                let summary = format!("{subject} may set variables that cannot be checked");
                self.report(
                    Code::RuleUnverifiable,
                    Topic::Variable(subject.clone()),
                    summary,
                );
            }
        }
    }

    fn value(&mut self, subject: Subject, allowed: &Allowed, supply: Option<&Supply>) {
        let topic = Topic::Variable(subject.clone());
        let found = supply.map(|supply| &*supply.variable);
        let shared = supply
            .and_then(Supply::in_a_set)
            .filter(|stored| stored.size() > REPEATED_BYTES);
        let case = shared.map(|stored| (std::ptr::from_ref(allowed).addr(), stored.address()));
        let earlier = case.and_then(|case| self.judged.get(&case).copied());
        let verdict = earlier.unwrap_or_else(|| self.judge_variable(allowed, found));
        self.judged.extend(case.map(|case| (case, verdict)));

        let unexpected = format!("{subject} does not have the expected value");
        match verdict {
            Verdict::Passes => {}
            Verdict::CannotTell => {
                let summary = format!("{subject} cannot be read, so its value is not checked");
                self.report(Code::RuleUnverifiable, topic, summary);
            }
            Verdict::Fails if earlier.is_some() => {
                self.report(Code::RuleValue, topic, unexpected);
            }
            Verdict::Fails => {
                let expected = comparable(&subject, &allowed.as_written(), found);
                let mut changes = self.comparison.value(Some(&expected), found);
                if allowed.is_choice && !changes.iter().any(|change| change.masked) {
                    let whole = self.comparison.value(None, found).pop();
                    let found = whole.and_then(|change| change.after);
                    changes = vec![Change::new(&subject, Some(allowed.as_written()), found)];
                }
                self.report(Code::RuleValue, topic, unexpected).changes = changes;
            }
        }
    }

    fn judge_variable(&self, allowed: &Allowed, found: Option<&Variable>) -> Verdict {
        let Some(found) = found else {
            return Verdict::of(allowed.is_choice && allowed.values.iter().any(Value::is_null));
        };
        if found.text.is_none() {
            return Verdict::CannotTell;
        }
        let is_equal = |value: &Value| {
            let expected = comparable(&found.subject(), value, Some(found));
            self.comparison.is_same_value(&expected, found) == Some(true)
        };
        let matches_a_glob = || {
            let value = found.value(&mut Budget::default());
            value.is_ok_and(|value| allowed.has_glob_for(&value))
        };
        Verdict::of(allowed.values.iter().any(is_equal) || matches_a_glob())
    }
}

fn judge_setting(allowed: &Allowed, found: &Value) -> Verdict {
    let is_equal = |value| means_the_same(value, found);
    if allowed.values.iter().any(is_equal) || allowed.has_glob_for(found) {
        return Verdict::Passes;
    }
    if allowed.constraints.is_empty() {
        return Verdict::Fails;
    }
    match found.as_str().and_then(Constraint::parse) {
        Some(stored) => {
            Verdict::of(stored.is_within(&allowed.constraints.iter().collect::<Vec<_>>()))
        }
        None if allowed.is_exact_version() => Verdict::Fails,
        None => Verdict::CannotTell,
    }
}

impl Verdict {
    fn of(passes: bool) -> Self {
        if passes { Self::Passes } else { Self::Fails }
    }
}

/// A rule's `3` is met by a stored `"3"`, since Terraform converts between them.
fn comparable(subject: &Subject, expected: &Value, found: Option<&Variable>) -> Variable {
    let converted = found
        .and_then(|found| found.value(&mut Budget::default()).ok())
        .map(|found| found.ty())
        .filter(Type::is_primitive)
        .and_then(|ty| expected.convert(&ty).ok());
    Variable::holding(
        &subject.category,
        &subject.key,
        converted.as_ref().unwrap_or(expected),
    )
}
