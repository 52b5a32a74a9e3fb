//! State and locks. Nothing of a state enters an error.

use std::fs::File;
use std::sync::Arc;

use base64::Engine;
use bytes::Bytes;
use md5::{Digest, Md5};
use reqwest::Method;
use serde_json::json;

use super::request::{Purpose, Request};
use super::transport::once_only;
use super::wire::Resource;
use super::{Absent, Client};
use crate::limits::STATE_BYTES;
use crate::model::{Lock, Product, StateIdentity, Workspace};
use crate::text::hex;
use crate::{Code, Diagnostic, Result};

/// A stored version, not yet downloaded.
#[derive(Clone)]
pub(crate) struct StateVersion {
    pub id: String,
    pub serial: u64,
    pub size: Option<u64>,
    /// A secret in itself.
    url: Option<String>,
    /// The same.
    upload_url: Option<String>,
}

impl StateVersion {
    /// One that is in a file, and that no server can give.
    pub fn local(id: String, serial: u64, size: Option<u64>) -> Self {
        Self {
            id,
            serial,
            size,
            url: None,
            upload_url: None,
        }
    }

    fn url(&self) -> Result<&str> {
        let forbidden = || {
            Diagnostic::error(
                Code::Unreadable,
                "The token may not download this workspace's state",
            )
            .into()
        };
        self.url.as_deref().ok_or_else(forbidden)
    }
    /// Terrapod makes a version current before its content arrives.
    pub fn awaits_upload(&self) -> bool {
        self.size == Some(0) && self.upload_url.is_some()
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Unlock {
    Plain,
    Force,
}

pub(crate) struct State {
    pub identity: StateIdentity,
    bytes: Bytes,
}

impl State {
    /// `None` if it is cut short, or has no serial and lineage.
    pub fn parse(bytes: Vec<u8>) -> Option<Self> {
        let identity = StateIdentity {
            md5: hex(&Md5::digest(&bytes)),
            ..serde_json::from_slice(&bytes).ok()?
        };
        Some(Self {
            identity,
            bytes: bytes.into(),
        })
    }
}

impl Client {
    /// The API answers 404 both for "no state" and for "not yours to read". The second is an error here.
    pub(crate) async fn readable_state(
        &self,
        workspace: &Workspace,
    ) -> Result<Option<StateVersion>> {
        match self.current_state(&workspace.id).await? {
            // An upload that an earlier run left pending may count as state, too.
            None if workspace.claims_state && workspace.lock != Some(Lock::Copying) => {
                let summary = format!(
                    "{} on {} has state, but the token may not read it",
                    workspace.name,
                    self.host()
                );
                Err(Diagnostic::error(Code::Unreadable, summary)
                    .help("Use a token that may.")
                    .into())
            }
            version => Ok(version),
        }
    }
    /// `None` if there is no state, or the token may not read it.
    pub(crate) async fn current_state(&self, workspace: &str) -> Result<Option<StateVersion>> {
        self.one(Request::get(&[
            "workspaces",
            workspace,
            "current-state-version",
        ]))
        .await
        .optional()?
        .map(|(version, _)| self.state_version(&version))
        .transpose()
    }

    /// The finished versions, oldest first.
    pub(crate) async fn state_history(
        &self,
        organization: &str,
        name: &str,
        id: &str,
    ) -> Result<Vec<StateVersion>> {
        let read = |version: &Resource, _: &_| {
            let is_finished = version
                .text("status")
                .is_none_or(|status| status == "finalized");
            if is_finished && !version.belongs_elsewhere("workspace", id) {
                self.state_version(version).map(Some)
            } else {
                Ok(None)
            }
        };
        let mut by_name = Request::get(&["state-versions"])
            .query("filter[organization][name]", organization)
            .query("filter[workspace][name]", name);
        if self.product() == Product::Terrence {
            by_name = by_name.query("filter[workspace][id]", id);
        }
        let listed = match self.list(by_name, read).await.optional()? {
            Some(listed) => listed,
            None => {
                self.list(Request::get(&["workspaces", id, "state-versions"]), read)
                    .await?
            }
        };
        let mut versions: Vec<_> = listed
            .into_iter()
            .flatten()
            .filter(|version| !version.awaits_upload())
            .collect();
        versions.sort_by_key(|version| version.serial);
        versions.dedup_by_key(|version| version.serial);
        Ok(versions)
    }

    fn state_version(&self, version: &Resource) -> Result<StateVersion> {
        let serial = version.attributes()["serial"]
            .as_u64()
            .ok_or_else(|| self.malformed(format!("{} has no serial.", version.id)))?;
        Ok(StateVersion {
            id: version.id.clone(),
            serial,
            size: version.attributes()["size"].as_u64(),
            url: version.text("hosted-state-download-url").map(str::to_owned),
            upload_url: version.text("hosted-state-upload-url").map(str::to_owned),
        })
    }

    pub(crate) async fn download_state(&self, version: &StateVersion) -> Result<State> {
        let bytes = self.transfer(Request::get(&[]), version.url()?).await?;
        State::parse(bytes)
            .ok_or_else(|| self.malformed("The state is cut short, or has no serial and lineage."))
    }

    /// Writes the state to `file` as it arrives.
    pub(crate) async fn download_state_into(
        &self,
        version: &StateVersion,
        file: File,
    ) -> Result<()> {
        let mut request = Request::get(&[]);
        request.sink = Some(Arc::new(file));
        self.transfer(request, version.url()?).await.map(drop)
    }

    async fn transfer(&self, mut request: Request, url: &str) -> Result<Vec<u8>> {
        (request.purpose, request.response_limit) = (Purpose::Blob, STATE_BYTES);
        let base = self.base().await?;
        let url = base
            .join(url)
            .ok()
            .filter(|url| url.scheme() == "https" || url.scheme() == base.scheme());
        Ok(self
            .exchange(
                &request,
                &url.ok_or_else(|| self.malformed("The state's URL is not a secure one."))?,
                base,
            )
            .await?
            .body)
    }

    /// Stores the exact bytes as the workspace's current state. The caller holds the lock.
    pub(crate) async fn upload_state(&self, workspace: &str, state: &State) -> Result<()> {
        let has_landed = || async {
            let current = self.current_state(workspace).await?;
            Ok(current
                .filter(|current| {
                    current.serial == state.identity.serial && !current.awaits_upload()
                })
                .map(drop))
        };
        once_only(|| self.try_upload(workspace, state), has_landed).await
    }

    /// Two steps come first, since a server may accept inline state and then ignore it.
    async fn try_upload(&self, workspace: &str, state: &State) -> Result<()> {
        if let Some(url) = self.upload_url(workspace, state).await? {
            let mut put = Request::new(Method::PUT, &[]);
            (put.body, put.is_repeatable) = (state.bytes.clone(), false);
            return self.transfer(put, &url).await.map(drop);
        }
        let mut request = new_version(workspace, state, true);
        request.is_confidential = true;
        self.perform(request).await
    }

    /// Creates a version without content. `None` if the server takes state only inline.
    async fn upload_url(&self, workspace: &str, state: &State) -> Result<Option<String>> {
        if self.learnt().takes_state_only_inline {
            return Ok(None);
        }
        let url = match self.one(new_version(workspace, state, false)).await {
            Ok((version, _)) => version.text("hosted-state-upload-url").map(str::to_owned),
            Err(error)
                if error
                    .brief()
                    .contains("param is missing or the value is empty") =>
            {
                None
            }
            // An earlier attempt may have created this very version.
            Err(error) if error.code() == Code::Conflict => {
                match self.current_state(workspace).await? {
                    Some(current)
                        if current.serial == state.identity.serial && current.awaits_upload() =>
                    {
                        current.upload_url
                    }
                    _ => return Err(error),
                }
            }
            Err(error) => return Err(error),
        };
        self.learnt().takes_state_only_inline = url.is_none();
        Ok(url)
    }

    /// Takes the lock. After an attempt of unknown fate, `holds_it` says whether we have it.
    pub(crate) async fn lock<Look: Future<Output = Result<Option<()>>>>(
        &self,
        workspace: &str,
        lock: &Lock,
        holds_it: impl Fn() -> Look,
    ) -> Result<()> {
        let mut request = Request::new(Method::POST, &["workspaces", workspace, "actions", "lock"]);
        request.body = json!({ "reason": lock.reason() }).to_string().into();
        once_only(|| self.perform(request.clone()), holds_it).await
    }

    /// False until a workspace has shown that it does.
    pub(crate) fn reports_lock_reasons(&self) -> bool {
        self.learnt().reports_lock_reasons
    }

    /// `None` if it is not locked.
    pub(crate) async fn lock_of(&self, workspace: &str) -> Result<Option<Lock>> {
        let (workspace, _) = self
            .one(Request::get(&["workspaces", workspace]).vital())
            .await?;
        self.learn_from_shape(&workspace);
        Ok(super::workspaces::lock_of(&workspace))
    }

    /// Sent once: by a second attempt, the lock could be that of a run under the same user.
    pub(crate) async fn unlock(&self, workspace: &str, how: Unlock) -> Result<()> {
        let action = if how == Unlock::Force {
            "force-unlock"
        } else {
            "unlock"
        };
        self.perform(
            Request::new(Method::POST, &["workspaces", workspace, "actions", action]).vital(),
        )
        .await
    }
}

/// Base64 is written straight into the body, so that large state is not copied once more.
fn new_version(workspace: &str, State { identity, bytes }: &State, is_inline: bool) -> Request {
    let StateIdentity {
        lineage,
        serial,
        md5,
    } = identity;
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
