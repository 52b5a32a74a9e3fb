//! Each effective value, where it comes from and what it hides.

use std::collections::BTreeMap;

use serde::{Serialize, Serializer};

use super::page::Page;
use crate::hcl::Budget;
use crate::model::{
    Assignment, Candidate, Category, Effective, Inputs, KeyFilter, Masking, Module, Origin,
    Variable, glob_matches, tf_var,
};
use crate::text::{listed, shortened};
use crate::value::Value;
use crate::{Error, Result};

/// What `list` finds.
#[derive(Serialize)]
#[non_exhaustive]
pub struct Listing {
    /// Sorted by workspace, category and key.
    pub variables: Vec<Listed>,
    /// The workspaces that could not be read, and why. JSON has only their names.
    #[serde(serialize_with = "keys_alone")]
    pub unreadable: BTreeMap<String, Error>,
    #[serde(skip)]
    pub(crate) is_of_many: bool,
}

impl Listing {
    pub(crate) fn of_one(variables: Vec<Listed>) -> Self {
        Self {
            variables,
            unreadable: BTreeMap::new(),
            is_of_many: false,
        }
    }
}

fn keys_alone<S: Serializer>(
    map: &BTreeMap<String, Error>,
    serializer: S,
) -> Result<S::Ok, S::Error> {
    serializer.collect_seq(map.keys())
}

/// One workspace's winner for one key.
#[derive(Serialize)]
#[non_exhaustive]
pub struct Listed {
    /// The workspace's name.
    pub workspace: String,
    /// The variable's key.
    pub key: String,
    /// Its category.
    pub category: Category,
    /// The winner's description.
    pub description: String,
    /// What a run gets.
    #[serde(flatten)]
    pub winner: Entry,
    /// The runners-up, best first.
    pub hides: Vec<Entry>,
}

/// A value, and where it comes from.
#[derive(Serialize)]
#[non_exhaustive]
pub struct Entry {
    /// The value.
    #[serde(flatten)]
    pub shown: Shown,
    /// Whether it is stored as HCL.
    pub hcl: bool,
    /// Whether the server withholds it.
    pub sensitive: bool,
    /// Where it comes from.
    pub origin: String,
    /// The same as data.
    pub source: Source,
    /// For the table, a masked value without its secret parts.
    #[serde(skip)]
    outline: Option<Value>,
    #[serde(skip)]
    is_left_out: bool,
}

/// Where a value comes from.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Source {
    /// `workspace`, `set`, `unlisted-set`, `undecided`, `file`, `argument`, `run` or `user`.
    pub kind: &'static str,
    /// The name of the workspace, the set or the file.
    pub name: Option<String>,
    /// The project that owns the set. `None` is the organization.
    pub owner: Option<String>,
    /// Whether it is a set that beats a workspace's own values.
    pub priority: bool,
}

impl Source {
    fn new(origin: &Origin, owner: Option<String>, workspace: &str) -> Self {
        let (kind, name) = match origin {
            Origin::Workspace => ("workspace", Some(workspace)),
            Origin::Set { name, .. } => ("set", Some(name.as_str())),
            Origin::UnlistedSet => ("unlisted-set", None),
            Origin::Undecided => ("undecided", None),
            Origin::File { path, .. } => ("file", Some(path.as_str())),
            Origin::Argument { .. } => ("argument", None),
            Origin::Run => ("run", None),
            Origin::User => ("user", None),
        };
        let priority = matches!(origin, Origin::Set { priority: true, .. });
        Self {
            kind,
            name: name.map(str::to_owned),
            owner,
            priority,
        }
    }
}

/// As much of a value as may be shown.
#[derive(Serialize)]
#[serde(tag = "state", rename_all = "lowercase")]
pub enum Shown {
    /// All of it.
    Known {
        /// The value.
        value: Value,
    },
    /// The server withholds it.
    Unknown,
    /// It can be read, but must not be shown.
    Masked,
    /// It is not an expression that Terraform accepts.
    Invalid,
}

