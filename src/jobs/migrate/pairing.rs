//! What each of the source's workspaces is called on the target.

use std::collections::{BTreeMap, BTreeSet};

use crate::model::{Address, Location, Organization};
use crate::text::listed;
use crate::{Code, Diagnostic, Error, Observer, Result};

fn usage(summary: String, help: &str) -> Error {
    Diagnostic::error(Code::Usage, summary).help(help).into()
}

/// A `*` in the target stands for what `*` matched in `pattern`. Drops from `source` the
/// workspaces that an earlier run of the same migration has made.
pub(super) fn pair(
    source: &mut Organization,
    pattern: &str,
    target: &Location,
    is_live: bool,
    observer: &Observer,
) -> Result<BTreeMap<String, String>> {
    let renamed = source.workspaces.keys().map(|name| Ok((name.clone(), rename(name, pattern, &target.name)?)));
    let mut pairs: BTreeMap<_, _> = renamed.collect::<Result<_>>()?;
    if is_live && source.is_at(&target.host, &target.organization) {
        if let Some((name, _)) = pairs.iter().find(|(from, to)| from.eq_ignore_ascii_case(to)) {
            return Err(usage(
                format!("{name} would be migrated onto itself"),
                "Name another workspace, organization or host.",
            ));
        }
        let copies: BTreeSet<_> = pairs.values().cloned().collect();
        let dropped: Vec<_> = pairs.extract_if(.., |name, _| copies.contains(name)).map(|(name, _)| name).collect();
        observer.report((!dropped.is_empty()).then(|| {
            Diagnostic::warning(
                Code::NotMigrated,
                format!(
                    "These match the source, but are targets, so they are written and not copied: {}",
                    listed(dropped)
                ),
            )
        }));
        source.workspaces.retain(|name, _| pairs.contains_key(name));
    }
    let mut taken = BTreeSet::new();
    match pairs.values().find(|name| !taken.insert(name.to_lowercase())) {
        Some(name) => Err(usage(
            format!("Several workspaces would all become {name}"),
            "Put a * in the target, as in 'acme-next/*'.",
        )),
        None => Ok(pairs),
    }
}

fn rename(name: &str, pattern: &str, target: &str) -> Result<String> {
    let wildcards = pattern.matches(['*', '?']).count();
    let matched = match pattern.split_once('*') {
        _ if target == pattern => return Ok(name.to_owned()),
        _ if wildcards == 0 || !target.contains('*') => Some(name),
        Some((prefix, suffix)) if wildcards == 1 => {
            name.strip_prefix(prefix).and_then(|rest| rest.strip_suffix(suffix))
        }
        _ => None,
    };
    let matched = matched.ok_or_else(|| {
        usage(
            format!("It is unclear what * in the target stands for in {pattern}"),
            "Use one * in the source, or the same pattern on both sides.",
        )
    })?;
    Some(target.replacen('*', matched, 1)).filter(|renamed| Address::is_name(renamed)).ok_or_else(|| {
        usage(
            format!("{name} cannot be renamed by the pattern {target}"),
            "The target may hold one *, and the result must be a workspace's name.",
        )
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_star_stands_for_what_it_matched() {
        for (pattern, target, expected) in [
            ("*", "old-*", "old-shop-dev"),
            ("shop-*", "*-next", "dev-next"),
            ("shop-dev", "*", "shop-dev"),
            ("s*-d*", "s*-d*", "shop-dev"),
            ("shop-*", "one", "one"),
        ] {
            assert_eq!(rename("shop-dev", pattern, target).unwrap(), expected);
        }
        for (pattern, target) in [("s*-d*", "*"), ("*", "*-*"), ("shop-dev*", "*")] {
            assert!(rename("shop-dev", pattern, target).is_err(), "{pattern} {target}");
        }
    }
}
