//! Telling which product a server is, from how it answers.

use std::sync::{MutexGuard, PoisonError};

use super::Client;
use super::learnt::{Identity, Learnt};
use super::response::Response;
use super::wire::Resource;
use crate::model::Product;
use crate::{Code, Diagnostic, Result};

impl Client {
    pub(super) fn learnt(&self) -> MutexGuard<'_, Learnt> {
        self.0.learnt.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(super) fn identity(&self) -> Identity {
        self.learnt().identity
    }

    pub(super) fn product(&self) -> Product {
        match self.identity() {
            Identity::Known(product) => product,
            Identity::Unnamed => Product::Hashicorp,
            Identity::Terrakube => Product::Unknown,
        }
    }

    /// For an answer that none of HashiCorp's releases would give.
    pub(super) fn rule_out_hashicorp(&self) {
        let mut learnt = self.learnt();
        if learnt.identity == Identity::Unnamed {
            learnt.identity = Identity::Known(Product::Unknown);
        }
    }

    pub(super) fn learn_from_headers(&self, response: &Response) {
        let mut learnt = self.learnt();
        if let Some(version) = response.header("tfp-api-version") {
            learnt.api_version = Some(version.to_owned());
        }
        let named = match response.header("tfp-appname") {
            None => return,
            Some("HCP Terraform" | "Terraform Cloud" | "Terraform Enterprise") => {
                Identity::Known(Product::Hashicorp)
            }
            Some("Terrapod") => Identity::Known(Product::Terrapod),
            Some("Terrakube") => Identity::Terrakube,
            Some(_) => Identity::Known(Product::Unknown),
        };
        if learnt.identity == Identity::Unnamed {
            learnt.identity = named;
        }
    }

    /// `resource` is a workspace or an organization.
    pub(super) fn learn_from_shape(&self, resource: &Resource) {
        let has = |attribute: &str| resource.attributes().get(attribute).is_some();
        let links = |relationship: &str| resource.linkage(relationship).is_some();
        let mut learnt = self.learnt();
        learnt.reports_lock_reasons |= has("locked-reason");
        if !matches!(
            learnt.identity,
            Identity::Unnamed | Identity::Known(Product::Unknown)
        ) {
            return;
        }
        // HashiCorp had projects, and version 2.6, before it had inherited execution modes.
        let inherits_without_projects = has("setting-overwrites") && !links("project")
            || has("default-execution-mode") && !links("default-project");
        if has("iac-binary") || has("default-iac-binary") {
            learnt.identity = Identity::Known(Product::Terrence);
        } else if has("execution-backend") && has("labels") {
            learnt.identity = Identity::Known(Product::Terrapod);
        } else if learnt.identity == Identity::Unnamed
            && inherits_without_projects
            && learnt.api_version.as_deref() == Some("2.5")
        {
            learnt.identity = Identity::Known(Product::Otf);
        }
    }

    /// Fails for a server known to keep no variables behind this API.
    pub(crate) fn require_variables(&self) -> Result<()> {
        if self.identity() != Identity::Terrakube {
            return Ok(());
        }
        let summary = format!(
            "{} is Terrakube, whose Terraform-compatible API has no variables",
            self.host()
        );
        Err(Diagnostic::error(Code::Unsupported, summary)
            .help("Terrakube keeps them behind its own API, which tfvarsync does not speak.")
            .into())
    }
}
