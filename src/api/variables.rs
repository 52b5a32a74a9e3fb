//! Variables, in a workspace or in a set.

use super::Client;
use super::request::Request;
use super::wire::Resource;
use crate::Result;
use crate::model::Variable;

/// The ID of what holds a variable.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Owner<'a> {
    Workspace(&'a str),
    Set(&'a str),
}

impl<'a> Owner<'a> {
    fn path(self) -> Vec<&'a str> {
        match self {
            Self::Workspace(id) => vec!["workspaces", id, "vars"],
            Self::Set(id) => vec!["varsets", id, "relationships", "vars"],
        }
    }
}

impl Client {
    pub(crate) async fn variables(&self, owner: Owner<'_>) -> Result<Vec<Variable>> {
        self.variables_at(&owner.path()).await
    }

    /// The winners among a workspace's own and inherited variables. Older servers lack this.
    pub(crate) async fn winning_variables(&self, workspace_id: &str) -> Result<Vec<Variable>> {
        self.variables_at(&["workspaces", workspace_id, "all-vars"]).await
    }

    pub(super) async fn variables_at(&self, path: &[&str]) -> Result<Vec<Variable>> {
        self.list(Request::get(path), |resource, _| self.variable(resource)).await.map(sorted)
    }

    pub(super) fn read_variables(&self, resources: Vec<&Resource>) -> Result<Vec<Variable>> {
        resources.into_iter().map(|resource| self.variable(resource)).collect::<Result<_>>().map(sorted)
    }

    fn variable(&self, resource: &Resource) -> Result<Variable> {
        let attributes = &resource.attributes;
        let is_sound =
            ["hcl", "sensitive"].iter().all(|flag| attributes[flag].is_null() || attributes[flag].is_boolean())
                && (attributes["value"].is_null() || attributes["value"].is_string());
        let (Some(key), Some(category), true) = (resource.text("key"), resource.text("category"), is_sound) else {
            return Err(self.malformed(format!(
                "The variable {} has no key or category, or a field of the wrong type.",
                resource.id
            )));
        };
        // A secret reads back as null or as "", so only the flag tells. If the flag is missing as
        // well as the value, nothing says that the value is empty.
        let sensitive = attributes["sensitive"].as_bool().unwrap_or(attributes["value"].is_null());
        Ok(Variable {
            key: key.to_owned(),
            category: category.to_owned().into(),
            text: (!sensitive).then(|| resource.text("value").unwrap_or_default().to_owned()),
            hcl: resource.flag("hcl"),
            sensitive,
            description: resource.text("description").unwrap_or_default().to_owned(),
            id: resource.id.clone(),
            version: resource.text("version-id").map(str::to_owned),
        })
    }
}

fn sorted(mut variables: Vec<Variable>) -> Vec<Variable> {
    variables.sort_by(|a, b| a.identity().cmp(&b.identity()));
    variables.shrink_to_fit();
    variables
}
