//! Changing one setting.

use serde_json::Value as Json;

use crate::hcl::Budget;
use crate::model::settings::{Blank, Reference, Setting, Settings, Stage};
use crate::model::version::Constraint;
use crate::model::{Capabilities, Workspace};
use crate::plan::current::Current;
use crate::plan::desired::DesiredWorkspace;
use crate::remedy::Remedy;
use crate::text::{did_you_mean, listed};
use crate::{Code, Diagnostic, Error, Result};

const DEFAULT_PROJECT: &str = "Default Project";
const MODE_FLAGS: [&str; 2] = [
    "setting-overwrites.execution-mode",
    "setting-overwrites.agent-pool",
];
const CONNECTIONS: [&str; 2] = ["vcs-repo.oauth-token", "vcs-repo.github-app-installation"];

/// A change to one setting.
#[derive(Clone, Debug, Default)]
pub struct Configure {
    /// The setting's name in a snapshot, or `project`.
    pub name: String,
    /// The value as it would be typed. `None` goes back to the default, or to the inherited value.
    pub value: Option<String>,
}

/// A [`Configure`] whose name and type have been checked.
pub(crate) enum Checked<'a> {
    Project(&'a str),
    Setting(&'static Setting, Option<Json>),
}

fn usage(summary: String) -> Error {
    Diagnostic::error(Code::Usage, summary).into()
}

impl Configure {
    pub(crate) fn checked(&self) -> Result<Checked<'_>> {
        let (name, text) = (self.name.as_str(), self.value.as_deref());
        if name == "project" {
            return Ok(Checked::Project(text.unwrap_or(DEFAULT_PROJECT)));
        }
        let Some(setting) = Setting::named(name) else {
            return Err(
                Diagnostic::error(Code::Usage, format!("There is no setting \"{name}\""))
                    .help("A snapshot shows every setting's name.")
                    .help_if(Setting::suggest(name).or(did_you_mean(name, ["project"])))
                    .into(),
            );
        };
        match setting.stage {
            Stage::AtCreation => Err(usage(format!(
                "{name} can be set only when a workspace is created"
            ))),
            Stage::Never => Err(usage(format!(
                "{name} is not changed by tfvarsync, since that cannot be undone"
            ))),
            _ => {
                let value = text.map(|text| setting.read(text)).transpose();
                let value = value.map_err(|expected| {
                    Diagnostic::error(Code::WrongType, format!("{name} must be {expected}"))
                })?;
                Ok(Checked::Setting(setting, value))
            }
        }
    }
}

impl Setting {
    /// Fails with what was expected.
    fn read(&self, text: &str) -> Result<Json, &'static str> {
        if self.default.is_boolean() {
            return text
                .to_lowercase()
                .parse()
                .map(Json::Bool)
                .map_err(|_| "true or false");
        }
        if self.blank == Blank::List {
            let list = Budget::default().evaluate(text).ok();
            let list =
                list.and_then(|list| serde_json::to_value(list.convert(&self.ty()).ok()?).ok());
            return list
                .filter(Json::is_array)
                .ok_or("a list of strings, such as '[\"modules/**\"]'");
        }
        self.canonical(text).map(Json::String)
    }

    /// A string setting as the server gives it back. Fails with what was expected.
    pub(crate) fn canonical(&self, text: &str) -> Result<String, &'static str> {
        let is_duration = |text: &str| {
            let digits = text.strip_suffix(['d', 'h']).unwrap_or_default();
            (1..=4).contains(&digits.len()) && digits.bytes().all(|digit| digit.is_ascii_digit())
        };
        match self.name {
            "terraform-version" if text != "latest" && Constraint::parse(text).is_none() => {
                Err("a version such as 1.15.5, a constraint, or latest")
            }
            "execution-mode" if !["remote", "local", "agent"].contains(&text) => {
                Err("remote, local or agent")
            }
            "auto-destroy-activity-duration" if !is_duration(text) => {
                Err("a number of days or hours, such as 14d")
            }
            "auto-destroy-at" => match text.parse::<jiff::Timestamp>() {
                Ok(time) => Ok(format!("{time:.3}")),
                Err(_) => Err("a time such as 2030-01-31T18:00:00Z"),
            },
            _ if text.is_empty() && self.blank == Blank::Null => Err("more than an empty string"),
            _ => Ok(text.to_owned()),
        }
    }
}

