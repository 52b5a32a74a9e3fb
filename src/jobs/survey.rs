//! Organizations from a server or a snapshot, and what is done with them: saving and auditing.

use std::path::{Path, PathBuf};

use super::Session;
use crate::audit::{self, Audit, Report};
use crate::diff::Comparison;
use crate::format::snapshot;
use crate::limits::SNAPSHOT_BYTES;
use crate::local::files;
use crate::model::{Address, Fetched, Organization, Part, Selection, Workspace, looks_secret};
use crate::remedy::Remedy;
use crate::server::{CrossCheck, Scan, sets_unreadable};
use crate::text::{counted, did_you_mean, listed};
use crate::{Code, Diagnostic, Error, Result};

/// Many workspaces, on a server or in a snapshot.
#[derive(Clone, Debug)]
pub struct Survey {
    /// Where they are.
    pub source: SurveySource,
    /// The project that they must be in.
    pub project: Option<String>,
    /// Tags that they must all carry.
    pub tags: Vec<String>,
}

/// An operand that is an address or, if its last part has a dot, a snapshot.
#[derive(Clone, Debug)]
pub enum SurveySource {
    /// Its last part may be a glob.
    Address(Address),
    /// A snapshot file.
    Snapshot(PathBuf),
}

impl SurveySource {
    pub(crate) fn address(&self) -> Option<&Address> {
        match self {
            Self::Address(address) => Some(address),
            Self::Snapshot(_) => None,
        }
    }
}

impl std::str::FromStr for SurveySource {
    type Err = Error;

    fn from_str(operand: &str) -> Result<Self> {
        if Address::names_a_file(operand) {
            Ok(Self::Snapshot(operand.into()))
        } else {
            operand.parse().map(Self::Address)
        }
    }
}

impl Organization {
    /// Reads a snapshot.
    pub fn open(path: &Path) -> Result<Self> {
        snapshot::parse(&files::read_within(path, SNAPSHOT_BYTES)?)
    }

    /// A snapshot as a job with or without sets needs it.
    pub(crate) fn with_sets(mut self, with_sets: bool) -> Result<Self> {
        if with_sets {
            self.require_sets()?;
        } else {
            self.forget_sets();
        }
        Ok(self)
    }

    /// A snapshot that was taken without sets does not say that there are none.
    pub(super) fn require_sets(&self) -> Result<()> {
        if self.parts.contains(&Part::Sets) {
            return Ok(());
        }
        Err(Diagnostic::error(
            Code::Unreadable,
            "The snapshot was taken without variable sets",
        )
        .remedy(Remedy::GoWithoutSets)
        .into())
    }

    /// Fails if sets apply that could not be listed.
    pub(crate) fn require_all_sets(&self) -> Result<()> {
        if self.server.lists_all_sets {
            Ok(())
        } else {
            Err(sets_unreadable(&self.location(&self.selection.name)))
        }
    }
}

pub(super) async fn survey(
    session: &Session,
    survey: &Survey,
    parts: &[Part],
) -> Result<Organization> {
    survey_parts(session, survey, parts, session.sets, CrossCheck::AsNeeded).await
}

pub(super) async fn survey_parts(
    session: &Session,
    survey: &Survey,
    parts: &[Part],
    with_sets: bool,
    cross_check: CrossCheck<'_>,
) -> Result<Organization> {
    let selection = |name: &str| Selection {
        name: name.to_owned(),
        project: survey.project.clone(),
        tags: survey.tags.clone(),
    };
    match &survey.source {
        SurveySource::Snapshot(path) => {
            let snapshot = Organization::open(path)?
                .with_sets(with_sets)?
                .narrowed(selection("*"))?;
            session
                .observer()
                .report(snapshot.undecided_warnings(snapshot.workspaces.values()));
            Ok(snapshot)
        }
        SurveySource::Address(address) => {
            let location = session.workdir.locate(Some(address))?;
            let parts = parts
                .iter()
                .copied()
                .filter(|&part| part != Part::Sets)
                .chain(with_sets.then_some(Part::Sets))
                .collect();
            let scan = Scan {
                cross_check,
                ..Scan::of(selection(&location.name), parts)
            };
            session
                .servers
                .client(&location.host)
                .await?
                .read_selection(&location.organization, scan)
                .await
        }
    }
}

