//! Creating, changing, attaching, detaching and deleting a variable set.

use std::collections::BTreeSet;

use crate::model::{SetName, Target, VariableSet};
use crate::plan::current::Current;
use crate::plan::desired::{Desired, DesiredSet, Removal};
use crate::text::listed;
use crate::{Code, Diagnostic, Error, Result};

/// Something to do to one variable set.
#[derive(Clone, Debug)]
pub struct ManageSet {
    /// Its name, `PROJECT/NAME` or its ID.
    pub name: String,
    /// What to do.
    pub operation: SetOperation,
}

/// What a [`ManageSet`] does.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum SetOperation {
    /// Create it, empty and unattached.
    Create {
        /// The project that is to own it. `None` is the organization.
        project: Option<String>,
        /// Its attributes.
        attributes: SetAttributes,
    },
    /// Change its attributes.
    Update(SetAttributes),
    /// Attach it to these projects, and to the destination's workspaces.
    Attach(Vec<String>),
    /// Detach it from these projects, and from the destination's workspaces.
    Detach(Vec<String>),
    /// Delete it.
    Delete {
        /// Whether to do so although it holds secrets or is in use.
        force: bool,
    },
}

/// A set's own attributes. Whatever is `None` stays as it is.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct SetAttributes {
    /// Its description.
    pub description: Option<String>,
    /// Whether it applies to every workspace.
    pub global: Option<bool>,
    /// Whether its values beat a workspace's own.
    pub priority: Option<bool>,
}

impl SetAttributes {
    fn applied_to(&self, base: &VariableSet) -> VariableSet {
        VariableSet {
            name: base.name.clone(),
            description: self.description.clone().unwrap_or(base.description.clone()),
            global: self.global.unwrap_or(base.global),
            priority: self.priority.unwrap_or(base.priority),
            ..VariableSet::default()
        }
    }
}

impl ManageSet {
    /// `targets` are the destination's workspaces.
    pub(super) fn desired(
        &self,
        targets: &[Target],
        current: &Current,
    ) -> Result<Desired<'static>> {
        let mut desired = Desired::default();
        let found = current.organization.find_set(&self.name);

        let wanted = match (&self.operation, found) {
            (
                SetOperation::Create {
                    project,
                    attributes,
                },
                _,
            ) => self.create(project.as_deref(), attributes, current)?,
            (SetOperation::Delete { .. }, Err(error)) if error.code() == Code::NotFound => {
                desired
                    .remarks
                    .plan
                    .notes
                    .extend(error.map(Diagnostic::into_warning));
                return Ok(desired);
            }
            (_, Err(error)) => return Err(error),
            (SetOperation::Delete { force }, Ok(set)) => DesiredSet {
                removal: Some(if *force {
                    Removal::Forced
                } else {
                    Removal::IfUnused
                }),
                ..DesiredSet::named(&set.name)
            },
            (SetOperation::Update(attributes), Ok(set)) => {
                DesiredSet::defined_as(attributes.applied_to(set))
            }
            (SetOperation::Attach(projects), Ok(set)) => {
                let scope = scope(set, projects, targets, current)?;
                require_within_owner(&scope, current)?;
                DesiredSet::defined_as(scope)
            }
            (SetOperation::Detach(projects), Ok(set)) => {
                let scope = scope(set, projects, targets, current)?;
                let target = Target::Set(set.name.clone());
                if let Some(problem) = reached_through_projects(set, &scope, current) {
                    desired.remarks.leave_outstanding(&target, problem);
                }
                desired
                    .remarks
                    .plan
                    .notes
                    .extend(attached_directly(set, &scope, current));
                DesiredSet {
                    detached_projects: scope.projects,
                    detached_workspaces: scope.workspaces,
                    ..DesiredSet::named(&set.name)
                }
            }
        };
        desired.sets.push(wanted);
        Ok(desired)
    }

    fn create(
        &self,
        project: Option<&str>,
        attributes: &SetAttributes,
        current: &Current,
    ) -> Result<DesiredSet> {
        let project = project
            .map(|name| current.require_project(name))
            .transpose()?;
        if project.is_some() && !current.server().project_sets {
            return Err(Diagnostic::error(
                Code::Unsupported,
                "On this server a project cannot own a set",
            )
            .into());
        }
        let name = SetName {
            name: self.name.clone(),
            project,
        };
        let wanted = attributes.applied_to(&VariableSet {
            name,
            ..VariableSet::default()
        });
        // One that is just as it was asked for may be an earlier run's.
        match current.find_set(&wanted.name) {
            Some(present) if !present.attribute_changes(&wanted).is_empty() => {
                let summary = format!("The {} exists already, with other attributes", present.name);
                Err(Diagnostic::error(Code::Conflict, summary)
                    .help("Update it instead.")
                    .into())
            }
            _ => Ok(DesiredSet::defined_as(wanted)),
        }
    }
}

