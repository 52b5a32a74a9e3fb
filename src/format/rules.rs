//! Audit rules, in HCL. `examples/rules.hcl` shows every attribute.

use super::Source;
use super::body::{Body, Item, Syntax};
use crate::Result;
use crate::hcl::Fault;
use crate::model::settings::Setting;
use crate::model::version::Constraint;
use crate::model::{Category, Workspace, glob_matches};
use crate::text::listed;
use crate::value::{Type, Value};

/// What should hold for some workspaces.
#[derive(Clone, Debug, Default)]
pub struct Rules(pub(crate) Vec<Rule>);

#[derive(Clone, Debug, Default)]
pub(crate) struct Rule {
    pub name: String,
    workspaces: Option<Vec<String>>,
    except: Vec<String>,
    projects: Option<Vec<String>>,
    tags: Vec<String>,
    pub settings: Vec<(&'static Setting, Allowed)>,
    pub sets: Vec<String>,
    pub variables: Vec<VariableRule>,
}

#[derive(Clone, Debug)]
pub(crate) struct VariableRule {
    pub category: Category,
    pub required: Vec<String>,
    pub forbidden: Vec<String>,
    pub sensitive: Vec<String>,
    pub values: Vec<(String, Allowed)>,
}

/// What a setting or a variable may be.
#[derive(Clone, Debug)]
pub(crate) struct Allowed {
    pub values: Vec<Value>,
    /// Whether it was written as a list of choices, in which a string is a glob.
    pub is_choice: bool,
    /// For `terraform-version`, those of the values that are constraints.
    pub constraints: Vec<Constraint>,
}

impl Allowed {
    fn exactly(value: Value) -> Self {
        Self {
            values: vec![value],
            is_choice: false,
            constraints: Vec::new(),
        }
    }

    /// A list of choices, or a single one.
    fn one_of(choices: Value) -> Self {
        let values = choices
            .items()
            .map_or_else(|| vec![choices.clone()], <[_]>::to_vec);
        Self {
            values,
            is_choice: true,
            constraints: Vec::new(),
        }
    }

    fn holds_a_glob(&self) -> bool {
        self.values
            .iter()
            .filter_map(Value::as_str)
            .any(|text| text.contains('*'))
    }

    pub fn has_glob_for(&self, found: &Value) -> bool {
        let Ok(Value::String(text)) = found.convert(&Type::String) else {
            return false;
        };
        self.is_choice
            && self
                .values
                .iter()
                .filter_map(Value::as_str)
                .any(|glob| glob_matches(glob, &text))
    }

    /// Whether it names versions one by one, and no range.
    pub fn is_exact_version(&self) -> bool {
        !self.values.iter().filter_map(Value::as_str).any(is_a_range)
    }

    pub fn as_written(&self) -> Value {
        match &self.values[..] {
            [only] => only.clone(),
            choices => Value::Tuple(choices.to_vec()),
        }
    }
}

impl std::fmt::Display for Allowed {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match &self.values[..] {
            [only] => only.fmt(f),
            choices => write!(f, "one of {}", listed(choices)),
        }
    }
}

fn is_a_range(version: &str) -> bool {
    version.contains(['~', '>', '<', '!'])
}

impl Rule {
    pub fn checks_nothing(&self) -> bool {
        let is_empty = |rule: &VariableRule| {
            [&rule.required, &rule.forbidden, &rule.sensitive]
                .iter()
                .all(|keys| keys.is_empty())
                && rule.values.is_empty()
        };
        self.settings.is_empty() && self.sets.is_empty() && self.variables.iter().all(is_empty)
    }
    pub fn selects(&self, workspace: &Workspace) -> bool {
        let is_named =
            |globs: &Vec<String>| globs.iter().any(|glob| glob_matches(glob, &workspace.name));
        self.workspaces.as_ref().is_none_or(is_named)
            && !is_named(&self.except)
            && self.projects.as_ref().is_none_or(|projects| {
                projects
                    .iter()
                    .any(|project| workspace.is_in_project(project))
            })
            && self.tags.iter().all(|tag| workspace.has_tag(tag))
    }
}

impl std::str::FromStr for Rules {
    type Err = crate::Error;

    /// Reads rules as they would stand in a file.
    fn from_str(text: &str) -> Result<Self> {
        Self::parse(&Source::new("the rules", text.to_owned()))
    }
}

impl Rules {
    pub(crate) fn parse(source: &Source) -> Result<Self> {
        let mut file = Body::parse(source, Syntax::Hcl);
        file.allow_only(&["rule"]);
        let rules: Vec<_> = file
            .blocks("rule", 1)
            .iter()
            .map(|block| rule(block, &mut file.faults))
            .collect();
        if rules.is_empty() && file.faults.is_empty() {
            file.faults.push(Fault::new(0, "The file holds no rule."));
        }
        file.faults.sort_by_key(|fault| fault.offset);
        source.refuse(&file.faults).map(|()| Self(rules))
    }
}

