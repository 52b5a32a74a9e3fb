//! A plan as a person reads it. What is the same in many places is said once.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use anstyle::Style;

use super::changes::lines;
use super::markdown::{LONGEST_COMMENT, code, fenced};
use super::names::wrapped;
use super::page::{BOLD, GREEN, PLAIN, Page};
use crate::model::Target;
use crate::plan::{Action, Plan, Step, ValueChange};
use crate::text::counted;
use crate::{Diagnostic, Error};

/// From this many places on, an identical change is said once.
const MANY: usize = 4;
/// From this many on, so is an addition whose value differs from place to place.
const VERY_MANY: usize = 10;

/// How much of a plan to spell out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Detail {
    /// What is the same in many places is said once. Every deletion and every overwritten value is still shown.
    Folded,
    /// Every change, under its own workspace or set.
    Full,
}

/// One change, or a step that has none.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
struct Item {
    /// `None` for a variable, whose changes speak for themselves.
    heading: Option<String>,
    lines: Vec<(Style, String)>,
}

/// An item in its place. `likeness` is the same without its value, where leaving that out loses nothing for good.
struct Placed<'a> {
    target: &'a Target,
    item: Item,
    likeness: Option<Item>,
}

impl Plan {
    /// The plan as plain text. `place` is the host and the organization.
    pub fn to_text(&self, place: &str, detail: Detail) -> String {
        page(self, place, detail).plain()
    }

    /// The same for a pull-request comment. A folded plan that would not fit into one loses its middle.
    pub fn to_markdown(&self, place: &str, detail: Detail) -> String {
        let mut text = self.to_text(place, detail);
        if detail == Detail::Folded && text.len() > LONGEST_COMMENT {
            let line_at = |offset| {
                text[..text.floor_char_boundary(offset)]
                    .rfind('\n')
                    .map_or(0, |index| index + 1)
            };
            // The end holds the warnings and the count.
            let middle =
                line_at(LONGEST_COMMENT * 3 / 4)..line_at(text.len() - LONGEST_COMMENT / 4);
            let left_out = counted(text[middle.clone()].lines().count(), "line");
            text.replace_range(
                middle,
                &format!("\n... {left_out} left out. The plan as text has them all.\n\n"),
            );
        }
        format!("### Plan for {}\n\n{}", code(place), fenced(&text))
    }
}

pub(crate) fn page(plan: &Plan, place: &str, detail: Detail) -> Page {
    let mut placed: Vec<_> = plan
        .steps
        .iter()
        .flat_map(|step| items(step, detail))
        .collect();
    let mut page = Page::default();
    if detail == Detail::Folded {
        show_common(&take_common(&mut placed), plan, place, &mut page);
    }
    for own in placed.chunk_by(|a, b| a.target == b.target) {
        page.gap()
            .line(BOLD, format!("{} in {place}", own[0].target));
        show_items(own.iter().map(|placed| &placed.item), &mut page);
    }
    for effect in &plan.effects {
        let summary = match effect.workspaces.len() {
            0 => format!(
                "Through {}, no workspace that exists gets another value.",
                effect.set
            ),
            count => format!(
                "Through {}, another value goes to {}:",
                effect.set,
                counted(count, "workspace")
            ),
        };
        page.gap().line(PLAIN, summary);
        show_values(&effect.values, &mut page);
    }
    if !plan.notes.is_empty() {
        page.gap();
    }
    for note in &fold(plan.notes.clone(), detail) {
        page.diagnostic(note);
    }
    match plan.steps.len() {
        0 => page.gap().line(BOLD, "Nothing to write."),
        count => page
            .gap()
            .line(BOLD, format!("Plan: {}.", counted(count, "write"))),
    };
    page
}

fn items(step: &Step, detail: Detail) -> Vec<Placed<'_>> {
    let heading = match step.action {
        Action::CreateVariable(_) | Action::UpdateVariable { .. } | Action::DeleteVariable(_)
            if !step.changes.is_empty() =>
        {
            None
        }
        _ => Some(step.summary.clone()),
    };
    let item = |lines| Item {
        heading: heading.clone(),
        lines,
    };
    let alone = |item, likeness| {
        vec![Placed {
            target: &step.target,
            item,
            likeness,
        }]
    };
    match &step.action {
        Action::CopyState(_) => {
            return alone(
                item(Vec::new()),
                Some(Item {
                    heading: Some("copy the state".into()),
                    lines: Vec::new(),
                }),
            );
        }
        Action::LockSource { .. } => {
            return alone(
                item(Vec::new()),
                Some(Item {
                    heading: Some("lock the source".into()),
                    lines: Vec::new(),
                }),
            );
        }
        Action::Attach(_, names) if detail == Detail::Folded && names.len() >= MANY => {
            return alone(
                item(
                    wrapped(names)
                        .into_iter()
                        .map(|line| (GREEN, line))
                        .collect(),
                ),
                None,
            );
        }
        _ if step.changes.is_empty() => return alone(item(Vec::new()), None),
        _ => {}
    }
    let creates = matches!(
        step.action,
        Action::CreateVariable(_) | Action::CreateWorkspace(_)
    );
    let mut placed = Vec::new();
    for change in &step.changes {
        let likeness = creates.then(|| {
            item(vec![(
                GREEN,
                format!(
                    "+ {}{}: (its own value in each)",
                    change.subject, change.path
                ),
            )])
        });
        placed.push(Placed {
            target: &step.target,
            item: item(lines(change)),
            likeness,
        });
    }
    placed
}

