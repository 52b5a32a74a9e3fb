//! From a snapshot's text to an organization.

use std::collections::{BTreeMap, BTreeSet};

use super::{Document, FORMAT_VERSION, Header, KIND, SetEntry, VariableEntry, WorkspaceEntry};
use crate::format::Source;
use crate::format::json::{self, Members};
use crate::model::settings::{Setting, Settings};
use crate::model::{
    Address, Capabilities, Category, Organization, SecretNames, Selection, SetName, Variable,
    VariableSet, Variables, Workspace,
};
use crate::remedy::Remedy;
use crate::{Code, Diagnostic, Error, Result};

pub(crate) fn parse(source: &Source) -> Result<Organization> {
    let mut organization = parse_as_written(source)?;
    organization.interpret();
    Ok(organization)
}

/// Not yet fit for comparing, but [`super::render`] gives the same text again.
pub(crate) fn parse_as_written(source: &Source) -> Result<Organization> {
    parse_adjusting(source, |_| {})
}

/// `adjust` sees each workspace as soon as it is read, and may take from it what need not be kept.
pub(super) fn parse_adjusting(
    source: &Source,
    adjust: impl FnMut(&mut Workspace),
) -> Result<Organization> {
    let document = document(source)?;
    let selection = Selection {
        name: document.selection.name,
        project: document.selection.project,
        tags: document.selection.tags.into_iter().collect(),
    };
    Ok(Organization {
        workspaces: workspaces(source, document.workspaces, adjust)?,
        parts: document.includes,
        server: Capabilities {
            all_vars: false,
            ..Capabilities::of(document.server)
        },
        sets: sets(document.sets).map_err(|problem| not_valid(source, problem))?,
        ..Organization::empty(document.host, &document.organization, selection)
    })
}

fn workspaces(
    source: &Source,
    Members(entries): Members,
    mut adjust: impl FnMut(&mut Workspace),
) -> Result<BTreeMap<String, Workspace>> {
    let mut workspaces = Vec::with_capacity(entries.len());
    let (mut names, mut ids) = (BTreeSet::new(), BTreeSet::new());
    for (name, text) in entries {
        let entry: WorkspaceEntry = json::parse(text)
            .map_err(|fault| source.invalid(&fault.shifted(source.offset_of(text))))?;
        let outcome = if !Address::is_name(&name) {
            Err(format!("\"{name}\" cannot be the name of a workspace."))
        } else if !names.insert(name.clone()) {
            Err(format!("The workspace \"{name}\" is listed twice."))
        } else if !entry.id.is_empty() && !ids.insert(entry.id.clone()) {
            Err(format!("\"{name}\" has the id of another workspace."))
        } else {
            workspace(&name, entry).map_err(|problem| format!("In workspace {name}: {problem}"))
        };
        let mut workspace = outcome.map_err(|problem| not_valid(source, problem))?;
        adjust(&mut workspace);
        workspaces.push((workspace.name.clone(), workspace));
    }
    // A map that is built at once has no half-empty nodes.
    Ok(workspaces.into_iter().collect())
}

/// The variables that were left out as sensitive, in a snapshot that cannot be read and may not even be JSON.
pub(crate) fn declared_in_faulty(source: &Source) -> SecretNames {
    let mut declared = SecretNames::default();
    // In a conflict, one object can have the keys of both sides.
    for object in source.text.split('{') {
        if !object.contains("\"declared_sensitive\":") {
            continue;
        }
        for category in strings_named("category", object).map(Category::from) {
            let subjects = strings_named("key", object).map(|key| category.subject(&key));
            declared.0.extend(subjects);
        }
    }
    declared
}

fn strings_named(name: &str, object: &str) -> impl Iterator<Item = String> {
    let rests: Vec<_> = object.split(&format!("\"{name}\":")).skip(1).collect();
    rests.into_iter().filter_map(|rest| {
        serde_json::Deserializer::from_str(rest)
            .into_iter()
            .next()?
            .ok()
    })
}

