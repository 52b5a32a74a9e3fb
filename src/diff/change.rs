//! One difference, at its path inside a value.

use std::collections::BTreeSet;
use std::fmt::Display;

use serde::Serialize;

use crate::format::json;
use crate::hcl::render::outline;
use crate::model::Redacted;
use crate::value::{Path, Value};

/// What happened to something between two sides.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum ChangeKind {
    /// It is only on the right.
    Added,
    /// It is only on the left.
    Removed,
    /// It differs.
    Changed,
    /// It cannot be read, but was written in between.
    Rewritten,
    /// A side is unknown.
    CannotTell,
}

/// One difference. It holds no value that must be masked.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Change {
    /// What happened.
    pub kind: ChangeKind,
    /// A variable such as `var.tags`, or a setting.
    pub subject: String,
    /// Where inside it, such as `["team"]`, or which of its attributes, such as ` (description)`.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub path: String,
    /// The value on the left.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub before: Option<Value>,
    /// The value on the right.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub after: Option<Value>,
    /// Whether the values are left out as secret.
    pub masked: bool,
    /// For a value that is only partly masked, the changes as a person may see them.
    #[serde(skip)]
    pub(crate) parts: Vec<Change>,
    /// Whether the value is unknown only because a snapshot left it out.
    #[serde(skip)]
    pub(crate) is_left_out: bool,
}

impl Change {
    pub(crate) fn new(subject: impl Display, before: Option<Value>, after: Option<Value>) -> Self {
        let kind = match (&before, &after) {
            (None, _) => ChangeKind::Added,
            (_, None) => ChangeKind::Removed,
            _ => ChangeKind::Changed,
        };
        Self {
            kind,
            subject: subject.to_string(),
            path: String::new(),
            before,
            after,
            masked: false,
            parts: Vec::new(),
            is_left_out: false,
        }
    }

    pub(crate) fn masked(subject: impl Display, kind: ChangeKind) -> Self {
        Self {
            kind,
            masked: true,
            ..Self::new(subject, None, None)
        }
    }

    /// How two values differ, with their secret parts masked.
    pub(crate) fn around_secrets(
        subject: impl Display + Copy,
        before: Option<Redacted>,
        after: Option<Redacted>,
    ) -> Vec<Self> {
        let (Some(before), Some(after)) = (&before, &after) else {
            return vec![Self::new(
                subject,
                before.map(|side| side.outline),
                after.map(|side| side.outline),
            )];
        };
        let mut changes = Self::within(subject, &before.outline, &after.outline);
        // What took a secret's place, or gave way to one, is probably another version of it.
        changes.retain(|change| {
            change.kind != ChangeKind::Changed
                || !before.secrets.contains_key(&change.path)
                    && !after.secrets.contains_key(&change.path)
        });
        let paths: BTreeSet<_> = before.secrets.keys().chain(after.secrets.keys()).collect();
        for path in paths {
            let is_told = changes.iter().any(|change| path.starts_with(&change.path));
            if !is_told && before.secrets.get(path) != after.secrets.get(path) {
                changes.push(Self {
                    path: path.clone(),
                    ..Self::masked(subject, ChangeKind::Changed)
                });
            }
        }
        changes
    }

    /// The changes to show a person.
    pub(crate) fn shown_parts(&self) -> Vec<Self> {
        if self.parts.is_empty() {
            return vec![self.clone()];
        }
        // A report may have put the workspace's name before the subject.
        let named = |part: &Self| Self {
            subject: self.subject.clone(),
            ..part.clone()
        };
        self.parts.iter().map(named).collect()
    }

    /// All that a reader is shown of `changes`, for telling whether two places have the same ones.
    pub(crate) fn appearance(changes: &[Self]) -> String {
        let mut text = String::new();
        for part in changes.iter().flat_map(Self::shown_parts) {
            let [before, after] =
                [&part.before, &part.after].map(|side| side.as_ref().map(outline));
            text += &format!(
                "{:?}\n",
                (part.kind, part.subject, part.path, before, after)
            );
        }
        text
    }

