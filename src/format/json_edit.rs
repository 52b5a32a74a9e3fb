//! Changing a JSON file without touching the layout of what stays.

use std::collections::HashMap;

use serde_json::Value as Json;

use super::json;
use crate::text::listed;

/// The members that tell one object in a list from another.
const IDENTIFYING: [&str; 4] = ["category", "key", "name", "owner_project"];

/// A member of an object, or an element of a list.
struct Child<'a> {
    identity: String,
    /// The member's name and colon. Empty for an element.
    label: &'a str,
    value: &'a str,
}

/// Makes in `written` the change that leads from `before` to `after`. The first two mean the same.
pub(crate) fn patch(written: &str, before: &str, after: &str) -> String {
    if before == after {
        return written.to_owned();
    } else if written == before {
        return after.to_owned();
    }
    let inner = written.trim();
    if inner.len() < written.len() {
        let start = written.len() - written.trim_start().len();
        let patched = patch(inner, before.trim(), after.trim());
        return [&written[..start], &patched, &written[start + inner.len()..]].concat();
    }
    match [written, before, after].map(children) {
        [Some(own), Some(old), Some(new)] if !own.is_empty() && !new.is_empty() => {
            patch_children(written, &own, &old, &new)
        }
        _ => match json::elements(after) {
            Ok(items) if !written.contains('\n') && !after.contains('{') => {
                format!("[{}]", listed(items))
            }
            _ => after.to_owned(),
        },
    }
}

fn patch_children(written: &str, own: &[Child], old: &[Child], new: &[Child]) -> String {
    fn by_identity<'c, 'a>(children: &'c [Child<'a>]) -> HashMap<&'c str, &'a str> {
        children
            .iter()
            .map(|child| (child.identity.as_str(), child.value))
            .collect()
    }
    let (present, before, after) = (by_identity(own), by_identity(old), by_identity(new));

    // What is added goes after the child that it follows in the new text.
    let mut additions: HashMap<Option<&str>, Vec<String>> = HashMap::new();
    let mut previous = None;
    for Child {
        identity,
        label,
        value,
    } in new
    {
        if present.contains_key(identity.as_str()) {
            previous = Some(identity.as_str());
        } else if before.get(identity.as_str()) != Some(value) {
            additions
                .entry(previous)
                .or_default()
                .push(format!("{label}{value}"));
        }
    }

    let mut texts = additions.remove(&None).unwrap_or_default();
    for Child {
        identity,
        label,
        value,
    } in own
    {
        let identity = identity.as_str();
        match (before.get(identity), after.get(identity)) {
            (Some(_), None) => {}
            (None, None) => texts.push(format!("{label}{value}")),
            (None, Some(new)) => texts.push(format!("{label}{new}")),
            (Some(old), Some(new)) => texts.push(format!("{label}{}", patch(value, old, new))),
        }
        texts.extend(additions.remove(&Some(identity)).unwrap_or_default());
    }

    let inside = &written[1..written.len() - 1];
    let lead = &inside[..inside.len() - inside.trim_start().len()];
    let tail = &written[1 + inside.trim_end().len()..];
    format!(
        "{}{lead}{}{tail}",
        &written[..1],
        texts.join(&format!(",{lead}"))
    )
}

/// `None` for a plain value, and for a list of plain values.
fn children(text: &str) -> Option<Vec<Child<'_>>> {
    let mut children = Vec::new();
    if let Ok(members) = json::members(text) {
        let mut position = 1;
        for (identity, value) in members {
            let start = value.as_ptr().addr() - text.as_ptr().addr();
            let label = text[position..start]
                .trim_start()
                .trim_start_matches(',')
                .trim_start();
            children.push(Child {
                identity,
                label,
                value,
            });
            position = start + value.len();
        }
        return Some(children);
    }
    for value in json::elements(text).ok()? {
        let object: serde_json::Map<String, Json> = serde_json::from_str(value).ok()?;
        let identity = listed(IDENTIFYING.map(|name| object.get(name).unwrap_or(&Json::Null)));
        children.push(Child {
            identity,
            label: "",
            value,
        });
    }
    Some(children)
}
