//! Which of several variables with one key a remote run gets.

use std::cmp::Ordering;
use std::fmt;

use super::capabilities::{Precedence, SetOrder};
use super::{Category, Module, Subject, Variable, VariableSet, Workspace, tf_var};
use crate::hcl::Budget;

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
    /// One of several sources that disagree, such as sets on a server whose order among them is not known.
    Undecided,
    /// A variable file.
    File {
        /// The file's path.
        path: String,
        /// The line of the assignment.
        line: usize,
    },
    /// A `-var` or `-var-file` argument in a stored `TF_CLI_ARGS` or `TF_CLI_ARGS_plan`.
    Argument {
        /// `-var`, or the file and line.
        from: String,
        /// The env variable, and where it is stored.
        stored_in: String,
    },
    /// The server, which gives each run such things as the workspace's name.
    Run,
    /// The user's own shell or command line.
    User,
}

impl Origin {
    /// Whether it is on the server, and not in a file or a command.
    pub(crate) fn is_stored(&self) -> bool {
        matches!(
            self,
            Self::Workspace | Self::Set { .. } | Self::UnlistedSet | Self::Undecided
        )
    }

    pub(crate) fn is_in_file_named(&self, name: &str) -> bool {
        matches!(self, Self::File { path, .. } if std::path::Path::new(path).ends_with(name))
    }
}

impl fmt::Display for Origin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Workspace => f.write_str("the workspace"),
            Self::Set {
                name,
                priority: true,
            } => write!(f, "priority set \"{name}\""),
            Self::Set {
                name,
                priority: false,
            } => write!(f, "set \"{name}\""),
            Self::UnlistedSet => f.write_str("a set that this token cannot list"),
            Self::Undecided => f.write_str("one of several sources that disagree"),
            Self::Argument { from, stored_in } => write!(f, "{from}, through {stored_in}"),
            Self::Run => f.write_str("the remote run itself"),
            Self::File { path, line } => write!(f, "{path}:{line}"),
            Self::User => f.write_str("your own input"),
        }
    }
}

/// A variable's place among its rivals. The lowest wins.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Rank {
    /// The server itself has named it the winner.
    Unlisted,
    /// It stands for whichever of the tied sets wins.
    Undecided,
    PrioritySet(usize),
    Workspace,
    Set(usize),
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Owner {
    Organization,
    Project,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Scope {
    Global,
    Project,
    Workspace,
}

/// HashiCorp's order for priority sets, strongest first. Ordinary sets go the other way.
const PRIORITY_ORDER: [(Owner, Scope); 5] = [
    (Owner::Organization, Scope::Global),
    (Owner::Organization, Scope::Project),
    (Owner::Organization, Scope::Workspace),
    (Owner::Project, Scope::Project),
    (Owner::Project, Scope::Workspace),
];

/// One of the variables that compete for a key.
#[derive(Clone, Copy, Debug)]
pub struct Candidate<'a> {
    /// The variable as stored.
    pub variable: &'a Variable,
    pub(crate) set: Option<&'a VariableSet>,
    pub(crate) rank: Rank,
}