fn rule(block: &Item, faults: &mut Vec<Fault>) -> Rule {
    let mut body = block.body();
    body.allow_only(&[
        "workspaces",
        "except",
        "projects",
        "tags",
        "settings",
        "allowed_settings",
        "sets",
        "variables",
        "env",
    ]);
    let mut rule = Rule {
        name: block.labels[0].clone(),
        workspaces: body.strings("workspaces"),
        except: body.strings("except").unwrap_or_default(),
        projects: body.strings("projects"),
        tags: body.strings("tags").unwrap_or_default(),
        sets: body.strings("sets").unwrap_or_default(),
        ..Rule::default()
    };
    for (attribute, read) in [
        ("settings", Allowed::exactly as fn(_) -> _),
        ("allowed_settings", Allowed::one_of),
    ] {
        for (name, expected) in body.map(attribute) {
            match setting(&name, read(expected)) {
                Ok(setting) => rule.settings.push(setting),
                Err(fault) => {
                    faults.push(body.attribute(attribute).map_or(fault.clone(), |item| {
                        item.locate(fault.shifted(item.content.find(&name).unwrap_or(0)))
                    }))
                }
            }
        }
    }
    for (name, category) in [("variables", Category::Terraform), ("env", Category::Env)] {
        for block in body.blocks(name, 0) {
            rule.variables
                .push(variable_rule(&block, &category, faults));
        }
    }
    faults.append(&mut body.faults);
    rule
}

fn variable_rule(block: &Item, category: &Category, faults: &mut Vec<Fault>) -> VariableRule {
    let mut body = block.body();
    body.allow_only(&[
        "required",
        "forbidden",
        "sensitive",
        "values",
        "allowed_values",
    ]);
    // Reports say `var.region`, so that is what people type.
    let prefix = category.subject("").to_string();
    let bare = |key: String| key.strip_prefix(&prefix).map_or(key.clone(), str::to_owned);
    let [required, forbidden, sensitive] = ["required", "forbidden", "sensitive"].map(|name| {
        body.strings(name)
            .unwrap_or_default()
            .into_iter()
            .map(bare)
            .collect()
    });

    let mut values = Vec::new();
    for (attribute, read) in [
        ("values", Allowed::exactly as fn(_) -> _),
        ("allowed_values", Allowed::one_of),
    ] {
        for (key, expected) in body.map(attribute) {
            if key.contains('*') {
                body.refuse(
                    attribute,
                    format!("\"{key}\" is a glob, but \"{attribute}\" takes only whole keys."),
                );
            }
            values.push((bare(key), read(expected)));
        }
    }
    faults.append(&mut body.faults);
    VariableRule {
        category: category.clone(),
        required,
        forbidden,
        sensitive,
        values,
    }
}

fn setting(name: &str, mut allowed: Allowed) -> Result<(&'static Setting, Allowed), Fault> {
    let Some(setting) = Setting::named(name) else {
        let guess =
            Setting::suggest(name).unwrap_or("A snapshot shows every setting's name.".into());
        return Err(Fault::new(0, format!("There is no setting \"{name}\".")).advise(guess));
    };
    if name == "terraform-version" && !allowed.is_choice && allowed.holds_a_glob() {
        return Err(Fault::new(0, "A glob has no meaning in \"settings\".")
            .advise("Move it to allowed_settings."));
    }
    let ty = setting.ty();
    for value in &mut allowed.values {
        if name == "terraform-version" && matches!(value, Value::Number(_)) {
            return Err(Fault::new(
                0,
                "A version must be in quotes, or 1.10 would mean 1.1.",
            ));
        }
        *value = value
            .convert(&ty)
            .map_err(|_| Fault::new(0, format!("\"{name}\" must be a {ty}.")))?;
        if value.as_str() == Some("") || value.items().is_some_and(<[_]>::is_empty) {
            *value = Value::Null(ty.clone());
        }
        if name == "terraform-version"
            && let Some(text) = value.as_str()
        {
            match Constraint::parse(text) {
                Some(constraint) => allowed.constraints.push(constraint),
                None if is_a_range(text) || text.contains('=') => {
                    return Err(
                        Fault::new(0, format!("\"{text}\" is not a version constraint."))
                            .advise("Write it as in required_version, such as \">= 1.10, < 2\"."),
                    );
                }
                None => {}
            }
        }
    }
    Ok((setting, allowed))
}