impl Checked<'_> {
    /// Whether it can change which sets apply, or which project's auto-destroy does.
    pub fn concerns_projects(&self) -> bool {
        match self {
            Self::Project(_) => true,
            Self::Setting(setting, _) => setting.stage == Stage::AutoDestroy,
        }
    }

    /// The kinds of things whose names have to be known.
    pub fn references(&self) -> Vec<Reference> {
        match self {
            Self::Project(_) => vec![Reference::Project],
            Self::Setting(setting, _) if setting.name == "vcs-repo.identifier" => {
                Reference::OauthToken.alternatives()
            }
            Self::Setting(setting, _) => setting.refers_to.into_iter().collect(),
        }
    }

    /// Whether the workspace has a value of its own.
    pub fn is_defined_in(&self, Workspace { settings, .. }: &Workspace) -> bool {
        match self {
            Self::Project(_) => true,
            Self::Setting(setting, _) if setting.stage == Stage::Vcs => settings.has_repository(),
            Self::Setting(setting, _) => {
                !settings.inherits(setting) && *settings.get(setting.name) != setting.default
            }
        }
    }

    pub(super) fn desired(
        &self,
        workspace: &Workspace,
        current: &Current,
    ) -> Result<DesiredWorkspace<'static>> {
        let mut wanted = DesiredWorkspace {
            name: workspace.name.clone(),
            ..DesiredWorkspace::default()
        };
        match self {
            Self::Project(name) => wanted.project = Some(current.require_project(name)?),
            Self::Setting(setting, value) => {
                require_support(setting, value.as_ref(), current.server())?;
                let mut value = value.clone();
                if let (Some(kind), Some(Json::String(name))) = (setting.refers_to, &mut value) {
                    *name = current.require_named(kind, name)?;
                }
                wanted.settings = if setting.stage == Stage::Vcs {
                    repository(setting, value, &workspace.settings, current)?
                } else {
                    with_companions(setting, value, &workspace.settings, current.server())?
                };
            }
        }
        Ok(wanted)
    }
}

fn require_support(setting: &Setting, value: Option<&Json>, server: &Capabilities) -> Result<()> {
    let lack = match (setting.name, value.and_then(Json::as_str)) {
        (name, _) if !server.has_setting(name) => format!("has no setting {name}"),
        ("file-triggers-enabled", _) if !server.file_triggers_switch => {
            "turns file-triggers-enabled on exactly while there are trigger-patterns".to_owned()
        }
        ("execution-mode", Some(mode)) if !server.execution_modes.contains(&mode) => {
            format!(
                "has only these execution modes: {}",
                listed(server.execution_modes)
            )
        }
        ("terraform-version", Some(version)) if !server.accepts_version(version) => {
            "takes no version constraint".to_owned()
        }
        _ => return Ok(()),
    };
    Err(Diagnostic::error(Code::Unsupported, format!("This server {lack}")).into())
}

