//! Auditing an organization: drift from a baseline, broken rules, and hints.

mod accept;
pub(crate) mod drift;
mod effects;
mod finding;
mod hints;
mod pairing;
mod rules;
pub(crate) mod selectors;
mod supplies;

use std::collections::BTreeMap;

pub(crate) use accept::accept;
pub use finding::{Finding, Level};
use serde::Serialize;

use crate::diff::Comparison;
use crate::format::rules::Rules;
use crate::model::{Organization, Part, Place, Selector, Target, Topic, What};
use crate::text::{counted, listed};
use crate::{Code, Diagnostic};

/// What to compare an organization with.
#[derive(Default)]
pub struct Audit {
    /// An earlier snapshot.
    pub baseline: Option<Organization>,
    /// What should hold.
    pub rules: Rules,
    /// Selectors, such as `var.replicas` or `shop-*:auto-apply`, for the findings to leave out.
    pub ignore: Vec<String>,
}

/// The result of an audit.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Report {
    /// What was audited.
    pub source: String,
    /// Whether it was compared with a baseline.
    pub has_baseline: bool,
    /// Counts.
    pub totals: Totals,
    /// Sorted by where they are.
    pub findings: Vec<Finding>,
    /// The changes that were taken into the baseline.
    pub accepted: Vec<Finding>,
    /// The workspaces that the baseline does not cover.
    pub not_compared: Vec<String>,
    /// What else could not be compared with the baseline.
    pub notes: Vec<Diagnostic>,
    /// The workspaces that could not be read, and why.
    pub unreadable: BTreeMap<String, Vec<Diagnostic>>,
    /// The names of those that could.
    #[serde(skip)]
    pub workspaces: Vec<String>,
    /// Each workspace's page, on a server whose addresses are known.
    #[serde(skip)]
    pub(crate) pages: BTreeMap<String, String>,
    /// Whether the baseline is of this organization, so that changes can be taken into it.
    #[serde(skip)]
    pub(crate) can_accept: bool,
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
    /// Workspaces that the baseline does not cover.
    pub not_compared: usize,
    /// Workspaces that could not be read.
    pub unreadable: usize,
}

impl Report {
    /// Whether every workspace was read and compared, and shows no drift and no broken rule. Hints do not count.
    pub fn is_clean(&self) -> bool {
        let totals = self.totals;
        totals.drift + totals.findings + totals.not_compared + totals.unreadable == 0
    }
}

impl Audit {
    /// An audit that ignored everything could not fail, so a bare `*` is a glob over keys.
    fn ignored(&self) -> Vec<Selector> {
        let mut selectors: Vec<_> = self.ignore.iter().map(|text| Selector::new(text)).collect();
        for selector in &mut selectors {
            if selector.place == Place::Anywhere && selector.what == What::Everything {
                selector.what = What::Keys(None, "*".into());
            }
        }
        selectors
    }
}

/// The report, and a warning for each selector that names nothing.
pub(crate) fn run(
    current: &Organization,
    audit: &Audit,
    mut comparison: Comparison,
) -> (Report, Vec<Diagnostic>) {
    // Looking into every value is most of the work, so two more threads share it.
    let holders = hints::holders(current);
    let (first, second) = holders.split_at(holders.len() / 2);
    let (mut findings, others, drifted) = std::thread::scope(|scope| {
        let halves = [first, second].map(|half| scope.spawn(|| hints::in_values(half)));
        let mut others = hints::rivalries(current, &comparison);
        others.extend(rules::check(current, &audit.rules, &comparison));
        let baseline = audit.baseline.as_ref();
        let drifted = baseline.map(|baseline| drift::between(baseline, current, &mut comparison));
        let in_values = halves.map(|half| half.join().expect("looking at values does not panic"));
        (in_values.concat(), others, drifted)
    });
    findings.extend(others);
    let (mut notes, mut not_compared) = (Vec::new(), Vec::new());
    if let (Some(baseline), Some(drifted)) = (&audit.baseline, drifted) {
        notes = gaps(&drifted, baseline, current);
        not_compared = drifted.uncovered;
        findings.extend(drifted.findings);
    }

    if !current.parts.contains(&Part::Sets) {
        let summary = "Variable sets were not read, so neither they nor the values that they give were audited";
        notes.push(Diagnostic::note(Code::NotCompared, summary));
    }

    let ignored = audit.ignored();
    let sides: Vec<_> = audit.baseline.iter().chain([current]).collect();
    let warnings = selectors::naming_nothing(&ignored, &sides, &findings);
    let found = findings.len() + not_compared.len();
    findings.retain(|finding| !finding.is_chosen_by(&ignored));
    not_compared.retain(|name| {
        let target = Target::Workspace(name.clone());
        !ignored
            .iter()
            .any(|selector| selector.selects(&target, Code::NotCompared, &Topic::Whole))
    });
    findings.sort_by(|a, b| (&a.target, a.level).cmp(&(&b.target, b.level)));

    let at = |level| {
        findings
            .iter()
            .filter(|finding| finding.level == level)
            .count()
    };
    let report = Report {
        source: current.location(&current.selection.name).to_string(),
        has_baseline: audit.baseline.is_some(),
        totals: Totals {
            workspaces: current.workspaces.len(),
            drift: at(Level::Drift),
            findings: at(Level::Finding),
            hints: at(Level::Hint),
            ignored: found - findings.len() - not_compared.len(),
            not_compared: not_compared.len(),
            unreadable: current.unreadable.len(),
        },
        findings,
        accepted: Vec::new(),
        not_compared,
        notes,
        unreadable: current
            .unreadable
            .iter()
            .map(|(name, error)| (name.clone(), error.diagnostics().to_vec()))
            .collect(),
        workspaces: current.workspaces.keys().cloned().collect(),
        can_accept: audit
            .baseline
            .as_ref()
            .is_some_and(|baseline| baseline.is_same_as(current)),
        pages: current
            .workspaces
            .values()
            .filter_map(|workspace| Some((workspace.name.clone(), current.page_of(workspace)?)))
            .collect(),
    };
    (report, warnings)
}

/// A note for each kind of thing that only one side can show.
pub(crate) fn gaps(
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
            "These settings are new since the baseline, and were not compared: {}",
            listed(&drifted.new_settings)
        ));
    }
    if !drifted.lost_settings.is_empty() {
        notes.push(format!(
            "These settings are no longer reported, and were not compared: {}",
            listed(&drifted.lost_settings)
        ));
    }
    let unread: Vec<_> = baseline.parts.difference(&current.parts).collect();
    if !unread.is_empty() {
        notes.push(format!(
            "Only the baseline holds these, so they were not compared: {}",
            listed(unread)
        ));
    }
    notes
        .into_iter()
        .map(|summary| Diagnostic::note(Code::NotCompared, summary))
        .collect()
}
