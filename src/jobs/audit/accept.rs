//! Accepting changes into a baseline's file or folder.

use std::path::Path;

use super::baseline::{Baseline, read_beside};
use super::{both_places, compare};
use crate::audit::{self, Audit, Level, Report};
use crate::format::folder::{Folder, Rendering, Update};
use crate::format::{Source, json_edit, snapshot};
use crate::jobs::Session;
use crate::jobs::export::edits;
use crate::jobs::left_out::{leave_out_secrets, require_none_forgotten};
use crate::jobs::survey::Survey;
use crate::limits::SNAPSHOT_BYTES;
use crate::local::files;
use crate::local::folder::Contents;
use crate::model::{Organization, Selector};
use crate::{Code, Diagnostic, Result};

pub(in crate::jobs) async fn accept(
    session: &Session,
    survey: &Survey,
    mut audit: Audit,
    path: &Path,
    selectors: &[String],
) -> Result<Report> {
    let stored = Stored::open(path)?;
    let given = Baseline::of(stored.organization(), session.sets)?;
    let (baseline, current) = read_beside(session, survey, async { Ok(given) }).await?;
    current.require_all_sets()?;
    audit.baseline = Some(baseline.clone());
    let baseline = &baseline;
    require_acceptable(baseline, &current)?;

    let selectors: Vec<_> = selectors.iter().map(|text| Selector::new(text)).collect();
    let (found, mut warnings) = compare(session, &current, &audit);
    warnings.extend(audit::selectors::naming_nothing(
        &selectors,
        &[baseline, &current],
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

    let drift = found
        .findings
        .iter()
        .filter(|finding| finding.level == Level::Drift);
    let drifted = drift.map(|finding| &finding.target).collect();
    let mut without_secrets = current.clone();
    leave_out_secrets(&mut without_secrets, &session.partial_masking());
    stored.rewrite(session, path, |written| {
        let mut written = written.clone();
        written.adopt_place_of(&current);
        let accepted = audit::accept(&written, &without_secrets, &chosen)?;
        require_none_forgotten(&written, &accepted, &current, &drifted)?;
        Ok(accepted)
    })?;
    // What is left is judged by what was written, as the next audit will judge it.
    let mut baseline = Organization::open(path)?;
    baseline.adopt_place_of(&current);
    baseline.interpret_as_on(&current.host, &current.name, &current.server);
    audit.baseline = Some(baseline.with_sets(session.sets)?);
    Ok(Report {
        accepted: chosen,
        ..compare(session, &current, &audit).0
    })
}

/// A baseline as it is written, so that it can be changed in no more places than need be.
enum Stored {
    Snapshot(Source, Organization),
    Folder(Contents, Folder),
}

impl Stored {
    fn open(path: &Path) -> Result<Self> {
        if path.is_dir() {
            let contents = Contents::open(path)?;
            let folder = contents.read(false)?;
            return Ok(Self::Folder(contents, folder));
        }
        files::require_replaceable(path)?;
        let file = files::read_within(path, SNAPSHOT_BYTES)?;
        let written = snapshot::parse_as_written(&file)?;
        Ok(Self::Snapshot(file, written))
    }

    fn organization(&self) -> Organization {
        let (Self::Snapshot(_, written)
        | Self::Folder(
            _,
            Folder {
                organization: written,
                ..
            },
        )) = self;
        let mut organization = written.clone();
        organization.interpret();
        organization
    }

    fn rewrite(
        self,
        session: &Session,
        path: &Path,
        change: impl FnOnce(&Organization) -> Result<Organization>,
    ) -> Result<()> {
        match self {
            Self::Snapshot(file, written) => {
                let after = snapshot::render(&change(&written)?);
                files::rewrite(
                    path,
                    &file,
                    &json_edit::patch(&file.text, &snapshot::render(&written), &after),
                )
            }
            Self::Folder(
                contents,
                Folder {
                    organization,
                    layout,
                    ..
                },
            ) => {
                let accepted = change(&organization)?;
                let [before, after] =
                    [&organization, &accepted].map(|side| Rendering::of(side, &layout));
                let update = Update::among_changed(&contents.files, &before, &after);
                update.require_readable(&contents.files)?;
                let mut recorded = edits::recorded(path)?;
                let loss = edits::loss(session, path, &contents, &update, &recorded);
                if let Some(loss) = loss.filter(|loss| loss.is_certain) {
                    return Err(loss.problem.into());
                }
                update.carry_out(path)?;
                if recorded.0.is_empty() {
                    return Ok(());
                }
                update.record_changes(&mut recorded);
                edits::record(path, &recorded)
            }
        }
    }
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
