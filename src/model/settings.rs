//! Workspace settings, described once for reading, comparing and writing.

use std::collections::BTreeMap;

use serde_json::Value as Json;

use crate::text::did_you_mean;
use crate::value::Type;

/// A kind of thing that the API refers to by ID, and we by name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Reference {
    Project,
    AgentPool,
    SshKey,
    OauthToken,
    GithubApp,
    Team,
    Workspace,
}

/// When a migration writes a setting.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Stage {
    Always,
    AtCreation,
    /// Through a call of its own.
    SshKey,
    /// Last, because connecting a repository starts a run.
    Vcs,
    /// Last and only on request, because it schedules a destroy run.
    AutoDestroy,
    /// Because it cannot be undone.
    Never,
}

/// What the API takes for "not set".
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Blank {
    Null,
    Text,
    List,
}

#[derive(Debug)]
pub(crate) struct Setting {
    /// The API's name for it, with a dot for a nested attribute.
    pub name: &'static str,
    /// What it is on a server that does not report it.
    pub default: Json,
    pub blank: Blank,
    pub stage: Stage,
    pub refers_to: Option<Reference>,
    /// The flag that says the setting is inherited, and the value with which it says so.
    pub inherited_when: Option<(&'static str, bool)>,
}

const fn setting(name: &'static str, default: Json, blank: Blank) -> Setting {
    Setting {
        name,
        default,
        blank,
        stage: Stage::Always,
        refers_to: None,
        inherited_when: None,
    }
}

const fn text(name: &'static str) -> Setting {
    setting(name, Json::Null, Blank::Text)
}

const fn nullable(name: &'static str) -> Setting {
    setting(name, Json::Null, Blank::Null)
}

const fn list(name: &'static str) -> Setting {
    setting(name, Json::Null, Blank::List)
}

const fn flag(name: &'static str, default: bool) -> Setting {
    setting(name, Json::Bool(default), Blank::Null)
}

impl Setting {
    const fn at(mut self, stage: Stage) -> Self {
        self.stage = stage;
        self
    }

    const fn naming(mut self, reference: Reference) -> Self {
        self.refers_to = Some(reference);
        self
    }

    const fn inherited_when(mut self, flag: &'static str, value: bool) -> Self {
        self.inherited_when = Some((flag, value));
        self
    }

    pub fn names() -> impl Iterator<Item = &'static str> {
        SETTINGS.iter().map(|setting| setting.name)
    }

    pub fn is_inheritance_flag(&self) -> bool {
        SETTINGS.iter().any(|other| {
            other
                .inherited_when
                .is_some_and(|(flag, _)| flag == self.name)
        })
    }

    /// Whether a server that has it may still leave it out while it is unset.
    pub fn is_absent_when_unset(&self) -> bool {
        matches!(self.stage, Stage::SshKey | Stage::Vcs)
    }

    pub fn ty(&self) -> Type {
        match self.blank {
            _ if self.default.is_boolean() => Type::Bool,
            Blank::List => Type::List(Type::String.into()),
            _ => Type::String,
        }
    }

    /// A sentence that offers the setting which `typed` is probably a slip for.
    pub fn suggest(typed: &str) -> Option<String> {
        let names = SETTINGS.iter().map(|setting| setting.name);
        did_you_mean(&typed.replace('_', "-"), names)
    }

    pub fn named(name: &str) -> Option<&'static Self> {
        SETTINGS.iter().find(|setting| setting.name == name)
    }
}

pub(crate) static SETTINGS: [Setting; 32] = [
    flag("allow-destroy-plan", true),
    flag("assessments-enabled", false),
    flag("auto-apply", false),
    flag("auto-apply-run-trigger", false),
    text("description"),
    flag("file-triggers-enabled", true),
    flag("global-remote-state", false),
    flag("hyok-enabled", false).at(Stage::Never),
    flag("project-remote-state", false),
    flag("queue-all-runs", false),
    flag("speculative-enabled", true),
    flag("structured-run-output-enabled", true),
    nullable("terraform-version"),
    list("trigger-patterns"),
    list("trigger-prefixes"),
    text("working-directory"),
    nullable("execution-mode").inherited_when("setting-overwrites.execution-mode", false),
    nullable("agent-pool")
        .naming(Reference::AgentPool)
        .inherited_when("setting-overwrites.agent-pool", false),
    flag("setting-overwrites.execution-mode", true),
    flag("setting-overwrites.agent-pool", true),
    nullable("source-name").at(Stage::AtCreation),
    nullable("source-url").at(Stage::AtCreation),
    nullable("ssh-key")
        .at(Stage::SshKey)
        .naming(Reference::SshKey),
    nullable("vcs-repo.identifier").at(Stage::Vcs),
    text("vcs-repo.branch").at(Stage::Vcs),
    flag("vcs-repo.ingress-submodules", false).at(Stage::Vcs),
    nullable("vcs-repo.tags-regex").at(Stage::Vcs),
    nullable("vcs-repo.oauth-token")
        .at(Stage::Vcs)
        .naming(Reference::OauthToken),
    nullable("vcs-repo.github-app-installation")
        .at(Stage::Vcs)
        .naming(Reference::GithubApp),
    nullable("auto-destroy-at").at(Stage::AutoDestroy),
    nullable("auto-destroy-activity-duration")
        .at(Stage::AutoDestroy)
        .inherited_when("inherits-project-auto-destroy", true),
    flag("inherits-project-auto-destroy", true).at(Stage::AutoDestroy),
];