pub(super) fn pick(
    session: &Session,
    snapshot: &Organization,
    address: Option<&Address>,
) -> Result<Fetched> {
    let name = match snapshot.workspaces.keys().next() {
        Some(only)
            if snapshot.workspaces.len() == 1
                && address.is_none()
                && matches!(session.workdir.backend(), Ok(None)) =>
        {
            only.clone()
        }
        _ => session.workdir.find_name(address)?.value,
    };
    let is_elsewhere = address.is_some_and(
        |Address {
             host, organization, ..
         }| {
            host.as_ref().is_some_and(|host| *host != snapshot.host)
                || organization
                    .as_ref()
                    .is_some_and(|organization| *organization != snapshot.name)
        },
    );
    let workspace = snapshot
        .workspaces
        .get(&name)
        .filter(|_| !is_elsewhere)
        .ok_or_else(|| {
            Diagnostic::error(
                Code::NotFound,
                format!(
                    "The snapshot of {}/{} does not hold that workspace, {name}",
                    snapshot.host, snapshot.name
                ),
            )
            .help_if(
                did_you_mean(&name, snapshot.workspaces.keys().map(String::as_str))
                    .filter(|_| !is_elsewhere),
            )
        })?;
    let mut undecided = Vec::new();
    if session.sets {
        snapshot.require_sets()?;
        session
            .observer()
            .report(snapshot.undecided_warnings([workspace]));
        undecided.clone_from(&workspace.undecided);
    }
    let sets = if session.sets {
        snapshot.sets.clone()
    } else {
        Vec::new()
    };
    Ok(snapshot.fetched(
        Workspace {
            undecided,
            ..workspace.clone()
        },
        sets,
    ))
}

pub(super) fn snapshot(session: &Session, mut organization: Organization) -> Result<String> {
    organization.require_complete()?;
    organization.require_all_sets()?;
    if !organization.selection.is_everything() {
        organization.sets.retain(|set| {
            organization
                .workspaces
                .values()
                .any(|workspace| set.applies_to(workspace))
        });
    }
    let (masking, mut omitted) = (session.partial_masking(), Vec::new());
    let in_workspaces = organization
        .workspaces
        .iter_mut()
        .map(|(name, workspace)| (name.clone(), &mut workspace.variables));
    for (holder, variables) in in_workspaces.chain(
        organization
            .sets
            .iter_mut()
            .map(|set| (set.name.to_string(), &mut set.variables)),
    ) {
        for variable in variables
            .iter_mut()
            .filter(|variable| variable.text.is_some() && masking.hides(variable))
        {
            variable.is_secret |= !variable
                .text
                .take()
                .is_some_and(|text| looks_secret(&variable.key, &text));
            omitted.push(format!("{} in {holder}", variable.subject()));
        }
    }
    if !omitted.is_empty() {
        let warning = Diagnostic::warning(
            Code::ReadableSecret,
            format!(
                "The snapshot leaves out {} that may be secret",
                counted(omitted.len(), "readable value")
            ),
        );
        session.observer().report([warning
            .detail(omitted.join("\n"))
            .help("Mark them sensitive.")
            .remedy(Remedy::SaveLookAlikes)]);
    }
    Ok(snapshot::render(organization))
}

pub(super) fn save_snapshot(
    session: &Session,
    organization: Organization,
    path: &Path,
) -> Result<()> {
    let text = snapshot(session, organization)?;
    if files::holds_foreign_text(path, SNAPSHOT_BYTES, snapshot::is_one)? {
        let problem = Diagnostic::error(
            Code::WouldOverwrite,
            format!("{} was not replaced: it is not a snapshot", path.display()),
        );
        return Err(problem.help("Move it away, or choose another name.").into());
    }
    files::write_private(path, &text)
}

pub(super) async fn audit(session: &Session, survey: &Survey, mut audit: Audit) -> Result<Report> {
    audit.baseline = audit
        .baseline
        .map(|baseline| baseline.with_sets(session.sets))
        .transpose()?;
    let parts: Vec<_> = audit
        .baseline
        .iter()
        .flat_map(|baseline| baseline.parts.clone())
        .collect();
    let cross_check = audit
        .baseline
        .as_ref()
        .map_or(CrossCheck::AsNeeded, CrossCheck::Against);
    let current = survey_parts(session, survey, &parts, session.sets, cross_check).await?;
    current.require_all_sets()?;
    if let Some(baseline) = &mut audit.baseline {
        baseline.interpret_as_on(&current.host, &current.name, &current.server);
    }
    if let Some(baseline) = audit
        .baseline
        .as_ref()
        .filter(|baseline| !baseline.is_same_as(&current))
    {
        let places =
            listed([baseline, &current].map(|side| format!("{}/{}", side.host, side.name)));
        session.observer().report([Diagnostic::warning(
            Code::Usage,
            format!(
                "The baseline is of another organization, so secrets are not compared: {places}"
            ),
        )]);
    }
    // The module at hand is one workspace's, so its types say nothing about the others.
    Ok(audit::run(
        &current,
        &audit,
        Comparison::new(None, &session.partial_masking()),
    ))
}