/// `set`, with only these projects and workspaces as its attachments.
fn scope(
    set: &VariableSet,
    projects: &[String],
    targets: &[Target],
    current: &Current,
) -> Result<VariableSet> {
    if set.global {
        let summary = format!(
            "The {} is global, so it applies to every workspace",
            set.name
        );
        return Err(Diagnostic::error(Code::Conflict, summary)
            .help("To choose where it applies, first update it so that it is not global.")
            .into());
    }
    let mut scope = SetAttributes::default().applied_to(set);
    scope.projects.extend(Error::collect(
        projects.iter().map(|name| current.require_project(name)),
    )?);
    for target in targets {
        if let Target::Workspace(name) = target {
            scope.workspaces.insert(name.clone());
        }
    }
    Ok(scope)
}

fn require_within_owner(scope: &VariableSet, current: &Current) -> Result<()> {
    let Some(owner) = &scope.name.project else {
        return Ok(());
    };
    let is_outside = |name: &&String| {
        let workspace = current.organization.workspaces.get(*name);
        workspace.is_some_and(|workspace| !workspace.is_in_project(owner))
    };
    let other_projects = scope.projects.iter().filter(|project| *project != owner);
    let outside: Vec<_> = other_projects
        .chain(scope.workspaces.iter().filter(is_outside))
        .collect();
    if outside.is_empty() {
        return Ok(());
    }
    Err(Diagnostic::error(
        Code::Conflict,
        format!("The {} applies only inside that project", scope.name),
    )
    .detail(format!("These are outside it: {}", listed(outside)))
    .into())
}

/// A warning for the workspaces of a detached project that keep the set.
fn attached_directly(
    set: &VariableSet,
    detached: &VariableSet,
    current: &Current,
) -> Option<Diagnostic> {
    let is_in_one = |name: &&String| {
        let workspace = current.organization.workspaces.get(*name);
        workspace.is_some_and(|found| {
            detached
                .projects
                .iter()
                .any(|project| found.is_in_project(project))
        })
    };
    let names = listed(
        set.workspaces
            .difference(&detached.workspaces)
            .filter(is_in_one),
    );
    let summary = format!(
        "These keep the {}, since it is attached to them too: {names}",
        set.name
    );
    (!names.is_empty()).then(|| Diagnostic::warning(Code::Overridden, summary))
}

/// The workspaces that get the set through their project, however they are detached.
fn reached_through_projects(
    set: &VariableSet,
    detached: &VariableSet,
    current: &Current,
) -> Option<Diagnostic> {
    let projects: BTreeSet<_> = set.projects.difference(&detached.projects).collect();
    let is_reached = |name: &&String| {
        let project = current
            .organization
            .workspaces
            .get(*name)
            .and_then(|found| found.project.as_ref());
        project.is_some_and(|project| projects.contains(project))
    };
    let names = listed(detached.workspaces.iter().filter(is_reached));
    let summary = format!(
        "These still get the {} through their project: {names}",
        set.name
    );
    (!names.is_empty())
        .then(|| Diagnostic::outstanding(summary).help("Detach it from the project."))
}
