//! `[WHERE:]WHAT`: how people choose among findings and changes.

use std::fmt;

use super::settings::Setting;
use super::{Category, Subject, Target, glob_matches};
use crate::Code;
use crate::text::is_unprintable;

/// What is compared of a workspace or a set, besides settings and variables.
const ATTRIBUTES: [&str; 12] = [
    "access",
    "consumers",
    "global",
    "inherited-tag-bindings",
    "name",
    "priority",
    "project",
    "projects",
    "tag-bindings",
    "tags",
    "triggers",
    "workspaces",
];

/// The part of a workspace or a set that a finding or a change concerns.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Topic {
    Whole,
    /// A setting, or an attribute such as `project` or `tags`.
    Setting(String),
    Variable(Subject),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Selector {
    text: String,
    pub place: Place,
    pub what: What,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Place {
    Anywhere,
    Workspaces(String),
    Sets(String),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum What {
    Everything,
    Code(Code),
    /// `vcs-repo` also stands for `vcs-repo.branch` and its siblings.
    Setting(String),
    /// A glob over keys, in one category or in all.
    Keys(Option<Category>, String),
}

impl Selector {
    /// Any text is a selector. Whether it names anything depends on the organization.
    pub fn new(text: &str) -> Self {
        let (place, what) = split(text.trim());
        let place = match place {
            None => Place::Anywhere,
            Some(place) => match place.strip_prefix("set/") {
                Some(glob) => Place::Sets(glob.to_owned()),
                None => Place::Workspaces(place.to_owned()),
            },
        };
        Self {
            text: text.to_owned(),
            place,
            what: What::new(what),
        }
    }

    /// The selector for `topic` in `target`, or everywhere. `code` stands in where the topic is the whole.
    pub fn spell(target: Option<&Target>, code: Code, topic: &Topic) -> String {
        let what = match topic {
            Topic::Whole => code.name().to_owned(),
            Topic::Setting(name) => name.clone(),
            Topic::Variable(subject) => match subject.category {
                Category::Other(_) => subject.key.clone(),
                _ => subject.to_string(),
            },
        };
        let text = match target {
            Some(Target::Workspace(name)) => format!("{name}:{what}"),
            Some(Target::Set(set)) => format!("set/{}:{what}", set.path()),
            _ => what,
        };
        // On the command line, a comma separates selectors, and some characters cannot be typed.
        text.replace(|c| c == ',' || is_unprintable(c), "?")
    }

    pub fn names_a_place(&self) -> bool {
        self.place != Place::Anywhere
    }

    pub fn covers(&self, target: &Target) -> bool {
        match (&self.place, target) {
            (Place::Anywhere, _) => true,
            (Place::Workspaces(glob), Target::Workspace(name)) => glob_matches(glob, name),
            (Place::Sets(glob), Target::Set(set)) => set.matches(glob),
            _ => false,
        }
    }

    pub fn selects(&self, target: &Target, code: Code, topic: &Topic) -> bool {
        self.covers(target) && self.what.matches(code, topic)
    }
}

/// A key or a set's name may hold a colon, and a workspace's name may not.
fn split(text: &str) -> (Option<&str>, &str) {
    if text.starts_with("var.") || text.starts_with("env.") {
        return (None, text);
    }
    let colon = if text.starts_with("set/") {
        text.find(":var.")
            .or(text.find(":env."))
            .or(text.rfind(':'))
    } else {
        text.find(':')
    };
    match colon {
        Some(index) => (Some(&text[..index]), &text[index + 1..]),
        None if text.starts_with("set/") => (Some(text), "*"),
        None => (None, text),
    }
}

impl What {
    fn new(text: &str) -> Self {
        if text == "*" {
            Self::Everything
        } else if let Some(glob) = text.strip_prefix("var.") {
            Self::Keys(Some(Category::Terraform), glob.to_owned())
        } else if let Some(glob) = text.strip_prefix("env.") {
            Self::Keys(Some(Category::Env), glob.to_owned())
        } else if let Some(code) = Code::of_audits().find(|code| code.name() == text) {
            Self::Code(code)
        } else if What::setting_names().any(|name| is_within(name, text)) {
            Self::Setting(text.to_owned())
        } else {
            Self::Keys(None, text.to_owned())
        }
    }

    /// Every word that is not a glob over keys.
    pub fn words() -> impl Iterator<Item = &'static str> {
        Code::of_audits()
            .map(Code::name)
            .chain(What::setting_names())
    }

    /// The settings, and whatever else a report calls one.
    pub fn setting_names() -> impl Iterator<Item = &'static str> {
        Setting::names().chain(ATTRIBUTES)
    }

    pub fn matches_variable(&self, category: &Category, key: &str) -> bool {
        match self {
            Self::Keys(wanted, glob) => {
                wanted.as_ref().is_none_or(|wanted| wanted == category) && glob_matches(glob, key)
            }
            _ => false,
        }
    }

    fn matches(&self, code: Code, topic: &Topic) -> bool {
        match (self, topic) {
            (Self::Everything, _) => true,
            (Self::Code(wanted), _) => *wanted == code,
            (Self::Setting(wanted), Topic::Setting(name)) => is_within(name, wanted),
            (_, Topic::Variable(subject)) => self.matches_variable(&subject.category, &subject.key),
            _ => false,
        }
    }
}

fn is_within(setting: &str, group: &str) -> bool {
    setting == group || setting.split('.').next() == Some(group)
}

impl fmt::Display for Selector {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}