impl Entry {
    fn new(workspace: &str, candidate: &Candidate, is_masked: bool, budget: &mut Budget) -> Self {
        let Variable {
            sensitive, text, ..
        } = candidate.variable;
        let shown = match text {
            None => Shown::Unknown,
            Some(_) if is_masked => Shown::Masked,
            Some(_) => candidate
                .variable
                .value(budget)
                .map_or(Shown::Invalid, |value| Shown::Known { value }),
        };
        Self {
            shown,
            hcl: candidate.variable.is_expression(),
            sensitive: *sensitive,
            origin: candidate.origin().to_string(),
            source: Source::new(&candidate.origin(), candidate.owner(), workspace),
            outline: None,
            is_left_out: candidate.variable.is_left_out(),
        }
    }

    /// A value that is not simply a stored Terraform variable's.
    fn of_assignment(key: &str, assignment: Assignment, source: Source, masking: &Masking) -> Self {
        let is_masked = assignment.is_masked(&Category::Terraform, key, masking);
        let origin = assignment.origin.to_string();
        Self {
            source,
            outline: None,
            hcl: assignment.expression.is_some() && assignment.origin.is_stored(),
            sensitive: !assignment.value.is_known()
                && assignment.origin.is_stored()
                && !assignment.is_left_out,
            is_left_out: assignment.is_left_out,
            origin: if assignment.via_env {
                format!("TF_VAR_{key} in {origin}")
            } else {
                origin
            },
            shown: match assignment.value {
                value if !value.is_known() => Shown::Unknown,
                _ if is_masked => Shown::Masked,
                value => Shown::Known { value },
            },
        }
    }

    /// A masked value never matches, or a search would give it away piece by piece.
    fn matches(&self, glob: &str) -> bool {
        let Shown::Known { value } = &self.shown else {
            return false;
        };
        value.as_str().map_or_else(
            || glob_matches(glob, &value.to_string()),
            |text| glob_matches(glob, text),
        )
    }
}

/// Which rows to show, and how.
pub(crate) struct View<'a> {
    pub keys: KeyFilter,
    /// A glob that the shown value must match.
    pub value: Option<&'a str>,
    pub module: Option<&'a Module>,
    pub masking: Masking,
}

/// `inputs` need hold only the values that are not simply a stored variable's.
pub(crate) fn rows(
    workspace: &str,
    effective: &[Effective],
    inputs: Inputs,
    view: &View,
) -> Vec<Listed> {
    let View {
        keys: filter,
        value,
        module,
        masking,
    } = view;
    let mut budget = Budget::default();
    let admitted = effective
        .iter()
        .filter(|rivals| filter.admits(&rivals.winner.variable.key));
    let mut rows: Vec<_> = admitted
        .map(|rivals| row(workspace, rivals, masking, &mut budget))
        .collect();
    for (key, assignment) in inputs.values {
        let rivals = Effective::find(effective, &Category::Terraform, &key);
        let is_as_stored = rivals.is_some_and(|rivals| rivals.winner.origin() == assignment.origin);
        if !filter.admits(&key) || is_as_stored && !assignment.via_env {
            continue;
        }
        let is_secret = assignment.is_masked(&Category::Terraform, &key, masking)
            || rivals.is_some_and(|rivals| holds_secret(rivals, masking));
        let hides = rivals
            .into_iter()
            .flat_map(Effective::stored)
            .map(|candidate| Entry::new(workspace, candidate, is_secret, &mut budget));
        rows.retain(|row| row.category != Category::Terraform || row.key != key);
        let through_env = Effective::find(effective, &Category::Env, &tf_var::name(&key));
        let owner = through_env
            .filter(|_| assignment.via_env)
            .and_then(|env| env.winner.owner());
        let source = Source::new(&assignment.origin, owner, workspace);
        rows.push(Listed {
            workspace: workspace.to_owned(),
            category: Category::Terraform,
            description: assignment.description.clone(),
            hides: hides.collect(),
            winner: Entry::of_assignment(&key, assignment, source, masking),
            key,
        });
    }
    for row in rows
        .iter_mut()
        .filter(|row| row.category == Category::Terraform)
    {
        let Some(filed) = module.and_then(|module| module.auto_values.get(&row.key)) else {
            continue;
        };
        if filed.origin.to_string() != row.winner.origin {
            let is_secret = !matches!(row.winner.shown, Shown::Known { .. });
            row.hides.push(Entry::of_assignment(
                &row.key,
                Assignment {
                    is_secret,
                    ..filed.clone()
                },
                Source::new(&filed.origin, None, workspace),
                masking,
            ));
        }
    }
    rows.retain(|row| value.is_none_or(|glob| row.winner.matches(glob)));
    rows.sort_by(|a, b| (&a.category, &a.key).cmp(&(&b.category, &b.key)));
    rows
}

