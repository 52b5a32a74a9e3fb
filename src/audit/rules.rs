//! Holding workspaces against rules. Variables are judged as a run would get them, sets included.

use super::{Finding, Level};
use crate::Code;
use crate::diff::{Change, Comparison, means_the_same, plain};
use crate::format::rules::{Rule, Rules, VariableRule};
use crate::hcl::Budget;
use crate::model::{Effective, Organization, Target, Variable, Workspace, glob_matches};
use crate::value::{Type, Value};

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
        if selected.peek().is_none() {
            findings.push(Finding::new(
                Level::Hint,
                Code::RuleUnused,
                &Target::Rule(rule.name.clone()),
                "It selects no workspace".into(),
            ));
        }
        for workspace in selected {
            let mut inspection = Inspection {
                rule,
                target: Target::Workspace(workspace.name.clone()),
                comparison,
                findings: &mut findings,
            };
            inspection.settings_and_sets(organization, workspace);
            if !rule.variables.is_empty() {
                comparison.renew();
                let effective = organization.effective(workspace);
                for variables in &rule.variables {
                    inspection.variables(variables, &effective);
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
}

impl Inspection<'_> {
    fn report(&mut self, code: Code, name: &str, summary: String, changes: Vec<Change>) {
        let level = if code == Code::RuleUnverifiable {
            Level::Hint
        } else {
            Level::Finding
        };
        self.findings.push(
            Finding::new(
                level,
                code,
                &self.target,
                format!("{summary} (rule \"{}\")", self.rule.name),
            )
            .about(name)
            .showing(changes),
        );
    }

    fn settings_and_sets(&mut self, organization: &Organization, workspace: &Workspace) {
        for (setting, expected) in &self.rule.settings {
            let found = plain(workspace.settings.get(setting.name));
            if !means_the_same(expected, &found) {
                let change = Change::new(setting.name, Some(expected.clone()), Some(found));
                self.report(
                    Code::RuleSetting,
                    setting.name,
                    format!("{} should be {expected}", setting.name),
                    vec![change],
                );
            }
        }
        for name in &self.rule.sets {
            if !organization
                .sets
                .iter()
                .any(|set| set.name.name == *name && set.applies_to(workspace))
            {
                self.report(
                    Code::RuleSet,
                    name,
                    format!("The set \"{name}\" should apply"),
                    Vec::new(),
                );
            }
        }
    }

    fn variables(&mut self, rule: &VariableRule, effective: &[Effective]) {
        let in_category = || {
            effective
                .iter()
                .filter(|rivals| rivals.winner.variable.category == rule.category)
        };
        let matches = |globs: &[String], variable: &Variable| {
            globs.iter().any(|glob| glob_matches(glob, &variable.key))
        };
        for glob in rule.required.iter().filter(|glob| {
            !in_category().any(|rivals| glob_matches(glob, &rivals.winner.variable.key))
        }) {
            self.report(
                Code::RuleRequired,
                glob,
                format!("{} is required", rule.category.subject(glob)),
                Vec::new(),
            );
        }
        for rivals in in_category() {
            let variable = rivals.winner.variable;
            if matches(&rule.forbidden, variable) {
                self.report(
                    Code::RuleForbidden,
                    &variable.key,
                    format!(
                        "{} is forbidden, but comes from {}",
                        variable.subject(),
                        rivals.winner.origin()
                    ),
                    Vec::new(),
                );
            }
            // A hidden copy can be read just as well as the winner.
            for readable in rivals.stored().filter(|candidate| {
                !candidate.variable.sensitive && matches(&rule.sensitive, variable)
            }) {
                self.report(
                    Code::RuleSensitive,
                    &variable.key,
                    format!(
                        "{} should be sensitive in {}",
                        variable.subject(),
                        readable.origin()
                    ),
                    Vec::new(),
                );
            }
        }
        for (key, expected) in &rule.values {
            let found = in_category()
                .map(|rivals| rivals.winner.variable)
                .find(|variable| variable.key == *key);
            self.value(
                &Variable::holding(&rule.category, key, &comparable(expected, found)),
                found,
            );
        }
    }

    fn value(&mut self, expected: &Variable, found: Option<&Variable>) {
        let subject = expected.subject();
        match found.map(|found| self.comparison.is_same_value(expected, found)) {
            Some(Some(true)) => {}
            Some(None) => self.report(
                Code::RuleUnverifiable,
                &expected.key,
                format!("{subject} cannot be read, so its value is not checked"),
                Vec::new(),
            ),
            _ => self.report(
                Code::RuleValue,
                &expected.key,
                format!("{subject} does not have the expected value"),
                self.comparison.value(Some(expected), found),
            ),
        }
    }
}

/// A rule's `3` is met by a stored `"3"`, since Terraform converts between them.
fn comparable(expected: &Value, found: Option<&Variable>) -> Value {
    let found = found
        .and_then(|found| found.value(&mut Budget::default()).ok())
        .map(|found| found.ty())
        .filter(Type::is_primitive);
    found
        .and_then(|ty| expected.convert(&ty).ok())
        .unwrap_or_else(|| expected.clone())
}
