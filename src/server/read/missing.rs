//! Errors for what could not be found or read. The API's answer is the same for both.

use crate::model::settings::Reference;
use crate::model::{Host, Location, Names, Organization, Selection};
use crate::remedy::Remedy;
use crate::server::Client;
use crate::text::{did_you_mean, listed};
use crate::{Code, Diagnostic, Error};

pub(crate) fn sets_unreadable(location: &Location) -> Error {
    Diagnostic::error(Code::Unreadable, format!("The variable sets of {location} cannot be read"))
        .detail("Either the token may not see them or the server has none. Its answer is the same for both.")
        .help("Use a token that may read them.")
        .remedy(Remedy::GoWithoutSets)
        .into()
}

pub(super) fn variables_unreadable(location: &Location) -> Error {
    Diagnostic::error(
        Code::Unreadable,
        format!("The variables of {location} cannot be read"),
    )
    .help("The token needs the \"read variables\" permission on this workspace.")
    .into()
}

pub(super) fn no_such_organization(host: &Host, name: &str) -> Error {
    Diagnostic::error(
        Code::NotFound,
        format!("No organization {host}/{name}, or the token may not see it"),
    )
    .into()
}

impl Client {
    pub(super) async fn no_such_workspace(&self, location: &Location) -> Error {
        let help = match self
            .names(&location.organization, Reference::Workspace)
            .await
        {
            Ok(others) => did_you_mean(
                &location.name,
                others.iter().map(|(_id, name)| name.as_str()),
            ),
            Err(_) => Some(format!(
                "The organization \"{}\" cannot be seen either. Check its name, and the token.",
                location.organization
            )),
        };
        Diagnostic::error(
            Code::NotFound,
            format!("No workspace {location}, or the token may not see it"),
        )
        .help("Check the name, and the token's access.")
        .help_if(help)
        .into()
    }

    pub(crate) async fn nothing_matches(
        &self,
        organization: &Organization,
        mut names: Names,
    ) -> Error {
        let Selection {
            name,
            project,
            tags,
        } = &organization.selection;
        let mut summary = format!("No workspace matches {}", organization.location(name));
        if let Some(project) = project {
            summary += &format!(" in project \"{project}\"");
        }
        if !tags.is_empty() {
            summary += &format!(" tagged {}", listed(tags));
        }
        let _best_effort = self
            .load_names(&organization.name, [Reference::Workspace], &mut names)
            .await;
        let guess = |typed: &str, kind| match names.id(kind, typed) {
            Ok(_) => None,
            Err(_) => did_you_mean(typed, names.all(kind)),
        };
        Diagnostic::error(Code::NotFound, summary)
            .help("Only the workspaces that the token may see are considered.")
            .help_if(
                guess(name, Reference::Workspace)
                    .or_else(|| guess(project.as_ref()?, Reference::Project)),
            )
            .into()
    }
}
