//! Each server's own idea of precedence, for `all-vars` and as the tests' judge.

use std::collections::BTreeMap;

use crate::{Product, Var, VarSet, Workspace, World};

/// A variable, and the set that it comes from.
type Winner<'a> = (&'a Var, Option<&'a VarSet>);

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
        [Scope::Global, Scope::Project, Scope::Workspace]
            .into_iter()
            .any(|scope| self.reaches(workspace, scope))
    }
}

impl World {
    /// What a run gets on `product`, each variable with the set that it comes from.
    pub fn winners<'a>(&'a self, workspace: &'a Workspace, product: Product) -> Vec<Winner<'a>> {
        self.winners_if(workspace, product, true)
    }

    pub(crate) fn winners_if<'a>(
        &'a self,
        workspace: &'a Workspace,
        product: Product,
        honour_priority: bool,
    ) -> Vec<Winner<'a>> {
        let layer = |priority: bool| {
            let sets = self
                .sets
                .iter()
                .filter(|set| (set.priority && honour_priority) == priority);
            let sets: Vec<_> = sets.filter(|set| set.applies_to(workspace)).collect();
            strongest_first(sets, workspace, product, priority)
        };
        let own = workspace.vars.iter().map(|var| (var, None));
        let mut winners = BTreeMap::new();
        for (var, set) in layer(true).into_iter().chain(own).chain(layer(false)) {
            let category = if product == Product::Terrapod {
                ""
            } else {
                &var.category
            };
            winners.entry((category, &var.key)).or_insert((var, set));
        }
        winners.into_values().collect()
    }
}

fn strongest_first<'a>(
    mut sets: Vec<&'a VarSet>,
    workspace: &Workspace,
    product: Product,
    priority: bool,
) -> Vec<Winner<'a>> {
    match product {
        // Among equals, the row that was stored last wins.
        Product::Terrapod => {
            sets.reverse();
            sets.sort_by_key(|set| set.global);
        }
        _ => {
            let mut order = PRIORITY;
            if !priority {
                order.reverse();
            }
            let place = |set: &VarSet| {
                order.iter().position(|&(owned, scope)| {
                    owned == set.parent.is_some() && set.reaches(workspace, scope)
                })
            };
            sets.sort_by_key(|set| (place(set), set.name.as_bytes()));
        }
    }
    let mut vars: Vec<_> = sets
        .into_iter()
        .flat_map(|set| set.vars.iter().map(move |var| (var, Some(set))))
        .collect();
    if product == Product::Terrence {
        vars.sort_by(|(a, _), (b, _)| b.id.cmp(&a.id));
    }
    vars
}
