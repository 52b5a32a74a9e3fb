//! State versions, and the storage behind their URLs.

use axum::body::Bytes;
use base64::Engine;

use serde_json::{Value as Json, json};

use super::api::{Api, Call};
use super::reply::{Outcome, Reply, identifier};
use crate::world::{fresh_id, md5_hex};
use crate::{Product, StateUrl, StateVersion, Workspace, World};

fn find<'a>(world: &'a mut World, id: &str) -> Result<&'a mut StateVersion, Reply> {
    world
        .workspaces
        .iter_mut()
        .flat_map(|workspace| &mut workspace.states)
        .find(|version| version.id == id)
        .ok_or_else(Reply::not_found)
}

fn blob_url(call: &Call, id: &str, kind: &str) -> String {
    format!(
        "{}/blob/{id}/{kind}?signature=signed-{id}",
        call.blob_origin
    )
}

fn render(version: &StateVersion, call: &Call) -> Json {
    let path = format!("/api/state-versions/{}/hosted_state", version.id);
    let download = match call.profile.state_url {
        StateUrl::Blob => blob_url(call, &version.id, "state"),
        StateUrl::Relative => path,
        StateUrl::Redirecting => format!("{}{path}", call.origin),
    };
    let upload = |kind| {
        version
            .bytes
            .is_none()
            .then(|| blob_url(call, &version.id, kind))
    };
    let is_finished = version.bytes.is_some() || call.profile.is(Product::Terrapod);
    json!({
        "id": version.id,
        "type": "state-versions",
        "attributes": {
            "serial": version.serial, "size": is_finished.then(|| version.bytes.as_ref().map_or(0, |bytes| bytes.len())),
            "created-at": "2026-02-03T10:15:00.120Z", "status": if is_finished { "finalized" } else { "pending" },
            "hosted-state-download-url": version.bytes.is_some().then_some(download),
            "hosted-state-upload-url": upload("state"), "hosted-json-state-upload-url": upload("json"),
        },
    })
}

fn content(version: &StateVersion) -> Outcome {
    Ok(Reply::bytes(
        Bytes::from_owner(version.bytes.clone().ok_or_else(Reply::not_found)?),
        "application/json",
    ))
}

pub(super) fn blob(world: &mut World, call: &Call, id: &str, kind: &str) -> Outcome {
    if call.parameter("signature") != Some(&format!("signed-{id}")) {
        return Err(Reply::error(403, "bad signature"));
    }
    let version = find(world, id)?;
    match (call.method, kind) {
        ("GET", "state") => content(version),
        ("PUT", "json") => Ok(Reply::empty(200)),
        ("PUT", "state") if version.bytes.is_some() => {
            Err(Reply::error(409, "This URL was already used"))
        }
        ("PUT", "state") if md5_hex(call.body) != version.md5 => {
            Err(Reply::invalid("The checksum does not match"))
        }
        ("PUT", "state") => {
            version.bytes = Some(call.body.into());
            Ok(Reply::empty(200))
        }
        _ => Err(Reply::not_found()),
    }
}

pub(super) fn download(world: &mut World, call: &Call, id: &str) -> Outcome {
    let version = find(world, id)?;
    if call.profile.state_url == StateUrl::Redirecting {
        Ok(Reply::redirect(blob_url(call, id, "state")))
    } else {
        content(version)
    }
}

impl Api<'_> {
    pub(super) fn current_state(&self, index: usize) -> Outcome {
        let workspace = &self.world.workspaces[index];
        // On Terrapod a version is current even before it has content.
        let current = if self.profile.is(Product::Terrapod) {
            workspace.states.last()
        } else {
            workspace.current_state()
        };
        Ok(Reply::data(
            200,
            render(current.ok_or_else(Reply::not_found)?, self.call),
        ))
    }

    pub(super) fn show_state(&mut self, id: &str) -> Outcome {
        Ok(Reply::data(200, render(find(self.world, id)?, self.call)))
    }

    pub(super) fn list_states(&self) -> Outcome {
        if self.profile.is(Product::Terrence) {
            let id = self.call.parameter("filter[workspace][id]");
            return self.states_of(|workspace| id.is_none_or(|id| workspace.id == id));
        }
        let names = self
            .call
            .parameter("filter[organization][name]")
            .zip(self.call.parameter("filter[workspace][name]"));
        let is_named =
            |workspace: &Workspace| Some((&*workspace.organization, &*workspace.name)) == names;
        if self.world.workspaces.iter().any(is_named) {
            self.states_of(is_named)
        } else {
            Err(Reply::not_found())
        }
    }

    pub(super) fn states_of(&self, is_wanted: impl Fn(&Workspace) -> bool) -> Outcome {
        let mut versions = Vec::new();
        for workspace in self
            .world
            .workspaces
            .iter()
            .filter(|workspace| is_wanted(workspace))
        {
            versions.extend(
                workspace
                    .states
                    .iter()
                    .rev()
                    .map(|version| (workspace, version)),
            );
        }
        Ok(self.paged(versions, |(workspace, version), _| {
            let mut row = render(version, self.call);
            if self.profile.has_projects() {
                row["relationships"]["workspace"]["data"] = identifier("workspaces", &workspace.id);
            }
            row
        }))
    }

    pub(super) fn create_state(&mut self, index: usize, attributes: &Json) -> Outcome {
        let workspace = &mut self.world.workspaces[index];
        let (Some(serial), Some(md5)) = (attributes["serial"].as_u64(), attributes["md5"].as_str())
        else {
            return Err(Reply::invalid("Serial and md5 are required"));
        };
        let lineage = attributes["lineage"].as_str().map(str::to_owned);
        let is_terrapod = self.profile.is(Product::Terrapod);
        let inline = attributes["state"]
            .as_str()
            .filter(|_| !is_terrapod)
            .map(|text| {
                base64::engine::general_purpose::STANDARD
                    .decode(text)
                    .unwrap_or_default()
            });
        let holds_lock = workspace
            .lock
            .as_ref()
            .is_some_and(|lock| lock.user == self.user.name);
        let current = workspace
            .current_state()
            .filter(|_| attributes["force"] != true);
        let refusals = [
            (
                !holds_lock && !self.profile.is(Product::Otf),
                409,
                "The workspace must be locked by the caller",
            ),
            (
                inline.is_none() && !self.profile.two_step_state_upload,
                422,
                "param is missing or the value is empty: state",
            ),
            (
                is_terrapod
                    && workspace
                        .states
                        .iter()
                        .any(|version| version.serial == serial),
                409,
                "State version serial already exists",
            ),
            (
                inline.as_ref().is_some_and(|bytes| md5_hex(bytes) != md5),
                422,
                "The checksum does not match",
            ),
            (
                current.is_some_and(|current| lineage.is_some() && current.lineage != lineage),
                409,
                "The lineage differs",
            ),
            (
                current.is_some_and(|current| serial < current.serial),
                412,
                "The serial is lower than the current one",
            ),
            (
                current.is_some_and(|current| serial == current.serial && md5 != current.md5),
                409,
                "Another state has this serial",
            ),
        ];
        if let Some((_, status, detail)) = refusals.iter().find(|(applies, ..)| *applies) {
            return Err(Reply::error(*status, detail));
        }
        // A newer version discards a pending one.
        workspace
            .states
            .retain(|version| version.bytes.is_some() || is_terrapod);
        let version = StateVersion {
            id: fresh_id("sv"),
            serial,
            lineage,
            md5: md5.to_owned(),
            bytes: inline.map(Into::into),
        };
        Ok(Reply::data(
            201,
            render(workspace.states.push_mut(version), self.call),
        ))
    }
}
