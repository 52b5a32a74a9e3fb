//! Planning state and locks.

use super::desired::{DesiredState, DesiredWorkspace, SourceLock, SourceState};
use super::draft::Draft;
use super::policy::Planner;
use super::step::{Action, Phase, StateCopy, TargetState};
use crate::model::{Lock, StateIdentity, Target, Workspace};
use crate::remedy::Remedy;
use crate::{Code, Diagnostic};

impl Planner<'_> {
    pub(super) fn plan_state(
        &self,
        target: &Target,
        wanted: &DesiredWorkspace,
        existing: Option<&Workspace>,
        draft: &mut Draft,
    ) {
        if let Some(source) = &wanted.source_lock {
            plan_source_lock(target, source, draft);
        }
        let copy = match &wanted.state {
            DesiredState::Copy(source) => self.copy(source, existing),
            DesiredState::Unsaid | DesiredState::Elsewhere => Ok(None),
        };
        match copy {
            Ok(Some(copy)) => draft.plan.add(target, Action::CopyState(copy), Vec::new()),
            // Only a migration has an original, and only a migration may find its own lock.
            Ok(None)
                if wanted.original.is_some()
                    && existing.is_some_and(|existing| existing.lock == Some(Lock::Copying)) =>
            {
                let has_state = matches!(wanted.state, DesiredState::Copy(_));
                draft
                    .plan
                    .add(target, Action::ReleaseLock { has_state }, Vec::new());
            }
            Ok(None) => {}
            Err(problem) => {
                draft.incomplete.insert(target.clone());
                draft.note(target, *problem);
            }
        }
    }

    /// `None` if the target has the source's state already.
    fn copy(
        &self,
        source: &SourceState,
        existing: Option<&Workspace>,
    ) -> Result<Option<StateCopy>, Box<Diagnostic>> {
        let present = existing.and_then(|existing| self.current.states.get(&existing.name));
        if let (Some(theirs), Some(ours)) = (
            &source.identity,
            present.and_then(|present| present.identity.as_ref()),
        ) {
            if ours == theirs {
                return Ok(None);
            }
            if let Some(objection) = objection(ours, theirs) {
                let problem =
                    Diagnostic::error(Code::Conflict, format!("The target's state {objection}"));
                return Err(problem
                    .help("It is not overwritten. Choose another target.")
                    .remedy(Remedy::GoWithoutState)
                    .into());
            }
        }
        let lock = existing.and_then(|existing| existing.lock.as_ref());
        if let Some(lock) = lock.filter(|lock| **lock != Lock::Copying) {
            let problem = Diagnostic::error(
                Code::Conflict,
                format!("The target is {lock}, so its state cannot be written"),
            );
            return Err(problem
                .help("Wait for the run to end, or unlock it.")
                .into());
        }
        let over = match (existing, present) {
            (None, _) => TargetState::NewWorkspace,
            (Some(_), None) => TargetState::Empty,
            (Some(_), Some(present)) => TargetState::Version(present.version_id.clone()),
        };
        Ok(Some(StateCopy {
            source_id: source.workspace_id.clone(),
            source_name: source.workspace_name.clone(),
            serial: source.serial,
            over,
            holds_lock: lock.is_some(),
        }))
    }
}

/// Why the target's state cannot be an earlier version of the source's.
fn objection(ours: &StateIdentity, theirs: &StateIdentity) -> Option<String> {
    if ours.lineage != theirs.lineage {
        Some("has another lineage than the source's".to_owned())
    } else if ours.serial >= theirs.serial {
        Some(format!(
            "has serial {}, and the source's only {}",
            ours.serial, theirs.serial
        ))
    } else {
        None
    }
}

fn plan_source_lock(target: &Target, source: &SourceLock, draft: &mut Draft) {
    let (id, name) = (source.workspace_id.clone(), source.workspace_name.clone());
    match &source.present {
        None => draft
            .plan
            .add(target, Action::LockSource { id, name }, Vec::new()),
        Some(Lock::Frozen) => {}
        // It may well be an earlier run's, and it serves the purpose whoever's it is.
        Some(lock @ Lock::Unexplained) => {
            draft.note(
                target,
                Diagnostic::note(
                    Code::Conflict,
                    format!("The source is {lock}. That lock is left as it is"),
                ),
            );
        }
        Some(lock) => {
            let problem = Diagnostic::error(Code::Conflict, format!("The source {name} is {lock}"));
            draft.plan.notes.push(
                problem
                    .help("Wait for the run to end.")
                    .remedy(Remedy::LeaveSourceUnlocked),
            );
        }
    }
}

pub(super) fn plan_source_unlock(target: &Target, source: &SourceLock, draft: &mut Draft) {
    let (id, name) = (source.workspace_id.clone(), source.workspace_name.clone());
    match &source.present {
        None => {}
        Some(Lock::Frozen) => draft
            .plan
            .add(target, Action::UnlockSource { id, name }, Vec::new()),
        Some(lock) => {
            let problem = Diagnostic::outstanding(format!("The source {name} is {lock}"));
            draft.leave_outstanding(
                target,
                problem.help(
                    "Nothing shows that a migration locked it. If one did, unlock it by hand.",
                ),
            );
        }
    }
}

/// A first run without its state would try to create every resource again. Call it once `target`'s steps are the last.
pub(super) fn require_for_runs(
    target: &Target,
    wanted: &DesiredWorkspace,
    existing: Option<&Workspace>,
    draft: &mut Draft,
) {
    let mut own_steps = draft
        .plan
        .steps
        .iter()
        .rev()
        .take_while(|step| step.target == *target);
    if matches!(wanted.state, DesiredState::Elsewhere)
        && existing.is_none_or(|existing| !existing.claims_state)
        && own_steps.any(|step| step.action.phase() == Phase::GoLive)
    {
        let problem = Diagnostic::outstanding("It has no state, and this migration brings none");
        draft.leave_outstanding(
            target,
            problem
                .help("Put its state in place.")
                .remedy(Remedy::GoWithoutState),
        );
        draft.incomplete.insert(target.clone());
    }
}
