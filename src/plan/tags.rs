//! Planning a workspace's flat tags and key-value tags.

use std::collections::BTreeSet;

use super::desired::{DesiredWorkspace, Tags};
use super::step::Action;
use crate::diff::Change;
use crate::model::{Configuration, Workspace};

/// The tags that are wanted and are not there yet.
pub(super) fn missing(
    wanted: &DesiredWorkspace,
    existing: Option<&Workspace>,
) -> (Configuration, Vec<Change>) {
    let nothing = Workspace::default();
    let existing = existing.unwrap_or(&nothing);
    let mut missing = Configuration {
        tags: &wanted.tags - &existing.tags,
        ..Configuration::default()
    };
    let mut replaced = Tags::new();
    for (key, value) in &wanted.tag_bindings {
        let present = existing.tag_bindings.get(key);
        if present != Some(value) {
            missing.tag_bindings.insert(key.clone(), value.clone());
            replaced.extend(present.map(|present| (key.clone(), present.clone())));
        }
    }
    let mut changes = Change::among("tags", &BTreeSet::new(), &missing.tags);
    changes.extend(Change::between(
        "tag-bindings",
        &replaced,
        &missing.tag_bindings,
    ));
    (missing, changes)
}

/// The step that takes away the tags which the source lacks, if there are any.
pub(super) fn pruning(
    wanted: &DesiredWorkspace,
    existing: &Workspace,
) -> Option<(Action, Vec<Change>)> {
    let (removed, mut kept): (Tags, Tags) = existing
        .tag_bindings
        .clone()
        .into_iter()
        .partition(|(key, _)| wanted.unlisted_tag_bindings.contains(key));
    let mut changes = Change::among("tags", &wanted.unlisted_tags, &BTreeSet::new());
    changes.extend(Change::between("tag-bindings", &removed, &Tags::new()));
    if changes.is_empty() {
        return None;
    }
    kept.extend(wanted.tag_bindings.clone());
    let remaining = Configuration {
        tags: &(&existing.tags | &wanted.tags) - &wanted.unlisted_tags,
        tag_bindings: kept,
        ..Configuration::default()
    };
    let action = Action::RemoveTags {
        flat: wanted.unlisted_tags.clone(),
        remaining: (!removed.is_empty()).then_some(remaining),
    };
    Some((action, changes))
}
