//! What an organization says of itself, and of the token.

use super::request::Request;
use super::{Absent, Client};
use crate::Result;

impl Client {
    /// Whether the token may read the organization's variable sets. `None` if the server does not say.
    pub(super) async fn may_read_sets(&self, organization: &str) -> Result<Option<bool>> {
        let Some((resource, _)) = self.one(Request::get(&["organizations", organization])).await.optional()? else {
            return Ok(None);
        };
        self.learn_from_shape(&resource);
        Ok(resource.attributes()["permissions"]["can-read-varsets"].as_bool())
    }

    /// Whether the organization runs operations on the server at all.
    pub(crate) async fn has_remote_operations(&self, organization: &str) -> Result<bool> {
        let (entitlements, _) = self.one(Request::get(&["organizations", organization, "entitlement-set"])).await?;
        Ok(entitlements.attributes()["operations"] != false)
    }
}
