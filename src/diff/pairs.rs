//! Comparing workspaces, one with one or many with many.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use serde::Serialize;

use super::{Change, ChangeKind, Comparison, Focus};
use crate::Error;
use crate::model::settings::Settings;
use crate::model::{Effective, Masking, Organization, Topic, Variable, wildcard_match};

/// The differences between two groups of workspaces.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct PairedDiff {
    /// The workspaces that have a partner.
    pub pairs: Vec<ComparedPair>,
    /// The left side's workspaces that have none.
    pub only_left: Vec<String>,
    /// The right side's.
    pub only_right: Vec<String>,
    /// Why some workspaces could not be read. Neither they nor their partners are in any list here.
    #[serde(skip)]
    pub unreadable: Vec<Error>,
}

/// Two workspaces, and how they differ.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct ComparedPair {
    /// The left one's name.
    pub left: String,
    /// The right one's name.
    pub right: String,
    /// The differences.
    pub changes: Vec<Change>,
}

impl PairedDiff {
    /// Pairs workspaces by what `*` matched in each side's selection, or by name if the two globs are the same.
    pub(crate) fn between(
        left: &Organization,
        right: &Organization,
        masking: &Masking,
        focus: &Focus,
    ) -> Self {
        let is_by_name = left.selection.name == right.selection.name;
        let stem =
            |side: &Organization, name: &str| match wildcard_match(&side.selection.name, name) {
                Some(matched) if !is_by_name => matched.to_owned(),
                _ => name.to_owned(),
            };
        let mut diff = Self::default();
        let (mut sides, mut unreadable) = (BTreeMap::<_, [_; 2]>::new(), BTreeSet::new());
        for (index, side) in [left, right].into_iter().enumerate() {
            for workspace in side.workspaces.values() {
                sides.entry(stem(side, &workspace.name)).or_default()[index] = Some(workspace);
            }
            for (name, error) in &side.unreadable {
                unreadable.insert(stem(side, name));
                diff.unreadable.push(error.clone());
            }
        }

        let mut known = KnownChanges::default();
        for (stem, pair) in sides {
            match pair {
                [Some(before), Some(after)] => {
                    let sides = [
                        (left.effective(before), &before.settings),
                        (right.effective(after), &after.settings),
                    ];
                    let winners = sides
                        .iter()
                        .flat_map(|(effective, _)| effective)
                        .map(|rivals| rivals.winner.variable);
                    let masking = masking.clone().with_twins_of(winners);
                    let mut comparison = Comparison::new(None, &masking);
                    comparison.shares_versions = left.is_same_as(right) && before.id == after.id;
                    diff.pairs.push(ComparedPair {
                        left: before.name.clone(),
                        right: after.name.clone(),
                        changes: comparison.workspaces(&sides, focus, &mut known),
                    });
                }
                _ if unreadable.contains(&stem) => {}
                [Some(alone), None] => diff.only_left.push(alone.name.clone()),
                [None, alone] => diff
                    .only_right
                    .extend(alone.map(|workspace| workspace.name.clone())),
            }
        }
        diff
    }

    /// How many differences there are, and how many secrets cannot be compared.
    pub(crate) fn counts(&self) -> (usize, usize) {
        count(self.pairs.iter().flat_map(|pair| &pair.changes))
    }
}

/// How many of `changes` are differences, and how many cannot tell.
pub(crate) fn count<'a>(changes: impl IntoIterator<Item = &'a Change>) -> (usize, usize) {
    let (unknown, known): (Vec<_>, Vec<_>) = changes
        .into_iter()
        .partition(|change| change.kind == ChangeKind::CannotTell);
    (known.len(), unknown.len())
}

/// Many pairs of workspaces differ in the same two variables of sets, which are then evaluated only once.
#[derive(Default)]
pub(crate) struct KnownChanges(HashMap<Case, Vec<Change>>);

/// A value that is longer than this is worth remembering.
const COSTLY_BYTES: usize = 1024;

#[derive(PartialEq, Eq, Hash)]
struct Case {
    addresses: [Option<usize>; 2],
    is_masked: bool,
}

impl Comparison<'_> {
    /// How two workspaces' effective variables and their settings differ.
    pub fn workspaces(
        &self,
        sides: &[(Vec<Effective>, &Settings); 2],
        focus: &Focus,
        known: &mut KnownChanges,
    ) -> Vec<Change> {
        let [left, right] = sides
            .each_ref()
            .map(|(effective, _)| effective.iter().map(|rivals| rivals.winner.variable));
        let mut changes = Vec::new();
        for (before, after) in self.paired(left, right) {
            let Some(subject) = before.or(after).map(Variable::subject) else {
                continue;
            };
            // A secret is cheap to compare, and its verdict depends on the pair.
            let present = || before.into_iter().chain(after);
            let is_readable = present().all(|side| side.text.is_some());
            let found = if is_readable && present().any(|side| side.size() > COSTLY_BYTES) {
                let case = Case {
                    addresses: [before, after].map(|side| side.map(Variable::address)),
                    is_masked: self.masking.is_twin_of_a_secret(&subject),
                };
                let compare = || {
                    self.renew();
                    self.variable(before, after)
                };
                known.0.entry(case).or_insert_with(compare).clone()
            } else {
                self.variable(before, after)
            };
            changes.extend(focus.narrow(&Topic::Variable(subject), found));
        }
        for change in Self::settings(sides[0].1, sides[1].1) {
            changes.extend(focus.narrow(&Topic::Setting(change.subject.clone()), vec![change]));
        }
        changes
    }
}
