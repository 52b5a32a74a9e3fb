//! Putting the secrets that a user supplies in place of those that a source withholds.

use std::collections::{BTreeMap, BTreeSet};

use crate::format::secrets::{Holder, Secrets};
use crate::hcl::{Budget, render};
use crate::model::capabilities::Syntax;
use crate::model::{Category, Organization, Subject, Variable, glob_matches};
use crate::plan::Overwrites;
use crate::text::did_you_mean;
use crate::{Code, Diagnostic};

impl Secrets {
    /// `source`, with its text if that is withheld and has been supplied for one of `holders`, the last of which
    /// stores it. `taken` are the variables beside it, whose names cannot stand for it.
    pub(super) fn fill(
        &self,
        source: &Variable,
        holders: &[Holder],
        taken: &BTreeSet<Subject>,
        notes: &mut Vec<Diagnostic>,
    ) -> Variable {
        let mut variable = source.clone();
        if source.text.is_some() {
            return variable;
        }
        // What a person supplies is the value itself, not the source server's spelling of it.
        if source.syntax == Syntax::Pasted {
            variable.syntax = Syntax::ByFlag;
        }
        let subject = source.subject();
        let names: Vec<_> = Self::names_for(source)
            .filter(|name| *name == subject || !taken.contains(name))
            .collect();
        let (Some((name, supplied)), Some(holder)) = (self.find(holders, &names), holders.last())
        else {
            return variable;
        };
        variable.is_secret = true;
        variable.text = match (supplied.value.as_str(), source.is_expression()) {
            (text, false) => text.map(str::to_owned),
            // As in a real TF_VAR_x, the text of an env value is the expression.
            (Some(text), true) if name.category == Category::Env => Budget::default()
                .evaluate(text)
                .is_ok()
                .then(|| text.to_owned()),
            (_, true) => Some(render::expanded(&supplied.value)),
        };
        if variable.text.is_none() {
            let wanted = if source.is_expression() {
                "valid HCL"
            } else {
                "a string"
            };
            let summary = format!("The secret for {subject} in {holder} must be {wanted}");
            notes.push(
                Diagnostic::error(Code::WrongType, summary)
                    .help("If it is text, put it in quotes."),
            );
        }
        variable
    }

    /// Probably a slip of the keyboard, which would otherwise show only as a missing secret. In a rotation nothing
    /// would be missing, so there it is an error if the key is right and the place is not.
    pub(super) fn unused(&self, source: &Organization, overwrites: &Overwrites) -> Vec<Diagnostic> {
        if self.entries().next().is_none() {
            return Vec::new();
        }
        // A set's variable is noted once, however many workspaces get it.
        let mut stored_in: BTreeMap<Subject, Vec<usize>> = BTreeMap::new();
        let workspaces: Vec<_> = source.workspaces.values().collect();
        for (index, (_, variables)) in source.holders().enumerate() {
            let unlisted = workspaces
                .get(index)
                .map_or(&[][..], |workspace| &workspace.unlisted);
            for name in variables.iter().chain(unlisted).flat_map(Self::names_for) {
                stored_in.entry(name).or_default().push(index);
            }
        }
        let is_for = |label: &Holder, index: usize| match workspaces.get(index) {
            Some(workspace) => label.covers(&Holder::workspace(&workspace.name)),
            None => {
                let set = &source.sets[index - workspaces.len()];
                let mut reached = workspaces
                    .iter()
                    .filter(|workspace| set.applies_to(workspace));
                label.covers(&Holder::set(&set.name))
                    || reached.any(|found| label.covers(&Holder::workspace(&found.name)))
            }
        };

        let mut warnings = Vec::new();
        for (label, subject, assignment) in self.entries() {
            let warning = |summary: String| {
                Diagnostic::warning(Code::Undeclared, summary).source(&assignment.origin)
            };
            match stored_in.get(subject) {
                Some(holders) if holders.iter().any(|index| is_for(label, *index)) => {}
                Some(_) => {
                    let names = workspaces.iter().map(|workspace| workspace.name.as_str());
                    let names = names.chain(source.sets.iter().map(|set| set.name.name.as_str()));
                    let mut problem = warning(format!(
                        "A secret was given for {subject} where the source does not have it"
                    ));
                    if !names.clone().any(|name| name == label.name()) {
                        problem = problem.help_if(did_you_mean(label.name(), names));
                    }
                    // The file may also serve workspaces that a narrower source does not hold.
                    if overwrites.admits(&subject.key) && source.selection.is_everything() {
                        problem = problem.into_error();
                    }
                    warnings.push(problem);
                }
                None => {
                    // It may be a piece of a secret, so it is not repeated.
                    let problem = warning(
                        "A secret was given for a key that the source does not have".to_owned(),
                    );
                    let known = stored_in.keys().map(|known| known.key.as_str());
                    warnings.push(problem.help_if(did_you_mean(
                        &subject.key,
                        known.filter(|key| *key != subject.key),
                    )));
                }
            }
        }
        warnings
    }
}

/// A slip in one of `globs` would leave a secret as it is, in a run that reports a match.
pub(super) fn idle_rotations(globs: &[String], source: &Organization) -> Vec<Diagnostic> {
    let mut problems = Vec::new();
    for glob in globs.iter().filter(|glob| *glob != "*") {
        let mut variables = source.holders().flat_map(|(_, variables)| variables);
        if !variables.any(|variable| glob_matches(glob, &variable.key)) {
            let summary = format!("{glob} matches no key in the source, so it updates no secret");
            problems.push(Diagnostic::error(Code::Usage, summary));
        }
    }
    problems
}