impl Candidate<'_> {
    /// Where it is stored.
    pub fn origin(&self) -> Origin {
        match self.set {
            Some(set) => Origin::Set {
                name: set.name.name.clone(),
                priority: set.priority,
            },
            None if self.is_own() => Origin::Workspace,
            None if self.rank == Rank::Undecided => Origin::Undecided,
            None => Origin::UnlistedSet,
        }
    }

    /// The project that owns its set.
    pub(crate) fn owner(&self) -> Option<String> {
        self.set?.name.project.clone()
    }

    pub(crate) fn is_own(&self) -> bool {
        self.rank == Rank::Workspace
    }

    /// For a stored `TF_VAR_x` that gives `subject` its value, its name. Otherwise, where it is stored.
    pub(crate) fn describe_as_source_of(&self, subject: &Subject) -> String {
        if self.variable.category == subject.category {
            self.origin().to_string()
        } else {
            self.variable.subject().to_string()
        }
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

    /// What a run gets for `subject` from a set or a stored `TF_VAR_x`, and the variable that it comes from.
    pub(crate) fn inherited(
        all: &[Self],
        subject: &Subject,
        module: Option<&Module>,
    ) -> Option<(Variable, Candidate<'a>)> {
        let Subject { category, key } = subject;
        if let Some(Self { winner, .. }) = Self::find(all, category, key) {
            return (!winner.is_own()).then(|| (winner.variable.clone(), *winner));
        }
        if *category != Category::Terraform
            || module.is_some_and(|module| module.auto_values.contains_key(key))
        {
            return None;
        }
        let env = Self::find(all, &Category::Env, &tf_var::name(key))?.winner;
        Some((
            tf_var::as_terraform(
                env.variable,
                module.and_then(|module| module.declarations.get(key)),
            ),
            env,
        ))
    }

    pub(crate) fn candidates(&self) -> impl Iterator<Item = &Candidate<'a>> {
        [&self.winner].into_iter().chain(&self.hidden)
    }

    /// The candidates that are really stored somewhere, best first.
    pub(crate) fn stored(&self) -> impl Iterator<Item = &Candidate<'a>> {
        self.candidates()
            .filter(|candidate| candidate.rank != Rank::Undecided)
    }

    /// The sets among which nothing decides. Empty if there is a winner.
    pub(crate) fn tied_sets(&self) -> Vec<&'a VariableSet> {
        if self.winner.rank != Rank::Undecided {
            return Vec::new();
        }
        let best = self.hidden.first().map(|candidate| candidate.rank);
        let tied = self
            .hidden
            .iter()
            .take_while(|candidate| Some(candidate.rank) == best);
        tied.filter_map(|candidate| candidate.set).collect()
    }
}

impl VariableSet {
    fn reaches(&self, workspace: &Workspace, scope: Scope) -> bool {
        match scope {
            Scope::Global => self.global,
            _ if self.global => false,
            Scope::Project => workspace
                .project
                .as_ref()
                .is_some_and(|project| self.projects.contains(project)),
            Scope::Workspace => self.workspaces.contains(&workspace.name),
        }
    }

    pub(crate) fn applies_to(&self, workspace: &Workspace) -> bool {
        [Scope::Global, Scope::Project, Scope::Workspace]
            .into_iter()
            .any(|scope| self.reaches(workspace, scope))
    }

    /// `None` if it does not apply to `workspace`.
    fn rank(&self, workspace: &Workspace, order: SetOrder) -> Option<Rank> {
        if !self.applies_to(workspace) {
            return None;
        }
        let place = match order {
            SetOrder::OwnerScopeName => self.documented_place(workspace),
            SetOrder::AttachedFirst => usize::from(self.global),
            SetOrder::GreatestVariableId | SetOrder::Unknown => 0,
        };
        Some(if self.priority {
            Rank::PrioritySet(place)
        } else {
            Rank::Set(place)
        })
    }

    /// A set that is attached in two ways takes the better place.
    fn documented_place(&self, workspace: &Workspace) -> usize {
        let owner = if self.name.project.is_some() {
            Owner::Project
        } else {
            Owner::Organization
        };
        let mut order = PRIORITY_ORDER;
        if !self.priority {
            order.reverse();
        }
        let place = order
            .iter()
            .position(|&(by, scope)| by == owner && self.reaches(workspace, scope));
        place.unwrap_or(order.len())
    }
}

