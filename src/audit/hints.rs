//! What an audit finds with no baseline and no rules.

use std::collections::{BTreeMap, HashMap};

use super::{Finding, Level};
use crate::Code;
use crate::diff::Comparison;
use crate::hcl::Budget;
use crate::model::{Organization, SetName, Target, Topic, Variable, looks_secret};

/// The workspaces and sets whose variables are looked into.
pub(super) fn holders(organization: &Organization) -> Vec<(Target, &[Variable])> {
    let is_in_use = |name: &SetName| {
        let mut workspaces = organization.workspaces.values();
        let set = organization.set(name);
        set.is_some_and(|set| workspaces.any(|workspace| set.applies_to(workspace)))
    };
    let mut holders: Vec<_> = organization.holders().collect();
    if !organization.selection.is_everything() {
        holders.retain(|(target, _)| match target {
            Target::Set(name) => is_in_use(name),
            _ => true,
        });
    }
    holders
}

/// What is amiss with each variable, taken by itself.
pub(super) fn in_values(holders: &[(Target, &[Variable])]) -> Vec<Finding> {
    let mut findings = Vec::new();
    for (target, variables) in holders {
        let mut budget = Budget::default();
        for variable in *variables {
            for (level, code, what) in stored(variable, &mut budget) {
                let subject = variable.subject();
                let finding = Finding::new(level, code, target, format!("{subject} {what}"));
                findings.push(finding.about(Topic::Variable(subject)));
            }
        }
    }
    findings
}

fn stored(variable: &Variable, budget: &mut Budget) -> Vec<(Level, Code, String)> {
    let hint = |code, what: &str| (Level::Hint, code, what.to_owned());
    let readable_secret = || {
        hint(
            Code::ReadableSecret,
            "looks like a secret, but is not marked sensitive",
        )
    };
    let Some(text) = &variable.text else {
        return variable
            .is_omitted_as_likely_secret()
            .then(readable_secret)
            .into_iter()
            .collect();
    };
    let mut found: Vec<_> = looks_secret(&variable.key, text)
        .then(readable_secret)
        .into_iter()
        .collect();
    if variable.is_expression() {
        found.extend(budget.evaluate(text).err().map(|fault| {
            (
                Level::Finding,
                Code::InvalidExpression,
                format!("is not valid HCL. {}", fault.message),
            )
        }));
        return found;
    }
    if variable.holds_collection_as_text() {
        found.push(hint(
            Code::HclFlagOff,
            "holds a list or map, but its HCL flag is off, so it is a string",
        ));
    }
    // A text of several lines, such as a certificate, properly ends with a line break.
    let core = text
        .strip_suffix('\n')
        .filter(|core| core.contains('\n'))
        .unwrap_or(text);
    if core.trim() != core {
        found.push(hint(
            Code::StrayWhitespace,
            "starts or ends with whitespace",
        ));
    }
    found
}

/// A rivalry between sets is one finding, however many workspaces it touches.
pub(super) fn rivalries(organization: &Organization, comparison: &Comparison) -> Vec<Finding> {
    let mut findings: BTreeMap<_, Finding> = BTreeMap::new();
    let mut disagreements = HashMap::new();
    for workspace in organization.workspaces.values() {
        comparison.renew();
        for rivals in organization.effective(workspace) {
            let mut stored = rivals.stored();
            let Some(winner) = stored.next() else {
                continue;
            };
            let tie = if rivals.tied_sets().is_empty() {
                "ties with, and loses to,"
            } else {
                "ties with"
            };
            for loser in stored {
                let (better, worse) = (winner.variable, loser.variable);
                let is_tie = loser.rank == winner.rank
                    && *disagreements
                        .entry((better.address(), worse.address()))
                        .or_insert_with(|| comparison.is_same_value(better, worse) != Some(true));
                let (code, how) = if is_tie {
                    (Code::SetTie, tie)
                } else if winner.has_priority() && !loser.has_priority() {
                    (Code::HiddenByPriority, "is hidden by")
                } else {
                    continue;
                };
                let target = loser.set.map_or_else(
                    || Target::Workspace(workspace.name.clone()),
                    |set| Target::Set(set.name.clone()),
                );
                let finding = findings
                    .entry((
                        target.clone(),
                        loser.variable.identity(),
                        winner.set.map(|set| &set.name),
                    ))
                    .or_insert_with(|| {
                        Finding::new(
                            Level::Hint,
                            code,
                            &target,
                            format!("{} {how} {}", loser.variable.subject(), winner.origin()),
                        )
                        .about(Topic::Variable(loser.variable.subject()))
                    });
                finding
                    .affects
                    .extend(loser.set.map(|_| workspace.name.clone()));
            }
        }
    }
    findings.into_values().collect()
}
