//! What an organization says of itself, and of the token.

use super::request::Request;
use super::{Absent, Client};
use crate::Result;

impl Client {
    /// The user whose token this is.
    pub(crate) async fn account(&self) -> Result<String> {
        let (account, _) = self.one(Request::get(&["account", "details"])).await?;
        Ok(account
            .text("username")
            .unwrap_or("an unnamed account")
            .to_owned())
    }

    /// Whether the token may read the organization's variable sets. `None` if the server does not say.
    pub(super) async fn may_read_sets(&self, organization: &str) -> Result<Option<bool>> {
        let Some((resource, _)) = self
            .one(Request::get(&["organizations", organization]))
            .await
            .optional()?
        else {
            return Ok(None);
        };
        self.learn_from_shape(&resource);
        Ok(resource.attributes()["permissions"]["can-read-varsets"].as_bool())
    }

    pub(super) async fn project_name(&self, id: &str) -> Result<Option<String>> {
        let project = self.one(Request::get(&["projects", id])).await.optional()?;
        Ok(project.and_then(|(resource, _)| resource.text("name").map(str::to_owned)))
    }

    /// Whether the organization runs operations on the server at all.
    pub(super) async fn has_remote_operations(&self, organization: &str) -> Result<bool> {
        let found = self
            .one(Request::get(&[
                "organizations",
                organization,
                "entitlement-set",
            ]))
            .await
            .optional()?;
        Ok(found.is_none_or(|(entitlements, _)| entitlements.attributes()["operations"] != false))
    }
}
