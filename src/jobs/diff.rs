//! Comparing any two of a workspace, a variable file and a snapshot.

use std::borrow::Cow;
use std::path::Path;

use super::Session;
use crate::audit::{Finding, drift};
use crate::diff::{Change, ChangeKind, Comparison};
use crate::format::pulled::Record;
use crate::format::{Format, Input, VariableFile, snapshot};
use crate::jobs::survey::pick;
use crate::jobs::workspace::fetch_stored;
use crate::limits::{FILE_BYTES, SNAPSHOT_BYTES};
use crate::local::files;
use crate::model::{Address, Category, Fetched, Names, Organization, Sources, Variable};
use crate::{Code, Diagnostic, Result};

/// One side of a comparison.
pub enum Side {
    /// A workspace's effective variables, and its settings.
    Workspace(Box<Fetched>),
    /// A variable file.
    File(Box<VariableFile>),
    /// A snapshot. Beside anything but another snapshot, it stands for one of its workspaces.
    Snapshot(Box<Organization>),
}

impl Side {
    /// Reads a variable file or a snapshot, whichever `path` is.
    pub fn open(path: &Path) -> Result<Self> {
        let source = files::read_within(path, Self::limit(path))?;
        Self::of(path, Input::plain(source, Format::of(path)))
    }

    /// The same, from a pipe or an encrypted file too.
    pub fn open_in(session: &Session, path: &Path) -> Result<Self> {
        let side = Self::of(path, session.open_input(path, Self::limit(path))?)?;
        session
            .observer()
            .report(side.file().and_then(VariableFile::assumed_format));
        Ok(side)
    }

    fn limit(path: &Path) -> usize {
        if Format::of(path) == Format::Json {
            SNAPSHOT_BYTES
        } else {
            FILE_BYTES
        }
    }

    fn of(path: &Path, input: Input) -> Result<Self> {
        if snapshot::is_one(&input.source.text) {
            return Ok(Self::Snapshot(snapshot::parse(&input.source)?.into()));
        }
        files::require_within(path, input.source.text.len(), FILE_BYTES)?;
        Ok(Self::File(VariableFile::from_input(input)?.into()))
    }

    fn file(&self) -> Option<&VariableFile> {
        match self {
            Self::File(file) => Some(file),
            _ => None,
        }
    }
}

impl std::fmt::Display for Side {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Workspace(fetched) => fetched.location.fmt(f),
            Self::File(file) => f.write_str(&file.source.name),
            Self::Snapshot(snapshot) => write!(
                f,
                "snapshot of {}",
                snapshot.location(&snapshot.selection.name)
            ),
        }
    }
}

pub(super) async fn fetch_with_names(
    session: &Session,
    address: Option<&Address>,
) -> Result<Fetched> {
    let mut fetched = fetch_stored(session, address).await?;
    let client = session.servers.client(&fetched.location.host).await?;
    client
        .spell_out(
            &fetched.location.organization,
            vec![&mut fetched.workspace],
            &mut Names::default(),
        )
        .await?;
    Ok(fetched)
}

