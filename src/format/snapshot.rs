//! Snapshots: the one format that users store. `docs/formats.md` describes it.
//!
//! These types are the format. They are apart from the model so that it can change without them.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

use super::{Source, json};
use crate::model::capabilities::SetOrder;
use crate::model::settings::Setting;
use crate::model::{
    Address, Attributes, Capabilities, Category, Host, Organization, Part, Product, Selection,
    SetName, Variable, VariableSet, Workspace,
};
use crate::remedy::Remedy;
use crate::{Code, Diagnostic, Result};

const KIND: &str = "tfvarsync-snapshot";
const FORMAT_VERSION: u64 = 1;

#[derive(Deserialize)]
struct Header {
    kind: Option<String>,
    format_version: Option<u64>,
}

#[derive(Deserialize)]
struct Scope {
    kind: String,
    format_version: u64,
    host: Host,
    organization: String,
    selection: SelectionEntry,
    includes: BTreeSet<Part>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Document {
    kind: String,
    format_version: u64,
    host: Host,
    organization: String,
    #[serde(default, skip_serializing_if = "is_default")]
    server: Product,
    selection: SelectionEntry,
    includes: BTreeSet<Part>,
    workspaces: BTreeMap<String, WorkspaceEntry>,
    sets: Vec<SetEntry>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct SelectionEntry {
    name: String,
    project: Option<String>,
    tags: BTreeSet<String>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct WorkspaceEntry {
    id: String,
    project: Option<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    tags: BTreeSet<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    tag_bindings: BTreeMap<String, String>,
    #[serde(default, skip_serializing_if = "is_default")]
    inherited_tag_bindings: BTreeMap<String, String>,
    settings: BTreeMap<String, Json>,
    variables: Vec<VariableEntry>,
    #[serde(default, skip_serializing_if = "is_default")]
    access: BTreeMap<String, Attributes>,
    #[serde(default, skip_serializing_if = "is_default")]
    triggers: BTreeSet<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    consumers: BTreeSet<String>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct SetEntry {
    #[serde(default, skip_serializing_if = "is_default")]
    id: String,
    name: String,
    owner_project: Option<String>,
    description: String,
    priority: bool,
    global: bool,
    projects: BTreeSet<String>,
    workspaces: BTreeSet<String>,
    variables: Vec<VariableEntry>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct VariableEntry {
    key: String,
    category: Category,
    #[serde(skip_serializing_if = "is_default")]
    value: Option<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    hcl: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    sensitive: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    declared_sensitive: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    description: String,
    #[serde(skip_serializing_if = "is_default")]
    version_id: Option<String>,
    /// Only where it decides between sets.
    #[serde(default, skip_serializing_if = "is_default")]
    id: String,
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

/// Whether `text` claims to be a snapshot, of any version.
pub(crate) fn is_one(text: &str) -> bool {
    json::parse::<Header>(text).is_ok_and(|header| header.kind.as_deref() == Some(KIND))
}

pub(crate) fn render(organization: Organization) -> String {
    let Organization {
        host,
        name,
        selection,
        workspaces,
        sets,
        parts,
        server,
        ..
    } = organization;
    let ids_decide = server.precedence.sets == SetOrder::GreatestVariableId;
    let workspace = |workspace: Workspace| WorkspaceEntry {
        id: workspace.id,
        project: workspace.project,
        tags: workspace.tags,
        tag_bindings: workspace.tag_bindings,
        inherited_tag_bindings: workspace.inherited_tag_bindings,
        settings: workspace
            .settings
            .iter()
            .map(|(setting, value)| (setting.name.to_owned(), value.clone()))
            .collect(),
        variables: workspace.variables.into_iter().map(entry).collect(),
        access: workspace.access,
        triggers: workspace.triggers,
        consumers: workspace.consumers,
    };
    let set = |VariableSet {
                   id,
                   name,
                   description,
                   priority,
                   global,
                   projects,
                   workspaces,
                   variables,
                   ..
               }| SetEntry {
        id,
        name: name.name,
        owner_project: name.project,
        description,
        priority,
        global,
        projects,
        workspaces,
        variables: variables
            .into_iter()
            .map(|variable| VariableEntry {
                id: if ids_decide {
                    variable.id.clone()
                } else {
                    String::new()
                },
                ..entry(variable)
            })
            .collect(),
    };
    json::document(&Document {
        kind: KIND.to_owned(),
        format_version: FORMAT_VERSION,
        host,
        organization: name,
        server: server.product,
        selection: SelectionEntry {
            name: selection.name,
            project: selection.project,
            tags: selection.tags.into_iter().collect(),
        },
        includes: parts,
        workspaces: workspaces
            .into_iter()
            .map(|(name, found)| (name, workspace(found)))
            .collect(),
        sets: sets.into_iter().map(set).collect(),
    })
}

/// A readable variable's version would change the file with every idle write, so only a secret's is kept.
fn entry(variable: Variable) -> VariableEntry {
    VariableEntry {
        version_id: if variable.text.is_none() {
            variable.version
        } else {
            None
        },
        key: variable.key,
        category: variable.category,
        value: variable.text,
        hcl: variable.hcl,
        sensitive: variable.sensitive,
        declared_sensitive: variable.is_secret,
        description: variable.description,
        id: String::new(),
    }
}

pub(crate) fn parse(source: &Source) -> Result<Organization> {
    let mut organization = parse_as_written(source)?;
    organization.interpret();
    Ok(organization)
}

/// What a snapshot is of, without its workspaces and sets.
pub(crate) fn parse_scope(source: &Source) -> Result<Organization> {
    match json::parse::<Scope>(&source.text) {
        Ok(scope) if scope.kind == KIND && scope.format_version == FORMAT_VERSION => {
            Ok(Organization {
                parts: scope.includes,
                ..Organization::empty(scope.host, &scope.organization, scope.selection.into())
            })
        }
        _ => parse_as_written(source),
    }
}

impl From<SelectionEntry> for Selection {
    fn from(entry: SelectionEntry) -> Self {
        Self {
            name: entry.name,
            project: entry.project,
            tags: entry.tags.into_iter().collect(),
        }
    }
}

/// Not yet fit for comparing, but [`render`] gives the same text again.
pub(crate) fn parse_as_written(source: &Source) -> Result<Organization> {
    let refusal = |problem: String| {
        Diagnostic::error(Code::InvalidFile, format!("{} {problem}", source.name))
    };
    let parsed = json::parse::<Document>(&source.text);
    let header = match &parsed {
        Ok(document) => Ok(Header {
            kind: Some(document.kind.clone()),
            format_version: Some(document.format_version),
        }),
        Err(_) => json::parse(&source.text),
    };
    let document = match header {
        Ok(Header {
            kind,
            format_version: Some(version),
        }) if kind.as_deref() == Some(KIND) && version != FORMAT_VERSION => {
            let problem = refusal(format!(
                "is a snapshot of format {version}, and this release reads format {FORMAT_VERSION}"
            ));
            return Err(problem.help("Upgrade tfvarsync.").into());
        }
        Ok(Header {
            kind: Some(kind), ..
        }) if kind == KIND => parsed.map_err(|fault| source.invalid(&fault))?,
        Err(fault) if source.text.contains(KIND) => return Err(source.invalid(&fault).into()),
        _ => {
            return Err(refusal("is not a snapshot".into())
                .remedy(Remedy::TakeSnapshot)
                .into());
        }
    };
    organization(document).map_err(|problem| {
        refusal("is not a valid snapshot".into())
            .detail(problem)
            .into()
    })
}

fn organization(document: Document) -> Result<Organization, String> {
    let mut organization = Organization {
        parts: document.includes,
        server: Capabilities {
            all_vars: false,
            ..Capabilities::of(document.server)
        },
        ..Organization::empty(
            document.host,
            &document.organization,
            document.selection.into(),
        )
    };
    let mut ids = BTreeSet::new();
    for (name, entry) in document.workspaces {
        if !Address::is_name(&name) {
            return Err(format!("\"{name}\" cannot be the name of a workspace."));
        } else if !entry.id.is_empty() && !ids.insert(entry.id.clone()) {
            return Err(format!("\"{name}\" has the id of another workspace."));
        }
        let setting = |(name, value): (String, Json)| {
            Ok((
                Setting::named(&name).ok_or_else(|| format!("There is no setting \"{name}\"."))?,
                value,
            ))
        };
        let workspace = Workspace {
            id: entry.id,
            name: name.clone(),
            project: entry.project,
            tags: entry.tags,
            tag_bindings: entry.tag_bindings,
            inherited_tag_bindings: entry.inherited_tag_bindings,
            settings: entry
                .settings
                .into_iter()
                .map(setting)
                .collect::<Result<_, String>>()?,
            variables: variables(entry.variables)?,
            access: entry.access,
            triggers: entry.triggers,
            consumers: entry.consumers,
            ..Workspace::default()
        };
        organization.workspaces.insert(name, workspace);
    }
    for SetEntry {
        id,
        name,
        owner_project,
        description,
        priority,
        global,
        projects,
        workspaces,
        variables: stored,
    } in document.sets
    {
        let name = SetName {
            name,
            project: owner_project,
        };
        if !id.is_empty() && !ids.insert(id.clone()) {
            return Err(format!("The {name} has the id of another set."));
        }
        organization.sets.push(VariableSet {
            id,
            name,
            description,
            priority,
            global,
            projects,
            workspaces,
            variables: variables(stored)?,
            ..VariableSet::default()
        });
    }
    Ok(organization)
}

fn variables(entries: Vec<VariableEntry>) -> Result<Vec<Variable>, String> {
    let variable = |entry: VariableEntry| Variable {
        key: entry.key,
        category: entry.category,
        text: if entry.sensitive { None } else { entry.value },
        hcl: entry.hcl,
        sensitive: entry.sensitive,
        is_secret: entry.declared_sensitive,
        with_crlf: None,
        is_undecided: false,
        description: entry.description,
        id: entry.id,
        version: entry.version_id,
        ..Variable::default()
    };
    let mut variables: Vec<_> = entries.into_iter().map(variable).collect();
    variables.sort_by(|a, b| a.identity().cmp(&b.identity()));
    variables.shrink_to_fit();
    if let Some(odd) = variables.iter().find(|variable| {
        !variable
            .category
            .to_string()
            .chars()
            .all(|c| c.is_ascii_lowercase() || c == '-')
    }) {
        return Err(format!("\"{}\" is not a category.", odd.category));
    }
    match variables
        .windows(2)
        .find(|pair| pair[0].identity() == pair[1].identity())
    {
        Some(pair) => Err(format!("{} is listed twice.", pair[0].subject())),
        None => Ok(variables),
    }
}
