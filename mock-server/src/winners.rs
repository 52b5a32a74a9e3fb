//! The server's own idea of precedence, for `all-vars`.

use std::collections::BTreeMap;

use crate::{Var, VarSet, Workspace, World};

#[derive(Clone, Copy, PartialEq)]
enum Scope {
    Global,
    Project,
    Workspace,
}

/// Owned by a project or not, and the scope; strongest first.
const PRIORITY: [(bool, Scope); 5] = [
    (false, Scope::Global),
    (false, Scope::Project),
    (false, Scope::Workspace),
    (true, Scope::Project),
    (true, Scope::Workspace),
];

impl VarSet {
    fn reaches(&self, workspace: &Workspace, scope: Scope) -> bool {
        self.organization == workspace.organization
            && match scope {
                Scope::Global => self.global,
                Scope::Project => !self.global && self.projects.contains(&workspace.project),
                Scope::Workspace => !self.global && self.workspaces.contains(&workspace.id),
            }
    }

    pub(crate) fn applies_to(&self, workspace: &Workspace) -> bool {
        [Scope::Global, Scope::Project, Scope::Workspace].into_iter().any(|scope| self.reaches(workspace, scope))
    }
}

impl World {
    /// What a run gets, each variable with the set that it comes from.
    pub fn winners<'a>(
        &'a self,
        workspace: &'a Workspace,
        honour_priority: bool,
    ) -> Vec<(&'a Var, Option<&'a VarSet>)> {
        let layer = |priority: bool, (project_owned, scope): (bool, Scope)| {
            let fits =
                |set: &&VarSet| (set.priority && honour_priority) == priority && set.parent.is_some() == project_owned;
            let mut sets: Vec<_> = self.sets.iter().filter(fits).filter(|set| set.reaches(workspace, scope)).collect();
            sets.sort_by_key(|set| set.name.as_bytes());
            sets.into_iter().flat_map(|set| set.vars.iter().map(move |var| (var, Some(set))))
        };
        let strongest_first = (PRIORITY.into_iter().flat_map(|kind| layer(true, kind)))
            .chain(workspace.vars.iter().map(|var| (var, None)))
            .chain(PRIORITY.into_iter().rev().flat_map(|kind| layer(false, kind)));
        let mut winners = BTreeMap::new();
        for (var, set) in strongest_first {
            winners.entry((&var.category, &var.key)).or_insert((var, set));
        }
        winners.into_values().collect()
    }
}
