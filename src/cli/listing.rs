//! Each effective value, where it comes from and what it hides.

use serde::Serialize;

use crate::Result;
use crate::Session;
use crate::model::{Candidate, Category, Effective, KeyFilter, Masking, Variable, glob_matches, terraform_values};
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
        filter: &KeyFilter,
        value: Option<&str>,
    ) -> Result<Vec<Row>> {
        let (masking, mut budget) = (self.masking()?, Budget::default());
        let wanted = effective.iter().filter(|rivals| filter.admits(&rivals.winner.variable.key));
        let mut rows: Vec<_> = wanted.map(|rivals| row(workspace, rivals, &masking, &mut budget)).collect();

        let through_env: Vec<_> =
            effective.iter().filter(|rivals| rivals.winner.variable.key.starts_with("TF_VAR_")).cloned().collect();
        let is_stored = |key: &str| Effective::find(effective, &Category::Terraform, key).is_some();
        for (key, assignment) in terraform_values(&through_env, self.module()?, &masking).0 {
            if assignment.via_env && filter.admits(&key) && !is_stored(&key) {
                let sensitive = !assignment.value.is_known();
                let shown = match assignment.is_masked(&Category::Terraform, &key, &masking) {
                    _ if sensitive => Shown::Unknown,
                    true => Shown::Masked,
                    false => Shown::Known { value: assignment.value },
                };
                let winner = Entry {
                    shown,
                    hcl: assignment.expression.is_some(),
                    sensitive,
                    origin: format!("TF_VAR_{key} in {}", assignment.origin),
                };
                rows.push(Row {
                    workspace: workspace.to_owned(),
                    key,
                    category: Category::Terraform,
                    description: assignment.description,
                    winner,
                    hides: Vec::new(),
                });
            }
        }
        rows.retain(|row| value.is_none_or(|glob| row.winner.matches(glob)));
        rows.sort_by(|a, b| (&a.category, &a.key).cmp(&(&b.category, &b.key)));
        Ok(rows)
    }
}

/// If one candidate is secret, its rivals are probably other versions of that secret.
fn row(workspace: &str, rivals: &Effective, masking: &Masking, budget: &mut Budget) -> Row {
    let is_masked = rivals.candidates().any(|candidate| masking.hides(candidate.variable));
    let Variable { key, category, description, .. } = rivals.winner.variable.clone();
    let winner = Entry::new(&rivals.winner, masking.hides(rivals.winner.variable), budget);
    let hides = rivals.hidden.iter().map(|candidate| Entry::new(candidate, is_masked, budget)).collect();
    Row { workspace: workspace.to_owned(), key, category, description, winner, hides }
}
