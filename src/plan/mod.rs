//! The one planner. Every write comes from comparing what is with what should be, so after any interruption the next
//! plan holds exactly what is left.

mod attachments;
mod consequences;
mod current;
mod desired;
mod draft;
mod effects;
mod fit;
pub(crate) mod intent;
mod migrated;
mod outcome;
mod policy;
mod sets;
mod settings;
mod simulate;
mod state;
mod step;
mod tags;
#[cfg(test)]
mod tests;
mod variables;
mod winners;

pub(crate) use current::{Current, PresentState};
pub(crate) use desired::{Desired, SourceState};
pub(crate) use draft::Draft;
pub use migrated::{Migrated, Row};
pub(crate) use policy::{Obstacles, Overwrites, Policy, Prune, SideEffects};
pub(crate) use step::{Action, Phase, StateCopy, StepKey, TargetState};
pub use step::{Effect, Plan, Step, ValueChange};

use crate::model::Target;
use policy::Planner;

pub(crate) fn plan(current: &Current, mut desired: Desired, policy: &Policy) -> Draft {
    let planner = Planner { current, policy };
    let mut draft = std::mem::take(&mut desired.remarks);
    planner.plan_projects(&desired.projects, &mut draft);
    for wanted in &mut desired.workspaces {
        let target = Target::Workspace(wanted.name.clone());
        let existing = current.organization.workspaces.get(&wanted.name);
        draft
            .prerequisites
            .insert(target.clone(), vec![target.clone()]);
        planner.fit_workspace(&target, wanted, &mut draft);
        planner.plan_state(&target, wanted, existing, &mut draft);
        planner.plan_settings(&target, wanted, existing, &mut draft);
        let stored = existing.map_or(&[][..], |existing| &existing.variables);
        planner.plan_variables(&target, &wanted.variables, stored, &mut draft);
        attachments::plan(&target, wanted, existing, &mut draft);
        state::require_for_runs(&target, wanted, existing, &mut draft);
    }
    for (target, source) in &desired.source_unlocks {
        state::plan_source_unlock(target, source, &mut draft);
    }
    planner.plan_sets(&desired, &mut draft);
    planner.check_outcome(&desired, &mut draft);
    let mut draft = draft.finish();
    consequences::warn(&mut draft);
    draft
}
