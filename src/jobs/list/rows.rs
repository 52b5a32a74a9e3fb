//! From a workspace's effective values to the rows of a listing.

use std::collections::HashMap;

use super::List;
use crate::hcl::{Budget, render};
use crate::model::{
    Assignment, Candidate, Category, Effective, Inputs, KeyFilter, Masking, Module, Variable,
    glob_matches, tf_var,
};
use crate::report::listing::{Entry, Listed, Shown, Source, VALUE_WIDTH};
use crate::text::shortened;
use crate::value::Value;

const MASKED: &str = "(masked)";

/// Makes rows. It works out a set's variable only once, however many workspaces get it.
#[derive(Clone)]
pub(super) struct Lister<'a> {
    keys: KeyFilter,
    /// A glob that the shown value must match.
    value: Option<&'a str>,
    pub module: Option<&'a Module>,
    pub masking: Masking,
    /// By the variable's address.
    shared: HashMap<usize, Stored>,
}

/// What a stored variable comes to.
#[derive(Clone)]
struct Stored {
    entry: Entry,
    is_secret: bool,
    matches: bool,
}

impl<'a> Lister<'a> {
    pub fn new(request: &'a List, module: Option<&'a Module>, masking: Masking) -> Self {
        Self {
            keys: KeyFilter {
                only: request.only.clone(),
                exclude: request.exclude.clone(),
            },
            value: request.value.as_deref(),
            module,
            masking,
            shared: HashMap::new(),
        }
    }

    /// `inputs` need hold only the values that are not simply a stored variable's.
    pub fn rows(
        &mut self,
        workspace: &str,
        effective: &[Effective],
        mut inputs: Inputs,
    ) -> Vec<Listed> {
        let mut budget = Budget::default();
        inputs.values.retain(|key, assignment| {
            let rivals = Effective::find(effective, &Category::Terraform, key);
            let is_as_stored =
                rivals.is_some_and(|rivals| rivals.winner.origin() == assignment.origin);
            self.keys.admits(key) && (assignment.via_env || !is_as_stored)
        });

        let mut rows = Vec::new();
        for rivals in effective {
            let Variable { key, category, .. } = rivals.winner.variable;
            let is_beaten = *category == Category::Terraform && inputs.values.contains_key(key);
            if self.keys.admits(key) && !is_beaten {
                rows.extend(self.stored_row(workspace, rivals, &mut budget));
            }
        }
        for (key, assignment) in inputs.values {
            rows.extend(self.input_row(workspace, key, assignment, effective, &mut budget));
        }
        for row in &mut rows {
            row.hides.extend(self.auto_value_under(row));
        }
        rows.sort_by(|a, b| (&a.category, &a.key).cmp(&(&b.category, &b.key)));
        rows
    }

    fn stored_row(
        &mut self,
        workspace: &str,
        rivals: &Effective,
        budget: &mut Budget,
    ) -> Option<Listed> {
        let winner = self.stored(workspace, &rivals.winner, budget);
        if !winner.matches {
            return None;
        }
        let variable = rivals.winner.variable;
        Some(Listed {
            workspace: workspace.to_owned(),
            key: variable.key.clone(),
            category: variable.category.clone(),
            description: variable.description.clone(),
            hides: self.hidden(workspace, &rivals.hidden, winner.is_secret, budget),
            winner: winner.entry,
        })
    }

    fn input_row(
        &mut self,
        workspace: &str,
        key: String,
        assignment: Assignment,
        effective: &[Effective],
        budget: &mut Budget,
    ) -> Option<Listed> {
        let owner = match Effective::find(effective, &Category::Env, &tf_var::name(&key)) {
            Some(env) if assignment.via_env => env.winner.owner(),
            _ => None,
        };
        let source = Source::new(&assignment.origin, owner, workspace);
        let is_secret = assignment.is_masked(&Category::Terraform, &key, &self.masking);
        let description = assignment.description.clone();
        let winner = self.assigned(&key, assignment, source);
        if !self.matches(&winner.shown) {
            return None;
        }
        let rivals = Effective::find(effective, &Category::Terraform, &key);
        let losers: Vec<_> = rivals
            .into_iter()
            .flat_map(Effective::stored)
            .copied()
            .collect();
        Some(Listed {
            workspace: workspace.to_owned(),
            hides: self.hidden(workspace, &losers, is_secret, budget),
            key,
            category: Category::Terraform,
            description,
            winner,
        })
    }

