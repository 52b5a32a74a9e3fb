//! Finding the workspaces and sets that an edit is aimed at.

use std::collections::BTreeSet;

use crate::jobs::Session;
use crate::model::settings::Reference;
use crate::model::{Address, Organization, Part, Selection, Target, Workspace, glob_matches};
use crate::plan::Current;
use crate::plan::intent::{Edit, SetOperation};
use crate::remedy::Remedy;
use crate::server::{Absent, Client, Scan, Scanned, sets_unreadable};
use crate::text::did_you_mean;
use crate::{Code, Diagnostic, Error, Result};

/// Any number of workspaces and variable sets, in one organization.
#[derive(Clone, Debug, Default)]
pub struct Places {
    /// The workspaces. The last part may be a glob.
    pub workspaces: Option<Address>,
    /// The project that they must be in.
    pub project: Option<String>,
    /// Tags that they must all carry.
    pub tags: Vec<String>,
    /// Variable sets, by name, glob or ID.
    pub sets: Vec<String>,
    /// Whether to write only where the variable is stored already.
    pub where_defined: bool,
}

/// What to read of an organization for one edit.
pub(super) struct Reader {
    pub client: Client,
    organization: String,
    /// `None` if no workspace is chosen.
    selection: Option<Selection>,
    /// A write to a set can change the values of any workspace.
    writes_to_sets: bool,
    with_sets: bool,
    with_variables: bool,
    with_projects: bool,
    references: Vec<Reference>,
}

impl Reader {
    pub async fn new(session: &Session, places: &Places, edit: &Edit) -> Result<Self> {
        let address = places.workspaces.as_ref();
        let (organization, host) = (
            session.workdir.find_organization(address)?,
            session.workdir.find_host(address)?,
        );
        let is_narrowed = places.project.is_some() || !places.tags.is_empty();
        let name = address
            .map(|address| address.name.clone())
            .or(is_narrowed.then(|| "*".to_owned()));
        let writes_to_sets = !places.sets.is_empty() || matches!(edit, Edit::ManageSet(_));
        let mut reader = Self {
            client: session.servers.client(&host.value).await?,
            organization: organization.value,
            selection: name.map(|name| Selection {
                name,
                project: places.project.clone(),
                tags: places.tags.clone(),
            }),
            writes_to_sets,
            with_sets: session.sets || writes_to_sets,
            with_variables: true,
            with_projects: false,
            references: Vec::new(),
        };
        match edit {
            Edit::Configure(configure) => {
                let checked = configure.checked()?;
                (reader.with_projects, reader.references) =
                    (checked.concerns_projects(), checked.references());
                // Only a move changes what runs get.
                reader.with_variables = configure.name == "project";
                reader.with_sets &= reader.with_variables;
            }
            Edit::ManageSet(manage) => match &manage.operation {
                SetOperation::Create {
                    project: Some(_), ..
                } => reader.references.push(Reference::Project),
                SetOperation::Attach(projects) | SetOperation::Detach(projects)
                    if !projects.is_empty() =>
                {
                    reader.references.push(Reference::Project);
                }
                _ => {}
            },
            _ => {}
        }
        Ok(reader)
    }

    /// Reads the organization, and returns the chosen workspaces and sets with it.
    pub async fn read_and_choose(&self, set_names: &[String]) -> Result<(Current, Vec<Target>)> {
        let selection = match &self.selection {
            Some(selection) if !self.writes_to_sets => selection.clone(),
            _ => Selection::named("*"),
        };
        let mut current = self.read(selection, &|_| true).await?;
        let organization = &mut current.organization;

        let mut targets = BTreeSet::new();
        if let Some(selection) = &self.selection {
            // Nothing says that a workspace which cannot be read is not one of the chosen.
            let unreadable = organization.unreadable.iter();
            let chosen = unreadable.filter(|(name, _)| glob_matches(&selection.name, name));
            Error::collect(chosen.map(|(_, error)| Err::<(), _>(error.clone())))?;
            for workspace in organization
                .workspaces
                .values()
                .filter(|found| selection.matches(found))
            {
                targets.insert(Target::Workspace(workspace.name.clone()));
            }
            if targets.is_empty() {
                organization.selection = selection.clone();
                return Err(self
                    .client
                    .nothing_matches(organization, current.names)
                    .await);
            }
        }
        for sets in Error::collect(
            set_names
                .iter()
                .map(|name| matching_sets(organization, name)),
        )? {
            targets.extend(sets);
        }
        if self.writes_to_sets {
            current.bystanders = Some(Organization {
                unreadable: std::mem::take(&mut organization.unreadable),
                ..organization.without_contents()
            });
        }
        Ok((current, targets.into_iter().collect()))
    }

