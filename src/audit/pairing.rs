//! Which of today's workspaces and sets is which of the baseline's.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::hash::Hash;

use crate::model::{Organization, VariableSet, Workspace};

/// Two lists, side by side.
pub(super) struct Paired<'a, T> {
    pub both: Vec<(&'a T, &'a T)>,
    pub only_before: Vec<&'a T>,
    pub only_after: Vec<&'a T>,
}

pub(super) struct Pairing<'a> {
    pub workspaces: Paired<'a, Workspace>,
    pub sets: Paired<'a, VariableSet>,
    names_today: HashMap<&'a str, &'a str>,
}

impl<'a> Pairing<'a> {
    pub fn new(baseline: &'a Organization, current: &'a Organization) -> Self {
        let shares_ids = baseline.is_same_as(current);
        let workspaces = pair_up(
            baseline.workspaces.values().collect(),
            current.workspaces.values().collect(),
            |workspace| usable(&workspace.id, shares_ids),
            |workspace| &workspace.name,
        );
        let sets = pair_up(
            baseline.sets.iter().collect(),
            current.sets.iter().collect(),
            |set| usable(&set.id, shares_ids),
            |set| &set.name,
        );
        let mut names_today = HashMap::new();
        for (old, new) in &workspaces.both {
            names_today.insert(old.name.as_str(), new.name.as_str());
        }
        Self {
            workspaces,
            sets,
            names_today,
        }
    }

    /// Today's names for workspaces of the baseline.
    pub fn renamed(&self, names: &BTreeSet<String>) -> BTreeSet<String> {
        let today = |name: &String| match self.names_today.get(name.as_str()) {
            Some(new) => (*new).to_owned(),
            None => name.clone(),
        };
        names.iter().map(today).collect()
    }
}

/// An ID says nothing about another organization, and not every baseline holds them.
fn usable(id: &str, shares_ids: bool) -> Option<&str> {
    (shares_ids && !id.is_empty()).then_some(id)
}

/// By ID, which survives a rename. Then by name, for what was deleted and made again.
fn pair_up<'a, T, Name: Eq + Hash + 'a>(
    before: Vec<&'a T>,
    after: Vec<&'a T>,
    id: impl Fn(&'a T) -> Option<&'a str>,
    name: impl Fn(&'a T) -> &'a Name,
) -> Paired<'a, T> {
    let old_ids: HashSet<_> = before.iter().filter_map(|old| id(old)).collect();
    let (mut by_id, mut by_name) = (HashMap::new(), HashMap::new());
    for (index, new) in after.iter().enumerate() {
        match id(new) {
            Some(id) if old_ids.contains(id) => by_id.insert(id, index),
            _ => by_name.insert(name(new), index),
        };
    }

    let mut unclaimed: Vec<_> = after.into_iter().map(Some).collect();
    let (mut both, mut only_before) = (Vec::new(), Vec::new());
    for old in before {
        let index = id(old)
            .and_then(|id| by_id.get(id))
            .or(by_name.get(name(old)));
        match index.and_then(|&index| unclaimed[index].take()) {
            Some(new) => both.push((old, new)),
            None => only_before.push(old),
        }
    }
    Paired {
        both,
        only_before,
        only_after: unclaimed.into_iter().flatten().collect(),
    }
}