    /// If one candidate is secret, its rivals are probably other versions of that secret.
    fn hidden(
        &mut self,
        workspace: &str,
        losers: &[Candidate],
        winner_is_secret: bool,
        budget: &mut Budget,
    ) -> Vec<Entry> {
        let losers: Vec<_> = losers
            .iter()
            .map(|loser| self.stored(workspace, loser, budget))
            .collect();
        let is_secret = winner_is_secret || losers.iter().any(|loser| loser.is_secret);
        let mut entries: Vec<_> = losers.into_iter().map(|loser| loser.entry).collect();
        for entry in &mut entries {
            if is_secret && !matches!(entry.shown, Shown::Unknown) {
                (entry.shown, entry.preview) = (Shown::Masked, MASKED.to_owned());
            }
        }
        entries
    }

    /// The value of a file that Terraform loads unasked, if the row's winner beats it.
    fn auto_value_under(&self, row: &Listed) -> Option<Entry> {
        let filed = self.module?.auto_values.get(&row.key)?;
        if row.category != Category::Terraform || filed.origin.to_string() == row.winner.origin {
            return None;
        }
        let is_secret = !matches!(row.winner.shown, Shown::Known { .. });
        let source = Source::new(&filed.origin, None, &row.workspace);
        Some(self.assigned(
            &row.key,
            Assignment {
                is_secret,
                ..filed.clone()
            },
            source,
        ))
    }

    fn stored(&mut self, workspace: &str, candidate: &Candidate, budget: &mut Budget) -> Stored {
        let variable = candidate.variable;
        if let Some(known) = self.shared.get(&variable.address()) {
            return known.clone();
        }
        let is_secret = self.masking.hides(variable);
        // What is remembered must not depend on how much the first workspace has left.
        let budget = if candidate.set.is_some() {
            &mut Budget::default()
        } else {
            budget
        };
        let (shown, preview) = match variable.value(budget) {
            _ if variable.text.is_none() => unknown(variable.sensitive, variable.is_left_out()),
            Ok(value) if !is_secret => known(value),
            Ok(value) if let Some(rest) = self.masking.redact(variable, &value) => (
                Shown::Masked,
                shortened(&render::outline(&rest.outline), VALUE_WIDTH).into_owned(),
            ),
            _ if is_secret => (Shown::Masked, MASKED.to_owned()),
            _ => (Shown::Invalid, "(invalid HCL)".to_owned()),
        };
        let stored = Stored {
            is_secret,
            matches: self.matches(&shown),
            entry: Entry {
                shown,
                preview,
                hcl: variable.is_expression(),
                sensitive: variable.sensitive,
                origin: candidate.origin().to_string(),
                source: Source::new(&candidate.origin(), candidate.owner(), workspace),
            },
        };
        if candidate.set.is_some() {
            self.shared.insert(variable.address(), stored.clone());
        }
        stored
    }

    /// A value that is not simply a stored Terraform variable's.
    fn assigned(&self, key: &str, assignment: Assignment, source: Source) -> Entry {
        let is_stored = assignment.origin.is_stored();
        let sensitive = !assignment.value.is_known() && is_stored && !assignment.is_left_out;
        let (shown, preview) = if !assignment.value.is_known() {
            unknown(sensitive, assignment.is_left_out)
        } else if assignment.is_masked(&Category::Terraform, key, &self.masking) {
            (Shown::Masked, MASKED.to_owned())
        } else {
            known(assignment.value)
        };
        let origin = if assignment.via_env {
            format!("TF_VAR_{key} in {}", assignment.origin)
        } else {
            assignment.origin.to_string()
        };
        Entry {
            shown,
            preview,
            hcl: assignment.expression.is_some() && is_stored,
            sensitive,
            origin,
            source,
        }
    }

    /// A masked value never matches, or a search would give it away piece by piece.
    fn matches(&self, shown: &Shown) -> bool {
        match (self.value, shown) {
            (None, _) => true,
            (Some(glob), Shown::Known { value }) => match value.as_str() {
                Some(text) => glob_matches(glob, text),
                None => glob_matches(glob, &value.to_string()),
            },
            (Some(_), _) => false,
        }
    }
}

fn known(value: Value) -> (Shown, String) {
    let preview = shortened(&value.to_string(), VALUE_WIDTH).into_owned();
    (
        Shown::Known {
            value: value.into(),
        },
        preview,
    )
}

fn unknown(is_sensitive: bool, is_left_out: bool) -> (Shown, String) {
    let preview = match (is_sensitive, is_left_out) {
        (true, _) => "(sensitive)",
        (_, true) => "(left out)",
        _ => "(unknown)",
    };
    (Shown::Unknown, preview.to_owned())
}
