//! The sentences and lines that every format of an audit's report shares.

use std::collections::BTreeSet;

use anstyle::Style;

use crate::Value;
use crate::audit::{Finding, Level, Report};
use crate::diff::Change;
use crate::model::Target;
use crate::report::changes;
use crate::report::names::abridged;
use crate::report::page::{DIM, PLAIN};
use crate::text::{counted, listed, printable};

/// Up to this many workspaces are named as exceptions from "all".
const EXCEPTIONS: usize = 10;

pub(crate) fn summary(report: &Report) -> String {
    let totals = report.totals;
    let mut parts = Vec::new();
    if totals.not_compared > 0 {
        parts.push(format!("{} not compared", totals.not_compared));
    }
    if report.has_baseline {
        let changes = counted(totals.drift, "change");
        let among = if totals.not_compared > 0 {
            " in the rest"
        } else {
            ""
        };
        parts.push(format!("{changes} since the baseline{among}"));
    }
    parts.push(counted(totals.findings, "finding"));
    parts.push(counted(totals.hints, "hint"));
    for (count, what) in [
        (report.accepted.len(), "accepted"),
        (totals.ignored, "ignored"),
        (totals.unreadable, "unreadable"),
    ] {
        if count > 0 {
            parts.push(format!("{count} {what}"));
        }
    }
    format!(
        "{}: {}.",
        counted(totals.workspaces, "workspace"),
        listed(parts)
    )
}

pub(super) fn not_compared(report: &Report) -> String {
    format!(
        "{} not compared, since the baseline does not cover {}",
        counted(report.not_compared.len(), "workspace"),
        if report.not_compared.len() == 1 {
            "it"
        } else {
            "them"
        }
    )
}

pub(super) fn by_target(report: &Report) -> impl Iterator<Item = &[Finding]> {
    report.findings.chunk_by(|a, b| a.target == b.target)
}

/// "3 workspaces and 1 set"
pub(super) fn reach(places: &[&Target]) -> String {
    let count = |is_of_kind: fn(&&&Target) -> bool| places.iter().filter(is_of_kind).count();
    let kinds = [
        (
            count(|place| matches!(place, Target::Workspace(_))),
            "workspace",
        ),
        (count(|place| matches!(place, Target::Set(_))), "set"),
        (count(|place| matches!(place, Target::Rule(_))), "rule"),
    ];
    let present = kinds.into_iter().filter(|(count, _)| *count > 0);
    let phrases: Vec<_> = present.map(|(count, noun)| counted(count, noun)).collect();
    phrases.join(" and ")
}

/// Where a finding is, among the workspaces `all`, in as few lines as will do.
pub(super) fn whereabouts(places: &[&Target], all: &[String]) -> Vec<String> {
    let names: Vec<_> = places.iter().map(|place| place.short_name()).collect();
    if let [only] = &names[..] {
        return vec![format!("in {only}")];
    }
    let reach = reach(places);
    let present: BTreeSet<_> = names.iter().collect();
    let is_of_all = names.len() > 4 * EXCEPTIONS
        && (names.len()..=names.len() + EXCEPTIONS).contains(&all.len())
        && names.iter().all(|name| all.binary_search(name).is_ok());
    if is_of_all {
        let exceptions: Vec<_> = all.iter().filter(|name| !present.contains(name)).collect();
        return match exceptions[..] {
            [] => vec![format!("in all {reach}")],
            _ => vec![format!("in {reach}: all but {}", listed(exceptions))],
        };
    }
    match &abridged(&names)[..] {
        [line] => vec![format!("in {reach}: {line}")],
        lines => {
            let indented = lines.iter().map(|line| format!("  {line}"));
            [format!("in {reach}:")]
                .into_iter()
                .chain(indented)
                .collect()
        }
    }
}

/// Before and after, or expected and found.
pub(super) fn change_lines(finding: &Finding) -> Vec<(Style, String)> {
    let shown = |value: &Option<Value>| {
        value
            .as_ref()
            .map_or("nothing".to_owned(), Value::to_string)
    };
    let mut lines = Vec::new();
    for change in &finding.changes {
        let Change {
            subject,
            path,
            before,
            after,
            ..
        } = change;
        if finding.level == Level::Drift {
            lines.extend(changes::lines(change));
        } else if !change.masked {
            let (expected, found) = (shown(before), shown(after));
            lines.push((
                PLAIN,
                format!("{subject}{path}: expected {expected}, found {found}"),
            ));
        }
    }
    lines
}

/// The changes, and the workspaces that a set's change reaches.
pub(super) fn styled_details(finding: &Finding) -> Vec<(Style, String)> {
    const NAMED: usize = 10;
    let mut lines = change_lines(finding);
    let named = listed(finding.affects.iter().take(NAMED));
    match finding.affects.len() {
        0 => {}
        1..=NAMED => lines.push((DIM, format!("affects {named}"))),
        count => lines.push((DIM, format!("affects {named} and {} more", count - NAMED))),
    }
    lines
}

pub(super) fn details(finding: &Finding) -> Vec<String> {
    let lines = styled_details(finding).into_iter();
    lines
        .map(|(_, line)| printable(&line).into_owned())
        .collect()
}