    /// Why a value is not known.
    pub(crate) fn unknown_as(&self) -> &'static str {
        if self.is_left_out {
            "(left out)"
        } else {
            "(sensitive)"
        }
    }

    /// Every difference between two plain things, such as settings or sets of tags.
    pub(crate) fn between<T: Serialize + PartialEq>(
        subject: &str,
        before: &T,
        after: &T,
    ) -> Vec<Self> {
        if before == after {
            Vec::new()
        } else {
            Self::within(subject, &plain(before), &plain(after))
        }
    }

    /// One change for each name that only one side has.
    pub(crate) fn among(
        subject: &str,
        before: &BTreeSet<String>,
        after: &BTreeSet<String>,
    ) -> Vec<Self> {
        let name = |name: &String| Some(Value::String(name.clone()));
        let removed = before
            .difference(after)
            .map(|gone| Self::new(subject, name(gone), None));
        removed
            .chain(
                after
                    .difference(before)
                    .map(|new| Self::new(subject, None, name(new))),
            )
            .collect()
    }

    /// Every difference between two known values. Kinds of sequence, of map and of null are not told apart.
    pub(crate) fn within(subject: impl Display + Copy, before: &Value, after: &Value) -> Vec<Self> {
        let mut changes = Vec::new();
        walk(
            Some(before),
            Some(after),
            &Path::default,
            &mut |path, before, after| {
                changes.push(Self {
                    path: path.to_string(),
                    ..Self::new(subject, before.cloned(), after.cloned())
                });
            },
        );
        changes
    }

    /// The same change, to something that is only now being created.
    pub(crate) fn into_addition(self) -> Self {
        Self {
            kind: ChangeKind::Added,
            before: None,
            ..self
        }
    }

    pub(crate) fn is_of_attribute(&self, attribute: &str) -> bool {
        self.path
            .strip_prefix(" (")
            .and_then(|rest| rest.strip_suffix(')'))
            == Some(attribute)
    }

    pub(crate) fn of_attribute(self, attribute: &str) -> Self {
        Self {
            path: format!(" ({attribute})"),
            ..self
        }
    }
}

pub(crate) fn plain(thing: &impl Serialize) -> Value {
    let text = serde_json::to_string(thing).unwrap_or_default();
    json::value(&text).unwrap_or(Value::String(text))
}

pub(crate) fn means_the_same(left: &Value, right: &Value) -> bool {
    match (left.items(), right.items(), left.entries(), right.entries()) {
        (Some(left), Some(right), ..) => {
            left.len() == right.len() && left.iter().zip(right).all(|(a, b)| means_the_same(a, b))
        }
        (.., Some(left), Some(right)) => {
            left.keys().eq(right.keys())
                && left
                    .values()
                    .zip(right.values())
                    .all(|(a, b)| means_the_same(a, b))
        }
        _ => left == right || left.is_null() && right.is_null(),
    }
}

type Found<'a> = &'a mut dyn FnMut(Path, Option<&Value>, Option<&Value>);

fn walk(before: Option<&Value>, after: Option<&Value>, path: &dyn Fn() -> Path, found: Found) {
    match (before, after) {
        (Some(before), Some(after)) if means_the_same(before, after) => {}
        (Some(Value::Set(_, before)), Some(Value::Set(_, after))) => {
            let spellings =
                |items: &[Value]| items.iter().map(Value::to_string).collect::<BTreeSet<_>>();
            let (old, new) = (spellings(before), spellings(after));
            for item in before
                .iter()
                .filter(|item| !new.contains(&item.to_string()))
            {
                found(path(), Some(item), None);
            }
            for item in after.iter().filter(|item| !old.contains(&item.to_string())) {
                found(path(), None, Some(item));
            }
        }
        (Some(before), Some(after))
            if let (Some(before), Some(after)) = (before.entries(), after.entries()) =>
        {
            for key in before.keys().chain(after.keys()).collect::<BTreeSet<_>>() {
                walk(before.get(key), after.get(key), &|| path().key(key), found);
            }
        }
        (Some(before), Some(after))
            if let (Some(before), Some(after)) = (before.items(), after.items()) =>
        {
            // With the common ends set aside, one insertion is one change and not a shift of all that follows.
            let is_same = |(a, b): &(&Value, &Value)| means_the_same(a, b);
            let start = before.iter().zip(after).take_while(is_same).count();
            let tail = before[start..]
                .iter()
                .rev()
                .zip(after[start..].iter().rev())
                .take_while(is_same)
                .count();
            let (before, after) = (&before[..before.len() - tail], &after[..after.len() - tail]);
            for index in start..before.len().max(after.len()) {
                walk(
                    before.get(index),
                    after.get(index),
                    &|| path().index(index),
                    found,
                );
            }
        }
        _ => found(path(), before, after),
    }
}
