//! Settings that do more than change: they can start a run, or schedule a destroy.

use super::draft::Draft;
use super::step::{Action, Step};
use crate::{Code, Diagnostic};

/// What turning each of these on sets going.
const SWITCHES: [(&str, &str); 4] = [
    (
        "assessments-enabled",
        "the server will start health assessments by itself",
    ),
    ("auto-apply", "a run will be applied without confirmation"),
    (
        "auto-apply-run-trigger",
        "a triggered run will be applied without confirmation",
    ),
    ("queue-all-runs", "a push can start a run, even the first"),
];

pub(super) fn warn(draft: &mut Draft) {
    let mut warnings = Vec::new();
    for Step { target, action, .. } in &draft.plan.steps {
        let mut warn = |summary: String| {
            warnings.push(Diagnostic::warning(Code::SideEffect, summary).source(target));
        };
        match action {
            Action::ConnectRepository(_) => {
                warn("Connecting or changing a repository can start a run".to_owned())
            }
            Action::ScheduleDestroy(settings) => {
                let schedule = ["auto-destroy-at", "auto-destroy-activity-duration"]
                    .map(|name| settings.get(name).as_str());
                match schedule {
                    [Some(date), _] => warn(format!("This schedules a destroy run for {date}")),
                    [_, Some(idle)] => warn(format!(
                        "This schedules a destroy run after {idle} without activity"
                    )),
                    [None, None] => {}
                }
            }
            Action::Configure(configuration) => {
                for (name, consequence) in SWITCHES {
                    if *configuration.settings.get(name) == true {
                        warn(format!("With {name} on, {consequence}"));
                    }
                }
            }
            _ => {}
        }
    }
    draft.plan.notes.extend(warnings);
}
