//! Each effective value, where it comes from and what it hides.

use serde::Serialize;

use crate::hcl::Budget;
use crate::model::capabilities::FileRank;
use crate::model::{
    Assignment, Candidate, Category, Effective, Fetched, Inputs, KeyFilter, Masking, Module, Sources, Variable,
    glob_matches,
};
use crate::value::Value;
use crate::{Diagnostic, Result, Session};

#[derive(Serialize)]
pub(crate) struct Row {
    pub workspace: String,
    pub key: String,
    pub category: Category,
    pub description: String,
    #[serde(flatten)]
    pub winner: Entry,
    pub hides: Vec<Entry>,
}

#[derive(Serialize)]
pub(crate) struct Entry {
    #[serde(flatten)]
    pub shown: Shown,
    pub hcl: bool,
    pub sensitive: bool,
    pub origin: String,
}

#[derive(Serialize)]
#[serde(tag = "state", rename_all = "lowercase")]
pub(crate) enum Shown {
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

/// Which rows to show.
pub(crate) struct Wanted<'a> {
    pub keys: KeyFilter,
    /// A glob that the shown value must match.
    pub value: Option<&'a str>,
}

impl Session {
    /// The rows of a workspace whose module this directory holds, if it holds any.
    pub(crate) fn rows_of_one(&self, fetched: &Fetched, wanted: &Wanted) -> Result<Vec<Row>> {
        let (effective, module) = (fetched.effective(), self.module()?);
        let given = |name: &str| self.environment.get(name).map(str::to_owned);
        let mut inputs =
            fetched.inputs_where(module, &self.masking()?, &given, |key| is_contested(key, &effective, module));
        self.observer().report(inputs.gaps.drain(..).map(Diagnostic::into_warning));
        self.rows(&fetched.workspace.name, &effective, inputs, wanted)
    }

    /// The rows of one of many workspaces, whose stored arguments may name another module's files.
    pub(crate) fn rows_of_many(
        &self,
        workspace: &str,
        effective: &[Effective],
        files: FileRank,
        wanted: &Wanted,
    ) -> Result<Vec<Row>> {
        let module = self.module()?;
        let mut contested = effective.to_vec();
        contested.retain(|rivals| is_contested(&rivals.winner.variable.key, effective, module));
        self.rows(workspace, effective, Sources::stored(&contested, files, module).resolve(&self.masking()?), wanted)
    }

    fn rows(&self, workspace: &str, effective: &[Effective], inputs: Inputs, wanted: &Wanted) -> Result<Vec<Row>> {
        let (masking, mut budget) = (self.masking()?, Budget::default());
        let Wanted { keys: filter, value } = wanted;
        let admitted = effective.iter().filter(|rivals| filter.admits(&rivals.winner.variable.key));
        let mut rows: Vec<_> = admitted.map(|rivals| row(workspace, rivals, &masking, &mut budget)).collect();
        for (key, assignment) in inputs.values {
            let rivals = Effective::find(effective, &Category::Terraform, &key);
            let is_as_stored = rivals.is_some_and(|rivals| rivals.winner.origin() == assignment.origin);
            if !filter.admits(&key) || is_as_stored && !assignment.via_env {
                continue;
            }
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
        for row in rows.iter_mut().filter(|row| row.category == Category::Terraform) {
            let Some(filed) = self.module()?.and_then(|module| module.auto_values.get(&row.key)) else { continue };
            if filed.origin.to_string() != row.winner.origin {
                let is_secret = !matches!(row.winner.shown, Shown::Known { .. });
                row.hides.push(Entry::of_assignment(&row.key, Assignment { is_secret, ..filed.clone() }, &masking));
            }
        }
        rows.retain(|row| value.is_none_or(|glob| row.winner.matches(glob)));
        rows.sort_by(|a, b| (&a.category, &a.key).cmp(&(&b.category, &b.key)));
        Ok(rows)
    }
}

/// Whether more than the stored variables may decide the key. Evaluating the others again would double the work.
fn is_contested(key: &str, effective: &[Effective], module: Option<&Module>) -> bool {
    let Some(module) = module else { return false };
    key.starts_with("TF_VAR_")
        || module.auto_values.contains_key(key)
        || Effective::find(effective, &Category::Env, &format!("TF_VAR_{key}")).is_some()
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
