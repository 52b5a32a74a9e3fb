//! Telling a selector that happens to choose nothing from one that never could.

use std::collections::BTreeSet;

use super::Finding;
use crate::model::{Organization, Place, Selector, Target, Topic, Variable, VariableSet, What};
use crate::text::did_you_mean;
use crate::{Code, Diagnostic};

/// A warning for each selector that names no place, or no variable, in any of `organizations`.
pub(crate) fn naming_nothing(
    selectors: &[Selector],
    organizations: &[&Organization],
    findings: &[Finding],
) -> Vec<Diagnostic> {
    if selectors.is_empty() {
        return Vec::new();
    }
    let holders: Vec<_> = organizations
        .iter()
        .flat_map(|side| side.holders())
        .collect();
    let mut warnings = Vec::new();
    for selector in selectors {
        // A rule can find a variable to be missing.
        let is_used = findings
            .iter()
            .any(|finding| finding.is_chosen_by(std::slice::from_ref(selector)));
        if !is_used {
            warnings.extend(problem(selector, organizations, &holders));
        }
    }
    warnings
}

fn problem(
    selector: &Selector,
    organizations: &[&Organization],
    holders: &[(Target, &[Variable])],
) -> Option<Diagnostic> {
    let warning = Diagnostic::warning(
        Code::Usage,
        format!("The selector \"{selector}\" names nothing"),
    );
    let chosen: Vec<_> = holders
        .iter()
        .filter(|(target, _)| selector.covers(target))
        .collect();
    if let Place::Workspaces(glob) | Place::Sets(glob) = &selector.place
        && chosen.is_empty()
    {
        let is_of_sets = matches!(selector.place, Place::Sets(_));
        let names = holders.iter().filter_map(|(target, _)| match target {
            Target::Set(set) if is_of_sets => Some(set.name.as_str()),
            Target::Workspace(name) if !is_of_sets => Some(name.as_str()),
            _ => None,
        });
        let kind = if is_of_sets { "set" } else { "workspace" };
        return Some(
            warning.detail(format!("No {kind} matches {glob}.")).help(
                did_you_mean(glob, names)
                    .unwrap_or("Write WORKSPACE:WHAT, or set/NAME:WHAT.".to_owned()),
            ),
        );
    }

    let What::Keys(category, glob) = &selector.what else {
        return None;
    };
    let variables = || chosen.iter().flat_map(|(_, variables)| *variables);
    let is_meant = |variable: &Variable| {
        selector
            .what
            .matches_variable(&variable.category, &variable.key)
    };
    if variables().any(is_meant) {
        return None;
    }
    // A report names the workspaces that a set's variable reaches, but it is stored in the set.
    for set in organizations
        .iter()
        .flat_map(|side| sets_reaching(selector, side))
    {
        if let Some(variable) = set.variables.iter().find(|found| is_meant(found)) {
            let (target, topic) = (
                Target::Set(set.name.clone()),
                Topic::Variable(variable.subject()),
            );
            let spelled = Selector::spell(Some(&target), Code::VariableChanged, &topic);
            return Some(
                warning
                    .detail("No such variable is stored there.")
                    .help(format!("For the one in {target}, write {spelled}")),
            );
        }
    }
    let warning =
        warning.detail("It is not a finding's code or a setting, and no variable matches it.");
    let as_place = Selector::new(&format!("{}:*", selector.to_string().trim_end_matches(':')));
    if holders.iter().any(|(target, _)| as_place.covers(target)) && category.is_none() {
        return Some(warning.help(format!(
            "For all that concerns a workspace, write {as_place}"
        )));
    }
    // A report also prints paths inside a value, and only the whole variable can be chosen.
    let key = glob.split(['[', ' ']).next().unwrap_or(glob);
    let (typed, known): (_, BTreeSet<_>) = match category {
        Some(category) => (
            category.subject(key).to_string(),
            variables()
                .map(|variable| variable.subject().to_string())
                .collect(),
        ),
        None => (
            key.to_owned(),
            variables().map(|variable| variable.key.clone()).collect(),
        ),
    };
    let words = What::words().map(|word| -> &str { word });
    Some(warning.help_if(did_you_mean(
        &typed,
        known.iter().map(String::as_str).chain(words),
    )))
}

/// The sets that apply to a workspace which `selector` covers.
fn sets_reaching<'a>(selector: &Selector, organization: &'a Organization) -> Vec<&'a VariableSet> {
    let mut covered: Vec<_> = organization.workspaces.values().collect();
    covered.retain(|workspace| selector.covers(&Target::Workspace(workspace.name.clone())));
    let reaches = |set: &&VariableSet| covered.iter().any(|workspace| set.applies_to(workspace));
    organization.sets.iter().filter(reaches).collect()
}
