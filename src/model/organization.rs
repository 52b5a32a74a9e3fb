//! The workspaces and sets of one organization, read together.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::capabilities::Syntax;
use super::secrecy::{gives_value_of, holds_arguments};
use super::{
    Address, Capabilities, Category, Effective, Fetched, FolderFacts, Host, Location, Product,
    Selection, SetName, Target, Variable, VariableSet, Variables, Workspace, tf_var,
};
use crate::remedy::Place;
use crate::text::{did_you_mean, listed};
use crate::{Code, Diagnostic, Error};

/// Something that a scan reads only when asked.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Part {
    /// Variable sets
    #[cfg_attr(feature = "cli", value(skip))]
    Sets,
    /// Teams' access
    Access,
    /// Run triggers
    Triggers,
    /// Remote-state consumers
    Consumers,
    /// Notifications, which no snapshot holds since their URLs are secrets
    #[cfg_attr(feature = "cli", value(skip))]
    Notifications,
}

impl std::fmt::Display for Part {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(match self {
            Self::Sets => "variable sets",
            Self::Access => "team access",
            Self::Triggers => "run triggers",
            Self::Consumers => "state consumers",
            Self::Notifications => "notifications",
        })
    }
}

/// What a scan found, or what a snapshot holds.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Organization {
    /// The host that it is on.
    pub host: Host,
    /// Its name.
    pub name: String,
    /// Which workspaces were asked for.
    pub selection: Selection,
    /// The selected workspaces that could be read, by name.
    pub workspaces: BTreeMap<String, Workspace>,
    /// The selected workspaces that could not, and why.
    pub unreadable: BTreeMap<String, Error>,
    pub(crate) unreadable_ids: BTreeSet<String>,
    pub(crate) sets: Vec<VariableSet>,
    pub(crate) server: Capabilities,
    pub(crate) parts: BTreeSet<Part>,
    /// `None` unless it is a folder's.
    pub(crate) folder: Option<FolderFacts>,
}

impl Organization {
    pub(crate) fn empty(host: Host, name: &str, selection: Selection) -> Self {
        let (workspaces, unreadable, unreadable_ids, sets, parts) = Default::default();
        Self {
            host,
            name: name.to_owned(),
            selection,
            workspaces,
            unreadable,
            unreadable_ids,
            sets,
            server: Capabilities::default(),
            folder: None,
            parts,
        }
    }

    /// The variables that a remote run of `workspace` would get, sorted by category and key.
    pub fn effective<'a>(&'a self, workspace: &'a Workspace) -> Vec<Effective<'a>> {
        self.server.precedence.resolve(workspace, &self.sets)
    }

