//! What each of the source's workspaces is called on the target.

use std::collections::{BTreeMap, BTreeSet};

use crate::format::map::NameMap;
use crate::model::settings::Reference;
use crate::model::{Address, Location, Organization, glob_matches, wildcard_match};
use crate::plan::intent::SourceKind;
use crate::remedy::Remedy;
use crate::text::{did_you_mean, listed, shell_word};
use crate::{Code, Diagnostic, Error, Observer, Result};

fn usage(summary: String, help: &str) -> Error {
    Diagnostic::error(Code::Usage, summary).help(help).into()
}

pub(super) struct Pairing<'a> {
    /// A `*` in the target's name stands for what `*` matches here.
    pub pattern: &'a str,
    pub target: &'a Location,
    pub map: &'a NameMap,
    pub source_kind: SourceKind,
}

impl Pairing<'_> {
    /// Drops from `source` the workspaces that the map leaves out, and those that an earlier run has made.
    pub fn pair(
        &self,
        source: &mut Organization,
        observer: &Observer,
    ) -> Result<BTreeMap<String, String>> {
        let mapped: BTreeSet<_> = self.map.workspaces().collect();
        for unknown in mapped
            .iter()
            .filter(|name| !source.workspaces.contains_key(**name))
        {
            let warning = Diagnostic::warning(
                Code::NotFound,
                format!("The map names the workspace {unknown}, which is not being migrated"),
            );
            observer.report([warning.help_if(did_you_mean(
                unknown,
                source.workspaces.keys().map(String::as_str),
            ))]);
        }
        let mut pairs = BTreeMap::new();
        for name in source.workspaces.keys() {
            let counterpart = match self.map.translate(Reference::Workspace, name) {
                None => continue,
                Some(_) if !mapped.contains(name.as_str()) => {
                    rename(name, self.pattern, &self.target.name)?
                }
                Some(given) if Address::is_name(given) => given.to_owned(),
                Some(given) => {
                    return Err(usage(
                        format!("The map calls {name} \"{given}\""),
                        "A name holds letters, digits, - and _.",
                    ));
                }
            };
            pairs.insert(name.clone(), counterpart);
        }
        if self.source_kind == SourceKind::Server
            && source.is_at(&self.target.host, &self.target.organization)
        {
            drop_copies(&mut pairs, observer)?;
        }
        source.workspaces.retain(|name, _| pairs.contains_key(name));

        let mut taken = BTreeSet::new();
        let Some(name) = pairs
            .values()
            .find(|name| !taken.insert(name.to_lowercase()))
        else {
            return Ok(pairs);
        };
        let problem = Diagnostic::error(
            Code::Usage,
            format!("Several workspaces would all become {name}"),
        )
        .help(format!(
            "Put a * in the target, as in {}.",
            shell_word("acme-next/*")
        ));
        Err(if self.source_kind == SourceKind::Server {
            problem
        } else {
            problem.remedy(Remedy::ChooseWorkspaces(name.clone()))
        }
        .into())
    }

    /// With a snapshot of the same organization, `'acme/*-prod'` may say what to restore, or what to call copies.
    pub fn refuse_ambiguity(
        &self,
        snapshot: &Organization,
        pairs: &BTreeMap<String, String>,
    ) -> Result<()> {
        let glob = &self.target.name;
        let matched: Vec<_> = snapshot
            .workspaces
            .keys()
            .filter(|name| glob_matches(glob, name))
            .collect();
        let new: Vec<_> = pairs
            .values()
            .filter(|name| !snapshot.workspaces.contains_key(*name))
            .collect();
        if glob == self.pattern || matched.is_empty() || new.is_empty() {
            return Ok(());
        }
        let some = |names: &[&String]| {
            listed(names.iter().take(3)) + if names.len() > 3 { ", ..." } else { "" }
        };
        let detail = format!(
            "It may choose the workspaces to restore: {}.\nOr it may name a copy of each of the snapshot's workspaces: {}.",
            some(&matched),
            some(&new)
        );
        let problem = Diagnostic::error(
            Code::Usage,
            format!("The target {glob} can be read in two ways"),
        )
        .detail(detail);
        Err(problem
            .remedy(Remedy::ChooseWorkspaces(glob.clone()))
            .remedy(Remedy::CopyAllWorkspaces)
            .into())
    }
}

/// Within one organization, a glob also matches the copies that it has led to.
fn drop_copies(pairs: &mut BTreeMap<String, String>, observer: &Observer) -> Result<()> {
    if let Some((name, _)) = pairs
        .iter()
        .find(|(from, to)| from.eq_ignore_ascii_case(to))
    {
        return Err(usage(
            format!("{name} would be migrated onto itself"),
            "Name another workspace, organization or host.",
        ));
    }
    let copies: BTreeSet<_> = pairs.values().cloned().collect();
    let dropped: Vec<_> = pairs
        .extract_if(.., |name, _| copies.contains(name))
        .map(|(name, _)| name)
        .collect();
    if !dropped.is_empty() {
        let summary = format!(
            "These match the source, but are targets, so they are written and not copied: {}",
            listed(dropped)
        );
        observer.report([Diagnostic::warning(Code::NotMigrated, summary)]);
    }
    Ok(())
}

fn rename(name: &str, pattern: &str, target: &str) -> Result<String> {
    let wildcards = pattern.matches(['*', '?']).count();
    if target == pattern {
        return Ok(name.to_owned());
    }
    let matched = if wildcards == 0 || !target.contains('*') {
        Some(name)
    } else {
        wildcard_match(pattern, name)
    };
    let matched = matched.ok_or_else(|| {
        usage(
            format!("It is unclear what * in the target stands for in {pattern}"),
            "Use one * in the source, or the same pattern on both sides.",
        )
    })?;
    Some(target.replacen('*', matched, 1))
        .filter(|renamed| Address::is_name(renamed))
        .ok_or_else(|| {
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
            assert!(
                rename("shop-dev", pattern, target).is_err(),
                "{pattern} {target}"
            );
        }
    }
}
