//! The one job behind every write: plan, have the plan confirmed, write, and plan again to see what is left.

mod applied;
mod execute;
mod locks;
mod state;
mod state_source;
mod stop;

use std::collections::BTreeSet;

use tokio::sync::watch;

pub use applied::Applied;
use execute::Executor;
pub(super) use state::StateMover;
pub(super) use state_source::StateSource;
pub(super) use stop::Stop;

use crate::model::{Part, Selection, Target, Workspace};
use crate::plan::intent::Round;
use crate::plan::{self, Current, Desired, Draft, Phase, Plan, Policy, SideEffects, Step, StepKey};
use crate::server::{Client, Scan};
use crate::{Code, Diagnostic, Result};

/// What a command wants, and how to read whatever its plan depends on.
pub(super) trait Goal {
    /// What is read besides the organization that is written to.
    type Facts;

    fn client(&self) -> &Client;

    fn mover(&self) -> Option<&StateMover> {
        None
    }

    fn policy(&self) -> Policy<'_>;

    fn desired<'a>(
        &'a self,
        reading: &'a Reading<Self::Facts>,
        policy: &Policy,
        round: Round,
    ) -> Result<Desired<'a>>;

    async fn read_again(&self, earlier: &Self::Facts) -> Result<Reading<Self::Facts>>;

    /// With how many writes still to go [`Goal::refresh`] should start, so that both end together.
    fn head_start(&self, _: &Self::Facts) -> usize {
        0
    }

    /// Reads again whatever is too slow for [`Goal::read_again`]. `None` if there is no such thing.
    async fn refresh(&self, _: &Self::Facts) -> Result<Option<Self::Facts>> {
        Ok(None)
    }
}

/// Everything that a plan is made from, at one moment.
pub(super) struct Reading<F> {
    pub current: Current,
    pub facts: F,
}

/// A plan that has been checked. Nothing has been written yet.
pub(super) struct Prepared<G: Goal> {
    pub goal: G,
    pub reading: Reading<G::Facts>,
    pub draft: Draft,
}

pub(super) struct Written<F> {
    pub applied: Applied,
    /// The plan that is still called for, and what it was made from.
    pub remaining: Result<(Draft, F)>,
}

impl<F> Written<F> {
    /// The record of the writes, in which whatever the last plan still asks for counts as failed.
    pub fn into_applied(self) -> Applied {
        let mut applied = self.applied;
        let remaining = self
            .remaining
            .and_then(|(draft, _)| Ok((draft.plan.checked()?, draft.outstanding)));
        match remaining {
            Ok((plan, outstanding)) => {
                applied.add_unplanned(plan);
                applied.outstanding = outstanding
                    .into_iter()
                    .map(|(_, problem)| problem.outside_a_migration())
                    .collect();
            }
            Err(error) => applied.unverified = Some(error),
        }
        applied
    }
}

/// `written` are the steps that this run has tried.
fn draft<G: Goal>(
    goal: &G,
    reading: &Reading<G::Facts>,
    written: BTreeSet<(Target, StepKey)>,
) -> Result<Draft> {
    let round = if written.is_empty() {
        Round::Writing
    } else {
        Round::Proving
    };
    let policy = Policy {
        written,
        ..goal.policy()
    };
    Ok(plan::plan(
        &reading.current,
        goal.desired(reading, &policy, round)?,
        &policy,
    ))
}

/// Reads the organization's other workspaces only if the plan could touch them.
async fn checked_draft<G: Goal>(goal: &G, reading: &mut Reading<G::Facts>) -> Result<Draft> {
    let mut planned = draft(goal, reading, BTreeSet::new())?;
    if planned.may_have_side_effects() && reading.current.bystanders.is_none() {
        let organization = &reading.current.organization;
        let own: BTreeSet<_> = organization
            .workspaces
            .values()
            .map(|workspace| &workspace.id)
            .collect();
        let is_bystander = |workspace: &Workspace| !own.contains(&workspace.id);
        let scan = Scan {
            wanted: &is_bystander,
            ..Scan::of(Selection::named("*"), [Part::Sets].into())
        };
        match goal
            .client()
            .read_workspaces(&organization.name, scan)
            .await
        {
            Ok(scanned) => {
                reading.current.bystanders = Some(scanned.organization);
                planned = draft(goal, reading, BTreeSet::new())?;
            }
            Err(error) if goal.policy().side_effects == SideEffects::Intended => {
                let warning = Diagnostic::warning(
                    Code::Unreadable,
                    "Cannot tell which workspaces get another value",
                );
                planned.plan.notes.push(warning.detail(error.brief()));
            }
            Err(error) => return Err(error),
        }
    }
    Ok(Draft {
        plan: planned.plan.checked()?,
        ..planned
    })
}

