//! Planning a migration: the source is translated into the target's terms, then compared with it.

mod contents;
mod fit;
mod outcome;
mod sets;
mod settings;
mod translate;

use std::collections::{BTreeMap, BTreeSet};

use crate::diff::Comparison;
use crate::format::map::NameMap;
use crate::format::secrets::{Holder, Secrets};
use crate::model::{Names, Organization, Target, Variable, Workspace};
use crate::plan::step::{Action, Phase, Plan};
use crate::{Code, Diagnostic};

/// A kind of thing that a migration moves.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
#[non_exhaustive]
pub enum Kind {
    /// Settings, but for the repository
    Settings,
    /// The connection to a repository
    Vcs,
    /// Flat and key-value tags
    Tags,
    /// The project
    Project,
    /// Workspaces' own variables
    Variables,
    /// The variable sets that apply
    Sets,
    /// Teams' access
    Access,
    /// Run triggers
    Triggers,
    /// Remote-state consumers
    Consumers,
    /// Notifications
    Notifications,
    /// State
    State,
}

/// What a migration may and may not do. The default is the cautious choice for each.
#[derive(Clone, Debug, Default)]
pub struct Choices {
    /// The kinds to move. Empty means all.
    pub only: Vec<Kind>,
    /// The kinds to leave.
    pub skip: Vec<Kind>,
    /// Whether to copy state. It must be said when a source has any.
    pub state: Option<bool>,
    /// How many older state versions to bring.
    pub state_history: usize,
    /// Whether to lock each source first, and leave it locked.
    pub lock_source: bool,
    /// Whether to store inherited values as workspace variables, and move no sets.
    pub flatten_sets: bool,
    /// Whether to copy the settings that schedule a destroy.
    pub auto_destroy: bool,
    /// Whether sets may change the values of workspaces that are not being migrated.
    pub allow_side_effects: bool,
    /// Whether to delete non-sensitive variables that the source lacks.
    pub prune: bool,
    /// Whether to overwrite secrets that the target has.
    pub update_secrets: bool,
}

impl Choices {
    pub(crate) fn contradiction(&self) -> Option<&'static str> {
        if self.state == Some(true) && !self.moves(Kind::State) {
            return Some("--state is given, but --only or --skip leaves state out");
        }
        (self.flatten_sets && !(self.moves(Kind::Sets) && self.moves(Kind::Variables)))
            .then_some("--flatten-sets needs both variables and sets to move")
    }

    /// Whether going without state has been said in so many words.
    pub(crate) fn forgoes_state(&self) -> bool {
        self.state == Some(false) || self.skip.contains(&Kind::State)
    }

    pub(crate) fn moves(&self, kind: Kind) -> bool {
        (self.only.is_empty() || self.only.contains(&kind)) && !self.skip.contains(&kind)
    }
}

/// The target organization, as far as a migration needs to know it.
pub(crate) struct Destination {
    /// Holds the counterparts that exist, each under the name that it is to have.
    pub organization: Organization,
    /// The present name of each counterpart that has another.
    pub present_names: BTreeMap<String, String>,
    pub names: Names,
    /// The projects that destroy idle workspaces. `None` for a server without projects.
    pub auto_destroying_projects: Option<BTreeMap<String, String>>,
    /// All its other workspaces, once they have been read.
    pub bystanders: Option<Organization>,
}

/// Everything that a plan is made from.
pub(crate) struct Inputs<'a> {
    pub source: &'a Organization,
    pub destination: &'a Destination,
    /// The target's name for each of the source's workspaces.
    pub pairs: &'a BTreeMap<String, String>,
    pub map: &'a NameMap,
    pub secrets: &'a Secrets,
    pub choices: &'a Choices,
    pub comparison: Comparison<'a>,
    /// Whether the source is a snapshot.
    pub is_offline: bool,
}

/// A plan whose notes may still hold errors.
#[derive(Clone, Default)]
pub(crate) struct Draft {
    pub plan: Plan,
    /// What will not match the source even after the plan.
    pub outstanding: Vec<(Target, Diagnostic)>,
    /// The secrets that nobody has supplied, under the source's names.
    pub missing: Vec<(Holder, Variable)>,
    /// What is not fit to be run with.
    pub incomplete: BTreeSet<Target>,
    /// For each workspace, itself and the sets that must be complete before it may run.
    pub prerequisites: BTreeMap<Target, Vec<Target>>,
}