/// The settings that a server reported. Null stands for `""` and `[]` too.
///
/// A scan holds these for every workspace, so a setting at its default takes only one bit.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Settings {
    /// A bit for each position in [`SETTINGS`].
    reported: u64,
    /// Those that are not at their defaults, sorted by their positions.
    unusual: Vec<(usize, Json)>,
}

fn position_of(name: &str) -> Option<usize> {
    SETTINGS.iter().position(|setting| setting.name == name)
}

impl Settings {
    fn at(&self, position: usize) -> Option<&Json> {
        if self.reported & 1 << position == 0 {
            return None;
        }
        match self.unusual.iter().find(|(found, _)| *found == position) {
            Some((_, value)) => Some(value),
            None => Some(&SETTINGS[position].default),
        }
    }

    fn reported(&self, name: &str) -> Option<&Json> {
        self.at(position_of(name)?)
    }

    pub fn set(&mut self, setting: &'static Setting, value: Json) {
        self.remove(setting.name);
        let position = position_of(setting.name).expect("every setting is in the table");
        self.reported |= 1 << position;
        let is_unset =
            value.is_null() || value == "" || value.as_array().is_some_and(Vec::is_empty);
        if !is_unset && value != setting.default {
            let index = self.unusual.partition_point(|(found, _)| *found < position);
            self.unusual.insert(index, (position, value));
        }
    }

    /// Like [`Self::set`], for a name that is written in the code.
    pub fn put(&mut self, name: &'static str, value: impl Into<Json>) {
        let setting = Setting::named(name).expect("the code names only settings that exist");
        self.set(setting, value.into());
    }

    pub fn has_repository(&self) -> bool {
        self.get("vcs-repo.identifier").is_string()
    }

    pub fn remove(&mut self, name: &str) {
        if let Some(position) = position_of(name) {
            self.reported &= !(1 << position);
            self.unusual.retain(|(found, _)| *found != position);
        }
    }

    pub fn get(&self, name: &str) -> &Json {
        match position_of(name) {
            Some(position) => self.at(position).unwrap_or(&SETTINGS[position].default),
            None => &Json::Null,
        }
    }

    pub fn reports(&self, name: &str) -> bool {
        self.reported(name).is_some()
    }

    pub fn inherits(&self, setting: &Setting) -> bool {
        setting.inherited_when.is_some_and(|(flag, value)| {
            self.reported(flag)
                .is_some_and(|reported| *reported == value)
        })
    }

    /// A folder says that a setting is inherited, and not what that comes to.
    pub fn hides_inherited(&self, setting: &Setting) -> bool {
        self.inherits(setting) && !self.reports(setting.name)
    }

    pub fn iter(&self) -> impl Iterator<Item = (&'static Setting, &Json)> {
        let settings = SETTINGS.iter().enumerate();
        settings.filter_map(|(position, setting)| Some((setting, self.at(position)?)))
    }

    /// Beside a duration, the server computes the date, and moves it at each state write.
    pub fn forget_computed(&mut self) {
        if self.get("auto-destroy-activity-duration").is_string() && self.reports("auto-destroy-at")
        {
            self.put("auto-destroy-at", Json::Null);
        }
    }

    /// If so, its list of consumers is everyone's, or the project's, and says nothing.
    pub fn shares_state_widely(&self) -> bool {
        *self.get("global-remote-state") == true || *self.get("project-remote-state") == true
    }

    pub fn is_empty(&self) -> bool {
        self.reported == 0
    }
}

impl FromIterator<(&'static Setting, Json)> for Settings {
    fn from_iter<I: IntoIterator<Item = (&'static Setting, Json)>>(values: I) -> Self {
        let mut settings = Self::default();
        for (setting, value) in values {
            settings.set(setting, value);
        }
        settings.unusual.shrink_to_fit();
        settings
    }
}

impl serde::Serialize for Settings {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let named = self.iter().map(|(setting, value)| (setting.name, value));
        named.collect::<BTreeMap<_, _>>().serialize(serializer)
    }
}

impl Reference {
    /// The kinds that can stand in for this one, itself first.
    pub fn alternatives(self) -> Vec<Self> {
        match self {
            Self::OauthToken => vec![Self::OauthToken, Self::GithubApp],
            Self::GithubApp => vec![Self::GithubApp, Self::OauthToken],
            other => vec![other],
        }
    }

    /// Whether `text` has the form of an ID of this kind.
    pub fn is_id(self, text: &str) -> bool {
        let prefixes: &[&str] = match self {
            Self::Project => &["prj-"],
            Self::AgentPool => &["apool-"],
            Self::SshKey => &["sshkey-"],
            Self::OauthToken => &["ot-", "vcs-"],
            Self::GithubApp => &["ghain-"],
            Self::Team => &["team-"],
            Self::Workspace => &["ws-"],
        };
        let rest = prefixes.iter().find_map(|prefix| text.strip_prefix(prefix));
        rest.is_some_and(|rest| rest.len() == 16 && rest.chars().all(|c| c.is_ascii_alphanumeric()))
    }

    pub fn noun(self) -> &'static str {
        match self {
            Self::Project => "project",
            Self::AgentPool => "agent pool",
            Self::SshKey => "SSH key",
            Self::OauthToken | Self::GithubApp => "VCS connection",
            Self::Team => "team",
            Self::Workspace => "workspace",
        }
    }
}
