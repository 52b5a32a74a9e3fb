//! Reading the workspace that an address or the directory means.

use super::Session;
use crate::local::Workspaces;
use crate::model::{Address, Fetched, Workspace};
use crate::server::{Absent, Client};
use crate::{Code, Diagnostic, Result};

impl Session {
    /// Reads a workspace and its variable sets. `None` is the directory's workspace.
    pub async fn fetch(&self, address: Option<&Address>) -> Result<Fetched> {
        let location = self.locate(address)?;
        let client = self.client(&location.host).await?;
        let fetched = client.read_workspace(&location, self.sets).await?;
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
