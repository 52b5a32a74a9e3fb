//! Variables, in workspaces and in sets.

use serde::Serialize;
use serde_json::{Value as Json, json};
use sha2::{Digest, Sha256};

use super::api::{Api, Call};
use super::reply::{Outcome, Reply};
use crate::world::fresh_id;
use crate::{Product, Profile, Var};

/// The JSON:API type and the ID of what holds a variable.
pub(super) type Holder<'a> = (&'a str, &'a str);

#[derive(Serialize)]
struct Resource<'a> {
    id: &'a str,
    r#type: &'a str,
    attributes: Attributes<'a>,
    relationships: Relationships<'a>,
}

#[derive(Serialize)]
#[serde(rename_all = "kebab-case")]
struct Attributes<'a> {
    key: &'a str,
    value: Option<&'a str>,
    description: Option<&'a str>,
    category: &'a str,
    hcl: bool,
    sensitive: bool,
    created_at: &'a str,
    version_id: Option<String>,
}

#[derive(Serialize)]
#[serde(rename_all = "kebab-case")]
enum Relationships<'a> {
    Varset { data: Identifier<'a> },
    Configurable { data: Identifier<'a> },
}

#[derive(Serialize)]
struct Identifier<'a> {
    id: &'a str,
    r#type: &'a str,
}

pub(super) fn render(var: &Var, holder: Holder, profile: &Profile) -> Json {
    json!(resource(var, holder, profile))
}

pub(super) fn resource<'a>(
    var: &'a Var,
    (kind, id): Holder<'a>,
    profile: &Profile,
) -> impl Serialize + 'a {
    let withheld = if profile.secrets_read_as_null {
        None
    } else {
        Some("")
    };
    let version = match profile.product {
        Product::Terrapod => {
            let digest = Sha256::digest(format!("{}:{}:{}", var.key, var.value, var.category));
            Some(
                digest[..8]
                    .iter()
                    .map(|byte| format!("{byte:02x}"))
                    .collect(),
            )
        }
        Product::Terrence => None,
        _ => Some(var.version.clone()),
    };
    let data = Identifier { id, r#type: kind };
    Resource {
        id: &var.id,
        r#type: "vars",
        attributes: Attributes {
            key: &var.key,
            value: if var.sensitive {
                withheld
            } else {
                Some(&var.value)
            },
            description: var.description.as_deref(),
            category: &var.category,
            hcl: var.hcl,
            sensitive: var.sensitive,
            created_at: "2026-02-03T10:15:00.120Z",
            version_id: version,
        },
        relationships: match kind {
            "varsets" => Relationships::Varset { data },
            _ => Relationships::Configurable { data },
        },
    }
}

/// Shows, creates, updates or deletes one of `vars`.
pub(super) fn one(vars: &mut Vec<Var>, holder: Holder, path: &[&str], call: &Call) -> Outcome {
    let (data, profile) = (call.data(), call.profile);
    let index = path
        .first()
        .map(|id| {
            vars.iter()
                .position(|var| var.id == *id)
                .ok_or_else(Reply::not_found)
        })
        .transpose()?;
    match (call.method, index) {
        ("POST", None) => {
            let var = changed(
                Var {
                    category: String::new(),
                    ..Var::new("", "")
                },
                &data["attributes"],
                vars,
                profile,
            )?;
            let status = if holder.0 == "varsets" {
                profile.created_status
            } else {
                201
            };
            Ok(Reply::data(
                status,
                render(vars.push_mut(var), holder, profile),
            ))
        }
        ("GET", Some(index)) => Ok(Reply::data(200, render(&vars[index], holder, profile))),
        ("PATCH", Some(index))
            if data["id"]
                .as_str()
                .is_none_or(|id| id.is_empty() || id == vars[index].id) =>
        {
            vars[index] = changed(vars[index].clone(), &data["attributes"], vars, profile)?;
            Ok(Reply::data(200, render(&vars[index], holder, profile)))
        }
        ("PATCH", Some(_)) => Err(Reply::invalid("The body names another variable")),
        ("DELETE", Some(index)) => {
            vars.remove(index);
            Ok(Reply::empty(if profile.is(Product::Otf) {
                200
            } else {
                204
            }))
        }
        _ => Err(Reply::not_found()),
    }
}

pub(super) fn changed(
    old: Var,
    attributes: &Json,
    others: &[Var],
    profile: &Profile,
) -> Result<Var, Reply> {
    let is_otf = profile.is(Product::Otf);
    let text = |name: &str| {
        attributes[name]
            .as_str()
            .map(|text| if is_otf { text.trim() } else { text }.to_owned())
    };
    let new = Var {
        id: old.id.clone(),
        key: text("key").unwrap_or(old.key.clone()),
        value: text("value").unwrap_or(old.value),
        category: text("category").unwrap_or(old.category.clone()),
        description: attributes["description"]
            .as_str()
            .map(str::to_owned)
            .or(old.description),
        hcl: attributes["hcl"].as_bool().unwrap_or(old.hcl),
        sensitive: attributes["sensitive"].as_bool().unwrap_or(old.sensitive),
        version: fresh_id("v"),
    };
    let refused = |detail| Err(Reply::error(if is_otf { 500 } else { 422 }, detail));
    let is_too_long = new.key.chars().count() > 128
        || new.value.len() > 256 * 1024
        || new
            .description
            .as_ref()
            .is_some_and(|description| description.chars().count() > 512);
    let rekeyed = new.key != old.key || is_otf && attributes.get("key").is_some();
    if new.key.is_empty() || is_too_long || !matches!(&*new.category, "terraform" | "env") {
        Err(Reply::invalid(
            "Key, value, description or category is invalid",
        ))
    } else if others
        .iter()
        .any(|other| other.id != new.id && other.key == new.key && other.category == new.category)
    {
        refused("Key has already been taken")
    } else if profile.is(Product::Terrapod)
        && others
            .iter()
            .any(|other| other.id != new.id && other.key == new.key)
    {
        Err(Reply::error(500, "Internal server error"))
    } else if old.sensitive
        && (rekeyed || !new.sensitive || new.hcl != old.hcl || new.category != old.category)
    {
        refused("Only the value of a sensitive variable can change")
    } else {
        Ok(new)
    }
}

impl Api<'_> {
    pub(super) fn workspace_variables(&mut self, index: usize, path: &[&str]) -> Outcome {
        let workspace = &self.world.workspaces[index];
        let id = workspace.id.clone();
        if self.user.closed_workspaces.contains(&workspace.name) {
            return Err(self.forbidden());
        }
        match (self.call.method, path) {
            _ if self.profile.is(Product::Terrakube) => Err(Reply::not_found()),
            ("GET", ["vars"]) => Ok(self.unpaged(workspace.vars.iter().collect(), |var, _| {
                render(var, ("workspaces", &id), self.profile)
            })),
            ("GET", ["all-vars"]) if self.profile.all_vars => {
                let winners = self.world.winners_if(
                    workspace,
                    self.profile.product,
                    self.profile.all_vars_honours_priority,
                );
                Ok(self.unpaged(winners, |(var, set), _| {
                    render(
                        var,
                        set.map_or(("workspaces", &id), |set| ("varsets", &set.id)),
                        self.profile,
                    )
                }))
            }
            (_, ["vars", rest @ ..]) => one(
                &mut self.world.workspaces[index].vars,
                ("workspaces", &id),
                rest,
                self.call,
            ),
            _ => Err(Reply::not_found()),
        }
    }
}
