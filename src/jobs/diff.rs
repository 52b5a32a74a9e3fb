//! Comparing any two of a workspace, a variable file and a snapshot.

use std::borrow::Cow;
use std::path::Path;

use super::Session;
use crate::audit::{drift, gaps};
use crate::diff::{Change, ChangeKind, Comparison, Focus, PairedDiff};
use crate::format::pulled::Record;
use crate::format::{Format, Input, VariableFile, snapshot};
use crate::jobs::survey::{Survey, SurveySource, pick, survey};
use crate::jobs::workspace::fetch_stored;
use crate::limits::{FILE_BYTES, SNAPSHOT_BYTES};
use crate::local::files;
use crate::model::settings::Setting;
use crate::model::{
    Address, Category, Fetched, Masking, Organization, Part, Selection, Sources, Topic, Variable,
    What, Workspace,
};
use crate::text::counted;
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
    /// Reads a variable file, a snapshot or an exported folder, whichever `path` is.
    pub fn open(path: &Path) -> Result<Self> {
        if path.is_dir() {
            return Ok(Self::Snapshot(Organization::open(path)?.into()));
        }
        let source = files::read_within(path, Self::limit(path))?;
        Self::of(path, Input::plain(source, Format::of(path)))
    }

    /// The same, from a pipe or an encrypted file too.
    pub fn open_in(session: &Session, path: &Path) -> Result<Self> {
        if path.is_dir() {
            return Self::open(path);
        }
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
                "{} of {}",
                if snapshot.folder.is_some() {
                    "folder"
                } else {
                    "snapshot"
                },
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
        .spell_out(&fetched.location.organization, &mut fetched.workspace)
        .await?;
    Ok(fetched)
}

pub(super) fn diff(
    session: &Session,
    left: &Side,
    right: &Side,
    address: Option<&Address>,
    focus: &Focus,
) -> Result<Vec<Change>> {
    if let (Side::Snapshot(left), Side::Snapshot(right), None) = (left, right, address) {
        let masking = session
            .partial_masking()
            .with_secrets_of(left)
            .with_secrets_of(right);
        let (left, right) = (as_needed(session, left)?, as_needed(session, right)?);
        let is_held = |name: &&str| {
            let part = match *name {
                "access" => Part::Access,
                "triggers" => Part::Triggers,
                "consumers" => Part::Consumers,
                "global" | "priority" | "projects" | "workspaces" => Part::Sets,
                _ => return true,
            };
            left.parts.contains(&part) && right.parts.contains(&part)
        };
        let sides = [(&left, &right), (&right, &left)].into_iter();
        focus.require_matches(
            sides.flat_map(|(side, other)| comparable(side, other)),
            What::setting_names().filter(is_held),
        )?;
        return Ok(diff_whole(session, &left, &right, &masking, focus));
    }
    let mut masking = session.masking()?;
    for side in [left, right] {
        if let Side::Snapshot(snapshot) = side {
            masking = masking.with_secrets_of(snapshot);
        }
    }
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
        let sides = [left, right].map(|side| (side.effective(), &side.workspace.settings));
        let winners = sides.iter().flat_map(|(effective, _)| effective);
        focus.require_matches(
            winners.map(|rivals| rivals.winner.variable),
            Setting::names(),
        )?;
        return Ok(comparison.workspaces(&sides, focus, &mut Default::default()));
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
    focus.require_matches(
        before
            .iter()
            .chain(&after)
            .filter(|variable| is_comparable(&variable.key)),
        [],
    )?;
    let mut changes = Vec::new();
    for (before, after) in comparison.paired(&before, &after) {
        let Some(variable) = before
            .or(after)
            .filter(|variable| is_comparable(&variable.key))
        else {
            continue;
        };
        // Leaving a secret out of a file is the only way to write it, not a difference.
        let found = if variable.text.is_none() && (before.is_none() || after.is_none()) {
            vec![Change::masked(variable.subject(), ChangeKind::CannotTell)]
        } else {
            comparison.value(before, after)
        };
        changes.extend(focus.narrow(&Topic::Variable(variable.subject()), found));
    }
    Ok(changes)
}

