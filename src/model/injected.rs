//! The variables that a server itself gives to each run.

use std::collections::BTreeMap;

use super::{Category, Effective, Fetched, Product, glob_matches};
use crate::value::{Type, Value};

const GIT_BRANCH: &str = "TFC_CONFIGURATION_VERSION_GIT_BRANCH";
const GIT_COMMIT: &str = "TFC_CONFIGURATION_VERSION_GIT_COMMIT_SHA";
const GIT_TAG: &str = "TFC_CONFIGURATION_VERSION_GIT_TAG";

const ON_HASHICORP: [&str; 7] = [
    "TFC_WORKSPACE_NAME",
    "TFC_WORKSPACE_SLUG",
    "TFC_PROJECT_NAME",
    "TFC_RUN_ID",
    GIT_BRANCH,
    GIT_COMMIT,
    GIT_TAG,
];
const ON_OTF: [&str; 4] = [
    "TFC_WORKSPACE_NAME",
    "TFC_WORKSPACE_SLUG",
    "TFC_WORKSPACE_ID",
    "TFC_RUN_ID",
];

/// Whether HashiCorp's servers may give a run this Terraform variable.
pub(crate) fn may_be_injected(key: &str) -> bool {
    ON_HASHICORP.contains(&key) || glob_matches("tfc_*_dynamic_credentials", key)
}

impl Fetched {
    /// By name. What only a real run has is unknown. Each known one is an env variable too.
    pub(crate) fn injected(&self, effective: &[Effective]) -> BTreeMap<String, Value> {
        let has_repository = self
            .workspace
            .settings
            .get("vcs-repo.identifier")
            .is_string();
        let names = match self.server.product {
            Product::Hashicorp => ON_HASHICORP.to_vec(),
            Product::Otf if has_repository => {
                [&ON_OTF[..], &[GIT_BRANCH, GIT_COMMIT, GIT_TAG]].concat()
            }
            Product::Otf => ON_OTF.to_vec(),
            Product::Terrapod | Product::Terrence | Product::Unknown => return BTreeMap::new(),
        };
        let mut injected = BTreeMap::new();
        for name in names {
            let text = match name {
                "TFC_WORKSPACE_NAME" => Some(self.workspace.name.clone()),
                "TFC_WORKSPACE_SLUG" => Some(format!(
                    "{}/{}",
                    self.location.organization, self.workspace.name
                )),
                "TFC_WORKSPACE_ID" => Some(self.workspace.id.clone()),
                "TFC_PROJECT_NAME" => self.project_name.clone(),
                _ => None,
            };
            injected.insert(
                name.to_owned(),
                text.map_or(Value::Unknown(Type::String), Value::String),
            );
        }
        for provider in dynamic_providers(effective) {
            injected.insert(
                format!("tfc_{provider}_dynamic_credentials"),
                Value::Unknown(Type::Any),
            );
        }
        injected
    }
}

/// The providers that a run signs in to with an identity of its own, such as `aws` or `vault_backed_aws`.
pub(crate) fn dynamic_providers(effective: &[Effective]) -> Vec<String> {
    let mut providers = Vec::new();
    for variable in effective.iter().map(|rivals| rivals.winner.variable) {
        let is_on = variable
            .text
            .as_ref()
            .is_none_or(|text| !["", "false", "0"].contains(&&*text.to_lowercase()));
        if !is_on || variable.category != Category::Env {
            continue;
        }
        let Some(name) = variable.key.strip_prefix("TFC_") else {
            continue;
        };
        // An alias may follow, as in TFC_AWS_PROVIDER_AUTH_BACKUP.
        let switch = if name.starts_with("VAULT_BACKED_") {
            "_AUTH"
        } else {
            "_PROVIDER_AUTH"
        };
        if let Some((provider, alias)) = name.split_once(switch)
            && (alias.is_empty() || alias.starts_with('_'))
        {
            providers.push(provider.to_lowercase());
        }
    }
    providers.dedup();
    providers
}
