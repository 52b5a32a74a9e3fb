//! Which of several variables with one key a remote run gets.

use std::fmt;

use super::{Category, Variable, VariableSet, Workspace};

/// Where a value comes from.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Origin {
    /// The workspace itself.
    Workspace,
    /// A variable set.
    Set {
        /// The set's name.
        name: String,
        /// Whether it overrides the workspace.
        priority: bool,
    },
    /// A variable set that the token cannot list.
    UnlistedSet,
    /// A variable file.
    File {
        /// The file's path.
        path: String,
        /// The line of the assignment.
        line: usize,
    },
    /// The user's own shell or command line.
    User,
}

impl fmt::Display for Origin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Workspace => f.write_str("the workspace"),
            Self::Set { name, priority: true } => write!(f, "priority set \"{name}\""),
            Self::Set { name, priority: false } => write!(f, "set \"{name}\""),
            Self::UnlistedSet => f.write_str("a set that this token cannot list"),
            Self::File { path, line } => write!(f, "{path}:{line}"),
            Self::User => f.write_str("your own input"),
        }
    }
}

const UNLISTED_RANK: u8 = 0;
const WORKSPACE_RANK: u8 = 8;

/// One of the variables that compete for a key.
#[derive(Clone, Copy, Debug)]
pub struct Candidate<'a> {
    /// The variable as stored.
    pub variable: &'a Variable,
    pub(crate) set: Option<&'a VariableSet>,
    /// The lowest wins.
    pub(crate) rank: u8,
}

impl Candidate<'_> {
    /// Where it is stored.
    pub fn origin(&self) -> Origin {
        match self.set {
            Some(set) => Origin::Set { name: set.name.name.clone(), priority: set.priority },
            None if self.is_own() => Origin::Workspace,
            None => Origin::UnlistedSet,
        }
    }

    pub(crate) fn is_own(&self) -> bool {
        self.rank == WORKSPACE_RANK
    }

    pub(crate) fn has_priority(&self) -> bool {
        self.set.is_some_and(|set| set.priority)
    }
}

/// The variable that wins a key, and those it hides.
#[derive(Clone, Debug)]
pub struct Effective<'a> {
    /// What a remote run gets.
    pub winner: Candidate<'a>,
    /// The runners-up, best first.
    pub hidden: Vec<Candidate<'a>>,
}

impl<'a> Effective<'a> {
    /// `all` is sorted, as [`resolve`] returns it.
    pub(crate) fn find<'s>(all: &'s [Self], category: &Category, key: &str) -> Option<&'s Self> {
        all.binary_search_by(|rivals| rivals.winner.variable.identity().cmp(&(category, key)))
            .ok()
            .map(|index| &all[index])
    }

    pub(crate) fn candidates(&self) -> impl Iterator<Item = &Candidate<'a>> {
        [&self.winner].into_iter().chain(&self.hidden)
    }
}

impl VariableSet {
    /// The set's place in HashiCorp's documented order, if it applies to `workspace` at all.
    /// Ranks 6 and 7 belong to the command line and the shell.
    pub(crate) fn rank(&self, workspace: &Workspace) -> Option<u8> {
        let by_project = workspace.project.as_ref().is_some_and(|project| self.projects.contains(project));
        let ranks = match (self.priority, self.name.project.is_some()) {
            (true, false) => [1, 2, 3],
            (true, true) => [4, 4, 5],
            (false, true) => [10, 10, 9],
            (false, false) => [13, 12, 11],
        };
        let scopes =
            [self.global, !self.global && by_project, !self.global && self.workspaces.contains(&workspace.name)];
        ranks.into_iter().zip(scopes).filter_map(|(rank, applies)| applies.then_some(rank)).min()
    }

    pub(crate) fn applies_to(&self, workspace: &Workspace) -> bool {
        self.rank(workspace).is_some()
    }
}

/// The winner of every key, sorted by category and key.
pub(crate) fn resolve<'a>(workspace: &'a Workspace, sets: &'a [VariableSet]) -> Vec<Effective<'a>> {
    let stores = sets.iter().filter_map(|set| Some((&set.variables, Some(set), set.rank(workspace)?)));
    let stores =
        stores.chain([(&workspace.variables, None, WORKSPACE_RANK), (&workspace.unlisted, None, UNLISTED_RANK)]);
    let mut candidates: Vec<_> = stores
        .flat_map(|(variables, set, rank)| variables.iter().map(move |variable| Candidate { variable, set, rank }))
        .collect();
    // Within a rank, the set whose name sorts first by code point wins.
    candidates
        .sort_by_key(|candidate| (candidate.variable.identity(), candidate.rank, candidate.set.map(|set| &set.name)));
    candidates
        .chunk_by(|a, b| a.variable.identity() == b.variable.identity())
        .map(|rivals| Effective { winner: rivals[0], hidden: rivals[1..].to_vec() })
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::SetName;

    fn variable(text: &str) -> Variable {
        Variable { key: "k".into(), text: Some(text.into()), ..Variable::default() }
    }

    fn set(name: &str, priority: bool, owner: &str, scope: &str) -> VariableSet {
        VariableSet {
            name: SetName { name: name.into(), project: (owner == "project").then(|| "p".into()) },
            priority,
            global: scope == "global",
            projects: scope.contains("project").then(|| "p".into()).into_iter().collect(),
            workspaces: scope.contains("workspace").then(|| "w".into()).into_iter().collect(),
            variables: vec![variable(name)],
            ..VariableSet::default()
        }
    }

    fn order(own: Vec<Variable>, sets: &[VariableSet]) -> Vec<String> {
        let workspace =
            Workspace { name: "w".into(), project: Some("p".into()), variables: own, ..Workspace::default() };
        resolve(&workspace, sets)[0].candidates().map(|candidate| candidate.variable.text.clone().unwrap()).collect()
    }

    #[test]
    fn ranks_follow_the_documented_table() {
        // Names run against the ranks, so that a tie would show.
        let sets = [
            set("a", false, "organization", "global"),
            set("b", false, "organization", "project"),
            set("c", false, "organization", "workspace"),
            set("d", false, "project", "project"),
            set("e", false, "project", "workspace"),
            set("f", true, "project", "workspace"),
            set("g", true, "project", "project"),
            set("h", true, "organization", "workspace"),
            set("i", true, "organization", "project"),
            set("j", true, "organization", "global"),
            set("elsewhere", true, "organization", ""),
        ];
        assert_eq!(order(vec![variable("own")], &sets).join(" "), "j i h g f own e d c b a");
    }

    #[test]
    fn ties_go_to_the_first_name_by_code_point() {
        let sets = ["alpha", "v2", "v10", "Zeta"].map(|name| set(name, false, "organization", "global"));
        assert_eq!(order(Vec::new(), &sets), ["Zeta", "alpha", "v10", "v2"]);
    }

    #[test]
    fn a_set_attached_both_ways_takes_its_better_rank() {
        let sets = [set("a", false, "organization", "project"), set("b", false, "organization", "project workspace")];
        assert_eq!(order(Vec::new(), &sets), ["b", "a"]);
    }

    #[test]
    fn categories_do_not_compete() {
        let env = Variable { category: Category::Env, ..variable("env") };
        assert_eq!(order(vec![env], &[set("a", false, "organization", "global")]), ["a"]);
    }
}
