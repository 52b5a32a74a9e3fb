//! Downloading every workspace's state, before any of it is put in place.

use std::path::{Path, PathBuf};

use tempfile::TempDir;

use crate::format::folder::{Checksums, Rendering, STATE_EXTENSION};
use crate::jobs::Session;
use crate::local::{files, state_file};
use crate::model::{Organization, StateIdentity, Target, Workspace};
use crate::remedy::Remedy;
use crate::server::Client;
use crate::text::listed;
use crate::{Code, Diagnostic, Error, Result};

/// The one part that a state file has among the checksums.
const PART: &str = "state";

pub(super) struct Downloads {
    root: PathBuf,
    states: Vec<Download>,
    /// On the folder's own file system, so that a rename is enough.
    _staging: TempDir,
}

struct Download {
    /// Inside the folder.
    path: String,
    staged: PathBuf,
    identity: StateIdentity,
}

pub(super) async fn download(
    session: &Session,
    organization: &Organization,
    rendering: &Rendering<'_>,
    root: &Path,
) -> Result<Downloads> {
    let root = std::path::absolute(root).map_err(|error| files::failure("find", root, error))?;
    let nearest = root.ancestors().find(|path| path.is_dir()).unwrap_or(&root);
    let staging = tempfile::Builder::new()
        .prefix(".tfvarsync-")
        .tempdir_in(nearest);
    let staging = staging.map_err(|error| files::failure("write in", nearest, error))?;
    // Should this process be killed, git must not pick up what is left.
    files::write_private(&staging.path().join(".gitignore"), "*\n")?;

    let client = session.servers.client(&organization.host).await?;
    let downloads = organization
        .workspaces
        .values()
        .enumerate()
        .map(|(index, workspace)| {
            let (target, client) = (Target::Workspace(workspace.name.clone()), &client);
            let path = format!("{}.{STATE_EXTENSION}", rendering.stems[&target]);
            let staged = staging.path().join(index.to_string());
            async move {
                let identity = stage(client, workspace, &staged).await;
                let identity =
                    identity.map_err(|error| error.map(|problem| problem.source(&target)))?;
                Ok(identity.map(|identity| Download {
                    path,
                    staged,
                    identity,
                }))
            }
        });
    let states = Error::collect(
        session
            .observer()
            .track("Downloading state", downloads)
            .await,
    )?;
    Ok(Downloads {
        root,
        states: states.into_iter().flatten().collect(),
        _staging: staging,
    })
}

/// `None` if the workspace has no state.
async fn stage(
    client: &Client,
    workspace: &Workspace,
    path: &Path,
) -> Result<Option<StateIdentity>> {
    let Some(version) = client
        .readable_state(workspace)
        .await?
        .filter(|version| !version.awaits_upload())
    else {
        return Ok(None);
    };
    let file = files::create_private(path)?;
    client.download_state_into(&version, file).await?;
    match state_file::identify(path) {
        Ok(identity) if identity.serial == version.serial => Ok(Some(identity)),
        _ => Err(Diagnostic::error(
            Code::BadResponse,
            "The state that arrived is cut short, or is not the current one",
        )
        .help("Run the command again.")
        .into()),
    }
}

impl Downloads {
    pub fn len(&self) -> usize {
        self.states.len()
    }

    /// Someone who has left the server may have gone on working with the exported state.
    pub fn refuse_to_lose(&self, recorded: &Checksums) -> Result<()> {
        let mut changed = Vec::new();
        for Download { path, identity, .. } in &self.states {
            let present = self.root.join(path);
            if present.exists() {
                let md5 = state_file::checksum(&present)?;
                if md5 != identity.md5 && Some(md5.as_str()) != recorded.get(path, PART) {
                    changed.push(path);
                }
            }
        }
        if changed.is_empty() {
            return Ok(());
        }
        Err(Diagnostic::error(
            Code::WouldOverwrite,
            "Nothing was changed: these hold state that no export has written",
        )
        .detail(listed(changed))
        .help("Move them away.")
        .remedy(Remedy::Overwrite)
        .into())
    }

    /// Returns the paths that have changed.
    pub fn put_in_place(self, checksums: &mut Checksums) -> Result<Vec<String>> {
        let mut written = Vec::new();
        for Download {
            path,
            staged,
            identity,
        } in self.states
        {
            let place = self.root.join(&path);
            if !state_file::checksum(&place).is_ok_and(|md5| md5 == identity.md5) {
                written.push(path.clone());
            }
            std::fs::rename(staged, &place)
                .map_err(|error| files::failure("write", &place, error))?;
            checksums
                .0
                .insert(path, [(PART.into(), identity.md5.into())].into());
        }
        Ok(written)
    }
}

impl Checksums {
    /// An export without state leaves the state files as they are.
    pub(super) fn keep_states_of(&mut self, earlier: Self) {
        self.0.extend(
            earlier
                .0
                .into_iter()
                .filter(|(path, _)| path.ends_with(STATE_EXTENSION)),
        );
    }
}