/// Whether `other` has the workspace, or would have it if it existed there.
fn is_covered_by(other: &Organization, workspace: &Workspace) -> bool {
    other.selection.matches(workspace) || other.workspaces.contains_key(&workspace.name)
}

/// The variables of `side`, except those of workspaces and sets that `other` says nothing about.
fn comparable<'a>(side: &'a Organization, other: &Organization) -> Vec<&'a Variable> {
    let mut covered: Vec<_> = side.workspaces.values().collect();
    covered.retain(|workspace| is_covered_by(other, workspace));
    let mut variables: Vec<_> = covered
        .iter()
        .flat_map(|workspace| &workspace.variables)
        .collect();
    for set in &side.sets {
        if other.selection.is_everything()
            || covered.iter().any(|workspace| set.applies_to(workspace))
        {
            variables.extend(&set.variables);
        }
    }
    variables
}

fn diff_whole(
    session: &Session,
    left: &Organization,
    right: &Organization,
    masking: &Masking,
    focus: &Focus,
) -> Vec<Change> {
    let drifted = drift::between(left, right, &mut Comparison::new(None, masking));
    session.observer().report(gaps(&drifted, left, right));
    let outside = |side: &Organization, other: &Organization| {
        side.workspaces
            .values()
            .filter(|workspace| !is_covered_by(other, workspace))
            .count()
    };
    let uncovered = outside(left, right) + outside(right, left);
    if uncovered > 0 {
        let summary = format!(
            "{} not compared, since only one side covers them",
            counted(uncovered, "workspace")
        );
        session
            .observer()
            .report([Diagnostic::warning(Code::NotCompared, summary)]);
    }
    let mut changes = Vec::new();
    for mut finding in drifted.findings {
        finding.changes = focus.narrow(&finding.topic, finding.changes);
        changes.extend(finding.into_changes());
    }
    changes
}

pub(super) async fn diff_many(
    session: &Session,
    left: &SurveySource,
    right: &SurveySource,
    focus: &Focus,
) -> Result<PairedDiff> {
    if let (Some(left), Some(right)) = (left.address(), right.address()) {
        let has_one_star = |address: &Address| address.name.matches(['*', '?']).eq(["*"]);
        if left.name != right.name && !(has_one_star(left) && has_one_star(right)) {
            let summary = format!(
                "It is unclear how to pair {} with {}",
                left.name, right.name
            );
            let problem = Diagnostic::error(Code::Usage, summary);
            return Err(problem
                .help("Use one * on each side, or the same pattern on both.")
                .into());
        }
    }
    let read = async |source: &SurveySource, other: &SurveySource| {
        let found = survey(session, &Survey::of(source.clone()), &[]).await?;
        match (source, other) {
            (
                SurveySource::Snapshot(_) | SurveySource::Organization(_),
                SurveySource::Address(glob),
            ) => found
                .narrowed(Selection::named(&glob.name))
                .map(|mut found| {
                    found.selection.name.clone_from(&glob.name);
                    found
                }),
            _ => Ok(found),
        }
    };
    let (left, right) = tokio::try_join!(read(left, right), read(right, left))?;
    let masking = session
        .partial_masking()
        .with_secrets_of(&left)
        .with_secrets_of(&right);
    let diff = PairedDiff::between(&left, &right, &masking, focus);
    if !diff.pairs.is_empty() {
        let sides = diff
            .pairs
            .iter()
            .flat_map(|pair| [(&left, &pair.left), (&right, &pair.right)]);
        let effective = sides.flat_map(|(side, name)| side.effective(&side.workspaces[name]));
        focus.require_matches(
            effective.map(|rivals| rivals.winner.variable),
            Setting::names(),
        )?;
    }
    Ok(diff)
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
