//! From what was written and what is left to how a migration ended.

use std::collections::BTreeSet;

use super::goal::Facts;
use crate::jobs::write::{Applied, Written};
use crate::model::Target;
use crate::plan::Migrated;
use crate::plan::intent::Kind;
use crate::{Code, Diagnostic};

/// `planned` are the target's names for the workspaces that the first plan was about.
pub(super) fn conclude(
    planned: Vec<String>,
    Written { applied, remaining }: Written<Facts>,
) -> Migrated {
    let mut migrated = Migrated::default();
    for name in &planned {
        migrated.row(&Target::Workspace(name.clone()));
    }
    let failed: BTreeSet<_> = applied.failed.iter().map(|(step, _)| step.key()).collect();
    record(&mut migrated, applied);
    match remaining {
        Err(error) => migrated
            .errors
            .extend(error.map(|problem| problem.source("reading back the result"))),
        Ok((mut draft, facts)) => {
            for step in std::mem::take(&mut draft.plan.steps) {
                if !failed.contains(&step.key()) {
                    let left = Diagnostic::outstanding(format!("Still to do: {}", step.summary));
                    draft.leave_outstanding(
                        &step.target,
                        left.help("The source may have changed. Run the same command again."),
                    );
                }
            }
            let still_there: BTreeSet<_> = facts.source.pairs.values().collect();
            for name in planned
                .into_iter()
                .filter(|name| !still_there.contains(name))
            {
                let gone = Diagnostic::outstanding(
                    "Its source was deleted or renamed during the migration",
                );
                draft.leave_outstanding(
                    &Target::Workspace(name),
                    gone.help("Delete or rename the copy by hand."),
                );
            }
            for (target, diagnostic) in draft.outstanding {
                migrated.row(&target).outstanding.push(diagnostic);
            }
            migrated
                .errors
                .extend(draft.plan.notes.extract_if(.., |note| note.is_error()));
            migrated.notes.extend(
                draft
                    .plan
                    .notes
                    .into_iter()
                    .filter(|note| note.code == Code::NotMigrated),
            );
            migrated.not_compared = Kind::ALL
                .into_iter()
                .filter(|kind| !facts.compared.contains(kind))
                .collect();
            (migrated.compared, migrated.secrets_not_compared) =
                (facts.compared, draft.secrets_not_compared);
        }
    }
    migrated.rows.sort_by(|a, b| a.target.cmp(&b.target));
    migrated
}

fn record(migrated: &mut Migrated, Applied { done, failed, .. }: Applied) {
    for step in done {
        migrated.row(&step.target).done.push(step.summary);
    }
    for (step, error) in failed {
        let row = migrated.row(&step.target);
        // What could not be tried only follows from something else.
        let is_consequence = matches!(error.code(), Code::Unmatched | Code::Interrupted);
        if !is_consequence || row.failed.is_empty() {
            row.failed.extend(
                error.map(|problem| problem.source(format!("{}: {}", step.target, step.summary))),
            );
        }
    }
}