/// The setting, and those that the server takes only together with it.
fn with_companions(
    setting: &'static Setting,
    value: Option<Json>,
    present: &Settings,
    server: &Capabilities,
) -> Result<Settings> {
    let name = setting.name;
    let mut settings = Settings::default();
    let is_flag = MODE_FLAGS.contains(&name);
    match (name, value) {
        ("execution-mode" | "agent-pool", None) => inherit_mode(&mut settings, server),
        (_, None | Some(Json::Bool(false))) if is_flag => inherit_mode(&mut settings, server),
        (_, Some(_)) if is_flag => pin_mode(
            &mut settings,
            present.get("execution-mode"),
            present.get("agent-pool"),
        )?,
        ("execution-mode", Some(mode)) => {
            pin_mode(&mut settings, &mode, present.get("agent-pool"))?
        }
        ("agent-pool", Some(pool)) => pin_mode(&mut settings, &"agent".into(), &pool)?,
        ("terraform-version", None) => settings.put(name, "latest"),
        ("auto-destroy-activity-duration", Some(idle)) => {
            settings.put(name, idle);
            settings.put("inherits-project-auto-destroy", false);
        }
        ("auto-destroy-at", Some(date)) => {
            settings.put(name, date);
            settings.put("auto-destroy-activity-duration", Json::Null);
            settings.put("inherits-project-auto-destroy", false);
        }
        ("auto-destroy-activity-duration", None)
        | ("inherits-project-auto-destroy", None | Some(Json::Bool(true))) => {
            settings.put("auto-destroy-activity-duration", Json::Null);
            settings.put("inherits-project-auto-destroy", true);
        }
        (_, value) => settings.set(setting, value.unwrap_or_default()),
    }
    Ok(settings)
}

fn inherit_mode(settings: &mut Settings, server: &Capabilities) {
    if server.has_setting(MODE_FLAGS[0]) {
        for flag in MODE_FLAGS {
            settings.put(flag, false);
        }
    } else {
        settings.put("execution-mode", server.execution_modes[0]);
        settings.put("agent-pool", Json::Null);
    }
}

fn pin_mode(settings: &mut Settings, mode: &Json, pool: &Json) -> Result<()> {
    if *mode == "agent" && pool.is_null() {
        return Err(
            Diagnostic::error(Code::Usage, "Agent mode needs an agent pool")
                .help("Set agent-pool instead, which sets the mode too.")
                .into(),
        );
    }
    settings.put("execution-mode", mode.clone());
    settings.put(
        "agent-pool",
        if *mode == "agent" {
            pool.clone()
        } else {
            Json::Null
        },
    );
    for flag in MODE_FLAGS {
        settings.put(flag, true);
    }
    Ok(())
}

/// The whole repository, with one part changed.
fn repository(
    setting: &'static Setting,
    value: Option<Json>,
    present: &Settings,
    current: &Current,
) -> Result<Settings> {
    let name = setting.name;
    let mut settings = Settings::default();
    match &value {
        None if name == "vcs-repo.identifier" => settings.set(setting, Json::Null),
        None if !present.has_repository() => {}
        None if CONNECTIONS.contains(&name) => {
            return Err(Diagnostic::error(
                Code::Usage,
                "A repository cannot do without its connection",
            )
            .help("To disconnect it, unset vcs-repo.identifier.")
            .into());
        }
        Some(_) if !present.has_repository() && name != "vcs-repo.identifier" => {
            return Err(Diagnostic::error(
                Code::Usage,
                format!("There is no repository to set {name} on"),
            )
            .help("Set vcs-repo.identifier first.")
            .remedy(Remedy::OnlyWhereDefined)
            .into());
        }
        _ => {
            let is_replaced =
                |other: &Setting| CONNECTIONS.contains(&name) && CONNECTIONS.contains(&other.name);
            for (other, value) in present.iter() {
                if other.stage == Stage::Vcs && !is_replaced(other) {
                    settings.set(other, value.clone());
                }
            }
            if !present.has_repository() {
                let (connection, name) = only_connection(current)?;
                settings.put(connection, name);
            }
            settings.set(setting, value.unwrap_or_default());
        }
    }
    Ok(settings)
}

fn only_connection(current: &Current) -> Result<(&'static str, &str)> {
    let mut found = Vec::new();
    for (setting, kind) in CONNECTIONS
        .into_iter()
        .zip(Reference::OauthToken.alternatives())
    {
        found.extend(current.names.all(kind).map(|name| (setting, name)));
    }
    match found[..] {
        [only] => Ok(only),
        _ => Err(Diagnostic::error(
            Code::Usage,
            "Nothing says which VCS connection a new repository should use",
        )
        .detail(format!("The token sees {} of them.", found.len()))
        .help("Name the repository and its connection in an exported folder, and apply that.")
        .into()),
    }
}
