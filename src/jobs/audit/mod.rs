//! Auditing an organization.

mod accept;
mod baseline;

use std::path::Path;

pub(super) use accept::accept;
use baseline::{Baseline, read_beside};

use super::Session;
use super::survey::{Survey, survey as read_alone};
use crate::audit::{self, Audit, Report};
use crate::diff::Comparison;
use crate::model::Organization;
use crate::text::listed;
use crate::{Code, Diagnostic, Result};

pub(super) async fn audit(session: &Session, survey: &Survey, mut audit: Audit) -> Result<Report> {
    let current = match audit.baseline.take() {
        Some(given) => {
            let given = Baseline::of(given, session.sets)?;
            let (baseline, current) = read_beside(session, survey, async { Ok(given) }).await?;
            audit.baseline = Some(baseline);
            current
        }
        None => read_alone(session, survey, &[]).await?,
    };
    report(session, current, audit)
}

pub(super) async fn audit_against(
    session: &Session,
    survey: &Survey,
    mut audit: Audit,
    path: &Path,
) -> Result<Report> {
    let opening = Baseline::open(path, session.sets);
    let (baseline, current) = read_beside(session, survey, opening).await?;
    audit.baseline = Some(baseline);
    report(session, current, audit)
}

fn report(session: &Session, current: Organization, audit: Audit) -> Result<Report> {
    current.require_all_sets()?;
    if let Some(baseline) = &audit.baseline
        && !baseline.is_same_as(&current)
    {
        let summary = format!(
            "The baseline is of another organization, so secrets are not compared: {}",
            both_places(baseline, &current)
        );
        session
            .observer()
            .report([Diagnostic::warning(Code::Usage, summary)]);
    }
    let (report, warnings) = compare(session, &current, &audit);
    session.observer().report(warnings);
    // Freeing a large organization takes long enough to notice, and the report need not wait for it.
    tokio::task::spawn_blocking(move || drop((current, audit)));
    Ok(report)
}

fn compare(session: &Session, current: &Organization, audit: &Audit) -> (Report, Vec<Diagnostic>) {
    // The module at hand is one workspace's, so its types say nothing about the others.
    audit::run(
        current,
        audit,
        Comparison::new(None, &session.partial_masking()),
    )
}

fn both_places(baseline: &Organization, current: &Organization) -> String {
    listed([baseline, current].map(|side| format!("{}/{}", side.host, side.name)))
}
