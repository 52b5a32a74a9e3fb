//! Each effective value, where it comes from and what it hides.

use serde::Serialize;

use crate::Result;
use crate::Session;
use crate::model::capabilities::FileRank;
use crate::model::{
    Assignment, Candidate, Category, Effective, Inputs, KeyFilter, Masking, Sources, Variable, glob_matches,
};
use crate::value::{Budget, Value};

#[derive(Serialize)]
pub(super) struct Row {
    pub workspace: String,
    pub key: String,
    pub category: Category,
    pub description: String,
    #[serde(flatten)]
    pub winner: Entry,
    pub hides: Vec<Entry>,
}

#[derive(Serialize)]
pub(super) struct Entry {
    #[serde(flatten)]
    pub shown: Shown,
    pub hcl: bool,
    pub sensitive: bool,
    pub origin: String,
}

#[derive(Serialize)]
#[serde(tag = "state", rename_all = "lowercase")]
pub(super) enum Shown {
    Known {
        value: Value,
    },
    /// The server withholds it.
    Unknown,
    /// It can be read, but must not be shown.
    Masked,
    Invalid,
}

impl Entry {
    fn new(candidate: &Candidate, is_masked: bool, budget: &mut Budget) -> Self {
        let Variable { sensitive, text, .. } = candidate.variable;
        let shown = match text {
            None => Shown::Unknown,
            Some(_) if is_masked => Shown::Masked,
            Some(_) => candidate.variable.value(budget).map_or(Shown::Invalid, |value| Shown::Known { value }),
        };
        Self {
            shown,
            hcl: candidate.variable.is_expression(),
            sensitive: *sensitive,
            origin: candidate.origin().to_string(),
        }
    }

    /// A value that is not simply a stored Terraform variable's.
    fn of_assignment(key: &str, assignment: Assignment, masking: &Masking) -> Self {
        let is_masked = assignment.is_masked(&Category::Terraform, key, masking);
        let origin = assignment.origin.to_string();
        Self {
            hcl: assignment.expression.is_some() && assignment.origin.is_stored(),
            sensitive: !assignment.value.is_known() && assignment.origin.is_stored(),
            origin: if assignment.via_env { format!("TF_VAR_{key} in {origin}") } else { origin },
            shown: match assignment.value {
                value if !value.is_known() => Shown::Unknown,
                _ if is_masked => Shown::Masked,
                value => Shown::Known { value },
            },
        }
    }

    /// A masked value never matches, or a search would give it away piece by piece.
    fn matches(&self, glob: &str) -> bool {
        let Shown::Known { value } = &self.shown else { return false };
        value.as_str().map_or_else(|| glob_matches(glob, &value.to_string()), |text| glob_matches(glob, text))
    }
}

impl Session {
    /// `value` is a glob that the shown value must match.
    pub(super) fn rows(
        &self,
        workspace: &str,
        effective: &[Effective],
        files: FileRank,
        filter: &KeyFilter,
        value: Option<&str>,
    ) -> Result<Vec<Row>> {
        let (masking, mut budget) = (self.masking()?, Budget::default());
        let wanted = effective.iter().filter(|rivals| filter.admits(&rivals.winner.variable.key));
        let mut rows: Vec<_> = wanted.map(|rivals| row(workspace, rivals, &masking, &mut budget)).collect();

        let mut inputs = Inputs::default();
        if let Some(module) = self.module()? {
            // Evaluating every value a second time would double the work for a large workspace.
            let mut contested = effective.to_vec();
            contested.retain(|rivals| {
                let key = &rivals.winner.variable.key;
                key.starts_with("TF_VAR_")
                    || module.auto_values.contains_key(key)
                    || Effective::find(effective, &Category::Env, &format!("TF_VAR_{key}")).is_some()
            });
            inputs = Sources { effective: &contested, files, module: Some(module) }.resolve(&masking);
        }
        for (key, assignment) in inputs.values {
            if !filter.admits(&key) || assignment.origin.is_stored() && !assignment.via_env {
                continue;
            }
            let rivals = Effective::find(effective, &Category::Terraform, &key);
            let is_secret = assignment.is_masked(&Category::Terraform, &key, &masking)
                || rivals.is_some_and(|rivals| holds_secret(rivals, &masking));
            let hides = rivals
                .into_iter()
                .flat_map(Effective::stored)
                .map(|candidate| Entry::new(candidate, is_secret, &mut budget));
            rows.retain(|row| row.category != Category::Terraform || row.key != key);
            rows.push(Row {
                workspace: workspace.to_owned(),
                category: Category::Terraform,
                description: assignment.description.clone(),
                hides: hides.collect(),
                winner: Entry::of_assignment(&key, assignment, &masking),
                key,
            });
        }
        rows.retain(|row| value.is_none_or(|glob| row.winner.matches(glob)));
        rows.sort_by(|a, b| (&a.category, &a.key).cmp(&(&b.category, &b.key)));
        Ok(rows)
    }
}

/// If one candidate is secret, its rivals are probably other versions of that secret.
fn holds_secret(rivals: &Effective, masking: &Masking) -> bool {
    rivals.stored().any(|candidate| masking.hides(candidate.variable))
}

fn row(workspace: &str, rivals: &Effective, masking: &Masking, budget: &mut Budget) -> Row {
    let is_masked = holds_secret(rivals, masking);
    let Variable { key, category, description, .. } = rivals.winner.variable.clone();
    let winner = Entry::new(&rivals.winner, masking.hides(rivals.winner.variable), budget);
    let hides = rivals.hidden.iter().map(|candidate| Entry::new(candidate, is_masked, budget)).collect();
    Row { workspace: workspace.to_owned(), key, category, description, winner, hides }
}
