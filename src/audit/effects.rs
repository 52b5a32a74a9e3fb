//! The workspaces that a change in a set reaches.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use super::Finding;
use super::pairing::Pairing;
use crate::diff::Comparison;
use crate::model::{Category, Effective, Organization, SetName, Target, Topic};

type Identity<'a> = (&'a Category, &'a str);

/// Names, for each finding in a set, the workspaces whose effective values have changed through it.
pub(super) fn trace(
    baseline: &Organization,
    current: &Organization,
    pairing: &Pairing,
    comparison: &Comparison,
    findings: &mut [Finding],
) {
    let mut names_today = HashMap::new();
    for (old, new) in &pairing.sets.both {
        names_today.insert(&old.name, &new.name);
    }
    let keys = keys_concerned(baseline, current, &names_today, findings);
    if keys.is_empty() {
        return;
    }

    // Many workspaces get the same two variables of a set, which may be large.
    let mut verdicts: HashMap<(usize, usize), Option<bool>> = HashMap::new();
    let mut reach: BTreeMap<(&SetName, Option<Identity>), BTreeSet<&str>> = BTreeMap::new();
    for (old, new) in &pairing.workspaces.both {
        comparison.renew();
        let sides = [(baseline, old), (current, new)].map(|(side, workspace)| {
            let precedence = &side.server.precedence;
            precedence.resolve_keys(workspace, &side.sets, |key| keys.contains(key))
        });
        let winners = sides.iter().flatten().map(|rivals| rivals.winner);
        let from_sets = winners.filter(|winner| winner.set.is_some());
        let identities: BTreeSet<_> = from_sets.map(|winner| winner.variable.identity()).collect();

        for identity @ (category, key) in identities {
            let [before, after] = sides
                .each_ref()
                .map(|side| Some(Effective::find(side, category, key)?.winner));
            let set_before = before
                .and_then(|winner| winner.set)
                .map(|set| *names_today.get(&set.name).unwrap_or(&&set.name));
            let set_now = after.and_then(|winner| winner.set).map(|set| &set.name);
            if let (Some(before), Some(after)) = (before, after) {
                let is_same = verdicts
                    .entry((before.variable.address(), after.variable.address()))
                    .or_insert_with(|| comparison.is_same_value(before.variable, after.variable));
                // A secret that stays where it was may be as it was. One from elsewhere is another.
                if is_same.unwrap_or(set_before == set_now) {
                    continue;
                }
            }
            for set in set_before.into_iter().chain(set_now) {
                reach.entry((set, None)).or_default().insert(&new.name);
                reach
                    .entry((set, Some(identity)))
                    .or_default()
                    .insert(&new.name);
            }
        }
    }

    for finding in findings {
        let Target::Set(set) = &finding.target else {
            continue;
        };
        let identity = match &finding.topic {
            Topic::Variable(subject) => Some((&subject.category, subject.key.as_str())),
            Topic::Setting(name) if name == "description" => continue,
            _ => None,
        };
        let workspaces = reach.get(&(set, identity)).into_iter().flatten();
        let affects = workspaces.map(|&name| name.to_owned()).collect();
        finding.affects = affects;
    }
}

/// The keys whose values the findings in sets can have changed.
fn keys_concerned<'a>(
    baseline: &'a Organization,
    current: &'a Organization,
    names_today: &HashMap<&SetName, &SetName>,
    findings: &[Finding],
) -> BTreeSet<&'a str> {
    let (mut keys, mut whole_sets) = (BTreeSet::new(), BTreeSet::new());
    for finding in findings {
        match (&finding.target, &finding.topic) {
            (Target::Set(_), Topic::Variable(subject)) => keys.insert(subject.key.as_str()),
            (Target::Set(name), _) => whole_sets.insert(name),
            _ => continue,
        };
    }
    let mut concerned = BTreeSet::new();
    for set in baseline.sets.iter().chain(&current.sets) {
        let is_whole = whole_sets.contains(&set.name)
            || names_today
                .get(&set.name)
                .is_some_and(|name| whole_sets.contains(name));
        let held = set.variables.iter().map(|variable| variable.key.as_str());
        concerned.extend(held.filter(|key| is_whole || keys.contains(key)));
    }
    concerned
}
