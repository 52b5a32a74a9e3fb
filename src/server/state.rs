//! State and locks. State is held only in memory, and nothing of it enters an error.

use base64::Engine;
use bytes::Bytes;
use md5::{Digest, Md5};
use reqwest::Method;
use serde::Deserialize;
use serde_json::json;

use super::request::{Purpose, Request};
use super::transport::once_only;
use super::wire::Resource;
use super::{Absent, Client};
use crate::limits::STATE_BYTES;
use crate::text::hex;
use crate::{Code, Diagnostic, Result};

/// Up to this size, state goes in the request that creates its version, which saves another.
const INLINE_BYTES: usize = 1 << 20;

/// A stored version, not yet downloaded.
#[derive(Clone)]
pub(crate) struct StateVersion {
    pub id: String,
    pub serial: u64,
    pub size: Option<u64>,
    /// A secret in itself.
    url: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
pub(crate) struct StateIdentity {
    pub lineage: String,
    pub serial: u64,
    #[serde(skip)]
    pub md5: String,
}

pub(crate) struct State {
    pub identity: StateIdentity,
    bytes: Bytes,
}

impl Client {
    /// `None` if there is no state, or the token may not read it.
    pub(crate) async fn current_state(&self, workspace: &str) -> Result<Option<StateVersion>> {
        self.one(Request::get(&["workspaces", workspace, "current-state-version"]))
            .await
            .optional()?
            .map(|(version, _)| self.state_version(&version))
            .transpose()
    }

    /// The finished versions, oldest first.
    pub(crate) async fn state_history(&self, organization: &str, workspace: &str) -> Result<Vec<StateVersion>> {
        let request = Request::get(&["state-versions"])
            .query("filter[organization][name]", organization)
            .query("filter[workspace][name]", workspace);
        let read = |version: &Resource, _: &_| {
            version
                .text("status")
                .is_none_or(|status| status == "finalized")
                .then(|| self.state_version(version))
                .transpose()
        };
        let mut versions: Vec<_> = self.list(request, read).await?.into_iter().flatten().collect();
        versions.sort_by_key(|version| version.serial);
        versions.dedup_by_key(|version| version.serial);
        Ok(versions)
    }

    fn state_version(&self, version: &Resource) -> Result<StateVersion> {
        let serial = version.attributes()["serial"]
            .as_u64()
            .ok_or_else(|| self.malformed(format!("{} has no serial.", version.id)))?;
        let url = version.text("hosted-state-download-url").map(str::to_owned);
        Ok(StateVersion { id: version.id.clone(), serial, size: version.attributes()["size"].as_u64(), url })
    }

    pub(crate) async fn download_state(&self, version: &StateVersion) -> Result<State> {
        let url = version
            .url
            .as_deref()
            .ok_or_else(|| Diagnostic::error(Code::Unreadable, "The token may not download this workspace's state"))?;
        let bytes = self.transfer(Request::get(&[]), url).await?;
        let identity: StateIdentity = serde_json::from_slice(&bytes)
            .map_err(|_| self.malformed("The state is cut short, or has no serial and lineage."))?;
        Ok(State { identity: StateIdentity { md5: hex(&Md5::digest(&bytes)), ..identity }, bytes: bytes.into() })
    }

    async fn transfer(&self, mut request: Request, url: &str) -> Result<Vec<u8>> {
        (request.purpose, request.response_limit) = (Purpose::Blob, STATE_BYTES);
        let base = self.base().await?;
        let url = base.join(url).ok().filter(|url| url.scheme() == "https" || url.scheme() == base.scheme());
        Ok(self
            .exchange(&request, &url.ok_or_else(|| self.malformed("The state's URL is not a secure one."))?, base)
            .await?
            .body)
    }

    /// Stores the exact bytes as the workspace's current state. The caller holds the lock.
    pub(crate) async fn upload_state(&self, workspace: &str, state: &State) -> Result<()> {
        let has_landed = async || {
            Ok(self.current_state(workspace).await?.filter(|current| current.serial == state.identity.serial).map(drop))
        };
        once_only(async || self.try_upload(workspace, state).await, has_landed).await
    }

    async fn try_upload(&self, workspace: &str, state: &State) -> Result<()> {
        if state.bytes.len() > INLINE_BYTES {
            match self.one(new_version(workspace, state, false)).await {
                Ok((ref version, _)) if let Some(url) = version.text("hosted-state-upload-url") => {
                    let mut put = Request::new(Method::PUT, &[]);
                    (put.body, put.is_repeatable) = (state.bytes.clone(), false);
                    return self.transfer(put, url).await.map(drop);
                }
                // Older servers take state only inline.
                Err(error) if !error.brief().contains("param is missing or the value is empty") => return Err(error),
                _ => {}
            }
        }
        let mut request = new_version(workspace, state, true);
        request.is_confidential = true;
        self.perform(request).await
    }

    /// Takes the lock. After an attempt of unknown fate, the reason shows whether we hold it.
    pub(crate) async fn lock(&self, workspace: &str, reason: &str) -> Result<()> {
        let mut request = Request::new(Method::POST, &["workspaces", workspace, "actions", "lock"]);
        request.body = json!({ "reason": reason }).to_string().into();
        let holds_it = async || Ok(self.lock_reason(workspace).await?.filter(|found| found == reason).map(drop));
        once_only(async || self.perform(request.clone()).await, holds_it).await
    }

    /// `None` if it is not locked.
    pub(crate) async fn lock_reason(&self, workspace: &str) -> Result<Option<String>> {
        let (workspace, _) = self.one(Request::get(&["workspaces", workspace]).vital()).await?;
        Ok(super::workspaces::lock_reason(&workspace))
    }

    /// Sent once: by a second attempt, the lock could be that of a run under the same user.
    pub(crate) async fn unlock(&self, workspace: &str, force: bool) -> Result<()> {
        let action = if force { "force-unlock" } else { "unlock" };
        self.perform(Request::new(Method::POST, &["workspaces", workspace, "actions", action]).vital()).await
    }
}

/// Base64 is written straight into the body, so that large state is not copied once more.
fn new_version(workspace: &str, State { identity, bytes }: &State, is_inline: bool) -> Request {
    let StateIdentity { lineage, serial, md5 } = identity;
    let mut body = format!(
        r#"{{"data":{{"type":"state-versions","attributes":{{"serial":{serial},"md5":"{md5}","lineage":{}"#,
        json!(lineage)
    );
    if is_inline {
        body.reserve_exact(bytes.len().div_ceil(3) * 4 + 16);
        body += r#","state":""#;
        base64::engine::general_purpose::STANDARD.encode_string(bytes, &mut body);
        body += "\"";
    }
    let mut request = Request::new(Method::POST, &["workspaces", workspace, "state-versions"]);
    request.body = (body + "}}}").into();
    request
}
