//! One thing that an audit found.

use serde::Serialize;

use crate::diff::{Change, ChangeKind};
use crate::model::{Selector, Target, Topic};
use crate::{Code, Value};

/// How much a [`Finding`] counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Level {
    /// A difference from the baseline.
    Drift,
    /// A broken rule, or an invalid value.
    Finding,
    /// Something that is often a mistake.
    Hint,
}

/// One thing that an audit found. It holds no secret.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Finding {
    /// How much it counts.
    pub level: Level,
    /// Its kind.
    pub code: Code,
    /// The workspace or set that it is in.
    pub target: Target,
    /// The variable's key or the setting's name, if it concerns one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    /// What was found.
    pub summary: String,
    /// Before and after; for a rule, expected and found.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub changes: Vec<Change>,
    /// For a set, the workspaces whose effective values it touches.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub affects: Vec<String>,
    /// The selector that chooses it.
    pub selector: String,
    #[serde(skip)]
    pub(crate) topic: Topic,
}

impl Finding {
    pub(super) fn new(level: Level, code: Code, target: &Target, summary: String) -> Self {
        Self {
            level,
            code,
            target: target.clone(),
            name: None,
            summary,
            changes: Vec::new(),
            affects: Vec::new(),
            selector: Selector::spell(Some(target), code, &Topic::Whole),
            topic: Topic::Whole,
        }
    }

    pub(super) fn about(self, topic: Topic) -> Self {
        let name = match &topic {
            Topic::Whole => None,
            Topic::Setting(_) if matches!(self.code, Code::WorkspaceRenamed | Code::SetRenamed) => {
                None
            }
            Topic::Setting(name) => Some(name.clone()),
            Topic::Variable(subject) => Some(subject.key.clone()),
        };
        Self {
            name,
            selector: Selector::spell(Some(&self.target), self.code, &topic),
            topic,
            ..self
        }
    }

    pub(super) fn showing(self, changes: Vec<Change>) -> Self {
        Self { changes, ..self }
    }

    pub(crate) fn is_chosen_by(&self, selectors: &[Selector]) -> bool {
        selectors
            .iter()
            .any(|selector| selector.selects(&self.target, self.code, &self.topic))
    }

    /// Whether applying that part of the baseline would put it right.
    pub(crate) fn can_be_undone(&self) -> bool {
        let is_applied = !matches!(
            self.name.as_deref(),
            Some("access" | "triggers" | "consumers" | "inherited-tag-bindings")
        );
        match self.code {
            Code::SettingChanged => is_applied,
            Code::SetChanged | Code::SetRenamed | Code::WorkspaceRenamed => true,
            Code::VariableAdded | Code::VariableRemoved | Code::VariableChanged => {
                !self.changes.iter().any(|change| change.masked)
            }
            _ => false,
        }
    }

    /// Whether undoing it means deleting a variable, a tag or an attachment.
    pub(crate) fn is_an_addition(&self) -> bool {
        let is_collection = matches!(self.code, Code::SetChanged | Code::SettingChanged);
        self.code == Code::VariableAdded
            || is_collection
                && self
                    .changes
                    .iter()
                    .any(|change| change.kind == ChangeKind::Added)
    }

    /// Its changes, each named with its place.
    pub(crate) fn into_changes(self) -> Vec<Change> {
        let place = self.target.to_string();
        let said = |text| Some(Value::string(text));
        match self.code {
            Code::WorkspaceAdded | Code::SetAdded => {
                vec![Change::new(&place, None, said("exists"))]
            }
            Code::WorkspaceRemoved | Code::SetRemoved => {
                vec![Change::new(&place, said("exists"), None)]
            }
            Code::WorkspaceRecreated => {
                vec![Change::new(&place, said("exists"), said("made again"))]
            }
            _ => self
                .changes
                .into_iter()
                .map(|change| Change {
                    subject: format!("{place}: {}", change.subject),
                    ..change
                })
                .collect(),
        }
    }
}

impl std::fmt::Display for Level {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(match self {
            Self::Drift => "drift",
            Self::Finding => "finding",
            Self::Hint => "hint",
        })
    }
}
