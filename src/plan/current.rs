//! What is.

use std::collections::BTreeMap;

use crate::model::settings::Reference;
use crate::model::{Capabilities, Names, Organization, SetName, StateIdentity, VariableSet};

use crate::text::did_you_mean;
use crate::{Code, Diagnostic, Result};

/// The organization that is written to, as far as a plan needs to know it.
pub(crate) struct Current {
    /// Holds the workspaces that the plan is about, each under the name that it is to have.
    pub organization: Organization,
    /// The present name of each of them that has another.
    pub present_names: BTreeMap<String, String>,
    pub names: Names,
    /// After how long each project destroys idle workspaces, if it does. `None` if projects were not listed.
    pub auto_destroying_projects: Option<BTreeMap<String, String>>,
    /// By workspace, where state is to be copied.
    pub states: BTreeMap<String, PresentState>,
    /// All its other workspaces, once they have been read.
    pub bystanders: Option<Organization>,
}

pub(crate) struct PresentState {
    pub version_id: String,
    /// `None` for a version that an earlier run made, and did not get to fill.
    pub identity: Option<StateIdentity>,
}

impl Current {
    pub fn of(organization: Organization) -> Self {
        let mut names = Names::default();
        for workspace in organization.workspaces.values() {
            names.insert(Reference::Workspace, &workspace.id, &workspace.name);
        }
        for set in &organization.sets {
            names.sets.insert(set.name.clone(), set.id.clone());
        }
        Self {
            organization,
            present_names: BTreeMap::new(),
            names,
            auto_destroying_projects: None,
            states: BTreeMap::new(),
            bystanders: None,
        }
    }

    pub fn server(&self) -> &Capabilities {
        &self.organization.server
    }

    /// By owner and name, or by name alone on a server whose sets have no owners.
    pub fn find_set(&self, name: &SetName) -> Option<&VariableSet> {
        let (sets, knows_owners) = (&self.organization.sets, self.server().project_sets);
        let ownerless_namesake = || {
            sets.iter()
                .find(|set| !knows_owners && set.name.name == name.name)
        };
        sets.iter()
            .find(|set| set.name == *name)
            .or_else(ownerless_namesake)
    }

    pub fn require_project(&self, name: &str) -> Result<String> {
        if self.names.all(Reference::Project).next().is_none() {
            let summary = "This server has no projects, or the token may not list them";
            return Err(Diagnostic::error(Code::Unsupported, summary).into());
        }
        self.require_named(Reference::Project, name)
    }

    /// The organization's own name for what a person has named. An ID passes, since not every list may be read.
    pub fn require_named(&self, kind: Reference, name: &str) -> Result<String> {
        let found = self
            .names
            .find(kind, name)
            .or(kind.is_id(name).then(|| name.to_owned()));
        found.ok_or_else(|| {
            let summary = format!("No {} \"{name}\", or the token may not see it", kind.noun());
            Diagnostic::error(Code::NotFound, summary)
                .help_if(did_you_mean(name, self.names.all(kind)))
                .into()
        })
    }

    pub fn has_projects(&self) -> bool {
        self.auto_destroying_projects.is_some()
    }
}
