//! Auditing an organization: drift from a baseline, broken rules, and hints.

pub(crate) mod drift;
mod hints;
mod rules;

use std::collections::BTreeMap;

use serde::Serialize;

use crate::diff::{Change, Comparison};
use crate::format::rules::Rules;
use crate::model::{Organization, Target, glob_matches};
use crate::text::{counted, listed};
use crate::{Code, Diagnostic};

/// What to hold an organization against.
#[derive(Default)]
pub struct Audit {
    /// An earlier snapshot.
    pub baseline: Option<Organization>,
    /// What should hold.
    pub rules: Rules,
    /// Finding codes, setting names and globs for variables' keys.
    pub ignore: Vec<String>,
}

/// How much a [`Finding`] counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Level {
    /// A difference from the baseline.
    Drift,
    /// A broken rule, or an invalid value.
    Finding,
    /// Something that is often a mistake.
    Hint,
}

/// One thing that an audit found. It holds no secret.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Finding {
    /// How much it counts.
    pub level: Level,
    /// Its kind.
    pub code: Code,
    /// The workspace or set that it is in.
    pub target: Target,
    /// The variable's key or the setting's name, if it concerns one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    /// What was found.
    pub summary: String,
    /// Before and after; for a rule, expected and found.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub changes: Vec<Change>,
    /// For a set, the workspaces whose effective values it touches.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub affects: Vec<String>,
}

/// The result of an audit.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Report {
    /// What was audited.
    pub source: String,
    /// Whether it was held against a baseline.
    pub has_baseline: bool,
    /// Counts.
    pub totals: Totals,
    /// Sorted by where they are.
    pub findings: Vec<Finding>,
    /// What could not be held against the baseline.
    pub notes: Vec<Diagnostic>,
    /// The workspaces that could not be read, and why.
    pub unreadable: BTreeMap<String, Vec<Diagnostic>>,
    /// The names of those that could.
    #[serde(skip)]
    pub workspaces: Vec<String>,
}

/// The counts in a [`Report`].
#[derive(Clone, Copy, Debug, Serialize)]
#[non_exhaustive]
pub struct Totals {
    /// Workspaces audited.
    pub workspaces: usize,
    /// Findings at [`Level::Drift`].
    pub drift: usize,
    /// Findings at [`Level::Finding`].
    pub findings: usize,
    /// Findings at [`Level::Hint`].
    pub hints: usize,
    /// Findings left out on request.
    pub ignored: usize,
    /// Workspaces that could not be read.
    pub unreadable: usize,
}

impl Finding {
    fn new(level: Level, code: Code, target: &Target, summary: String) -> Self {
        Self {
            level,
            code,
            target: target.clone(),
            name: None,
            summary,
            changes: Vec::new(),
            affects: Vec::new(),
        }
    }

    fn about(self, name: &str) -> Self {
        Self {
            name: Some(name.to_owned()),
            ..self
        }
    }

    fn showing(self, changes: Vec<Change>) -> Self {
        Self { changes, ..self }
    }

    /// Its changes, each named with its place.
    pub(crate) fn into_changes(self) -> Vec<Change> {
        let (place, presence) = (
            self.target.to_string(),
            Some(crate::Value::string("exists")),
        );
        match self.code {
            Code::WorkspaceAdded | Code::SetAdded => vec![Change::new(&place, None, presence)],
            Code::WorkspaceRemoved | Code::SetRemoved => vec![Change::new(&place, presence, None)],
            _ => self
                .changes
                .into_iter()
                .map(|change| Change {
                    subject: format!("{place}: {}", change.subject),
                    ..change
                })
                .collect(),
        }
    }

    /// A setting such as `vcs-repo.branch` also answers to `vcs-repo`.
    fn answers_to(&self, pattern: &str) -> bool {
        let is_variable = !matches!(
            self.code,
            Code::SettingChanged | Code::SetChanged | Code::RuleSetting | Code::RuleSet
        );
        let is_named = |name: &str| {
            if is_variable {
                glob_matches(pattern, name)
            } else {
                pattern == name || name.split('.').next() == Some(pattern)
            }
        };
        pattern == self.code.name() || self.name.as_deref().is_some_and(is_named)
    }
}

fn not_compared(
    drifted: &drift::Drifted,
    baseline: &Organization,
    current: &Organization,
) -> Vec<Diagnostic> {
    let mut notes = Vec::new();
    if drifted.unseen_values > 0 {
        let cause = if baseline.is_same_as(current) {
            "nothing on this server, or in the baseline, shows whether a secret was rewritten"
        } else {
            "the baseline is of another organization"
        };
        notes.push(format!(
            "{} could not be compared: {cause}",
            counted(drifted.unseen_values, "secret")
        ));
    }
    if !drifted.new_settings.is_empty() {
        notes.push(format!(
            "The baseline does not hold these settings: {}",
            listed(&drifted.new_settings)
        ));
    }
    notes
        .into_iter()
        .map(|summary| Diagnostic::note(Code::NotCompared, summary))
        .collect()
}

pub(crate) fn run(current: &Organization, audit: &Audit, mut comparison: Comparison) -> Report {
    let mut findings = hints::find(current, &comparison);
    findings.extend(rules::check(current, &audit.rules, &comparison));
    let mut notes = Vec::new();
    if let Some(baseline) = &audit.baseline {
        let drifted = drift::between(baseline, current, &mut comparison);
        notes = not_compared(&drifted, baseline, current);
        findings.extend(drifted.findings);
    }
    let found = findings.len();
    findings.retain(|finding| {
        !audit
            .ignore
            .iter()
            .any(|pattern| finding.answers_to(pattern))
    });
    findings.sort_by(|a, b| (&a.target, a.level).cmp(&(&b.target, b.level)));

    let at = |level| {
        findings
            .iter()
            .filter(|finding| finding.level == level)
            .count()
    };
    Report {
        source: current.location(&current.selection.name).to_string(),
        has_baseline: audit.baseline.is_some(),
        totals: Totals {
            workspaces: current.workspaces.len(),
            drift: at(Level::Drift),
            findings: at(Level::Finding),
            hints: at(Level::Hint),
            ignored: found - findings.len(),
            unreadable: current.unreadable.len(),
        },
        findings,
        notes,
        unreadable: current
            .unreadable
            .iter()
            .map(|(name, error)| (name.clone(), error.diagnostics().to_vec()))
            .collect(),
        workspaces: current.workspaces.keys().cloned().collect(),
    }
}
