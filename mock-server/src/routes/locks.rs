//! Locking and unlocking a workspace.

use super::api::Api;
use super::reply::{Outcome, Reply};
use crate::{Lock, Product};

impl Api<'_> {
    pub(super) fn lock_action(&mut self, index: usize, action: &str) -> Outcome {
        let document = self.call.document();
        let reason = document["reason"]
            .as_str()
            .or(document["data"]["attributes"]["reason"].as_str())
            .map(str::to_owned);
        let workspace = &mut self.world.workspaces[index];
        let is_terrapod = self.profile.is(Product::Terrapod);
        let is_pending = (self.profile.is_hashicorp() || self.profile.is(Product::Terrence))
            && workspace
                .states
                .last()
                .is_some_and(|version| version.bytes.is_none());
        workspace.lock = match (action, &workspace.lock) {
            ("lock", None) => Some(Lock {
                user: self.user.name.clone(),
                reason,
            }),
            ("lock", Some(_)) => {
                return Err(Reply::error(
                    409,
                    "Unable to lock workspace. The workspace is already locked.",
                ));
            }
            ("force-unlock", _) if is_terrapod => return Err(Reply::not_found()),
            ("unlock" | "force-unlock", None) => {
                return Err(Reply::error(
                    409,
                    "Unable to unlock workspace. The workspace is not locked.",
                ));
            }
            ("unlock", Some(lock)) if lock.user != self.user.name => {
                return Err(Reply::error(409, "The workspace is locked by User"));
            }
            ("unlock", Some(_)) if is_pending => {
                return Err(Reply::error(
                    503,
                    "The latest state version is still pending",
                ));
            }
            ("unlock" | "force-unlock", Some(_)) => None,
            _ => return Err(Reply::not_found()),
        };
        workspace
            .states
            .retain(|version| version.bytes.is_some() || is_terrapod);
        Ok(self.show_workspace(index, 200))
    }
}
