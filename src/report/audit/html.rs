//! One self-contained page. Its script draws the findings from data, a screenful at a time, so that
//! a large report opens as quickly as a small one. Where scripts are blocked, the text report shows.

use std::collections::BTreeMap;

use askama::Template;
use serde::Serialize;

use super::groups::{Group, by_change};
use super::wording::{change_lines, not_compared, reach, summary};
use super::{GroupBy, Presentation, seal, text};
use crate::Code;
use crate::audit::{Level, Report};
use crate::model::Target;
use crate::report::page::{DIM, GREEN, RED};
use crate::text::printable;

#[derive(Template)]
#[template(path = "audit.html")]
struct Html<'a> {
    seal: &'a str,
    report: &'a Report,
    presentation: &'a Presentation,
    summary: String,
    not_compared: String,
    plain: String,
    data: String,
    script: &'a str,
}

/// `templates/audit.js` describes the same types.
#[derive(Serialize)]
struct Data<'a> {
    group_by: GroupBy,
    workspaces: usize,
    places: Vec<Place<'a>>,
    changes: Vec<Entry>,
}

#[derive(Serialize)]
struct Place<'a> {
    name: String,
    page: Option<&'a String>,
}

#[derive(Serialize)]
struct Entry {
    level: Level,
    code: Code,
    summary: String,
    /// Each with its class.
    lines: Vec<(&'static str, String)>,
    reach: String,
    /// How many workspaces it is in, or reaches through a set.
    workspaces: usize,
    /// Indexes into [`Data::places`].
    places: Vec<usize>,
    affects: Vec<usize>,
    selector: Option<String>,
}

pub(super) fn render(report: &Report, presentation: &Presentation) -> String {
    let data = serde_json::to_string(&data(report, presentation.group_by))
        .expect("the data has string keys and no values");
    let without_commands = Presentation {
        next_steps: Vec::new(),
        ..presentation.clone()
    };
    Html {
        seal: seal::BLANK,
        report,
        presentation,
        summary: summary(report),
        not_compared: not_compared(report),
        plain: text::page(report, &without_commands).plain(),
        // Without a `<`, nothing can end the script element that holds it.
        data: data.replace('<', "\\u003c"),
        script: include_str!("../../../templates/audit.js"),
    }
    .to_string()
}

fn data(report: &Report, group_by: GroupBy) -> Data<'_> {
    let mut indexes = BTreeMap::new();
    for finding in &report.findings {
        indexes.insert(finding.target.clone(), 0);
        for name in &finding.affects {
            indexes.insert(Target::Workspace(name.clone()), 0);
        }
    }
    let mut places = Vec::new();
    for (target, index) in &mut indexes {
        *index = places.len();
        let page = match target {
            Target::Workspace(name) => report.pages.get(name),
            _ => None,
        };
        let name = printable(&target.short_name()).into_owned();
        places.push(Place { name, page });
    }
    let groups = by_change(&report.findings).into_iter();
    Data {
        group_by,
        workspaces: report.totals.workspaces,
        places,
        changes: groups.map(|group| entry(group, &indexes)).collect(),
    }
}

fn entry(group: Group, indexes: &BTreeMap<Target, usize>) -> Entry {
    let finding = group.first;
    let mut lines = Vec::new();
    for (style, line) in change_lines(finding) {
        let class = match style {
            GREEN => "added",
            RED => "removed",
            DIM => "context",
            _ => "changed",
        };
        lines.push((class, printable(&line).into_owned()));
    }
    let in_workspaces = group
        .places
        .iter()
        .filter(|place| matches!(place, Target::Workspace(_)));
    let affected = finding
        .affects
        .iter()
        .map(|name| Target::Workspace(name.clone()));
    Entry {
        level: finding.level,
        code: finding.code,
        summary: printable(&finding.summary).into_owned(),
        lines,
        reach: match group.places[..] {
            [only] => printable(&only.short_name()).into_owned(),
            _ => reach(&group.places),
        },
        workspaces: in_workspaces.count() + finding.affects.len(),
        places: group.places.iter().map(|place| indexes[*place]).collect(),
        affects: affected.map(|target| indexes[&target]).collect(),
        selector: group
            .selector
            .map(|selector| printable(&selector).into_owned()),
    }
}
