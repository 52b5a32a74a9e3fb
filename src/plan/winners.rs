//! What a workspace's runs get for each key, for comparing two of them.

use std::collections::{BTreeMap, BTreeSet};

use crate::model::{Candidate, Category, Effective, Subject};

pub(super) type Winners<'a> = BTreeMap<(&'a Category, &'a str), Candidate<'a>>;

pub(super) fn winners<'a>(effective: &[Effective<'a>]) -> Winners<'a> {
    effective
        .iter()
        .map(|rivals| (rivals.winner.variable.identity(), rivals.winner))
        .collect()
}

/// Both sides of each key that can be written.
pub(super) fn paired<'a>(
    left: &'a Winners<'a>,
    right: &'a Winners<'a>,
) -> impl Iterator<
    Item = (
        Subject,
        Option<&'a Candidate<'a>>,
        Option<&'a Candidate<'a>>,
    ),
> {
    let keys: BTreeSet<_> = left.keys().chain(right.keys()).collect();
    let writable = keys
        .into_iter()
        .filter(|(category, _)| !matches!(category, Category::Other(_)));
    writable.map(|identity @ (category, key)| {
        (
            category.subject(key),
            left.get(identity),
            right.get(identity),
        )
    })
}
