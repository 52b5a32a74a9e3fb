//! Stored variables, and the sets that share them.

use std::collections::BTreeSet;
use std::fmt;

use compact_str::CompactString;
use serde::{Deserialize, Serialize};

use super::capabilities::Syntax;
use super::spelling::pasted_value;
use super::{Subject, Variables, glob_matches, tf_var};
use crate::hcl::{Budget, Fault, render};
use crate::limits::VALUE_BYTES;
use crate::text::{counted, listed};
use crate::value::{Type, Value};

/// What a variable is given to.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(from = "String", into = "String")]
pub enum Category {
    /// An input variable of the module.
    #[default]
    Terraform,
    /// The environment of the run.
    Env,
    /// A category that only some servers have.
    Other(Box<str>),
}

impl Category {
    pub(crate) fn env_if(is_env: bool) -> Self {
        if is_env { Self::Env } else { Self::Terraform }
    }
    pub(crate) fn subject(&self, key: &str) -> Subject {
        Subject {
            category: self.clone(),
            key: key.to_owned(),
        }
    }
}

impl From<String> for Category {
    fn from(name: String) -> Self {
        match name.as_str() {
            "terraform" => Self::Terraform,
            "env" => Self::Env,
            _ => Self::Other(name.into()),
        }
    }
}

impl From<Category> for String {
    fn from(category: Category) -> Self {
        category.to_string()
    }
}

impl fmt::Display for Category {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Terraform => "terraform",
            Self::Env => "env",
            Self::Other(name) => name,
        })
    }
}

/// A variable as a workspace or a set stores it.
#[derive(Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Variable {
    /// Its name, unique within its category.
    pub key: String,
    /// What it is given to.
    pub category: Category,
    /// The stored text. `None` if the server withholds it or a snapshot leaves it out.
    pub text: Option<String>,
    /// Whether the text is an HCL expression and not a literal string.
    pub hcl: bool,
    /// Whether the server treats it as write-only.
    pub sensitive: bool,
    /// Its description, which may be empty.
    pub description: String,
    /// Whether it is known to be a secret without the flag: by a module's word, by its twin, or by where it was read.
    pub(crate) is_secret: bool,
    /// Whether it stands for a tie among sets, which has no known winner.
    pub(crate) is_undecided: bool,
    /// Whether a file gave only its value, so that its spelling and its HCL flag say nothing.
    pub(crate) is_by_meaning: bool,
    /// For a file's heredoc, another reading that counts as the same value.
    pub(crate) with_crlf: Option<Box<Value>>,
    pub(crate) syntax: Syntax,
    pub(crate) id: CompactString,
    /// Changes on every write, which is all that can be known of a secret.
    pub(crate) version: Option<CompactString>,
}

impl Variable {
    /// Whether it is a Terraform variable whose text spells a list or a map, while its HCL flag is off.
    pub(crate) fn holds_collection_as_text(&self) -> bool {
        let spells_one = |text: &String| {
            text.trim_start().starts_with(['[', '{'])
                && Budget::default()
                    .evaluate(text)
                    .is_ok_and(|value| value.is_collection())
        };
        self.category == Category::Terraform
            && !self.is_expression()
            && self.text.as_ref().is_some_and(spells_one)
    }

    /// A string is stored as it is, and anything else as an expression.
    pub(crate) fn holding(category: &Category, key: &str, value: &Value) -> Self {
        let (text, hcl) = match value {
            Value::Unknown(ty) => (None, *ty != Type::String),
            Value::String(text) => (Some(text.clone()), false),
            // Laid out for reading, unless the layout alone would take it past the server's limit.
            _ => (
                Some(render::expanded(value))
                    .filter(|text| text.len() <= VALUE_BYTES)
                    .or_else(|| Some(value.to_string())),
                true,
            ),
        };
        Self {
            key: key.to_owned(),
            category: category.clone(),
            sensitive: text.is_none(),
            text,
            hcl,
            ..Self::default()
        }
    }

    /// Where it is in memory. That tells a set's variable from every other without reading its text.
    pub(crate) fn address(&self) -> usize {
        std::ptr::from_ref(self).addr()
    }

    /// The bytes of its text.
    pub(crate) fn size(&self) -> usize {
        self.text.as_ref().map_or(0, String::len)
    }

