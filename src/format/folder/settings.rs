//! Settings as a folder spells them. The API's flags for inheritance become the one word `inherited`.

use std::collections::BTreeMap;

use serde_json::Value as Json;

use super::entry::{Content, Entry};
use crate::format::body::Body;
use crate::hcl::Fault;
use crate::model::Organization;
use crate::model::settings::{SETTINGS, Setting, Settings};
use crate::value::{Type, Value};

const INHERITED: &str = "inherited";
const REPOSITORY: &str = "vcs-repo";

/// Values by the settings' names.
pub(super) type Written = BTreeMap<String, Value>;

fn value_of(json: &Json) -> Value {
    match json {
        Json::Null | Json::Object(_) => Value::Null(Type::Any),
        Json::Bool(flag) => Value::Bool(*flag),
        Json::Number(number) => Value::String(number.to_string()),
        Json::String(text) => Value::String(text.clone()),
        Json::Array(items) => Value::Tuple(items.iter().map(value_of).collect()),
    }
}

/// `settings` as they are written. Those of `defaults` that a server may leave out while unset count as unset.
pub(super) fn written(settings: &Settings, defaults: &Written) -> Written {
    let mut values = Written::new();
    for setting in SETTINGS
        .iter()
        .filter(|setting| !setting.is_inheritance_flag())
    {
        let name = setting.name;
        let value = match (settings.inherits(setting), name) {
            (true, "agent-pool") => Value::Null(Type::Any),
            (true, _) => Value::String(INHERITED.to_owned()),
            _ if settings.reports(name) => value_of(settings.get(name)),
            _ if is_optional(setting) && !settings.is_empty() => value_of(&setting.default),
            _ => continue,
        };
        if !is_optional(setting)
            || defaults.contains_key(name)
            || value != value_of(&setting.default)
        {
            values.insert(name.to_owned(), value);
        }
    }
    values
}

fn is_optional(setting: &Setting) -> bool {
    setting.is_absent_when_unset() || setting.refers_to.is_some()
}

/// What a new workspace has, for each setting that the organization's server has and that has a default.
pub(super) fn usual_defaults(organization: &Organization) -> Written {
    let is_reported = |name: &str| {
        organization
            .workspaces
            .values()
            .any(|workspace| workspace.settings.reports(name))
    };
    let mut defaults = Written::new();
    for setting in SETTINGS
        .iter()
        .filter(|setting| !setting.is_inheritance_flag())
    {
        let name = setting.name;
        if !organization.server.has_setting(name) || !is_optional(setting) && !is_reported(name) {
            continue;
        }
        let can_inherit = setting
            .inherited_when
            .is_some_and(|(flag, _)| is_reported(flag));
        let value = match name {
            "terraform-version" => continue,
            _ if can_inherit && name != "agent-pool" => Value::String(INHERITED.to_owned()),
            "execution-mode" => Value::String(organization.server.execution_modes[0].to_owned()),
            _ => value_of(&setting.default),
        };
        defaults.insert(name.to_owned(), value);
    }
    defaults
}

/// The repository's settings get a block of their own, since a name cannot hold a dot.
pub(super) fn block(name: &str, values: &Written) -> Entry {
    let (mut entries, mut repository) = (Vec::new(), Vec::new());
    for (name, value) in values {
        match name.split_once('.') {
            Some((_, part)) => repository.push(Entry::new(part, value.clone())),
            None => entries.push(Entry::new(name, value.clone())),
        }
    }
    if !repository.is_empty() {
        entries.push(Entry::block(REPOSITORY, None, repository));
    }
    Entry::block(name, None, entries)
}

/// The other way round from [`block`].
pub(super) fn values_in(block: &Entry) -> Written {
    let mut values = Written::new();
    for entry in block.children().unwrap_or_default().iter() {
        match &entry.content {
            Content::Value(value) => values.extend([(entry.name.clone(), value.clone())]),
            Content::Block(_) => {
                let parts = values_in(entry).into_iter();
                values.extend(parts.map(|(part, value)| (format!("{REPOSITORY}.{part}"), value)));
            }
        }
    }
    values
}

/// Reads the block `name` of `file`. `found` is told each setting's name and place.
pub(super) fn read(file: &mut Body, name: &str, mut found: impl FnMut(&str, String)) -> Written {
    let mut values = Written::new();
    let Some(mut body) = file.only_block(name) else {
        return values;
    };
    let repository = body.only_block(REPOSITORY);
    for (prefix, mut body) in [("", body)]
        .into_iter()
        .chain(repository.map(|body| ("vcs-repo.", body)))
    {
        let settings = SETTINGS
            .iter()
            .filter(|setting| !setting.is_inheritance_flag());
        let own =
            settings.filter_map(|setting| setting.name.strip_prefix(prefix)?.split('.').next());
        let mut known: Vec<_> = own.collect();
        known.dedup();
        body.allow_only(&known);
        for item in &body.items {
            let name = format!("{prefix}{}", item.name);
            let Some(setting) = Setting::named(&name) else {
                continue;
            };
            match item
                .exact_value()
                .and_then(|value| typed(setting, value).map_err(|fault| item.locate(fault)))
            {
                Ok(value) => {
                    found(&name, item.place());
                    values.insert(name, value);
                }
                Err(fault) => file.faults.push(fault),
            }
        }
        file.faults.append(&mut body.faults);
    }
    values
}

fn typed(setting: &Setting, value: Value) -> Result<Value, Fault> {
    let name = setting.name;
    let is_text = |value: &Value| value.as_str().is_some();
    let (fits, expected) = match setting.ty() {
        Type::Bool => (matches!(value, Value::Bool(_)), "true or false"),
        Type::String => (is_text(&value), "a string in quotes"),
        _ => (
            value.items().is_some_and(|items| items.iter().all(is_text)),
            "a list of strings",
        ),
    };
    if value.is_blank() || value.items().is_some_and(<[_]>::is_empty) {
        Ok(value_of(&setting.default))
    } else if fits {
        Ok(value)
    } else {
        Err(Fault::new(0, format!("\"{name}\" must be {expected}.")))
    }
}

/// The settings of a workspace whose file has `own`.
pub(super) fn meaning(own: &Written, defaults: &Written) -> Settings {
    let mut values = defaults.clone();
    if own.get("agent-pool").is_some_and(|pool| !pool.is_null()) {
        values.insert("execution-mode".to_owned(), Value::string("agent"));
    }
    values.extend(own.clone());

    let is_inherited = |name: &str| values.get(name).and_then(Value::as_str) == Some(INHERITED);
    let mut settings = Settings::default();
    for setting in &SETTINGS {
        let governing = if setting.name == "agent-pool" {
            "execution-mode"
        } else {
            setting.name
        };
        let inherits = setting.inherited_when.is_some() && is_inherited(governing);
        if let Some((flag, when_inherited)) = setting.inherited_when
            && values.contains_key(governing)
        {
            settings.put(flag, inherits == when_inherited);
        }
        if !inherits && let Some(value) = values.get(setting.name) {
            settings.set(setting, serde_json::to_value(value).unwrap_or_default());
        }
    }
    settings
}
