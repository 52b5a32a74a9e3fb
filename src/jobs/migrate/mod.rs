//! Migrating workspaces, or restoring a snapshot.

mod conclusion;
mod goal;
mod pairing;
mod reading;
mod source;
mod template;

use goal::MigrationGoal;

use super::secrets::{SecretSource, ask_until_valid};
use super::write::Goal;
use crate::format::map::NameMap;
use crate::model::{Assignment, Origin};
pub(super) use template::write_template;

use super::Session;
use super::survey::{Survey, SurveySource};
use super::write::{Prepared, Stop};
use crate::hcl::Budget;
use crate::model::Address;
use crate::plan::intent::Choices;
use crate::plan::{Migrated, Plan};
use crate::{Diagnostic, Result, Value};

/// What to migrate, where to, and how.
#[derive(Clone, Debug)]
pub struct Migration {
    /// Workspaces on a server, or a snapshot to restore.
    pub source: Survey,
    /// A `*` in it stands for what `*` matched in the source.
    pub target: Address,
    /// The target's names for workspaces, projects, pools, teams, keys and connections.
    pub map: NameMap,
    /// The values of secrets.
    pub secrets: Vec<SecretSource>,
    /// What may and may not be done.
    pub choices: Choices,
}

impl Migration {
    /// One with no map, no secrets, and the default choices.
    pub fn new(source: SurveySource, target: Address) -> Self {
        Self {
            source: Survey::of(source),
            target,
            map: NameMap::default(),
            secrets: Vec::new(),
            choices: Choices::default(),
        }
    }
}

/// A migration that has been planned and checked. Nothing has been written yet.
pub struct PreparedMigration(Prepared<MigrationGoal>);

pub(super) async fn prepare_migration(
    session: &Session,
    migration: Migration,
) -> Result<PreparedMigration> {
    let (goal, reading) = MigrationGoal::start(session, migration).await?;
    Prepared::new(goal, reading).await.map(PreparedMigration)
}

impl PreparedMigration {
    /// What would be written, and what stays behind.
    pub fn plan(&self) -> &Plan {
        &self.0.draft.plan
    }

    /// What will not match the source even after the plan, such as secrets that nobody has supplied.
    pub fn outstanding(&self) -> impl Iterator<Item = &Diagnostic> {
        self.0
            .draft
            .outstanding
            .iter()
            .map(|(_, diagnostic)| diagnostic)
    }

    /// The target's host and organization.
    pub fn place(&self) -> String {
        self.0.place()
    }

    /// Asks for each missing secret, by name, and plans again. An answer of `None` leaves it missing.
    pub async fn ask_for_secrets(
        &mut self,
        ask: impl Fn(&str) -> Result<Option<String>>,
    ) -> Result<()> {
        for (holder, secret) in &self.0.draft.missing {
            let read = |text: &str| {
                if !secret.is_expression() {
                    return Ok(Value::String(text.to_owned()));
                }
                let invalid = Diagnostic::invalid_expression(secret.subject());
                Budget::default()
                    .evaluate(text)
                    .map_err(|fault| fault.explain(invalid, text).into())
            };
            let question = || ask(&format!("{} in {holder}", secret.subject()));
            if let Some(value) = ask_until_valid(self.0.goal.client().observer(), question, read)? {
                self.0.goal.secrets.add(
                    holder,
                    secret.subject(),
                    Assignment::new(value, Origin::User),
                );
            }
        }
        self.0.plan_again().await
    }

    /// Reads again, and returns the new plan if it is another one.
    pub async fn changed(&self) -> Result<Option<Plan>> {
        self.0.changed().await
    }

    /// Writes, and proves the result. Once `stop` completes, it releases its locks and returns.
    pub async fn apply(self, stop: impl Future<Output = ()> + Send) -> Migrated {
        let planned = self
            .0
            .reading
            .facts
            .source
            .pairs
            .values()
            .cloned()
            .collect();
        conclusion::conclude(planned, self.0.apply(Stop::when(stop)).await)
    }
}