impl Precedence {
    /// The winner of every key, sorted by category and key.
    pub fn resolve<'a>(
        &self,
        workspace: &'a Workspace,
        sets: &'a [VariableSet],
    ) -> Vec<Effective<'a>> {
        self.resolve_keys(workspace, sets, |_| true)
    }

    /// The same for only some keys.
    pub fn resolve_keys<'a>(
        &self,
        workspace: &'a Workspace,
        sets: &'a [VariableSet],
        is_wanted: impl Fn(&str) -> bool,
    ) -> Vec<Effective<'a>> {
        let mut candidates = Vec::new();
        let mut add = |variables: &'a [Variable], set, rank| {
            let wanted = variables.iter().filter(|variable| is_wanted(&variable.key));
            candidates.extend(wanted.map(|variable| Candidate {
                variable,
                set,
                rank,
            }));
        };
        add(&workspace.variables, None, Rank::Workspace);
        add(&workspace.unlisted, None, Rank::Unlisted);
        add(&workspace.undecided, None, Rank::Undecided);
        for set in sets {
            if let Some(rank) = set.rank(workspace, self.sets) {
                add(&set.variables, Some(set), rank);
            }
        }

        let contest = |candidate: &Candidate<'a>| {
            let Variable { category, key, .. } = candidate.variable;
            (
                if self.categories_compete {
                    None
                } else {
                    Some(category)
                },
                key,
            )
        };
        candidates.sort_by(|a, b| {
            (contest(a), a.rank)
                .cmp(&(contest(b), b.rank))
                .then_with(|| self.break_tie(a, b))
        });
        let mut effective: Vec<_> = candidates
            .chunk_by(|a, b| contest(a) == contest(b))
            .map(|rivals| Effective {
                winner: rivals[0],
                hidden: rivals[1..].to_vec(),
            })
            .collect();
        if self.categories_compete {
            effective.sort_by_key(|rivals| rivals.winner.variable.identity());
        }
        effective
    }

    fn break_tie(&self, a: &Candidate, b: &Candidate) -> Ordering {
        match self.sets {
            SetOrder::GreatestVariableId => b.variable.id.cmp(&a.variable.id),
            _ => a.set.map(|set| &set.name).cmp(&b.set.map(|set| &set.name)),
        }
    }

    fn settles_tie(&self, a: &Variable, b: &Variable) -> bool {
        match self.sets {
            SetOrder::OwnerScopeName => true,
            // A variable that is only planned has no ID yet.
            SetOrder::GreatestVariableId => !a.id.is_empty() && !b.id.is_empty(),
            SetOrder::AttachedFirst | SetOrder::Unknown => false,
        }
    }

    /// An unknown for each key that only an order which we do not know would decide.
    pub fn undecided(&self, workspace: &Workspace, sets: &[VariableSet]) -> Vec<Variable> {
        if self.sets == SetOrder::OwnerScopeName {
            return Vec::new();
        }
        let mut unknowns = Vec::new();
        for rivals in self.resolve(workspace, sets) {
            let stored: Vec<_> = rivals.stored().collect();
            let Some(best) = stored.first() else { continue };
            let tied = || {
                stored
                    .iter()
                    .filter(|other| other.rank == best.rank)
                    .map(|other| other.variable)
            };
            if tied()
                .skip(1)
                .all(|other| self.settles_tie(best.variable, other) || agree(best.variable, other))
            {
                continue;
            }
            unknowns.push(Variable {
                key: best.variable.key.clone(),
                category: best.variable.category.clone(),
                hcl: tied().any(Variable::is_read_as_hcl),
                sensitive: tied().any(|variable| variable.sensitive),
                is_undecided: true,
                ..Variable::default()
            });
        }
        unknowns
    }
}

