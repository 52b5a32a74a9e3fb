//! Turning the rows of a list of sets into whole sets, with their variables and their scope.

use crate::model::{Capabilities, Names, Organization, Product, Variable};
use crate::remedy::Remedy;
use crate::server::sets::SetRow;
use crate::server::{Absent, Client, Owner};
use crate::{Code, Diagnostic, Error, Result};

/// The organization's list of sets.
pub(super) struct OrganizationSets {
    /// `None` if the server has no such list, or refuses it to the token.
    pub rows: Option<Vec<SetRow>>,
    /// The organization's `can-read-varsets`, where it has one.
    pub may_read_all: Option<bool>,
}

impl OrganizationSets {
    /// Whether a set is, or may turn out to be, tied to a project that `names` lacks.
    pub fn has_unnamed_project(&self, names: &Names) -> bool {
        self.rows.iter().flatten().any(|row| {
            let mut ids = row.set.projects.iter().chain(&row.set.name.project);
            row.lacks_scope && !row.has_no_projects || ids.any(|id| names.name(id).is_none())
        })
    }
}

impl Client {
    pub(super) async fn organization_sets(&self, name: &str) -> Result<OrganizationSets> {
        let rows = async { self.sets_of_organization(name).await.optional() };
        let (rows, may_read_all) = tokio::try_join!(rows, self.may_read_sets(name))?;
        Ok(OrganizationSets { rows, may_read_all })
    }

    /// Whether a token that gets the organization's list of sets gets all of it.
    pub(super) fn lists_all_sets_or_none(&self) -> bool {
        matches!(
            self.product(),
            Product::Otf | Product::Terrapod | Product::Terrence
        )
    }

    /// Completes `rows` and adds them to the organization, with names in place of IDs.
    pub(super) async fn adopt_sets(
        &self,
        organization: &mut Organization,
        names: &Names,
        rows: Vec<SetRow>,
    ) -> Result<()> {
        let product = Capabilities::of(self.product());
        let completions: Vec<_> = rows.into_iter().map(|row| self.complete_set(row)).collect();
        for row in Error::collect(
            self.observer()
                .track("Reading variable sets", completions)
                .await,
        )? {
            organization.server.priority_sets = product.priority_sets && row.reports_priority;
            organization.server.project_sets = product.project_sets && row.reports_owner;
            // HashiCorp's variables had versions before its sets had priority.
            if row.reports_priority
                && row
                    .set
                    .variables
                    .iter()
                    .any(|variable| variable.version.is_none())
            {
                self.rule_out_hashicorp();
            }

            let mut set = row.set;
            set.name.project = set.name.project.map(|id| names.name_or_id(&id));
            set.projects = set.projects.iter().map(|id| names.name_or_id(id)).collect();
            let all = set.workspaces.len();
            let attached = set.workspaces.iter().filter_map(|id| names.name(id));
            set.workspaces = attached
                .filter(|name| organization.workspaces.contains_key(*name))
                .map(str::to_owned)
                .collect();
            set.other_workspaces = all - set.workspaces.len();
            organization.sets.push(set);
        }
        Ok(())
    }

    async fn complete_set(&self, mut row: SetRow) -> Result<SetRow> {
        let variables = async {
            if row.lacks_variables {
                self.set_variables(&row).await.map(Some)
            } else {
                Ok(None)
            }
        };
        let scope = async {
            if row.lacks_scope {
                self.scope_of_set(&row.set.id).await
            } else {
                Ok(None)
            }
        };
        let (variables, scope) = tokio::try_join!(variables, scope)?;
        if let Some(variables) = variables {
            row.set.variables = variables.into();
        }
        if let Some(scope) = scope {
            (row.set.workspaces, row.set.projects) = (scope.workspaces, scope.projects);
        } else if row.lacks_scope && row.listed_for.is_none() {
            let summary = format!(
                "The server does not say what {} is attached to",
                row.set.name
            );
            let problem = Diagnostic::error(Code::Unreadable, summary)
                .help("Use a token that may read that set.");
            return Err(problem.remedy(Remedy::GoWithoutSets).into());
        }
        Ok(row)
    }

    /// A token that may not open the set itself may still read it through a workspace.
    async fn set_variables(&self, row: &SetRow) -> Result<Vec<Variable>> {
        let mut variables = self.variables(Owner::Set(&row.set.id)).await.optional()?;
        if let (None, Some(workspace)) = (&variables, &row.listed_for) {
            let path = [
                "workspaces",
                workspace,
                "varsets",
                &row.set.id,
                "relationships",
                "vars",
            ];
            variables = self.variables_at(&path).await.optional()?;
        }
        let summary = || format!("The variables of {} cannot be read", row.set.name);
        variables.ok_or_else(|| Diagnostic::error(Code::Unreadable, summary()).into())
    }
}
