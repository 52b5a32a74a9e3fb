//! Reading an organization, from a server or from a snapshot.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::Session;
use crate::format::snapshot;
use crate::limits::SNAPSHOT_BYTES;
use crate::local::files;
use crate::local::folder::{self, Contents};
use crate::model::{Address, Fetched, Organization, Part, Selection, Workspace};
use crate::remedy::Remedy;
use crate::server::{Client, CrossCheck, Lists, Scan, sets_unreadable};
use crate::text::did_you_mean;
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

/// An address, a snapshot or an exported folder.
///
/// Parsed from an operand, it is a snapshot if its last part has a dot. It is a folder if it is written as only a path
/// can be, such as `./acme`, or if it names a directory that holds a folder's files.
#[derive(Clone, Debug)]
pub enum SurveySource {
    /// Its last part may be a glob.
    Address(Address),
    /// A snapshot file, or an exported folder.
    Snapshot(PathBuf),
    /// An organization that has been read already. It counts as a snapshot.
    Organization(Arc<Organization>),
}

impl Survey {
    /// All that `source` names, whatever its project and tags.
    pub fn of(source: SurveySource) -> Self {
        Self {
            source,
            project: None,
            tags: Vec::new(),
        }
    }
}

impl SurveySource {
    pub(crate) fn is_folder(&self) -> bool {
        match self {
            Self::Address(_) => false,
            Self::Snapshot(path) => path.is_dir(),
            Self::Organization(organization) => organization.folder.is_some(),
        }
    }

    pub(crate) fn address(&self) -> Option<&Address> {
        match self {
            Self::Address(address) => Some(address),
            Self::Snapshot(_) | Self::Organization(_) => None,
        }
    }
}

impl std::str::FromStr for SurveySource {
    type Err = Error;

    fn from_str(operand: &str) -> Result<Self> {
        let path = Path::new(operand);
        let is_a_path = path.has_root()
            || operand.starts_with('.')
            || operand.ends_with(std::path::is_separator) && !operand.contains("://");
        if is_a_path || Address::names_a_file(operand) || folder::is_one(path) {
            Ok(Self::Snapshot(operand.into()))
        } else {
            operand.parse().map(Self::Address)
        }
    }
}

impl Organization {
    /// Reads a snapshot, or an exported folder.
    pub fn open(path: &Path) -> Result<Self> {
        if path.is_dir() {
            return Ok(Contents::open(path)?.read(false)?.organization);
        }
        // By way of the packed form, the text and the variables are never both in memory.
        let (mut organization, packed) =
            snapshot::parse_packed(&files::read_within(path, SNAPSHOT_BYTES)?)?;
        packed.unpack_into(&mut organization, None);
        Ok(organization)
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
            "The snapshot or the folder was taken without variable sets",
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
    let begun = begin(session, survey, session.sets).await?;
    begun.finish(parts, CrossCheck::AsNeeded).await
}

/// A survey, as far as it goes without knowing what else is to be read.
pub(super) enum Begun {
    Snapshot(Box<Organization>),
    Server {
        client: Client,
        lists: Lists,
        selection: Selection,
        with_sets: bool,
    },
}

pub(super) async fn begin(session: &Session, survey: &Survey, with_sets: bool) -> Result<Begun> {
    let selection = |name: &str| Selection {
        name: name.to_owned(),
        project: survey.project.clone(),
        tags: survey.tags.clone(),
    };
    let narrowed = |snapshot: Organization| {
        let snapshot = snapshot.with_sets(with_sets)?.narrowed(selection("*"))?;
        session
            .observer()
            .report(snapshot.undecided_warnings(snapshot.workspaces.values()));
        Ok(Begun::Snapshot(snapshot.into()))
    };
    match &survey.source {
        SurveySource::Snapshot(path) => narrowed(Organization::open(path)?),
        SurveySource::Organization(organization) => narrowed(Organization::clone(organization)),
        SurveySource::Address(address) => {
            let location = session.workdir.locate(Some(address))?;
            let client = session.servers.client(&location.host).await?;
            let selection = selection(&location.name);
            let lists = client
                .read_lists(&location.organization, &selection, with_sets)
                .await?;
            Ok(Begun::Server {
                client,
                lists,
                selection,
                with_sets,
            })
        }
    }
}

impl Begun {
    pub async fn finish(self, parts: &[Part], cross_check: CrossCheck<'_>) -> Result<Organization> {
        match self {
            Self::Snapshot(organization) => Ok(*organization),
            Self::Server {
                client,
                lists,
                selection,
                with_sets,
            } => {
                let others = parts.iter().copied().filter(|&part| part != Part::Sets);
                let parts = others.chain(with_sets.then_some(Part::Sets)).collect();
                let scan = Scan {
                    cross_check,
                    ..Scan::of(selection, parts)
                };
                client.complete_selection(lists, scan).await
            }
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
    let is_elsewhere = !snapshot.name.is_empty()
        && address.is_some_and(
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
