//! Auditing an organization, and accepting changes into its baseline.

use std::path::Path;

use super::Session;
use super::export::edits;
use super::left_out::{leave_out_secrets, mark_as_before};
use super::survey::{Survey, survey_parts};
use crate::audit::{self, Audit, Level, Report};
use crate::diff::Comparison;
use crate::format::folder::{Folder, Rendering, Update};
use crate::format::snapshot::{PackedWorkspaces, UnreadWorkspaces};
use crate::format::{Source, json_edit, snapshot};
use crate::limits::SNAPSHOT_BYTES;
use crate::local::files;
use crate::local::folder::Contents;
use crate::model::{Organization, Selector};
use crate::server::CrossCheck;
use crate::text::listed;
use crate::{Code, Diagnostic, Result};

pub(super) async fn audit(session: &Session, survey: &Survey, mut audit: Audit) -> Result<Report> {
    let current = read(session, survey, &mut audit, None).await?;
    Ok(report(session, current, audit))
}

pub(super) async fn audit_against(
    session: &Session,
    survey: &Survey,
    mut audit: Audit,
    path: &Path,
) -> Result<Report> {
    let mut unread = None;
    audit.baseline = Some(if path.is_dir() {
        Organization::open(path)?
    } else {
        let file = files::read_within(path, SNAPSHOT_BYTES)?;
        let (outline, workspaces) = snapshot::parse_outline(&file)?;
        unread = Some((file, workspaces));
        outline
    });
    let current = read(session, survey, &mut audit, unread).await?;
    Ok(report(session, current, audit))
}

fn report(session: &Session, current: Organization, audit: Audit) -> Report {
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
    report
}

pub(super) async fn accept(
    session: &Session,
    survey: &Survey,
    mut audit: Audit,
    path: &Path,
    selectors: &[String],
) -> Result<Report> {
    let stored = Stored::open(path)?;
    audit.baseline = Some(stored.organization());
    let current = read(session, survey, &mut audit, None).await?;
    let baseline = audit.baseline.as_ref().unwrap_or(&current);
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

    let mut without_secrets = current.clone();
    mark_as_before(session, &mut without_secrets, baseline, Default::default());
    leave_out_secrets(&mut without_secrets, &session.partial_masking());
    stored.rewrite(session, path, |written| {
        let mut written = written.clone();
        written.adopt_place_of(&current);
        audit::accept(&written, &without_secrets, &chosen)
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

/// Reads what the baseline holds, and gives the baseline the meaning that it has on that server.
///
/// `unread` are the workspaces that the baseline still lacks. They are read while the server is waited for.
async fn read(
    session: &Session,
    survey: &Survey,
    audit: &mut Audit,
    unread: Option<(Source, UnreadWorkspaces)>,
) -> Result<Organization> {
    if let Some(baseline) = audit.baseline.take() {
        if baseline.is_flattened() {
            let summary = "A folder whose sets are flattened cannot be a baseline: it does not say where a value is stored";
            return Err(Diagnostic::error(Code::Usage, summary).into());
        }
        audit.baseline = Some(baseline.with_sets(session.sets)?);
    }
    let (parts, cross_check) = match &audit.baseline {
        Some(baseline) => (
            baseline.parts.iter().copied().collect(),
            CrossCheck::Against(&baseline.sets),
        ),
        None => (Vec::new(), CrossCheck::AsNeeded),
    };
    let (packed, current) = tokio::try_join!(
        pack_in_background(unread),
        survey_parts(session, survey, &parts, session.sets, cross_check)
    )?;
    current.require_all_sets()?;
    if let Some(baseline) = &mut audit.baseline {
        if let Some(packed) = packed {
            baseline.workspaces = packed.unpack_beside(&current);
            baseline.interpret();
        }
        baseline.adopt_place_of(&current);
        baseline.interpret_as_on(&current.host, &current.name, &current.server);
    }
    Ok(current)
}

async fn pack_in_background(
    unread: Option<(Source, UnreadWorkspaces)>,
) -> Result<Option<PackedWorkspaces>> {
    let Some((file, workspaces)) = unread else {
        return Ok(None);
    };
    let packing = tokio::task::spawn_blocking(move || PackedWorkspaces::read(&file, workspaces));
    let packed = packing.await.expect("reading a snapshot does not panic")?;
    Ok(Some(packed))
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
