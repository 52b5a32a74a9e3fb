//! The names of things that the API refers to by ID.

use super::request::Request;
use super::workspaces::all_workspaces;
use super::{Absent, Client};
use crate::Result;
use crate::model::settings::Reference;
use crate::model::{Names, Product, Workspace};

impl Client {
    /// Adds the things of each kind to `names`. What may not be listed goes by its ID.
    pub(crate) async fn load_names(
        &self,
        organization: &str,
        kinds: impl IntoIterator<Item = Reference>,
        names: &mut Names,
    ) -> Result<()> {
        let kinds: Vec<_> = kinds
            .into_iter()
            .filter(|kind| names.listed.insert(*kind))
            .collect();
        let lists = futures_util::future::join_all(
            kinds.iter().map(|kind| self.names(organization, *kind)),
        )
        .await;
        for (kind, list) in kinds.into_iter().zip(lists) {
            names.insert_all(kind, list.optional()?.unwrap_or_default());
        }
        Ok(())
    }

    /// Replaces the IDs that the workspaces refer to by names.
    pub(crate) async fn spell_out(
        &self,
        organization: &str,
        workspaces: Vec<&mut Workspace>,
        names: &mut Names,
    ) -> Result<()> {
        let kinds: Vec<_> = workspaces
            .iter()
            .flat_map(|workspace| workspace.references())
            .map(|(kind, _)| kind)
            .collect();
        self.load_names(organization, kinds, names).await?;
        for workspace in workspaces {
            names.spell_out(workspace);
        }
        Ok(())
    }

    /// IDs and names. Something without a name goes by its ID.
    pub(crate) async fn names(
        &self,
        organization: &str,
        kind: Reference,
    ) -> Result<Vec<(String, String)>> {
        let within = |collection| Request::get(&["organizations", organization, collection]);
        let (request, label) = match kind {
            Reference::Project => (within("projects"), "name"),
            Reference::AgentPool => (within("agent-pools"), "name"),
            Reference::SshKey => (within("ssh-keys"), "name"),
            Reference::Team => (within("teams"), "name"),
            Reference::Workspace => (all_workspaces(organization), "name"),
            // OTF's connections are its clients, each with a token of the same ID.
            Reference::OauthToken if self.product() == Product::Otf => {
                (within("oauth-clients"), "name")
            }
            Reference::OauthToken => (within("oauth-tokens"), "service-provider-user"),
            Reference::GithubApp => (Request::get(&["github-app", "installations"]), "name"),
        };
        self.list(request, |resource, _| {
            Ok((
                resource.id.clone(),
                resource.text(label).unwrap_or(&resource.id).to_owned(),
            ))
        })
        .await
    }
}