fn refusal(source: &Source, problem: &str) -> Diagnostic {
    Diagnostic::error(Code::InvalidFile, format!("{} {problem}", source.name))
}

fn not_valid(source: &Source, problem: String) -> Error {
    refusal(source, "is not a valid snapshot")
        .detail(problem)
        .into()
}

fn document(source: &Source) -> Result<Document<Members<'_>>> {
    let parsed = json::parse::<Document<_>>(&source.text);
    let header = match &parsed {
        Ok(document) => Ok(Header {
            kind: Some(document.kind.clone()),
            format_version: Some(document.format_version),
        }),
        Err(_) => json::parse(&source.text),
    };
    match header {
        Ok(header) if header.is_of_a_snapshot() => match header.format_version {
            Some(version) if version != FORMAT_VERSION => {
                let problem = format!(
                    "is a snapshot of format {version}, and this release reads format {FORMAT_VERSION}"
                );
                Err(refusal(source, &problem).help("Upgrade tfvarsync.").into())
            }
            _ => parsed.map_err(|fault| source.invalid(&fault).into()),
        },
        Err(fault) if source.text.contains(KIND) => Err(source.invalid(&fault).into()),
        _ => Err(refusal(source, "is not a snapshot")
            .remedy(Remedy::TakeSnapshot)
            .into()),
    }
}

fn workspace(name: &str, entry: WorkspaceEntry) -> Result<Workspace, String> {
    let mut settings = Settings::default();
    for (name, value) in entry.settings {
        match Setting::named(&name) {
            Some(setting) => settings.set(setting, value),
            None => return Err(format!("There is no setting \"{name}\".")),
        }
    }
    Ok(Workspace {
        id: entry.id,
        name: name.to_owned(),
        project: entry.project,
        tags: entry.tags,
        tag_bindings: entry.tag_bindings,
        inherited_tag_bindings: entry.inherited_tag_bindings,
        settings,
        variables: variables(entry.variables)?,
        access: entry.access,
        triggers: entry.triggers,
        consumers: entry.consumers,
        ..Workspace::default()
    })
}

fn sets(entries: Vec<SetEntry>) -> Result<Vec<VariableSet>, String> {
    let (mut sets, mut ids) = (Vec::new(), BTreeSet::new());
    for entry in entries {
        let name = SetName {
            name: entry.name,
            project: entry.owner_project,
        };
        if !entry.id.is_empty() && !ids.insert(entry.id.clone()) {
            return Err(format!("The {name} has the id of another set."));
        }
        let variables =
            variables(entry.variables).map_err(|problem| format!("In {name}: {problem}"))?;
        sets.push(VariableSet {
            id: entry.id,
            name,
            description: entry.description,
            priority: entry.priority,
            global: entry.global,
            projects: entry.projects,
            workspaces: entry.workspaces,
            variables,
            ..VariableSet::default()
        });
    }
    Ok(sets)
}

fn variables(entries: Vec<VariableEntry>) -> Result<Variables, String> {
    let mut variables = Vec::with_capacity(entries.len());
    for entry in entries {
        if let Category::Other(name) = &entry.category
            && !name.chars().all(|c| c.is_ascii_lowercase() || c == '-')
        {
            return Err(format!("\"{name}\" is not a category."));
        }
        variables.push(Variable {
            key: entry.key,
            category: entry.category,
            text: if entry.sensitive { None } else { entry.value },
            hcl: entry.hcl,
            sensitive: entry.sensitive,
            is_secret: entry.declared_sensitive,
            description: entry.description,
            id: entry.id,
            version: entry.version_id,
            ..Variable::default()
        });
    }
    variables.sort_by(|a, b| a.identity().cmp(&b.identity()));
    let mut neighbours = variables.windows(2);
    match neighbours.find(|pair| pair[0].identity() == pair[1].identity()) {
        Some(pair) => Err(format!("{} is listed twice.", pair[0].subject())),
        None => Ok(variables.into()),
    }
}
