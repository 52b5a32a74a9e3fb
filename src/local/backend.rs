//! Which remote workspace a directory means, by Terraform's rules.

use std::collections::BTreeMap;

use secrecy::SecretString;

use super::{Environment, files};
use crate::format::body::{Body, Item};
use crate::format::json;
use crate::limits::FILE_BYTES;
use crate::remedy::Remedy;
use crate::value::{Type, Value};
use crate::{Code, Diagnostic, Error, Result};

/// Something found, and where.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Found<T = String> {
    pub value: T,
    pub source: String,
}

impl Found {
    pub fn in_environment(environment: &Environment, name: &str) -> Option<Self> {
        environment.get(name).map(|value| Self {
            value: value.to_owned(),
            source: name.to_owned(),
        })
    }
}

/// A `cloud` or `backend "remote"` block, with Terraform's fallbacks applied.
#[derive(Clone, Debug)]
pub(crate) struct Backend {
    pub place: String,
    pub hostname: Option<Found>,
    pub organization: Option<Found>,
    pub token: Option<SecretString>,
    pub workspaces: Workspaces,
    pub is_cloud: bool,
    /// What is odd about it, without being an error.
    pub warning: Option<Diagnostic>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Workspaces {
    Name(String),
    Prefix(String),
    /// Each a flat tag or `key=value`.
    Tags(Vec<String>),
    Unspecified,
}

/// A block's attributes, with those of its `workspaces`. An unknown is one that is not a literal.
#[derive(Clone)]
struct Block {
    kind: String,
    place: String,
    attributes: BTreeMap<String, Value>,
}

/// The backend blocks of a module's files.
#[derive(Default)]
pub(super) struct Blocks(Vec<Block>);

impl Blocks {
    pub fn read(&mut self, file: &mut Body, is_override: bool) {
        for settings in file.blocks("terraform", 0) {
            let mut body = settings.body();
            for block in body
                .blocks("cloud", 0)
                .into_iter()
                .chain(body.blocks("backend", 1))
            {
                // An override replaces the whole earlier block, of either kind.
                if is_override {
                    self.0.clear();
                }
                self.0.push(Block::read(
                    &block,
                    block.labels.first().map_or("cloud", String::as_str),
                    block.place(),
                ));
            }
            file.faults.append(&mut body.faults);
        }
    }

    /// `None` for a backend of another kind. `problems` may hide the block that counts.
    pub fn resolve(
        mut self,
        environment: &Environment,
        problems: &[Diagnostic],
    ) -> Result<Option<Backend>> {
        if let [first, second, ..] = &self.0[..] {
            let problem = usage("The module has two backend blocks")
                .detail(format!("They are at {} and {}.", first.place, second.place));
            return Err(problem.into());
        }
        let Some(block) = self.0.pop() else {
            return Error::check(problems.to_vec()).map(|_| None);
        };
        if block.kind != "cloud" && block.kind != "remote" {
            return Ok(None);
        }
        let recorded = Block::recorded(environment)?.filter(|recorded| recorded.kind == block.kind);
        block
            .reconciled(recorded)
            .and_then(|(block, warning)| block.into_backend(environment, warning))
            .map(Some)
    }
}

fn usage(summary: impl Into<String>) -> Diagnostic {
    Diagnostic::error(Code::Usage, summary)
}

impl Block {
    fn read(item: &Item, kind: &str, place: String) -> Self {
        let mut body = item.body();
        let nested: Vec<_> = body
            .blocks("workspaces", 0)
            .iter()
            .flat_map(|workspaces| workspaces.body().items)
            .collect();
        let is_set = |value: &Value| !value.is_null() && value.as_str() != Some("");
        let is_literal = |value: &Value| !value.as_str().is_some_and(|text| text.starts_with("${"));
        let attributes = body
            .items
            .iter()
            .chain(&nested)
            .filter(|item| item.name != "workspaces");
        let attributes = attributes.map(|item| {
            (
                item.name.clone(),
                item.value()
                    .ok()
                    .filter(is_literal)
                    .unwrap_or(Value::Unknown(Type::Any)),
            )
        });
        Self {
            kind: kind.to_owned(),
            place,
            attributes: attributes.filter(|(_, value)| is_set(value)).collect(),
        }
    }

    /// What `terraform init` recorded, which is the only trace of `-backend-config`.
    fn recorded(environment: &Environment) -> Result<Option<Self>> {
        let Some(source) = files::read_if_present(
            &environment.data_directory().join("terraform.tfstate"),
            FILE_BYTES,
        )?
        else {
            return Ok(None);
        };
        json::members(&source.text).map_err(|fault| {
            source
                .invalid(&fault)
                .help("Run `terraform init -reconfigure`.")
        })?;
        let mut state = Body::parse(&source, crate::format::body::Syntax::Json);
        Ok(state.blocks("backend", 0).first().and_then(|backend| {
            let mut backend = backend.body();
            Some(Self::read(
                backend.blocks("config", 0).first()?,
                &backend.string("type")?,
                source.name.clone(),
            ))
        }))
    }

