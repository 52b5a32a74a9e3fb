//! How a migration ended, in a table and a verdict that claims only what was compared.

use super::page::{GREEN, PLAIN, Page, RED, YELLOW};
use crate::plan::intent::Kind;
use crate::plan::{Migrated, Row};
use crate::text::{counted, listed};

/// Past this many rows, the complete ones share one.
const MOST_ROWS: usize = 20;

pub(crate) fn page(migrated: &Migrated) -> Page {
    let cells = |name: String, counts: [usize; 3]| {
        [name]
            .into_iter()
            .chain(counts.map(|count| count.to_string()))
            .collect()
    };
    let is_folded = |row: &&Row| {
        migrated.rows.len() > MOST_ROWS && row.outstanding.is_empty() && row.failed.is_empty()
    };
    let (folded, shown): (Vec<_>, Vec<_>) = migrated.rows.iter().partition(is_folded);
    let mut rows = Vec::new();
    for row in shown {
        rows.push(cells(
            row.target.to_string(),
            [row.done.len(), row.outstanding.len(), row.failed.len()],
        ));
    }
    if !folded.is_empty() {
        rows.push(cells(
            format!("{} complete", folded.len()),
            [folded.iter().map(|row| row.done.len()).sum(), 0, 0],
        ));
    }

    let mut page = Page::of("");
    page.table(&["", "DONE", "OUTSTANDING", "FAILED"], rows);
    if migrated.has_failed() {
        page.line(
            RED.bold(),
            "Not everything could be done. Run the same command again to finish.",
        );
    } else if !migrated.is_complete() {
        page.line(
            YELLOW.bold(),
            "The target does not match the source yet. See to what is outstanding, then run this again.",
        );
    } else {
        page.line(GREEN.bold(), claim(migrated));
        let mut unchecked: Vec<_> = migrated
            .not_compared
            .iter()
            .map(|kind| noun(*kind).to_owned())
            .collect();
        if migrated.secrets_not_compared > 0 {
            unchecked.push(format!(
                "the values of {}",
                counted(migrated.secrets_not_compared, "secret")
            ));
        }
        // Where nothing was compared, as in unlocking, the claim is only about the writes.
        if !unchecked.is_empty() && !migrated.compared.is_empty() {
            page.line(PLAIN, format!("Not compared: {}.", listed(unchecked)));
        }
    }
    page
}

fn claim(migrated: &Migrated) -> String {
    let nouns: Vec<_> = migrated.compared.iter().map(|kind| noun(*kind)).collect();
    let things = match &nouns[..] {
        [] => return "Every write took effect.".to_owned(),
        [only] => {
            format!(
                "{only} {}",
                if only.ends_with('s') && *only != noun(Kind::Access) {
                    "match"
                } else {
                    "matches"
                }
            )
        }
        [most @ .., last] => format!("{} and {last} match", listed(most)),
    };
    let opening = if migrated.notes.is_empty() {
        "The"
    } else {
        "Apart from what stays behind, the"
    };
    format!("{opening} target's {things} the source.")
}

fn noun(kind: Kind) -> &'static str {
    match kind {
        Kind::Vcs => "repositories",
        Kind::Project => "projects",
        Kind::Access => "team access",
        other => other.word(),
    }
}
