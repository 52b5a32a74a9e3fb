//! Findings that are the same in several places, said once.

use std::collections::HashMap;

use crate::audit::{Finding, Level};
use crate::diff::Change;
use crate::model::{Selector, Target};

/// The same finding, in one place or more.
pub(crate) struct Group<'a> {
    pub first: &'a Finding,
    pub places: Vec<&'a Target>,
    /// The selector that chooses these findings and no other, if there is one.
    pub selector: Option<String>,
}

/// The rare come before the common, since a change that was made everywhere was probably meant. Hints come last.
pub(crate) fn by_change(findings: &[Finding]) -> Vec<Group<'_>> {
    let mut groups: Vec<Group> = Vec::new();
    let mut positions = HashMap::new();
    let mut topics: HashMap<_, usize> = HashMap::new();
    let anywhere = |finding: &Finding| Selector::spell(None, finding.code, &finding.topic);
    for finding in findings {
        let changes = Change::appearance(&finding.changes);
        let key = (
            finding.level,
            finding.code,
            &finding.summary,
            changes,
            &finding.affects,
        );
        let position = *positions.entry(key).or_insert(groups.len());
        if position == groups.len() {
            groups.push(Group {
                first: finding,
                places: Vec::new(),
                selector: None,
            });
        }
        groups[position].places.push(&finding.target);
        *topics
            .entry((finding.level, anywhere(finding)))
            .or_default() += 1;
    }

    for group in &mut groups {
        let general = anywhere(group.first);
        if group.places.len() == 1 {
            group.selector = Some(group.first.selector.clone());
        } else if topics[&(group.first.level, general.clone())] == group.places.len() {
            group.selector = Some(general);
        }
    }
    groups.sort_by_key(|group| {
        let Finding { level, .. } = group.first;
        (*level == Level::Hint, group.places.len(), *level)
    });
    groups
}
