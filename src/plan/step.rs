//! What is to be written. Every plan comes from comparing what is with what should be, so after
//! any interruption the next plan holds exactly what is left.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use crate::diff::{Change, ChangeKind, Comparison, attributes};
use crate::limits::{DESCRIPTION_CHARS, KEY_CHARS, VALUE_BYTES};
use crate::model::settings::Reference;
use crate::model::{Attributes, Capabilities, Configuration, Notification, Target, Variable, VariableSet};
use crate::text::shortened;
use crate::{Code, Diagnostic};

/// The writes that a job would make, and what it leaves alone.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Plan {
    /// The writes.
    pub steps: Vec<Step>,
    /// What is skipped or stays behind, and why.
    pub notes: Vec<Diagnostic>,
}

/// One write.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Step {
    /// What it is made to.
    pub target: Target,
    /// What it does, such as "update var.region".
    pub summary: String,
    /// What it changes, with secrets masked.
    pub changes: Vec<Change>,
    #[serde(skip)]
    pub(crate) action: Action,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Action {
    CreateVariable(Variable),
    /// Only what differs is sent, and a value only if `after` has text.
    UpdateVariable {
        before: Variable,
        after: Variable,
    },
    DeleteVariable(Variable),
    /// With these key-value tags.
    CreateProject(BTreeMap<String, String>),
    CreateWorkspace(Configuration),
    Configure(Configuration),
    /// Settings that can start a run.
    GoLive(Configuration),
    AddTags(Configuration),
    SetSshKey(Option<String>),
    /// Its own attributes only.
    CreateSet(VariableSet),
    UpdateSet(VariableSet),
    Attach(Reference, BTreeSet<String>),
    Grant {
        team: String,
        access: Attributes,
        is_new: bool,
    },
    AddConsumers(BTreeSet<String>),
    AddTrigger(String),
    Notify(Notification),
    /// `over` is the ID of the target's present state version, if the workspace is not new.
    CopyState {
        source_id: String,
        source_name: String,
        over: Option<Option<String>>,
        is_locked: bool,
    },
    ReleaseLock,
    LockSource {
        source_id: String,
    },
}

/// Steps of one phase run together, after all those of earlier phases.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Phase {
    FreezeSource,
    Projects,
    Containers,
    Contents,
    /// A set gets its scope once it is whole.
    Scopes,
    /// Only for a workspace that has been read back and found complete.
    GoLive,
}

impl Action {
    pub fn phase(&self) -> Phase {
        match self {
            Self::LockSource { .. } => Phase::FreezeSource,
            Self::CreateProject(_) => Phase::Projects,
            Self::CreateWorkspace(_) | Self::Configure(_) | Self::CreateSet(_) => Phase::Containers,
            Self::UpdateSet(_) | Self::Attach(..) => Phase::Scopes,
            Self::GoLive(_) | Self::AddTrigger(_) => Phase::GoLive,
            _ => Phase::Contents,
        }
    }
}

impl Step {
    /// Equal for steps that stand for the same piece of work, at whatever stage.
    pub(crate) fn identity(&self) -> (&Target, &str) {
        (&self.target, self.summary.split_once(' ').map_or(&*self.summary, |(_verb, object)| object))
    }
}

impl Plan {
    /// `summary` is a verb and its object.
    pub(crate) fn add(
        &mut self,
        target: &Target,
        summary: impl Into<String>,
        action: Action,
        mut changes: Vec<Change>,
    ) {
        if matches!(action, Action::CreateVariable(_) | Action::CreateWorkspace(_) | Action::CreateSet(_)) {
            changes = changes.into_iter().map(Change::into_addition).collect();
        }
        self.steps.push(Step { target: target.clone(), summary: summary.into(), changes, action });
    }

    /// Makes `stored` into `wanted`, to the letter. A `wanted` without text keeps the stored value.
    pub(crate) fn write_variable(
        &mut self,
        target: &Target,
        stored: Option<&Variable>,
        wanted: Variable,
        comparison: &Comparison,
    ) {
        let subject = wanted.subject();
        self.notes.extend(past_limits(&wanted).map(|problem| problem.subject(&subject).source(target)));
        let Some(stored) = stored else {
            let summary = format!("create {subject}");
            let mut changes = comparison.value(None, Some(&wanted));
            changes.extend(attributes(&Variable { hcl: wanted.hcl, ..Variable::default() }, &wanted));
            return self.add(target, summary, Action::CreateVariable(wanted), changes);
        };

        let rewrites = wanted.text.is_some() && wanted.text != stored.text;
        let mut changes =
            if wanted.text.is_some() { comparison.value(Some(stored), Some(&wanted)) } else { Vec::new() };
        changes.iter_mut().filter(|change| change.masked).for_each(|change| change.kind = ChangeKind::Changed);
        changes.extend(attributes(stored, &wanted));
        if rewrites && changes.is_empty() {
            changes.push(Change::masked(&subject, ChangeKind::Changed).of_attribute("spelling only"));
        }
        if !changes.is_empty() {
            self.add(
                target,
                format!("update {subject}"),
                Action::UpdateVariable { before: stored.clone(), after: wanted },
                changes,
            );
        }
    }

    pub(crate) fn delete_variable(&mut self, target: &Target, stored: &Variable, comparison: &Comparison) {
        self.add(
            target,
            format!("delete {}", stored.subject()),
            Action::DeleteVariable(stored.clone()),
            comparison.value(Some(stored), None),
        );
    }

    /// Where the categories compete, one key cannot be stored in both. Call it once `target`'s steps are the last.
    pub(crate) fn refuse_shared_keys(&mut self, target: &Target, stored: &[Variable], server: &Capabilities) {
        if !server.precedence.categories_compete {
            return;
        }
        let mut keys: BTreeSet<_> = stored.iter().map(|variable| &variable.key).collect();
        for step in self.steps.iter().rev().take_while(|step| step.target == *target) {
            if let Action::CreateVariable(variable) = &step.action
                && !keys.insert(&variable.key)
            {
                let summary = format!("{} cannot be stored: the other category has that key", variable.subject());
                let problem = Diagnostic::error(Code::Unsupported, summary).subject(variable.subject()).source(target);
                self.notes.push(problem.help("This server takes each key once. Rename or delete one of the two."));
            }
        }
    }

    /// The plan, unless a note in it is an error.
    pub(crate) fn checked(self) -> crate::Result<Self> {
        Ok(Self { notes: crate::Error::check(self.notes)?, ..self })
    }
}

fn past_limits(variable: &Variable) -> impl Iterator<Item = Diagnostic> {
    let sizes = [
        ("key", variable.key.chars().count(), KEY_CHARS, "characters"),
        ("value", variable.text.as_ref().map_or(0, String::len), VALUE_BYTES, "bytes"),
        ("description", variable.description.chars().count(), DESCRIPTION_CHARS, "characters"),
    ];
    let subject = variable.subject();
    sizes.into_iter().filter(|(_, size, limit, _)| size > limit).map(move |(part, size, limit, unit)| {
        Diagnostic::error(Code::Limit, format!("The {part} of {} is too long", shortened(&subject, 60)))
            .detail(format!("It has {size} {unit}, and the server takes {limit}."))
    })
}