impl<G: Goal> Prepared<G> {
    /// Fails with every problem that can be known before the first write.
    pub async fn new(goal: G, mut reading: Reading<G::Facts>) -> Result<Self> {
        let draft = checked_draft(&goal, &mut reading).await?;
        Ok(Self {
            goal,
            reading,
            draft,
        })
    }

    /// For when the goal has changed.
    pub async fn plan_again(&mut self) -> Result<()> {
        self.draft = checked_draft(&self.goal, &mut self.reading).await?;
        Ok(())
    }

    /// What will not be as it should even after the plan.
    pub fn outstanding(&self) -> Vec<Diagnostic> {
        self.draft
            .outstanding
            .iter()
            .map(|(_, problem)| problem.clone().outside_a_migration())
            .collect()
    }

    /// The host and the organization.
    pub fn place(&self) -> String {
        let organization = &self.reading.current.organization;
        format!("{}/{}", organization.host, organization.name)
    }

    /// Reads again, and returns the new plan if it is another one.
    pub async fn changed(&self) -> Result<Option<Plan>> {
        let mut reading = self.goal.read_again(&self.reading.facts).await?;
        let fresh = checked_draft(&self.goal, &mut reading).await?.plan;
        Ok((fresh.steps != self.draft.plan.steps).then_some(fresh))
    }

    /// Steps that can start a run come last, and only where the rest has been read back and found complete.
    pub async fn apply(self, stop: Stop<'_>) -> Written<G::Facts> {
        let Self {
            goal,
            reading,
            draft,
        } = self;
        let mut applied = Applied::default();
        if draft.plan.steps.is_empty() {
            return Written {
                applied,
                remaining: Ok((draft, reading.facts)),
            };
        }
        let goes_live = |step: &Step| step.action.phase() == Phase::GoLive;
        let (going_live, building): (Vec<_>, Vec<_>) =
            draft.plan.steps.into_iter().partition(goes_live);
        let approved: BTreeSet<_> = going_live.iter().map(Step::key).collect();

        let remaining = async {
            let (mut draft, mut reading) =
                write(&goal, building, &reading, &stop, &mut applied).await?;
            let failed = applied.failed.iter().map(|(step, _)| step);
            let left = draft.plan.steps.iter().filter(|step| !goes_live(step));
            let unfinished = failed.chain(left).map(|step| step.target.clone()).collect();
            draft.hold_back(&unfinished);

            let ready: Vec<_> = draft
                .plan
                .steps
                .iter()
                .filter(|step| approved.contains(&step.key()))
                .cloned()
                .collect();
            if !ready.is_empty() {
                (draft, reading) = write(&goal, ready, &reading, &stop, &mut applied).await?;
                draft.hold_back(&unfinished);
            }
            Ok((draft, reading.facts))
        }
        .await;
        Written { applied, remaining }
    }
}

/// Runs `steps`, adds how they fared to `record`, and plans anew from what the organization has become.
async fn write<G: Goal>(
    goal: &G,
    steps: Vec<Step>,
    reading: &Reading<G::Facts>,
    stop: &Stop<'_>,
    record: &mut Applied,
) -> Result<(Draft, Reading<G::Facts>)> {
    let executor = Executor {
        client: goal.client(),
        organization: &reading.current.organization.name,
        names: reading.current.names.clone().into(),
        stop: stop.clone(),
        mover: goal.mover(),
    };
    let earlier = record
        .done
        .iter()
        .chain(record.failed.iter().map(|(step, _)| step));
    let written = earlier.chain(&steps).map(Step::key).collect();
    let is_first_round = record.done.is_empty() && record.failed.is_empty();
    let (left, mut watcher) = watch::channel(steps.len());
    let refreshing = async {
        if !is_first_round {
            return Ok(None);
        }
        let head_start = goal.head_start(&reading.facts);
        let _never_closed = watcher.wait_for(|left| *left <= head_start).await.is_ok();
        stop.check()?;
        stop.limit(goal.refresh(&reading.facts)).await
    };
    let (mut applied, refreshed) = tokio::join!(executor.run(steps, &left), refreshing);
    let next = async {
        stop.check()?;
        let refreshed = refreshed?;
        let reading = stop
            .limit(goal.read_again(refreshed.as_ref().unwrap_or(&reading.facts)))
            .await?;
        Ok((draft(goal, &reading, written)?, reading))
    }
    .await;
    if let Ok((remaining, _)) = &next {
        applied.verify(&remaining.plan);
    }
    record.done.extend(applied.done);
    record.failed.extend(applied.failed);
    next
}