    /// Empty for a set, and for a workspace that does not exist.
    pub(crate) fn effective_in(&self, target: &Target) -> Vec<Effective<'_>> {
        match target {
            Target::Workspace(name) if let Some(workspace) = self.workspaces.get(name) => {
                self.effective(workspace)
            }
            _ => Vec::new(),
        }
    }

    /// What a workspace or a set stores itself.
    pub(crate) fn variables_in(&self, target: &Target) -> &[Variable] {
        match target {
            Target::Workspace(name) if let Some(workspace) = self.workspaces.get(name) => {
                &workspace.variables
            }
            Target::Set(name) if let Some(set) = self.set(name) => &set.variables,
            _ => &[],
        }
    }

    pub(crate) fn set(&self, name: &SetName) -> Option<&VariableSet> {
        self.sets.iter().find(|set| set.name == *name)
    }

    /// The set that a person means by its name, by `PROJECT/NAME` or by its ID.
    pub(crate) fn find_set(&self, given: &str) -> crate::Result<&VariableSet> {
        let is_meant = |set: &&VariableSet| {
            set.name.name == given || set.name.path() == given || set.id == given
        };
        let problem = match self.sets.iter().filter(is_meant).collect::<Vec<_>>()[..] {
            [only] => return Ok(only),
            [] => Diagnostic::error(
                Code::NotFound,
                format!(
                    "No variable set \"{given}\" in {}, or the token may not see it",
                    self.name
                ),
            )
            .help_if(did_you_mean(
                given,
                self.sets.iter().map(|set| set.name.name.as_str()),
            )),
            ref several => {
                let choices = listed(
                    several
                        .iter()
                        .map(|set| format!("{} ({})", set.id, set.name)),
                );
                Diagnostic::error(
                    Code::Usage,
                    format!("Several variable sets are named \"{given}\""),
                )
                .help(format!("Give one as PROJECT/NAME, or by its ID: {choices}"))
            }
        };
        Err(problem.into())
    }

    pub(crate) fn holds(&self, target: &Target) -> bool {
        match target {
            Target::Workspace(name) => self.workspaces.contains_key(name),
            Target::Set(name) => self.set(name).is_some(),
            Target::Project(_) | Target::Rule(_) => false,
        }
    }

    /// Every workspace and set, with what it stores itself.
    pub(crate) fn holders(&self) -> impl Iterator<Item = (Target, &[Variable])> {
        let workspaces = self.workspaces.values().map(|workspace| {
            (
                Target::Workspace(workspace.name.clone()),
                &workspace.variables[..],
            )
        });
        let sets = self
            .sets
            .iter()
            .map(|set| (Target::Set(set.name.clone()), &set.variables[..]));
        workspaces.chain(sets)
    }

    pub(crate) fn holders_mut(&mut self) -> impl Iterator<Item = (Target, &mut Variables)> {
        let workspaces = self.workspaces.values_mut().map(|workspace| {
            (
                Target::Workspace(workspace.name.clone()),
                &mut workspace.variables,
            )
        });
        let sets = self
            .sets
            .iter_mut()
            .map(|set| (Target::Set(set.name.clone()), &mut set.variables));
        workspaces.chain(sets)
    }

    /// The address of the workspace's page, on a server whose addresses are known.
    pub(crate) fn page_of(&self, workspace: &Workspace) -> Option<String> {
        let Self { host, name, .. } = self;
        match self.server.product {
            Product::Hashicorp if Address::is_name(name) => Some(format!(
                "https://{host}/app/{name}/workspaces/{}",
                workspace.name
            )),
            Product::Otf if Address::is_name(&workspace.id) => {
                Some(format!("https://{host}/app/workspaces/{}", workspace.id))
            }
            _ => None,
        }
    }

    pub(crate) fn of_one(
        Fetched {
            location,
            workspace,
            sets,
            server,
            ..
        }: Fetched,
    ) -> Self {
        let empty = Self::empty(
            location.host,
            &location.organization,
            Selection::named(&location.name),
        );
        Self {
            workspaces: [(location.name, workspace)].into(),
            sets,
            server,
            ..empty
        }
    }

    /// Gives what is stored the meaning that it has on this server. Call it after any change.
    pub(crate) fn interpret(&mut self) {
        let (precedence, keeps_versions) = (self.server.precedence, self.server.variable_versions);
        let interpret = |variables: &mut Variables, syntax: Syntax| {
            let has_other_syntax = |variable: &Variable| {
                variable.category == Category::Terraform
                    && !variable.is_by_meaning
                    && variable.syntax != syntax
            };
            variables.change_where(has_other_syntax, |variable| variable.syntax = syntax);
            if !keeps_versions {
                variables.change_where(
                    |variable| variable.version.is_some(),
                    |variable| variable.version = None,
                );
            }
        };
        for set in &mut self.sets {
            interpret(&mut set.variables, precedence.set_syntax);
        }
        for workspace in self.workspaces.values_mut() {
            workspace.settings.forget_computed();
            // Earlier snapshots hold the project's workspaces here.
            if workspace.settings.shares_state_widely() {
                workspace.consumers.clear();
            }
            interpret(&mut workspace.variables, precedence.workspace_syntax);
            interpret(&mut workspace.unlisted, precedence.set_syntax);
            workspace.undecided = precedence.undecided(workspace, &self.sets);
        }
        self.mark_twins_of_secrets();
    }

    /// `var.x` and `TF_VAR_x` are one secret, even if only one of the two has the flag. So is a stored `-var x=...`.
    fn mark_twins_of_secrets(&mut self) {
        let is_input = |variable: &Variable| {
            tf_var::key(&variable.key).is_some() || holds_arguments(&variable.key)
        };
        let is_any_shared = self
            .sets
            .iter()
            .flat_map(|set| &set.variables)
            .any(is_input);
        for workspace in self.workspaces.values_mut() {
            if !is_any_shared
                && !workspace
                    .variables
                    .iter()
                    .chain(&workspace.unlisted)
                    .any(is_input)
            {
                continue;
            }
            let sets = self.sets.iter_mut().filter(|set| set.applies_to(workspace));
            let mut lists: Vec<_> = sets.map(|set| &mut set.variables).collect();
            lists.extend([&mut workspace.variables, &mut workspace.unlisted]);
            let seen = lists.iter().flat_map(|list| list.iter());
            let secrets = seen.filter(|variable| variable.sensitive);
            let twins: BTreeSet<_> = secrets.filter_map(Variable::twin).collect();
            let is_unmarked = |variable: &Variable| {
                !variable.sensitive
                    && !variable.is_secret
                    && twins.iter().any(|twin| gives_value_of(variable, twin))
            };
            for list in lists {
                list.change_where(is_unmarked, |variable| variable.is_secret = true);
            }
        }
    }

    /// A snapshot may not name its server. Beside the same organization, its texts mean what they mean there.
    pub(crate) fn interpret_as_on(&mut self, host: &Host, name: &str, server: &Capabilities) {
        if self.is_at(host, name) && self.server.product != server.product {
            self.server.precedence.workspace_syntax = server.precedence.workspace_syntax;
            self.server.precedence.set_syntax = server.precedence.set_syntax;
            self.interpret();
        }
    }

    /// A warning for each value that is unknown because the order among sets is, however many workspaces get it.
    pub(crate) fn undecided_warnings<'a>(
        &self,
        workspaces: impl IntoIterator<Item = &'a Workspace>,
    ) -> Vec<Diagnostic> {
        let mut ties = BTreeSet::new();
        for workspace in workspaces
            .into_iter()
            .filter(|workspace| !workspace.undecided.is_empty())
        {
            for rivals in self.effective(workspace) {
                let sets = rivals.tied_sets();
                if !sets.is_empty() {
                    ties.insert((
                        rivals.winner.variable.subject(),
                        listed(sets.iter().map(|set| &set.name)),
                    ));
                }
            }
        }
        let warning = |(subject, sets): (super::Subject, String)| {
            Diagnostic::warning(Code::SetOrder, format!("Cannot tell which set's {subject} a run gets"))
                .subject(subject)
                .detail(format!("These disagree, and this server's order among them is not known: {sets}."))
                .help("Keep the variable in one of them, or give it in the workspace if they have no priority.")
        };
        ties.into_iter().map(warning).collect()
    }

    /// The same, as if there were no sets.
    pub(crate) fn forget_sets(&mut self) {
        self.sets.clear();
        self.parts.remove(&Part::Sets);
        for workspace in self.workspaces.values_mut() {
            workspace.unlisted.clear();
            workspace.undecided.clear();
        }
    }

    /// `workspace` with those of `sets` that apply to it.
    pub(crate) fn fetched(&self, workspace: Workspace, mut sets: Vec<VariableSet>) -> Fetched {
        sets.retain(|set| set.applies_to(&workspace));
        let (location, project_name) = (self.location(&workspace.name), workspace.project.clone());
        Fetched {
            location,
            workspace,
            sets,
            server: self.server.clone(),
            project_name,
        }
    }

    pub(crate) fn location(&self, name: &str) -> Location {
        Location {
            host: self.host.clone(),
            organization: self.name.clone(),
            name: name.to_owned(),
        }
    }

    /// `HOST/ORG/WORKSPACE`, or `HOST/ORG/set/NAME`.
    pub(crate) fn address_of(&self, target: &Target) -> String {
        let name = match target {
            Target::Set(set) => &format!("set/{}", set.path()),
            Target::Workspace(name) | Target::Project(name) | Target::Rule(name) => name,
        };
        self.location(name).to_string()
    }

    /// Every workspace's and every set's own variables.
    pub(crate) fn all_variables(&self) -> impl Iterator<Item = &Variable> {
        let in_workspaces = self
            .workspaces
            .values()
            .flat_map(|workspace| &workspace.variables);
        in_workspaces.chain(self.sets.iter().flat_map(|set| &set.variables))
    }

    pub(crate) fn address_for_flags(&self, target: &Target) -> Place {
        let (host, organization) = (self.host.to_string(), self.name.clone());
        match target {
            Target::Set(set) => Place::Set {
                host,
                organization,
                name: set.path(),
            },
            _ => Place::Workspace(self.address_of(target)),
        }
    }

    /// The same organization, with no workspace and no set.
    pub(crate) fn without_contents(&self) -> Self {
        Self::empty(self.host.clone(), &self.name, Selection::named("*"))
    }

    pub(crate) fn mark_unreadable(&mut self, name: String, id: String, cause: Error) {
        let explain = |problem: Diagnostic| problem.source(format!("workspace {name}"));
        let cause = cause.map(explain);
        self.unreadable.insert(name, cause);
        self.unreadable_ids.insert(id);
    }

    /// Keeps the workspaces that `narrower` selects too. None is an error.
    pub(crate) fn narrowed(mut self, narrower: Selection) -> crate::Result<Self> {
        self.workspaces
            .retain(|_, workspace| narrower.matches(workspace));
        if narrower.name != "*" {
            self.selection.name = narrower.name;
        }
        self.selection.project = narrower.project.or(self.selection.project);
        self.selection.tags.extend(narrower.tags);
        if self.workspaces.is_empty() && (self.sets.is_empty() || !self.selection.is_everything()) {
            return Err(Diagnostic::error(
                Code::NotFound,
                "No workspace in the snapshot or the folder matches",
            )
            .into());
        }
        Ok(self)
    }

    /// Fails unless every selected workspace could be read.
    pub(crate) fn require_complete(&self) -> crate::Result<()> {
        Error::collect(self.unreadable.values().cloned().map(Err::<(), _>)).map(drop)
    }

    pub(crate) fn is_same_as(&self, other: &Self) -> bool {
        self.is_at(&other.host, &other.name)
    }

    pub(crate) fn is_at(&self, host: &Host, name: &str) -> bool {
        self.host == *host && self.name.eq_ignore_ascii_case(name)
    }
}