/// If one candidate is secret, its rivals are probably other versions of that secret.
fn holds_secret(rivals: &Effective, masking: &Masking) -> bool {
    rivals
        .stored()
        .any(|candidate| masking.hides(candidate.variable))
}

fn row(workspace: &str, rivals: &Effective, masking: &Masking, budget: &mut Budget) -> Listed {
    let is_masked = holds_secret(rivals, masking);
    let Variable {
        key,
        category,
        description,
        ..
    } = rivals.winner.variable.clone();
    let variable = rivals.winner.variable;
    let mut winner = Entry::new(workspace, &rivals.winner, masking.hides(variable), budget);
    if matches!(winner.shown, Shown::Masked)
        && let Ok(value) = variable.value(budget)
    {
        winner.outline = masking
            .redact(variable, &value)
            .map(|redacted| redacted.outline);
    }
    let hides = rivals
        .hidden
        .iter()
        .map(|candidate| Entry::new(workspace, candidate, is_masked, budget))
        .collect();
    Listed {
        workspace: workspace.to_owned(),
        key,
        category,
        description,
        winner,
        hides,
    }
}

pub(crate) fn table(listing: &Listing) -> Page {
    let (rows, skipped) = (&listing.variables, usize::from(!listing.is_of_many));
    let cells = |row: &Listed| {
        let flags = [("hcl", row.winner.hcl), ("sensitive", row.winner.sensitive)]
            .into_iter()
            .filter_map(|(flag, is_set)| is_set.then_some(flag));
        let hides = listed(
            row.hides
                .iter()
                .map(|hidden| format!("{} in {}", value(hidden, 24), hidden.origin)),
        );
        let cells = [
            row.workspace.clone(),
            row.key.clone(),
            value(&row.winner, 48),
            row.category.to_string(),
            listed(flags),
            row.winner.origin.clone(),
            hides,
        ];
        cells.into_iter().skip(skipped).collect()
    };
    let mut page = Page::default();
    page.table(
        &[
            "WORKSPACE",
            "KEY",
            "VALUE",
            "CATEGORY",
            "FLAGS",
            "ORIGIN",
            "HIDES",
        ][skipped..],
        rows.iter().map(cells),
    );
    page
}

fn value(entry: &Entry, width: usize) -> String {
    match &entry.shown {
        Shown::Known { value } => shortened(&value.to_string(), width).into_owned(),
        Shown::Unknown if entry.sensitive => "(sensitive)".to_owned(),
        Shown::Unknown if entry.is_left_out => "(left out)".to_owned(),
        Shown::Unknown => "(unknown)".to_owned(),
        Shown::Masked if let Some(rest) = &entry.outline => {
            shortened(&crate::hcl::render::outline(rest), width).into_owned()
        }
        Shown::Masked => "(masked)".to_owned(),
        Shown::Invalid => "(invalid HCL)".to_owned(),
    }
}
