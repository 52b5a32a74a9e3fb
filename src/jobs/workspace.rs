//! Reading the workspace that an address or the directory means.

use std::path::{Component, Path};

use super::Session;
use crate::local::Workspaces;
use crate::model::{Address, Fetched, Inputs, Masking, Workspace};
use crate::server::{Absent, Client, Depth};
use crate::{Code, Diagnostic, Result};

impl Session {
    /// Reads a workspace and its variable sets. `None` is the directory's workspace.
    pub async fn fetch(&self, address: Option<&Address>) -> Result<Fetched> {
        self.fetch_to(Depth::ForRun, address).await
    }

    /// Enough for comparing and writing.
    pub(super) async fn fetch_stored(&self, address: Option<&Address>) -> Result<Fetched> {
        self.fetch_to(Depth::Stored, address).await
    }

    /// The session in the module that the workspace's working directory names, if there is none here.
    pub(crate) fn in_module_of(&self, fetched: &Fetched) -> Result<Self> {
        let named = fetched.workspace.settings.get("working-directory").as_str().unwrap_or_default();
        let below = Path::new(named.trim_start_matches("./").trim_matches('/'));
        let stays_inside = below.components().all(|part| matches!(part, Component::Normal(_)));
        if self.directory.module.is_some() || !stays_inside || !self.environment.path(below).is_dir() {
            return Ok(self.clone());
        }
        let inner = self.moved_to(self.environment.path(below))?;
        if inner.directory.module.is_none() {
            return Ok(self.clone());
        }
        let summary = format!("Using the module in {}, the workspace's working directory", below.display());
        self.observer().report([Diagnostic::note(Code::Usage, summary)]);
        Ok(inner)
    }

    /// What a run gives to this directory's module. The shell may supply withheld arguments.
    pub(super) fn inputs(&self, fetched: &Fetched, masking: &Masking) -> Inputs {
        fetched.inputs(self.directory.module.as_ref(), masking, &|name| self.environment.get(name).map(str::to_owned))
    }

    async fn fetch_to(&self, depth: Depth, address: Option<&Address>) -> Result<Fetched> {
        let location = self.locate(address)?;
        let client = self.client(&location.host).await?;
        let fetched = client.read_workspace(&location, self.sets, depth).await?;
        if let (None, Some(backend)) = (address, self.backend().unwrap_or_default())
            && let Workspaces::Tags(tags) = &backend.workspaces
        {
            require_tags(&client, fetched.workspace.clone(), tags)
                .await
                .map_err(|error| error.map(|problem| problem.source(&backend.place)))?;
        }
        Ok(fetched)
    }
}

async fn require_tags(client: &Client, mut workspace: Workspace, tags: &[String]) -> Result<()> {
    if !tags.iter().all(|tag| workspace.has_tag(tag)) {
        client.read_tag_bindings(&mut workspace).await.optional()?;
    }
    let Some(missing) = tags.iter().find(|tag| !workspace.has_tag(tag)) else { return Ok(()) };
    Err(Diagnostic::error(
        Code::Usage,
        format!("The selected workspace, {}, lacks the backend's tag {missing}", workspace.name),
    )
    .help("Select one that has it, or name this one with -w.")
    .into())
}
