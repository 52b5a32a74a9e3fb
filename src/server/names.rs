//! The names of things that the API refers to by ID.

use std::collections::BTreeSet;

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
        let unlisted = kinds
            .into_iter()
            .filter(|kind| !names.listed.contains(kind));
        for (kind, list) in self.list_names(organization, unlisted.collect()).await? {
            names.insert_all(kind, list);
        }
        Ok(())
    }

    /// The IDs and names of each kind. A list that may not be read is empty.
    pub(super) async fn list_names(
        &self,
        organization: &str,
        kinds: BTreeSet<Reference>,
    ) -> Result<Vec<(Reference, Vec<(String, String)>)>> {
        let list = |kind| async move {
            let list = self.names(organization, kind).await.optional()?;
            Ok((kind, list.unwrap_or_default()))
        };
        futures_util::future::try_join_all(kinds.into_iter().map(list)).await
    }

    /// Replaces the IDs that the workspace refers to by names.
    pub(crate) async fn spell_out(
        &self,
        organization: &str,
        workspace: &mut Workspace,
    ) -> Result<()> {
        let mut names = Names::default();
        self.load_names(organization, referred_kinds([&*workspace]), &mut names)
            .await?;
        names.spell_out(workspace);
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

pub(super) fn referred_kinds<'a>(
    workspaces: impl IntoIterator<Item = &'a Workspace>,
) -> BTreeSet<Reference> {
    let references = workspaces.into_iter().flat_map(Workspace::references);
    references.map(|(kind, _)| kind).collect()
}
