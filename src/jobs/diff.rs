//! Comparing any two of a workspace and a variable file.

use super::Session;
use super::names::Names;
use crate::compare::{Change, ChangeKind, Comparison};
use crate::format::VariableFile;
use crate::model::{Address, Category, Fetched, Variable, terraform_values};
use crate::{Code, Diagnostic, Result};

/// One side of a comparison.
pub enum Side {
    /// A workspace's effective variables, and its settings.
    Workspace(Box<Fetched>),
    /// A variable file.
    File(Box<VariableFile>),
}

impl Side {
    fn file(&self) -> Option<&VariableFile> {
        match self {
            Self::File(file) => Some(file),
            Self::Workspace(_) => None,
        }
    }
}

impl std::fmt::Display for Side {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Workspace(fetched) => fetched.location.fmt(f),
            Self::File(file) => f.write_str(&file.source.name),
        }
    }
}

impl Session {
    /// Like [`Session::fetch`], with names for the agent pool and the like, whose IDs mean nothing elsewhere.
    pub async fn fetch_with_names(&self, address: Option<&Address>) -> Result<Fetched> {
        let mut fetched = self.fetch(address).await?;
        let client = self.client(&fetched.location.host).await?;
        Names::default().spell_out(&client, &fetched.location.organization, vec![&mut fetched.workspace]).await?;
        Ok(fetched)
    }

    /// The differences in meaning. Two workspaces are also compared on flags, descriptions and settings.
    pub fn diff(&self, left: &Side, right: &Side) -> Result<Vec<Change>> {
        let masking = self.masking()?;
        let mut comparison = Comparison::new(self.module()?, &masking);
        if let (Side::Workspace(left), Side::Workspace(right)) = (left, right) {
            comparison.shares_versions =
                left.workspace.id == right.workspace.id && left.location.host == right.location.host;
            let pairs = Comparison::paired(left.winners(), right.winners());
            let variables = pairs.flat_map(|(before, after)| comparison.variable(before, after));
            return Ok(variables
                .chain(Comparison::settings(&left.workspace.settings, &right.workspace.settings))
                .collect());
        }

        let files: Vec<_> = left.file().into_iter().chain(right.file()).collect();
        let category = files[0].format.category();
        if files.iter().any(|file| file.format.category() != category) {
            return Err(Diagnostic::error(
                Code::Usage,
                format!("One of {left} and {right} holds env variables, and the other Terraform variables"),
            )
            .into());
        }
        // A pulled file says nothing about the keys that its pull passed over.
        let is_comparable = |key: &str| {
            let speaks_of = |file: &&VariableFile| {
                file.values.contains_key(key)
                    || file.record.as_ref().is_none_or(|record| record.covers(key) || record.has_placeholder(key))
            };
            files.iter().all(speaks_of)
        };
        let [before, after] = [left, right].map(|side| self.variables(side, &category));
        let (before, after) = (before?, after?);
        let changes = Comparison::paired(&before, &after).flat_map(|pair| match pair {
            (Some(variable), _) | (_, Some(variable)) if !is_comparable(&variable.key) => Vec::new(),
            // Leaving a secret out of a file is the only way to write it, not a difference.
            (Some(only), None) | (None, Some(only)) if only.text.is_none() => {
                vec![Change::masked(&only.subject(), ChangeKind::CannotTell)]
            }
            (before, after) => comparison.value(before, after),
        });
        Ok(changes.collect())
    }

    fn variables(&self, side: &Side, category: &Category) -> Result<Vec<Variable>> {
        let fetched = match side {
            Side::Workspace(fetched) => fetched,
            Side::File(file) => {
                return Ok(file
                    .values_and_placeholders()
                    .iter()
                    .map(|(key, assignment)| Variable::holding(category, key, &assignment.value))
                    .collect());
            }
        };
        let mut variables = Vec::new();
        if *category == Category::Terraform {
            let through_env: Vec<_> = fetched
                .effective()
                .into_iter()
                .filter(|rivals| rivals.winner.variable.category == Category::Env)
                .collect();
            let (supplied, _invalid) = terraform_values(&through_env, self.module()?, &self.masking()?);
            variables
                .extend(supplied.iter().map(|(key, assignment)| Variable::holding(category, key, &assignment.value)));
        }
        // Of two with one key, the later counts.
        variables.extend(fetched.winners().filter(|variable| variable.category == *category).cloned());
        Ok(variables)
    }
}
