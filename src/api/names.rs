//! The names of things that the API refers to by ID.

use super::Client;
use super::request::Request;
use crate::Result;
use crate::model::settings::Reference;

impl Client {
    /// IDs and names. Something without a name goes by its ID.
    pub(crate) async fn names(&self, organization: &str, kind: Reference) -> Result<Vec<(String, String)>> {
        let within = |collection| Request::get(&["organizations", organization, collection]);
        let (request, label) = match kind {
            Reference::Project => (within("projects"), "name"),
            Reference::AgentPool => (within("agent-pools"), "name"),
            Reference::SshKey => (within("ssh-keys"), "name"),
            Reference::Team => (within("teams"), "name"),
            Reference::Workspace => (within("workspaces"), "name"),
            Reference::OauthToken => (within("oauth-tokens"), "service-provider-user"),
            Reference::GithubApp => (Request::get(&["github-app", "installations"]), "name"),
        };
        self.list(request, |resource, _| {
            Ok((resource.id.clone(), resource.text(label).unwrap_or(&resource.id).to_owned()))
        })
        .await
    }
}
