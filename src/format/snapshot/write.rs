//! From an organization to a snapshot's text.

use serde::{Serialize, Serializer};

use super::{
    Document, FORMAT_VERSION, KIND, SelectionEntry, SetEntry, VariableEntry, WorkspaceEntry,
};
use crate::format::json;
use crate::model::capabilities::SetOrder;
use crate::model::{Organization, Variable, VariableSet, Workspace};

pub(crate) fn render(organization: &Organization) -> String {
    json::document(&document(organization))
}

/// The same text, written as it is made.
pub(crate) fn write(out: impl std::io::Write, organization: &Organization) -> std::io::Result<()> {
    json::write_document(out, &document(organization))
}

/// Makes the entry of one workspace at a time.
struct Workspaces<'a>(&'a Organization);

impl Serialize for Workspaces<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let workspaces = self.0.workspaces.iter();
        serializer.collect_map(workspaces.map(|(name, found)| (name, workspace_entry(found))))
    }
}

fn document(organization: &Organization) -> Document<Workspaces<'_>> {
    let selection = organization.selection.clone();
    let order = organization.server.precedence.sets;
    let sets = organization.sets.iter();
    Document {
        kind: KIND.to_owned(),
        format_version: FORMAT_VERSION,
        host: organization.host.clone(),
        organization: organization.name.clone(),
        server: organization.server.product,
        selection: SelectionEntry {
            name: selection.name,
            project: selection.project,
            tags: selection.tags.into_iter().collect(),
        },
        includes: organization.parts.clone(),
        workspaces: Workspaces(organization),
        sets: sets.map(|set| set_entry(set, order)).collect(),
    }
}

fn workspace_entry(workspace: &Workspace) -> WorkspaceEntry {
    let settings = workspace.settings.iter();
    WorkspaceEntry {
        id: workspace.id.clone(),
        project: workspace.project.clone(),
        tags: workspace.tags.clone(),
        tag_bindings: workspace.tag_bindings.clone(),
        inherited_tag_bindings: workspace.inherited_tag_bindings.clone(),
        settings: settings
            .map(|(setting, value)| (setting.name.to_owned(), value.clone()))
            .collect(),
        variables: workspace.variables.iter().map(variable_entry).collect(),
        access: workspace.access.clone(),
        triggers: workspace.triggers.clone(),
        consumers: workspace.consumers.clone(),
    }
}

fn set_entry(set: &VariableSet, order: SetOrder) -> SetEntry {
    let mut variables = Vec::new();
    for variable in &set.variables {
        let mut entry = variable_entry(variable);
        if order == SetOrder::GreatestVariableId {
            entry.id = variable.id.clone();
        }
        variables.push(entry);
    }
    SetEntry {
        id: set.id.clone(),
        name: set.name.name.clone(),
        owner_project: set.name.project.clone(),
        description: set.description.clone(),
        priority: set.priority,
        global: set.global,
        projects: set.projects.clone(),
        workspaces: set.workspaces.clone(),
        variables,
    }
}

fn variable_entry(variable: &Variable) -> VariableEntry {
    VariableEntry {
        key: variable.key.clone(),
        category: variable.category.clone(),
        value: variable.text.clone(),
        hcl: variable.hcl,
        sensitive: variable.sensitive,
        declared_sensitive: variable.is_secret,
        description: variable.description.clone(),
        version_id: kept_version(variable).map(Into::into),
        id: Default::default(),
    }
}

/// A readable variable's version would change the file with every idle write, so only a secret's is kept.
pub(super) fn kept_version(variable: &Variable) -> Option<&str> {
    match variable.text {
        Some(_) => None,
        None => variable.version.as_deref(),
    }
}
