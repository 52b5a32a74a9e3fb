//! Variables, in a workspace or in a set.

use compact_str::CompactString;
use reqwest::Method;
use serde_json::{Value as Json, json};

use super::Client;
use super::request::Request;
use super::wire::Resource;
use crate::Result;
use crate::model::{Category, Variable, Variables};

/// The ID of what holds a variable.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Owner<'a> {
    Workspace(&'a str),
    Set(&'a str),
}

#[derive(serde::Deserialize)]
#[serde(rename_all = "kebab-case")]
struct Attributes {
    key: String,
    category: Category,
    value: Option<String>,
    description: Option<String>,
    hcl: Option<bool>,
    sensitive: Option<bool>,
    version_id: Option<CompactString>,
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
        self.variables_at(&["workspaces", workspace_id, "all-vars"])
            .await
    }

    pub(crate) async fn create_variable(
        &self,
        owner: Owner<'_>,
        variable: &Variable,
    ) -> Result<()> {
        let mut attributes = changed_attributes(&Variable::default(), variable);
        attributes["category"] = json!(variable.category);
        let request = Request::post(
            &owner.path(),
            json!({ "type": "vars", "attributes": attributes }),
        )
        .hiding(variable.text.as_deref());
        let is_it = |found: &Resource| {
            found.text("key") == Some(&variable.key)
                && found.text("category") == Some(&variable.category.to_string())
        };
        self.create(request, Request::get(&owner.path()), is_it)
            .await
            .map(drop)
    }

    pub(crate) async fn update_variable(
        &self,
        owner: Owner<'_>,
        before: &Variable,
        after: &Variable,
    ) -> Result<()> {
        let data = json!({ "type": "vars", "id": before.id, "attributes": changed_attributes(before, after) });
        self.perform(
            Request::patch(&[owner.path(), vec![&before.id]].concat(), data).hiding(
                [&before.text, &after.text]
                    .into_iter()
                    .flatten()
                    .map(String::as_str),
            ),
        )
        .await
    }

    pub(crate) async fn delete_variable(
        &self,
        owner: Owner<'_>,
        variable: &Variable,
    ) -> Result<()> {
        self.perform(Request::new(
            Method::DELETE,
            &[owner.path(), vec![&variable.id]].concat(),
        ))
        .await
    }

    pub(super) async fn variables_at(&self, path: &[&str]) -> Result<Vec<Variable>> {
        self.list(Request::get(path), |resource, _| self.variable(resource))
            .await
            .map(sorted)
    }

    pub(super) fn read_variables(&self, resources: Vec<&Resource>) -> Result<Variables> {
        let mut variables = Vec::with_capacity(resources.len());
        for resource in resources {
            variables.push(self.variable(resource)?);
        }
        Ok(sorted(variables).into())
    }

    fn variable(&self, resource: &Resource) -> Result<Variable> {
        let malformed = || {
            self.malformed(format!(
                "The variable {} has no key or category, or a field of the wrong type.",
                resource.id
            ))
        };
        let Attributes {
            key,
            category,
            value,
            description,
            hcl,
            sensitive,
            version_id,
        } = resource.attributes_as().ok_or_else(malformed)?;
        // A secret reads back as null or as "", so only the flag tells. If the flag is missing as
        // well as the value, nothing says that the value is empty.
        let sensitive = sensitive.unwrap_or(value.is_none());
        Ok(Variable {
            key,
            category,
            text: (!sensitive).then(|| value.unwrap_or_default()),
            hcl: hcl.unwrap_or(false),
            sensitive,
            description: description.unwrap_or_default(),
            id: resource.id.as_str().into(),
            version: version_id,
            ..Variable::default()
        })
    }
}

/// A withheld value is never sent, so it cannot be written back as a blank.
fn changed_attributes(before: &Variable, after: &Variable) -> Json {
    let attributes = [
        // OTF refuses a key on a secret, even its own.
        ("key", (after.key != before.key).then(|| json!(after.key))),
        (
            "value",
            after
                .text
                .as_ref()
                .filter(|_| after.text != before.text)
                .map(|text| json!(text)),
        ),
        (
            "hcl",
            (after.is_expression() != before.is_expression()).then(|| json!(after.hcl)),
        ),
        (
            "sensitive",
            (after.sensitive != before.sensitive).then(|| json!(after.sensitive)),
        ),
        (
            "description",
            (after.description != before.description).then(|| json!(after.description)),
        ),
    ];
    attributes
        .into_iter()
        .filter_map(|(name, value)| Some((name, value?)))
        .collect()
}

fn sorted(mut variables: Vec<Variable>) -> Vec<Variable> {
    variables.sort_by(|a, b| a.identity().cmp(&b.identity()));
    variables
}