/// Takes out what many workspaces share, and returns it by the workspaces that share it, the most first.
fn take_common<'a>(placed: &mut Vec<Placed<'a>>) -> Vec<(Vec<&'a str>, Vec<Item>)> {
    let mut groups: BTreeMap<Vec<&str>, Vec<Item>> = BTreeMap::new();
    type Form = for<'p> fn(&'p Placed) -> Option<&'p Item>;
    let forms: [(Form, usize); 2] = [
        (|placed| Some(&placed.item), MANY),
        (|placed| placed.likeness.as_ref(), VERY_MANY),
    ];
    for (form, least) in forms {
        let mut sharers: BTreeMap<&Item, Vec<&'a str>> = BTreeMap::new();
        for placed in placed.iter() {
            if let (Target::Workspace(name), Some(item)) = (placed.target, form(placed)) {
                sharers.entry(item).or_default().push(name);
            }
        }
        let mut common = BTreeSet::new();
        for item in placed.iter().filter_map(form) {
            if let Some(mut names) = sharers.remove(item) {
                names.dedup();
                if names.len() >= least {
                    groups.entry(names).or_default().push(item.clone());
                    common.insert(item.clone());
                }
            }
        }
        placed.retain(|placed| {
            !matches!(placed.target, Target::Workspace(_))
                || form(placed).is_none_or(|item| !common.contains(item))
        });
    }
    let mut groups: Vec<_> = groups.into_iter().collect();
    groups.sort_by_key(|(names, _)| Reverse(names.len()));
    groups
}

fn show_common(groups: &[(Vec<&str>, Vec<Item>)], plan: &Plan, place: &str, page: &mut Page) {
    let Some((widest, _)) = groups.first() else {
        return;
    };
    // Items keep the order of the steps that they are part of.
    let mut order = BTreeMap::new();
    for (position, step) in plan.steps.iter().enumerate() {
        order.entry(&step.summary).or_insert(position);
    }
    for (names, items) in groups {
        let count = counted(names.len(), "workspace");
        let lacking: Vec<_> = widest
            .iter()
            .filter(|name| names.binary_search(name).is_err())
            .collect();
        if names != widest
            && names.len() + lacking.len() == widest.len()
            && lacking.len() * MANY < names.len()
        {
            page.gap().line(
                BOLD,
                format!(
                    "{count} in {place}, all of the first {} except:",
                    widest.len()
                ),
            );
            page.names(lacking);
        } else {
            page.gap().line(BOLD, format!("{count} in {place}:"));
            page.names(names);
        }
        let mut items: Vec<_> = items.iter().collect();
        items.sort_by_key(|item| {
            item.heading.as_ref().map_or(usize::MAX, |heading| {
                order.get(heading).copied().unwrap_or(usize::MAX - 1)
            })
        });
        show_items(items, page);
    }
}

/// Changes that the same workspaces get stand together, above their names.
fn show_values(values: &[ValueChange], page: &mut Page) {
    let mut groups: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for ValueChange {
        changes,
        workspaces,
    } in values
    {
        groups
            .entry((workspaces.len(), workspaces))
            .or_default()
            .extend(changes);
    }
    for ((_, workspaces), changes) in groups {
        page.changes(2, changes);
        page.names(workspaces);
    }
}

fn show_items<'a>(items: impl IntoIterator<Item = &'a Item>, page: &mut Page) {
    let mut previous = None;
    for Item { heading, lines } in items {
        if Some(heading) != previous
            && let Some(new) = heading.as_ref()
        {
            page.line(BOLD, format!("  {new}"));
        }
        previous = Some(heading);
        let indent = if heading.is_some() { "    " } else { "  " };
        for (style, line) in lines {
            page.line(*style, format!("{indent}{line}"));
        }
    }
}

pub(crate) fn folded(error: Error) -> Error {
    let problems = fold(error.diagnostics().to_vec(), Detail::Folded);
    Error::check(problems).err().unwrap_or(error)
}

/// A diagnostic that many places share is given once, with their names.
pub(crate) fn fold(diagnostics: Vec<Diagnostic>, detail: Detail) -> Vec<Diagnostic> {
    if detail == Detail::Full {
        return diagnostics;
    }
    let gist = |diagnostic: &Diagnostic| {
        (
            diagnostic.summary.clone(),
            diagnostic.detail.clone(),
            diagnostic.help.clone(),
        )
    };
    let mut places: BTreeMap<_, Vec<String>> = BTreeMap::new();
    for diagnostic in &diagnostics {
        places
            .entry(gist(diagnostic))
            .or_default()
            .extend(diagnostic.source.clone());
    }
    let (mut folded, mut seen) = (Vec::new(), BTreeSet::new());
    for diagnostic in diagnostics {
        let shared = &places[&gist(&diagnostic)];
        if shared.len() < MANY {
            folded.push(diagnostic);
        } else if seen.insert(gist(&diagnostic)) {
            let lines: Vec<_> = wrapped(shared)
                .into_iter()
                .chain(diagnostic.detail.clone())
                .collect();
            folded.push(
                diagnostic
                    .source(format!("{} places:", shared.len()))
                    .detail(lines.join("\n")),
            );
        }
    }
    folded
}