pub(super) fn diff(
    session: &Session,
    left: &Side,
    right: &Side,
    address: Option<&Address>,
) -> Result<Vec<Change>> {
    if let (Side::Snapshot(left), Side::Snapshot(right), None) = (left, right, address) {
        let (left, right) = (as_needed(session, left)?, as_needed(session, right)?);
        let drift = drift::between(
            &left,
            &right,
            &mut Comparison::new(None, &session.partial_masking()),
        );
        return Ok(drift
            .findings
            .into_iter()
            .flat_map(Finding::into_changes)
            .collect());
    }
    let mut masking = session.masking()?;
    let (left_pick, right_pick) = (
        stand_in(session, left, right, address)?,
        stand_in(session, right, left, address)?,
    );
    let (left, right) = (
        left_pick.as_ref().unwrap_or(left),
        right_pick.as_ref().unwrap_or(right),
    );
    for side in [left, right] {
        if let Side::Workspace(fetched) = side {
            masking = masking.with_twins_of(fetched.winners());
        }
    }
    let mut comparison = Comparison::new(session.workdir.module()?, &masking);
    if let (Side::Workspace(left), Side::Workspace(right)) = (left, right) {
        comparison.shares_versions =
            left.workspace.id == right.workspace.id && left.location.host == right.location.host;
        let pairs = comparison.paired(left.winners(), right.winners());
        let variables = pairs.flat_map(|(before, after)| comparison.variable(before, after));
        return Ok(variables
            .chain(Comparison::settings(
                &left.workspace.settings,
                &right.workspace.settings,
            ))
            .collect());
    }

    let files: Vec<_> = left.file().into_iter().chain(right.file()).collect();
    let category = files[0].format.category();
    if files.iter().any(|file| file.format.category() != category) {
        return Err(Diagnostic::error(
            Code::Usage,
            format!(
                "One of {left} and {right} holds env variables, and the other Terraform variables"
            ),
        )
        .into());
    }
    // A pulled file says nothing about the keys that its pull passed over.
    let is_comparable = |key: &str| {
        let speaks_of = |file: &&VariableFile| {
            let is_covered = |record: &Record| record.covers(key) || record.has_placeholder(key);
            !file.is_from_elsewhere(key)
                && (file.values.contains_key(key) || file.record.as_ref().is_none_or(is_covered))
        };
        files.iter().all(speaks_of)
    };
    let [before, after] = [left, right].map(|side| variables(session, side, &category));
    let (before, after) = (before?, after?);
    let changes = comparison
        .paired(&before, &after)
        .flat_map(|pair| match pair {
            (Some(variable), _) | (_, Some(variable)) if !is_comparable(&variable.key) => {
                Vec::new()
            }
            // Leaving a secret out of a file is the only way to write it, not a difference.
            (Some(only), None) | (None, Some(only)) if only.text.is_none() => {
                vec![Change::masked(only.subject(), ChangeKind::CannotTell)]
            }
            (before, after) => comparison.value(before, after),
        });
    Ok(changes.collect())
}

fn as_needed<'a>(session: &Session, snapshot: &'a Organization) -> Result<Cow<'a, Organization>> {
    if session.sets {
        snapshot.require_sets().map(|()| Cow::Borrowed(snapshot))
    } else {
        snapshot.clone().with_sets(false).map(Cow::Owned)
    }
}

/// The one workspace that a snapshot stands for.
fn stand_in(
    session: &Session,
    side: &Side,
    other: &Side,
    address: Option<&Address>,
) -> Result<Option<Side>> {
    let Side::Snapshot(snapshot) = side else {
        return Ok(None);
    };
    let picked = match other {
        Side::Workspace(fetched) => {
            let mut snapshot = snapshot.clone();
            snapshot.interpret_as_on(
                &fetched.location.host,
                &fetched.location.organization,
                &fetched.server,
            );
            let namesake = Address {
                host: None,
                organization: None,
                name: fetched.workspace.name.clone(),
            };
            pick(session, &snapshot, address.or(Some(&namesake)))?
        }
        _ => pick(session, snapshot, address)?,
    };
    Ok(Some(Side::Workspace(picked.into())))
}

fn variables(session: &Session, side: &Side, category: &Category) -> Result<Vec<Variable>> {
    let fetched = match side {
        Side::Workspace(fetched) => fetched,
        Side::Snapshot(_) => return Ok(Vec::new()),
        Side::File(file) => {
            let placeholders = file
                .record
                .iter()
                .flat_map(Record::placeholders)
                .map(|(key, unknown)| Variable::holding(category, key, &unknown));
            return Ok(placeholders
                .chain(
                    file.stored_values()
                        .map(|(key, assignment)| assignment.as_written(category, key)),
                )
                .collect());
        }
    };
    let mut variables = Vec::new();
    if *category == Category::Terraform {
        let mut through_env = fetched.effective();
        through_env.retain(|rivals| rivals.winner.variable.category == Category::Env);
        let sources = Sources::stored(
            &through_env,
            fetched.server.precedence.files,
            session.workdir.module()?,
        );
        for (key, assignment) in sources.resolve(&session.masking()?).values {
            variables.push(Variable::holding(category, &key, &assignment.value));
        }
    }
    // Of two with one key, the later counts.
    variables.extend(
        fetched
            .winners()
            .filter(|variable| variable.category == *category)
            .cloned(),
    );
    Ok(variables)
}