impl Draft {
    pub fn leave_outstanding(&mut self, target: &Target, summary: String, help: &str) {
        self.outstanding
            .push((target.clone(), Diagnostic::warning(Code::Outstanding, summary).source(target).help(help)));
    }

    fn stays_behind(&mut self, target: &Target, summary: String) {
        self.plan.notes.push(Diagnostic::note(Code::NotMigrated, summary).source(target));
    }

    /// Whether a step could change the values of a workspace that is not being migrated.
    pub fn may_have_side_effects(&self) -> bool {
        let is_harmless =
            |action: &Action| matches!(action, Action::Attach(crate::model::settings::Reference::Workspace, _));
        self.plan.steps.iter().any(|step| matches!(step.target, Target::Set(_)) && !is_harmless(&step.action))
    }

    /// Takes out the steps that could start a run on a workspace that waits for one of `unfinished`.
    pub fn hold_back(&mut self, unfinished: &BTreeSet<Target>) {
        let waits = |target: &Target| {
            self.prerequisites.get(target).is_some_and(|needed| needed.iter().any(|needed| unfinished.contains(needed)))
        };
        let held: Vec<_> = self
            .plan
            .steps
            .extract_if(.., |step| step.action.phase() == Phase::GoLive && waits(&step.target))
            .collect();
        for step in held {
            self.leave_outstanding(
                &step.target,
                format!("Held back: {}", step.summary),
                "It could start a run, so it waits until the rest is in place.",
            );
        }
    }
}

impl Inputs<'_> {
    /// Completes `draft`, which holds the steps for state and locks.
    pub fn plan(&self, mut draft: Draft) -> Draft {
        let wanted = self.translate(&mut draft);
        self.plan_projects(&wanted, &mut draft);
        for (source, workspace) in self.counterparts(&wanted) {
            let (target, existing) = (
                Target::Workspace(workspace.name.clone()),
                self.destination.organization.workspaces.get(&workspace.name),
            );
            self.plan_settings(&target, workspace, existing, &mut draft);
            self.plan_contents(&target, source, workspace, existing, &mut draft);
            self.mind_state(&target, source, existing, &mut draft);
        }
        self.plan_sets(&wanted, &mut draft);
        self.foresee(&mut draft);
        draft.hold_back(&draft.incomplete.clone());
        draft.plan.steps.sort_by(|a, b| (&a.target, a.action.phase()).cmp(&(&b.target, b.action.phase())));
        draft.missing.sort_by(|a, b| (&a.0, a.1.identity()).cmp(&(&b.0, b.1.identity())));
        draft.missing.dedup_by(|a, b| a.0 == b.0 && a.1.identity() == b.1.identity());
        draft
    }

    /// Whether the source is a snapshot of the very organization that is written to.
    fn is_restore(&self) -> bool {
        self.is_offline && self.source.is_same_as(&self.destination.organization)
    }

    /// A first run without its state would try to create every resource again.
    fn mind_state(&self, target: &Target, source: &Workspace, existing: Option<&Workspace>, draft: &mut Draft) {
        let may_stay_behind = self.is_offline || source.claims_state && !self.choices.moves(Kind::State);
        let mut own_steps = draft.plan.steps.iter().rev().take_while(|step| step.target == *target);
        if may_stay_behind
            && !self.choices.forgoes_state()
            && existing.is_none_or(|existing| !existing.claims_state)
            && own_steps.any(|step| step.action.phase() == Phase::GoLive)
        {
            draft.leave_outstanding(
                target,
                "It has no state, and this migration brings none".into(),
                "Put its state in place, or pass --no-state.",
            );
            draft.incomplete.insert(target.clone());
        }
    }

    /// Each of the source's workspaces, and the same in `side`.
    fn counterparts<'s>(&'s self, side: &'s translate::Wanted) -> impl Iterator<Item = (&'s Workspace, &'s Workspace)> {
        self.source.workspaces.values().zip(&side.workspaces)
    }
}
