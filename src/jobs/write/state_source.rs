//! Where the state that a migration copies comes from.

use std::collections::BTreeMap;
use std::path::PathBuf;

use crate::Result;
use crate::local::state_file;
use crate::model::Workspace;
use crate::server::{Client, State, StateVersion};

pub(in crate::jobs) enum StateSource {
    Server {
        client: Client,
        organization: String,
    },
    /// By the workspace's name.
    Files(BTreeMap<String, PathBuf>),
}

impl StateSource {
    /// Like [`Self::current`], but state that the token may not read is an error.
    pub(super) async fn readable(&self, workspace: &Workspace) -> Result<Option<StateVersion>> {
        match self {
            Self::Server { client, .. } => client.readable_state(workspace).await,
            Self::Files(_) => self.current(&workspace.id, &workspace.name).await,
        }
    }

    pub(super) async fn current(&self, id: &str, name: &str) -> Result<Option<StateVersion>> {
        match self {
            Self::Server { client, .. } => client.current_state(id).await,
            Self::Files(paths) => {
                let Some(path) = paths.get(name) else {
                    return Ok(None);
                };
                let (identity, size) = (
                    state_file::identify(path)?,
                    path.metadata().ok().map(|found| found.len()),
                );
                // Like a server's, its ID changes with its content.
                Ok(Some(StateVersion::local(
                    format!("{name}/{}", identity.md5),
                    identity.serial,
                    size,
                )))
            }
        }
    }

    pub(super) async fn download(&self, version: &StateVersion) -> Result<State> {
        match self {
            Self::Server { client, .. } => client.download_state(version).await,
            Self::Files(paths) => {
                let (name, _) = version.id.split_once('/').unwrap_or_default();
                let path = &paths[name];
                State::parse(state_file::read(path)?).ok_or_else(|| state_file::invalid(path))
            }
        }
    }
}