fn agree(a: &Variable, b: &Variable) -> bool {
    if a.category != b.category || a.text.is_none() || b.text.is_none() {
        return false;
    }
    let value = |variable: &Variable| variable.value(&mut Budget::default());
    (&a.text, a.hcl) == (&b.text, b.hcl)
        || value(a).is_ok_and(|value_of_a| Ok(value_of_a) == value(b))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::{Capabilities, Product, SetName};

    fn variable(text: &str) -> Variable {
        Variable {
            key: "k".into(),
            text: Some(text.into()),
            ..Variable::default()
        }
    }

    fn set(name: &str, priority: bool, owner: &str, scope: &str) -> VariableSet {
        VariableSet {
            name: SetName {
                name: name.into(),
                project: (owner == "project").then(|| "p".into()),
            },
            priority,
            global: scope == "global",
            projects: scope
                .contains("project")
                .then(|| "p".into())
                .into_iter()
                .collect(),
            workspaces: scope
                .contains("workspace")
                .then(|| "w".into())
                .into_iter()
                .collect(),
            variables: vec![variable(name)].into(),
            ..VariableSet::default()
        }
    }

    fn order(own: Vec<Variable>, sets: &[VariableSet]) -> Vec<String> {
        order_on(Product::Hashicorp, own, sets)
    }

    /// The texts, best first. `?` is an unknown.
    fn order_on(product: Product, own: Vec<Variable>, sets: &[VariableSet]) -> Vec<String> {
        let precedence = Capabilities::of(product).precedence;
        let mut workspace = Workspace {
            name: "w".into(),
            project: Some("p".into()),
            variables: own.into(),
            ..Workspace::default()
        };
        workspace.undecided = precedence.undecided(&workspace, sets);
        let effective = precedence.resolve(&workspace, sets);
        effective[0]
            .candidates()
            .map(|candidate| candidate.variable.text.clone().unwrap_or("?".into()))
            .collect()
    }

    #[test]
    fn terrapod_prefers_attached_sets_in_both_layers_and_mixes_categories() {
        let sets = [
            set("a", false, "organization", "global"),
            set("b", false, "organization", "workspace"),
            set("c", true, "organization", "global"),
            set("d", true, "organization", "workspace"),
        ];
        let env = Variable {
            category: Category::Env,
            ..variable("own")
        };
        assert_eq!(
            order_on(Product::Terrapod, vec![env], &sets),
            ["d", "c", "own", "b", "a"]
        );
    }

    #[test]
    fn terrence_prefers_the_greatest_id_whatever_the_scope() {
        let mut sets = [
            set("a", false, "organization", "workspace"),
            set("b", false, "organization", "global"),
        ];
        assert_eq!(order_on(Product::Terrence, Vec::new(), &sets)[0], "?");
        (sets[0].variables[0].id, sets[1].variables[0].id) = ("var-1".into(), "var-2".into());
        assert_eq!(order_on(Product::Terrence, Vec::new(), &sets), ["b", "a"]);
    }

    #[test]
    fn an_unknown_order_matters_only_between_the_best_sets_and_only_if_they_disagree() {
        let mut sets = [
            set("a", false, "organization", "workspace"),
            set("b", false, "organization", "global"),
        ];
        assert_eq!(
            order_on(Product::Unknown, Vec::new(), &sets),
            ["?", "a", "b"]
        );
        assert_eq!(
            order_on(Product::Unknown, vec![variable("own")], &sets)[0],
            "own"
        );
        sets[1].variables[0] = Variable {
            hcl: true,
            ..variable("\"a\"")
        };
        assert_eq!(order_on(Product::Unknown, Vec::new(), &sets)[0], "a");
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
        assert_eq!(
            order(vec![variable("own")], &sets).join(" "),
            "j i h g f own e d c b a"
        );
    }

    #[test]
    fn ties_go_to_the_first_name_by_code_point() {
        let sets =
            ["alpha", "v2", "v10", "Zeta"].map(|name| set(name, false, "organization", "global"));
        assert_eq!(order(Vec::new(), &sets), ["Zeta", "alpha", "v10", "v2"]);
    }

    #[test]
    fn a_set_attached_both_ways_takes_its_better_rank() {
        let sets = [
            set("a", false, "organization", "project"),
            set("b", false, "organization", "project workspace"),
        ];
        assert_eq!(order(Vec::new(), &sets), ["b", "a"]);
    }

    #[test]
    fn categories_do_not_compete() {
        let env = Variable {
            category: Category::Env,
            ..variable("env")
        };
        assert_eq!(
            order(vec![env], &[set("a", false, "organization", "global")]),
            ["a"]
        );
    }
}
