//! Auditing an organization, and accepting changes into its baseline.

use std::path::Path;

use super::Session;
use super::snapshot::leave_out_secrets;
use super::survey::{Survey, survey_parts};
use crate::audit::{self, Audit, Level, Report};
use crate::diff::Comparison;
use crate::format::{Source, json_edit, snapshot};
use crate::limits::SNAPSHOT_BYTES;
use crate::local::files;
use crate::model::{Organization, Selector};
use crate::server::CrossCheck;
use crate::text::listed;
use crate::{Code, Diagnostic, Result};

pub(super) async fn audit(session: &Session, survey: &Survey, mut audit: Audit) -> Result<Report> {
    let current = read(session, survey, &mut audit).await?;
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
    Ok(report)
}

pub(super) async fn accept(
    session: &Session,
    survey: &Survey,
    mut audit: Audit,
    path: &Path,
    selectors: &[String],
) -> Result<Report> {
    files::require_replaceable(path)?;
    let file = files::read_within(path, SNAPSHOT_BYTES)?;
    let written = snapshot::parse_as_written(&file)?;
    audit.baseline = Some(interpreted(written.clone()));
    let current = read(session, survey, &mut audit).await?;
    require_acceptable(&written, &current)?;

    let selectors: Vec<_> = selectors.iter().map(|text| Selector::new(text)).collect();
    let (found, mut warnings) = compare(session, &current, &audit);
    warnings.extend(audit::selectors::naming_nothing(
        &selectors,
        &[&written, &current],
        &found.findings,
    ));
    session.observer().report(warnings);
    let mut chosen = found.findings.clone();
    chosen.retain(|finding| finding.level == Level::Drift && finding.is_chosen_by(&selectors));
    if chosen.is_empty() {
        let summary = format!("No change was chosen, so {} stays as it is", path.display());
        session
            .observer()
            .report([Diagnostic::note(Code::Usage, summary)]);
        return Ok(found);
    }

    let mut without_secrets = current.clone();
    leave_out_secrets(&mut without_secrets, &session.partial_masking());
    let accepted = audit::accept(&written, &without_secrets, &chosen)?;
    let text = json_edit::patch(
        &file.text,
        &snapshot::render(written),
        &snapshot::render(accepted),
    );
    // What is left is judged by the text, as the next audit will judge it.
    let mut baseline = snapshot::parse(&Source::new(&file.name, text.clone()))?;
    files::rewrite(path, &file, &text)?;
    baseline.interpret_as_on(&current.host, &current.name, &current.server);
    audit.baseline = Some(baseline.with_sets(session.sets)?);
    Ok(Report {
        accepted: chosen,
        ..compare(session, &current, &audit).0
    })
}

fn interpreted(mut organization: Organization) -> Organization {
    organization.interpret();
    organization
}

fn require_acceptable(baseline: &Organization, current: &Organization) -> Result<()> {
    let refusal =
        |reason: &str| Diagnostic::error(Code::Usage, format!("Nothing was accepted: {reason}"));
    if !baseline.is_same_as(current) {
        return Err(refusal("the baseline is of another organization")
            .detail(both_places(baseline, current))
            .into());
    }
    let mut problems: Vec<_> = current.unreadable.values().cloned().flatten().collect();
    if !problems.is_empty() {
        problems.push(refusal("some workspaces could not be read"));
    }
    crate::Error::check(problems).map(drop)
}

/// Reads what the baseline holds, and gives the baseline the meaning that it has on that server.
async fn read(session: &Session, survey: &Survey, audit: &mut Audit) -> Result<Organization> {
    if let Some(baseline) = audit.baseline.take() {
        audit.baseline = Some(baseline.with_sets(session.sets)?);
    }
    let (parts, cross_check) = match &audit.baseline {
        Some(baseline) => (
            baseline.parts.iter().copied().collect(),
            CrossCheck::Against(baseline),
        ),
        None => (Vec::new(), CrossCheck::AsNeeded),
    };
    let current = survey_parts(session, survey, &parts, session.sets, cross_check).await?;
    current.require_all_sets()?;
    if let Some(baseline) = &mut audit.baseline {
        baseline.interpret_as_on(&current.host, &current.name, &current.server);
    }
    Ok(current)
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
