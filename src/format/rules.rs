//! Audit rules, in HCL. `examples/rules.hcl` shows every attribute.

use std::collections::BTreeMap;

use super::Source;
use super::body::{Body, Item, Syntax};
use crate::Result;
use crate::hcl::Fault;
use crate::model::settings::{Blank, SETTINGS, Setting};
use crate::model::{Category, Workspace, glob_matches};
use crate::text::did_you_mean;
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
    pub settings: Vec<(&'static Setting, Value)>,
    pub sets: Vec<String>,
    pub variables: Vec<VariableRule>,
}

#[derive(Clone, Debug)]
pub(crate) struct VariableRule {
    pub category: Category,
    pub required: Vec<String>,
    pub forbidden: Vec<String>,
    pub sensitive: Vec<String>,
    pub values: BTreeMap<String, Value>,
}

impl Rule {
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
    for (name, expected) in body.map("settings") {
        match setting(&name, expected) {
            Ok(setting) => rule.settings.push(setting),
            Err(fault) => faults.push(body.attribute("settings").map_or(fault.clone(), |item| {
                item.locate(fault.shifted(item.content.find(&name).unwrap_or(0)))
            })),
        }
    }
    for (name, category) in [("variables", Category::Terraform), ("env", Category::Env)] {
        for block in body.blocks(name, 0) {
            let mut body = block.body();
            body.allow_only(&["required", "forbidden", "sensitive", "values"]);
            let [required, forbidden, sensitive] = ["required", "forbidden", "sensitive"]
                .map(|name| body.strings(name).unwrap_or_default());
            rule.variables.push(VariableRule {
                category: category.clone(),
                required,
                forbidden,
                sensitive,
                values: body.map("values"),
            });
            faults.append(&mut body.faults);
        }
    }
    faults.append(&mut body.faults);
    rule
}

fn setting(name: &str, expected: Value) -> Result<(&'static Setting, Value), Fault> {
    let Some(setting) = Setting::named(name) else {
        let guess = did_you_mean(
            &name.replace('_', "-"),
            SETTINGS.iter().map(|setting| setting.name),
        );
        return Err(Fault::new(0, format!("There is no setting \"{name}\"."))
            .advise(guess.unwrap_or("A snapshot shows every setting's name.".into())));
    };
    let ty = match setting.blank {
        _ if setting.default.is_boolean() => Type::Bool,
        Blank::List => Type::List(Type::String.into()),
        _ => Type::String,
    };
    let expected = expected
        .convert(&ty)
        .map_err(|_| Fault::new(0, format!("\"{name}\" must be a {ty}.")))?;
    let is_blank = expected.as_str() == Some("") || expected.items().is_some_and(<[_]>::is_empty);
    Ok((setting, if is_blank { Value::Null(ty) } else { expected }))
}
