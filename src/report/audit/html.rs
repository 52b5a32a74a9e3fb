//! One self-contained page. The template escapes every value.

use std::collections::BTreeSet;

use askama::Template;

use super::{affected, by_target, level_name};
use crate::audit::{Finding, Report};
use crate::diff::{Change, ChangeKind};
use crate::hcl::render::expanded;
use crate::model::Target;
use crate::text::printable;
use crate::{Code, Value};

#[derive(Template)]
#[template(path = "audit.html")]
struct Html<'a> {
    report: &'a Report,
    /// The grid's columns.
    codes: Vec<Code>,
    places: Vec<Place>,
    clean: Vec<&'a String>,
}

/// A row of the grid, and a section below it.
struct Place {
    name: String,
    /// For each column, the count and the level.
    cells: Vec<(usize, &'static str)>,
    entries: Vec<Entry>,
}

struct Entry {
    level: &'static str,
    code: Code,
    summary: String,
    headings: [&'static str; 2],
    /// What, before and after.
    rows: Vec<[String; 3]>,
    affected: Option<String>,
}

pub(super) fn render(report: &Report) -> String {
    let codes: Vec<_> = report
        .findings
        .iter()
        .map(|finding| finding.code)
        .collect::<BTreeSet<_>>()
        .into_iter()
        .collect();
    let place = |findings: &[Finding]| {
        let cell = |code: &Code| {
            let matching: Vec<_> = findings
                .iter()
                .filter(|finding| finding.code == *code)
                .collect();
            (
                matching.len(),
                matching
                    .first()
                    .map_or("", |finding| level_name(finding.level)),
            )
        };
        let name = if let Target::Workspace(name) = &findings[0].target {
            name.clone()
        } else {
            findings[0].target.to_string()
        };
        Place {
            name: printable(&name).into_owned(),
            cells: codes.iter().map(cell).collect(),
            entries: findings.iter().map(entry).collect(),
        }
    };
    let troubled: BTreeSet<_> = report
        .findings
        .iter()
        .map(|finding| &finding.target)
        .collect();
    let clean = report
        .workspaces
        .iter()
        .filter(|name| !troubled.contains(&Target::Workspace((*name).clone())))
        .collect();
    Html {
        report,
        places: by_target(report).map(place).collect(),
        codes,
        clean,
    }
    .to_string()
}

fn entry(finding: &Finding) -> Entry {
    Entry {
        level: level_name(finding.level),
        code: finding.code,
        summary: printable(&finding.summary).into_owned(),
        headings: if finding.level == crate::job::Level::Drift {
            ["Before", "After"]
        } else {
            ["Expected", "Found"]
        },
        rows: finding
            .changes
            .iter()
            .flat_map(Change::shown_parts)
            .map(|part| row(&part))
            .collect(),
        affected: affected(finding),
    }
}

fn row(change: &Change) -> [String; 3] {
    let shown = |value: &Option<Value>, is_absent: bool| match value {
        Some(Value::String(text)) if text.trim_end().contains('\n') => {
            text.lines().map(|line| printable(line) + "\n").collect()
        }
        Some(value) if value.is_known() => expanded(value),
        Some(value) => crate::hcl::render::outline(value),
        None if is_absent => String::new(),
        None if change.kind == ChangeKind::Rewritten => change.unknown_as().to_owned(),
        None => "(masked)".to_owned(),
    };
    let name = printable(&format!("{}{}", change.subject, change.path)).into_owned();
    [
        name,
        shown(&change.before, change.kind == ChangeKind::Added),
        shown(&change.after, change.kind == ChangeKind::Removed),
    ]
}
