//! Reading one workspace in two round trips: the workspace, then all its variable lists at once.

use std::collections::HashSet;

use super::Session;
use crate::local::Workspaces;
use crate::model::settings::Reference;
use crate::model::{Address, Effective, Fetched, Location, Variable, VariableSet, Workspace, resolve};
use crate::server::{Absent, Client, Listed, Owner};
use crate::text::did_you_mean;
use crate::{Code, Diagnostic, Error, Result};

impl Session {
    /// Reads a workspace and its variable sets. `None` is the directory's workspace.
    pub async fn fetch(&self, address: Option<&Address>) -> Result<Fetched> {
        let location = self.locate(address)?;
        let client = self.client(&location.host).await?;
        let fetched = client.fetch_workspace(location, self.sets).await?;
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

impl Client {
    /// Reads a workspace and its variable sets.
    pub async fn fetch(&self, organization: &str, workspace: &str) -> Result<Fetched> {
        self.fetch_workspace(
            Location { host: self.host().clone(), organization: organization.to_owned(), name: workspace.to_owned() },
            true,
        )
        .await
    }

    pub(crate) async fn fetch_workspace(&self, location: Location, with_sets: bool) -> Result<Fetched> {
        let Listed { mut workspace, is_forbidden, .. } = self.lookup(&location).await?;
        let id = &workspace.id;
        let inherited = async {
            match with_sets {
                true => tokio::try_join!(async { self.sets_of_workspace(id).await.optional() }, async {
                    self.winning_variables(id).await.optional()
                }),
                false => Ok((Some(Vec::new()), None)),
            }
        };
        let (own, (sets, winners)) = tokio::try_join!(self.own_variables(&location, id, is_forbidden), inherited)?;
        workspace.variables = own;

        let is_listed = sets.is_some();
        let mut sets = sets.unwrap_or_default();
        sets.iter_mut().for_each(|set| apply(set, &workspace));
        let has_all_vars = winners.is_some();
        let is_checked = winners.is_some_and(|winners| self.adopt_unlisted(&mut workspace, &sets, winners));
        if !is_listed && !is_checked {
            return Err(sets_unreadable(&location));
        }
        Ok(Fetched { location, workspace, sets, has_all_vars })
    }

    /// The workspace of exactly this name.
    pub(crate) async fn lookup(&self, location: &Location) -> Result<Listed> {
        if !Address::is_name(&location.name) {
            return Err(Diagnostic::error(
                Code::Usage,
                format!("This needs one workspace's name, and not a glob such as {}", location.name),
            )
            .into());
        }
        let found = self.find_workspace(&location.organization, &location.name).await.optional()?;
        self.require_variables()?;
        match found.filter(|found| found.workspace.name == location.name) {
            Some(found) => Ok(found),
            None => {
                Err(no_such_workspace(location, self.names(&location.organization, Reference::Workspace).await.ok()))
            }
        }
    }

    pub(crate) async fn own_variables(
        &self,
        location: &Location,
        id: &str,
        is_forbidden: bool,
    ) -> Result<Vec<Variable>> {
        let variables = self.variables(Owner::Workspace(id)).await.optional()?;
        variables.filter(|variables| !is_forbidden || !variables.is_empty()).ok_or_else(|| {
            Diagnostic::error(Code::Unreadable, format!("The variables of {location} cannot be read"))
                .help("The token needs the \"read variables\" permission on this workspace.")
                .into()
        })
    }

    /// Takes from the server's `winners` those that come from sets we could not list.
    /// Returns whether the server's list can be trusted to be whole.
    pub(crate) fn adopt_unlisted(
        &self,
        workspace: &mut Workspace,
        sets: &[VariableSet],
        winners: Vec<Variable>,
    ) -> bool {
        let keys: HashSet<_> = winners.iter().map(Variable::identity).collect();
        let has_own_keys = workspace.variables.iter().all(|own| keys.contains(&own.identity()));
        let effective = resolve(workspace, sets);
        let known: HashSet<_> =
            effective.iter().flat_map(|rivals| rivals.candidates()).map(|candidate| &candidate.variable.id).collect();
        let mut unlisted: Vec<_> = winners.iter().filter(|winner| !known.contains(&winner.id)).cloned().collect();

        // Whether the server's list honours priority is not documented. Unless the stranger has
        // beaten a workspace variable, it may be an ordinary set's, which a priority set beats.
        for stranger in &mut unlisted {
            let rivals = Effective::find(&effective, &stranger.category, &stranger.key);
            if rivals.is_some_and(|rivals| {
                rivals.winner.has_priority() && !rivals.candidates().any(|candidate| candidate.is_own())
            }) {
                (stranger.text, stranger.hcl) = (None, true);
                let summary = format!(
                    "Cannot tell whether a priority set or a set that this token cannot list wins {}",
                    stranger.subject()
                );
                self.observer()
                    .report([Diagnostic::warning(Code::HiddenSet, summary)
                        .help("Use a token that may read all variable sets.")]);
            }
        }
        workspace.unlisted = unlisted;
        // Nor is it documented whether a workspace in local mode is shown what it inherits.
        has_own_keys && !(workspace.runs_locally() && workspace.unlisted.is_empty())
    }
}

/// The server listed `set` for `workspace`, so it applies even if its scope was not spelled out.
fn apply(set: &mut VariableSet, workspace: &Workspace) {
    set.workspaces = set.workspaces.contains(&workspace.id).then(|| workspace.name.clone()).into_iter().collect();
    match &workspace.project {
        _ if set.applies_to(workspace) => {}
        Some(project) => drop(set.projects.insert(project.clone())),
        None => drop(set.workspaces.insert(workspace.name.clone())),
    }
}

pub(super) fn sets_unreadable(location: &Location) -> Error {
    Diagnostic::error(Code::Unreadable, format!("The variable sets of {location} cannot be read"))
        .detail("Either the token may not see them or the server has none. Its answer is the same for both.")
        .help("Use a token that may read them, or pass --no-sets to take workspaces' own variables alone.")
        .into()
}

/// `others` are the organization's workspaces, if they could be listed.
fn no_such_workspace(location: &Location, others: Option<Vec<(String, String)>>) -> Error {
    let help = match others {
        Some(names) => did_you_mean(&location.name, names.iter().map(|(_id, name)| name.as_str())),
        None => Some(format!(
            "The organization \"{}\" cannot be seen either. Check its name, and the token.",
            location.organization
        )),
    };
    Diagnostic::error(Code::NotFound, format!("No workspace {location}, or the token may not see it"))
        .help("Check the name, and the token's access.")
        .help_if(help)
        .into()
}
