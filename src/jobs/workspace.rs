//! Reading the workspace that an address or the directory means.

use std::path::{Component, Path};

use super::Session;
use crate::local::Workspaces;
use crate::model::{Address, Fetched, Inputs, Masking, Workspace};
use crate::server::{Absent, Client, Depth};
use crate::{Code, Diagnostic, Result};

pub(super) async fn fetch(session: &Session, address: Option<&Address>) -> Result<Fetched> {
    fetch_to(session, Depth::ForRun, address).await
}

/// Enough for comparing and writing.
pub(super) async fn fetch_stored(session: &Session, address: Option<&Address>) -> Result<Fetched> {
    fetch_to(session, Depth::Stored, address).await
}

/// The session in the module that the workspace's working directory names, if there is none here.
pub(crate) fn in_module_of(session: &Session, fetched: &Fetched) -> Result<Session> {
    let named = fetched
        .workspace
        .settings
        .get("working-directory")
        .as_str()
        .unwrap_or_default();
    let below = Path::new(named.trim_start_matches("./").trim_matches('/'));
    let stays_inside = below
        .components()
        .all(|part| matches!(part, Component::Normal(_)));
    if session.workdir.directory.module.is_some()
        || !session.workdir.is_on_disk
        || !stays_inside
        || !session.workdir.environment.path(below).is_dir()
    {
        return Ok(session.clone());
    }
    let inner = Session {
        workdir: session
            .workdir
            .moved_to(session.workdir.environment.path(below), None)?,
        ..session.clone()
    };
    if inner.workdir.directory.module.is_none() {
        return Ok(session.clone());
    }
    let summary = format!(
        "Using the module in {}, the workspace's working directory",
        below.display()
    );
    session
        .observer()
        .report([Diagnostic::note(Code::Usage, summary)]);
    Ok(inner)
}

/// What a run gives to this directory's module. The shell may supply withheld arguments.
pub(super) fn inputs(session: &Session, fetched: &Fetched, masking: &Masking) -> Inputs {
    fetched.inputs(session.workdir.partial_module(), masking, &|name| {
        session.workdir.environment.get(name).map(str::to_owned)
    })
}

async fn fetch_to(session: &Session, depth: Depth, address: Option<&Address>) -> Result<Fetched> {
    let location = session.workdir.locate(address)?;
    let client = session.servers.client(&location.host).await?;
    let fetched = client
        .read_workspace(&location, session.sets, depth)
        .await?;
    if let (None, Some(backend)) = (address, session.workdir.backend().unwrap_or_default())
        && let Workspaces::Tags(tags) = &backend.workspaces
    {
        require_tags(&client, fetched.workspace.clone(), tags)
            .await
            .map_err(|error| error.map(|problem| problem.source(&backend.place)))?;
    }
    Ok(fetched)
}

async fn require_tags(client: &Client, mut workspace: Workspace, tags: &[String]) -> Result<()> {
    if !tags.iter().all(|tag| workspace.has_tag(tag)) {
        client.read_tag_bindings(&mut workspace).await.optional()?;
    }
    let Some(missing) = tags.iter().find(|tag| !workspace.has_tag(tag)) else {
        return Ok(());
    };
    Err(Diagnostic::error(
        Code::Usage,
        format!(
            "The selected workspace, {}, lacks the backend's tag {missing}",
            workspace.name
        ),
    )
    .help("Select one that has it, or name this one with -w.")
    .into())
}