    pub(crate) fn identity(&self) -> (&Category, &str) {
        (&self.category, &self.key)
    }

    /// `all` is sorted by category and key.
    pub(crate) fn find<'a>(all: &'a [Self], subject: &Subject) -> Option<&'a Self> {
        let position = all.binary_search_by(|variable| {
            variable.identity().cmp(&(&subject.category, &subject.key))
        });
        all.get(position.ok()?)
    }

    pub(crate) fn subject(&self) -> Subject {
        self.category.subject(&self.key)
    }

    pub(crate) fn is_omitted_as_likely_secret(&self) -> bool {
        self.is_left_out() && !self.is_secret
    }

    /// Whether the server would give its text, and only a snapshot does not.
    pub(crate) fn is_left_out(&self) -> bool {
        self.text.is_none() && !self.sensitive && !self.is_undecided
    }

    /// `TF_VAR_x` for `var.x`, and the other way round. The two give a run the same input.
    pub(crate) fn twin(&self) -> Option<Subject> {
        match self.category {
            Category::Terraform => Some(Category::Env.subject(&tf_var::name(&self.key))),
            Category::Env => Some(Category::Terraform.subject(tf_var::key(&self.key)?)),
            Category::Other(_) => None,
        }
    }

    /// The flag has no effect outside the `terraform` category.
    pub(crate) fn is_expression(&self) -> bool {
        self.hcl && self.category == Category::Terraform
    }

    /// Whether it is flagged HCL, on a server whose runs heed that.
    pub(crate) fn is_read_as_hcl(&self) -> bool {
        self.is_expression() && self.syntax != Syntax::Literal
    }

    /// What a remote run would make of it.
    pub(crate) fn value(&self, budget: &mut Budget) -> Result<Value, Fault> {
        match (&self.text, self.is_read_as_hcl()) {
            (None, true) => Ok(Value::Unknown(Type::Any)),
            (None, false) => Ok(Value::Unknown(Type::String)),
            (Some(text), true) => budget.evaluate(text),
            (Some(text), false) if self.syntax == Syntax::Pasted => pasted_value(text, budget),
            (Some(text), false) if self.category == Category::Terraform => Ok(Value::string(text)),
            (Some(text), false) => Ok(Value::String(text.clone())),
        }
    }
}

/// Leaves out the text, so that logging a workspace cannot leak a secret stored readable.
impl fmt::Debug for Variable {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Variable")
            .field("key", &self.key)
            .field("category", &self.category)
            .finish_non_exhaustive()
    }
}

/// A variable set's name, which is unique only for its owner.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct SetName {
    /// The set's own name.
    pub name: String,
    /// The project that owns the set; `None` for the organization.
    pub project: Option<String>,
}

impl SetName {
    /// `NAME`, or `PROJECT/NAME` for a set that a project owns.
    pub(crate) fn path(&self) -> String {
        match &self.project {
            Some(project) => format!("{project}/{}", self.name),
            None => self.name.clone(),
        }
    }

    pub(crate) fn matches(&self, glob: &str) -> bool {
        glob_matches(glob, &self.name) || glob_matches(glob, &self.path())
    }
}

impl fmt::Display for SetName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "set \"{}\"", self.name)?;
        self.project
            .iter()
            .try_for_each(|project| write!(f, " of project \"{project}\""))
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct VariableSet {
    pub id: String,
    pub name: SetName,
    pub description: String,
    pub priority: bool,
    pub global: bool,
    /// Names of the projects that it is attached to.
    pub projects: BTreeSet<String>,
    /// Names of the workspaces that it is attached to, among those that were read.
    pub workspaces: BTreeSet<String>,
    /// How many more it is attached to.
    pub other_workspaces: usize,
    pub stacks: usize,
    pub variables: Variables,
}

impl VariableSet {
    /// What it applies to, such as "2 projects, 1 stack". `None` if it is unattached.
    pub fn reach(&self) -> Option<String> {
        if self.global {
            return Some("every workspace".to_owned());
        }
        let counts = [
            (self.projects.len(), "project"),
            (self.workspaces.len() + self.other_workspaces, "workspace"),
            (self.stacks, "stack"),
        ];
        let attached = counts.into_iter().filter(|(count, _)| *count > 0);
        Some(listed(attached.map(|(count, noun)| counted(count, noun))))
            .filter(|reach| !reach.is_empty())
    }
}
