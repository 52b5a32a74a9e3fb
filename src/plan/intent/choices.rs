//! What a migration is asked to move, and what it may do.

use crate::diff::Comparison;
use crate::model::{Masking, Part};
use crate::plan::policy::{Obstacles, Overwrites, Policy, Prune, SideEffects};

/// A kind of thing that a migration moves.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Serialize)]
#[serde(rename_all = "lowercase")]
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

/// Where a migration's workspaces come from.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum SourceKind {
    Server,
    Snapshot,
    /// A snapshot of the very organization that is written to.
    OwnSnapshot,
    Folder,
}

impl Kind {
    pub(crate) const ALL: [Self; 11] = [
        Self::Settings,
        Self::Vcs,
        Self::Tags,
        Self::Project,
        Self::Variables,
        Self::Sets,
        Self::Access,
        Self::Triggers,
        Self::Consumers,
        Self::Notifications,
        Self::State,
    ];

    pub(crate) fn of(part: Part) -> Self {
        match part {
            Part::Sets => Self::Sets,
            Part::Access => Self::Access,
            Part::Triggers => Self::Triggers,
            Part::Consumers => Self::Consumers,
            Part::Notifications => Self::Notifications,
        }
    }

    pub(crate) fn word(self) -> &'static str {
        match self {
            Self::Settings => "settings",
            Self::Vcs => "vcs",
            Self::Tags => "tags",
            Self::Project => "project",
            Self::Variables => "variables",
            Self::Sets => "sets",
            Self::Access => "access",
            Self::Triggers => "triggers",
            Self::Consumers => "consumers",
            Self::Notifications => "notifications",
            Self::State => "state",
        }
    }
}

/// What a migration may and may not do. The default is the cautious choice for each.
#[derive(Clone, Debug, Default)]
pub struct Choices {
    /// For a snapshot, a glob for the workspaces to take. A `*` in the target then stands for this one's.
    pub workspaces: Option<String>,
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
    /// Whether to release the locks that `lock_source` left, and move nothing.
    pub unlock_source: bool,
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
    /// Globs for the keys of the only secrets to overwrite, without `update_secrets`.
    pub secrets_to_update: Vec<String>,
}

impl Choices {
    pub(crate) fn contradiction(&self) -> Option<&'static str> {
        if self.state == Some(true) && !self.moves(Kind::State) {
            return Some("State is asked for, but the choice of kinds leaves state out");
        }
        (self.flatten_sets && !(self.moves(Kind::Sets) && self.moves(Kind::Variables)))
            .then_some("Flattening sets needs both variables and sets to move")
    }

    pub(crate) fn policy<'a>(&self, masking: &'a Masking, source: SourceKind) -> Policy<'a> {
        let is_restore = source == SourceKind::OwnSnapshot;
        let mut comparison = Comparison::new(None, masking);
        comparison.shares_versions = is_restore;
        let prune = match (self.prune, source) {
            (false, _) => Prune::Nothing,
            (true, SourceKind::Server) => Prune::Readable,
            (true, SourceKind::Snapshot | SourceKind::OwnSnapshot | SourceKind::Folder) => {
                Prune::Restorable
            }
        };
        Policy {
            prune,
            overwrites: Overwrites::of(self.update_secrets, &self.secrets_to_update),
            obstacles: Obstacles::LeaveOutstanding,
            side_effects: if self.allow_side_effects {
                SideEffects::Warn
            } else {
                SideEffects::Refuse
            },
            auto_destroy: self.auto_destroy,
            disconnects_repositories: is_restore,
            ..Policy::cautious(comparison)
        }
    }

    /// Whether going without state has been said in so many words.
    pub(crate) fn forgoes_state(&self) -> bool {
        self.state == Some(false) || self.skip.contains(&Kind::State)
    }

    pub(crate) fn moves(&self, kind: Kind) -> bool {
        (self.only.is_empty() || self.only.contains(&kind)) && !self.skip.contains(&kind)
    }
}