    /// Reads only what `targets` need. Fails if one of them is gone.
    pub async fn read_again(&self, targets: &[Target]) -> Result<Current> {
        let is_target = |workspace: &Workspace| {
            targets
                .binary_search(&Target::Workspace(workspace.name.clone()))
                .is_ok()
        };
        // A move takes a workspace out of the project that it was chosen by.
        let name = self
            .selection
            .as_ref()
            .map_or("*", |selection| &selection.name);
        let current = self.read(Selection::named(name), &is_target).await?;
        current.organization.require_complete()?;
        for target in targets {
            if !current.organization.holds(target) {
                return Err(
                    Diagnostic::error(Code::NotFound, format!("The {target} is gone")).into(),
                );
            }
        }
        Ok(current)
    }

    async fn read(
        &self,
        selection: Selection,
        wanted: &(dyn Fn(&Workspace) -> bool + Sync),
    ) -> Result<Current> {
        let (client, name) = (&self.client, &self.organization);
        let scan = Scan {
            wanted,
            with_variables: self.with_variables,
            ..Scan::of(
                selection,
                self.with_sets.then_some(Part::Sets).into_iter().collect(),
            )
        };
        let projects = async {
            if self.with_projects {
                client.auto_destroying_projects(name).await.optional()
            } else {
                Ok(None)
            }
        };
        let (scanned, auto_destroying_projects) =
            tokio::try_join!(client.read_workspaces(name, scan), projects)?;
        let Scanned {
            organization,
            mut names,
            has_every_winner,
        } = scanned;
        if !has_every_winner {
            return Err(sets_unreadable(
                &organization.location(&organization.selection.name),
            ));
        }
        client
            .load_names(name, self.references.clone(), &mut names)
            .await?;
        Ok(Current {
            names,
            auto_destroying_projects,
            ..Current::of(organization)
        })
    }
}

fn matching_sets(organization: &Organization, given: &str) -> Result<Vec<Target>> {
    let is_a_name = organization.sets.iter().any(|set| set.name.name == given);
    if is_a_name || !given.contains(['*', '?']) {
        return Ok(vec![Target::Set(
            organization.find_set(given)?.name.clone(),
        )]);
    }
    if !organization.server.lists_all_sets || !organization.server.may_read_all_sets {
        let summary =
            format!("The token may not see every variable set, so {given} could miss some");
        return Err(Diagnostic::error(Code::Unreadable, summary)
            .help("Use a token that may read them all, or name each set.")
            .into());
    }
    let matching = organization
        .sets
        .iter()
        .filter(|set| set.name.matches(given));
    let targets: Vec<_> = matching.map(|set| Target::Set(set.name.clone())).collect();
    // "All sets" is a fair thing to ask of an organization that has none.
    if targets.is_empty() && given != "*" {
        let summary = format!("No variable set in {} matches {given}", organization.name);
        return Err(Diagnostic::error(Code::NotFound, summary).into());
    }
    Ok(targets)
}

/// Those of `targets` that have what `edit` changes. Fails if none does.
pub(super) fn where_defined(
    edit: &Edit,
    targets: &[Target],
    organization: &Organization,
) -> Result<Vec<Target>> {
    let mut found = targets.to_vec();
    found.retain(|target| edit.is_defined_in(target, organization));
    if !found.is_empty() {
        return Ok(found);
    }
    let place = match targets {
        [only] => only.to_string(),
        _ => format!("any of the {} places that were chosen", targets.len()),
    };
    let Some(subject) = edit.subject() else {
        return Err(Diagnostic::error(
            Code::NotFound,
            format!("That setting has no value in {place}"),
        )
        .into());
    };
    let problem = Diagnostic::error(Code::NotFound, format!("There is no {subject} in {place}"));
    let stored = targets
        .iter()
        .flat_map(|target| organization.variables_in(target));
    Err(
        match stored.clone().find(|variable| variable.key == subject.key) {
            Some(namesake) => problem
                .help(format!("There is {}.", namesake.subject()))
                .remedy(Remedy::ChooseCategory),
            None => problem.help_if(did_you_mean(
                &subject.key,
                stored.map(|variable| variable.key.as_str()),
            )),
        }
        .into(),
    )
}
