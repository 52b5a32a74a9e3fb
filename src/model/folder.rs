//! What an organization that was read from a folder leaves open.

use std::collections::BTreeSet;

use super::{Category, Organization, Target, Variables};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct FolderFacts {
    /// If not, the organization's host is only the usual default. Its name, if not given, is empty.
    pub names_host: bool,
    /// Whether the workspaces hold their sets' values too.
    pub is_flattened: bool,
    pub unsaid: BTreeSet<(Target, Aspect)>,
}

/// Something that a folder may say nothing about, since a missing file is not an empty one.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Aspect {
    /// Whether there are more variables of this category than it names.
    Variables(Category),
    Attribute(&'static str),
}

impl Organization {
    pub(crate) fn says(&self, target: &Target, aspect: Aspect) -> bool {
        self.folder
            .as_ref()
            .is_none_or(|facts| !facts.unsaid.contains(&(target.clone(), aspect)))
    }

    /// `name`, if it is an attribute of `target` that a folder says nothing about.
    pub(crate) fn unsaid_attribute(&self, target: &Target, name: &str) -> Option<&'static str> {
        let unsaid = self
            .folder
            .as_ref()?
            .unsaid
            .range((target.clone(), Aspect::Attribute(""))..);
        unsaid
            .take_while(|(holder, _)| holder == target)
            .find_map(|(_, aspect)| match aspect {
                Aspect::Attribute(attribute) if *attribute == name => Some(*attribute),
                _ => None,
            })
    }

    /// Whether an export wrote the folder, and `target` still has its `.hcl` file.
    pub(crate) fn is_as_exported(&self, target: &Target) -> bool {
        // That file says what these are even by leaving them out.
        let collection = if matches!(target, Target::Set(_)) {
            "projects"
        } else {
            "tags"
        };
        !self.is_written_by_hand() && self.says(target, Aspect::Attribute(collection))
    }

    pub(crate) fn is_written_by_hand(&self) -> bool {
        self.folder.as_ref().is_some_and(|facts| !facts.names_host)
    }

    pub(crate) fn is_flattened(&self) -> bool {
        self.folder.as_ref().is_some_and(|facts| facts.is_flattened)
    }

    /// A folder that does not say where it belongs is of the organization that it is used with.
    pub(crate) fn adopt_place_of(&mut self, other: &Self) {
        if self.is_written_by_hand() {
            self.host = other.host.clone();
        }
        if self.name.is_empty() {
            self.name.clone_from(&other.name);
        }
    }

    /// Gives each workspace the values that its runs get as its own, and drops the sets.
    pub(crate) fn flatten_sets(&mut self) {
        let winners: Vec<Variables> = self
            .workspaces
            .values()
            .map(|workspace| {
                self.effective(workspace)
                    .iter()
                    .map(|rivals| rivals.winner.variable.clone())
                    .collect()
            })
            .collect();
        for (workspace, variables) in self.workspaces.values_mut().zip(winners) {
            workspace.variables = variables;
            workspace.unlisted.clear();
            workspace.undecided.clear();
        }
        self.sets.clear();
        self.server.lists_all_sets = true;
        self.folder = Some(FolderFacts {
            names_host: true,
            is_flattened: true,
            ..FolderFacts::default()
        });
    }
}