    fn reconciled(mut self, recorded: Option<Self>) -> Result<(Self, Option<Diagnostic>)> {
        match recorded {
            // Until the next init, Terraform works with the recorded backend or not at all.
            Some(recorded) if self.kind == "remote" => {
                let differs = |(name, value): &(&String, &Value)| {
                    value.is_known() && recorded.attributes.get(*name) != Some(value)
                };
                let warning = self.attributes.iter().find(differs).map(|(name, _)| {
                    Diagnostic::warning(
                        Code::Overridden,
                        format!(
                            "The backend was initialized with another {name} than {} gives",
                            self.place
                        ),
                    )
                    .detail(format!("The one recorded in {} is used.", recorded.place))
                    .help("If the block has changed since, run `terraform init`.")
                });
                Ok((recorded, warning))
            }
            _ => {
                for (name, value) in self
                    .attributes
                    .iter_mut()
                    .filter(|(_, value)| !value.is_known())
                {
                    *value = recorded
                        .as_ref()
                        .and_then(|recorded| recorded.attributes.get(name))
                        .cloned()
                        .ok_or_else(|| {
                            usage(format!("The backend's {name} is not a literal"))
                                .source(&self.place)
                                .help("Run `tofu init` first.")
                                .remedy(Remedy::NameWorkspace)
                        })?;
                }
                Ok((self, None))
            }
        }
    }

    fn into_backend(
        self,
        environment: &Environment,
        warning: Option<Diagnostic>,
    ) -> Result<Backend> {
        let is_cloud = self.kind == "cloud";
        let text = |name: &str| {
            self.attributes
                .get(name)
                .and_then(Value::as_str)
                .map(str::to_owned)
        };
        let found = |name, fallback| {
            let written = text(name).map(|value| Found {
                value,
                source: self.place.clone(),
            });
            written.or_else(|| Found::in_environment(environment, fallback).filter(|_| is_cloud))
        };
        let workspaces = match (
            text("name"),
            text("prefix"),
            self.attributes.get("tags").map(tag_list),
        ) {
            (Some(name), None, None) => Workspaces::Name(name),
            (None, Some(prefix), None) => Workspaces::Prefix(prefix),
            (None, None, Some(tags)) => Workspaces::Tags(tags),
            (None, None, None) => Workspaces::Unspecified,
            _ => {
                return Err(
                    usage("The backend may give only one of name, prefix and tags")
                        .source(&self.place)
                        .into(),
                );
            }
        };
        Ok(Backend {
            hostname: found("hostname", "TF_CLOUD_HOSTNAME"),
            organization: found("organization", "TF_CLOUD_ORGANIZATION"),
            token: text("token").map(SecretString::from),
            workspaces,
            is_cloud,
            warning,
            place: self.place,
        })
    }
}

fn tag_list(tags: &Value) -> Vec<String> {
    let text = |value: &Value| {
        value
            .as_str()
            .map_or_else(|| value.to_string(), str::to_owned)
    };
    let flat = tags.items().into_iter().flatten().map(text);
    flat.chain(
        tags.entries()
            .into_iter()
            .flatten()
            .map(|(key, value)| format!("{key}={}", text(value))),
    )
    .collect()
}

impl Backend {
    /// The remote workspace's name.
    pub fn workspace(&self, environment: &Environment) -> Result<Found> {
        let variable = Found::in_environment(environment, "TF_WORKSPACE");
        let selected = match variable.clone() {
            Some(variable) => Some(variable),
            None => files::read_if_present(
                &environment.data_directory().join("environment"),
                FILE_BYTES,
            )?
            .map(|file| Found {
                value: file.text.trim().to_owned(),
                source: file.name,
            }),
        };
        let selected =
            selected.filter(|selected| !matches!(selected.value.as_str(), "" | "default"));
        let failure =
            |summary: String, help: &str| Err(usage(summary).source(&self.place).help(help).into());
        match (&self.workspaces, selected) {
            (Workspaces::Name(name), selected) => {
                let rival = if self.is_cloud {
                    variable.filter(|variable| variable.value != *name)
                } else {
                    selected
                };
                match rival {
                    None => Ok(Found {
                        value: name.clone(),
                        source: self.place.clone(),
                    }),
                    Some(Found { value, source }) => failure(
                        format!("{source} selects \"{value}\", but the backend names \"{name}\""),
                        "Terraform refuses this too. Undo the selection, or pass -w.",
                    ),
                }
            }
            (Workspaces::Prefix(prefix), Some(Found { value, source }))
                if !value.starts_with(prefix) =>
            {
                Ok(Found {
                    value: format!("{prefix}{value}"),
                    source: format!("{source}, after the prefix at {}", self.place),
                })
            }
            (Workspaces::Prefix(_) | Workspaces::Tags(_), Some(selected)) => Ok(selected),
            (Workspaces::Unspecified, _)
                if self.is_cloud
                    && let Some(variable) = variable =>
            {
                Ok(variable)
            }
            (Workspaces::Unspecified, _) => failure(
                "The backend names no workspace".into(),
                "Run `terraform init`, set TF_WORKSPACE, or pass -w.",
            ),
            (_, None) => failure(
                "No workspace is selected".into(),
                "Run `terraform workspace select NAME`, set TF_WORKSPACE, or pass -w.",
            ),
        }
    }
}
