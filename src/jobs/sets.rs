//! Reading variable sets for their own sake.

use super::Session;
use crate::model::{Fetched, Organization, Part, Selection, SetName, VariableSet, Workspace};
use crate::report::sets::SetListing;
use crate::server::{CrossCheck, Scan};
use crate::{Code, Diagnostic, Result};

/// One variable set and its variables.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct FetchedSet {
    /// Its name and its owner.
    pub name: SetName,
    /// A workspace that has nothing but this set.
    pub(super) alone: Fetched,
}

impl Organization {
    /// The variable set with this name, `PROJECT/NAME` or ID.
    pub fn pick_set(&self, name: &str) -> Result<FetchedSet> {
        let set = self.find_set(name)?;
        let workspace = Workspace {
            name: format!("set/{}", set.name.path()),
            ..Workspace::default()
        };
        let everywhere = VariableSet {
            global: true,
            ..set.clone()
        };
        Ok(FetchedSet {
            name: set.name.clone(),
            alone: self.fetched(workspace, vec![everywhere]),
        })
    }
}

pub(super) async fn fetch_set(session: &Session, name: &str) -> Result<FetchedSet> {
    let location = session.workdir.locate(Some(&"*".parse()?))?;
    let client = session.servers.client(&location.host).await?;
    client
        .read_set(&location.organization, name)
        .await?
        .pick_set(name)
}

pub(super) async fn list_sets(session: &Session) -> Result<SetListing> {
    let location = session.workdir.locate(Some(&"*".parse()?))?;
    let scan = Scan {
        with_variables: false,
        cross_check: CrossCheck::None,
        ..Scan::of(Selection::named("*"), [Part::Sets].into())
    };
    let client = session.servers.client(&location.host).await?;
    let organization = client
        .read_workspaces(&location.organization, scan)
        .await?
        .organization;
    if !organization.server.lists_all_sets {
        let summary = format!(
            "The variable sets of {} cannot be listed",
            location.organization
        );
        return Err(Diagnostic::error(Code::Unreadable, summary)
            .detail("Either the token may not see them or the server has none. Its answer is the same for both.")
            .into());
    }
    organization.require_complete()?;
    Ok(SetListing::of(&organization))
}
