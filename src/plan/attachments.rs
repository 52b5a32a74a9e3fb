//! Planning a workspace's team access, state consumers, run triggers and notifications.

use std::collections::BTreeMap;

use super::desired::DesiredWorkspace;
use super::draft::Draft;
use super::step::Action;
use crate::diff::{Change, ChangeKind};
use crate::model::{Notification, Target, Workspace};
use crate::remedy::Remedy;
use crate::{Code, Diagnostic};

pub(super) fn plan(
    target: &Target,
    wanted: &DesiredWorkspace,
    existing: Option<&Workspace>,
    draft: &mut Draft,
) {
    let nothing = Workspace::default();
    let existing = existing.unwrap_or(&nothing);
    for (team, access) in &wanted.access {
        let present = existing.access.get(team);
        if present != Some(access) {
            let changes = Change::between("access", present.unwrap_or(&BTreeMap::new()), access);
            let grant = Action::Grant {
                team: team.clone(),
                access: access.clone(),
                is_new: present.is_none(),
            };
            draft.plan.add(target, grant, changes);
        }
    }
    let consumers = &wanted.consumers - &existing.consumers;
    if !consumers.is_empty() {
        let changes = Change::among("consumers", &Default::default(), &consumers);
        draft
            .plan
            .add(target, Action::AddConsumers(consumers), changes);
    }
    for source in wanted.triggers.difference(&existing.triggers) {
        draft
            .plan
            .add(target, Action::AddTrigger(source.clone()), Vec::new());
    }
    for (name, notification) in &wanted.notifications {
        plan_notification(
            target,
            name,
            notification,
            existing.notifications.get(name),
            draft,
        );
    }
}

fn plan_notification(
    target: &Target,
    name: &str,
    wanted: &Notification,
    present: Option<&Notification>,
    draft: &mut Draft,
) {
    let subject = format!("notification \"{name}\"");
    let kind = wanted
        .attributes
        .get("destination-type")
        .and_then(|kind| kind.as_str());
    if kind != Some("email") && !wanted.attributes.contains_key("url") {
        let problem = Diagnostic::outstanding(format!("The URL of {subject} cannot be read"))
            .help("Make it by hand.");
        return draft.leave_outstanding(target, problem.remedy(Remedy::Skip("notifications")));
    }
    let mut notification = Notification {
        id: present
            .map(|present| present.id.clone())
            .unwrap_or_default(),
        ..wanted.clone()
    };
    // Enabling one calls its URL, and a receiver that checks signatures refuses. Nothing shows whether it has a token.
    let is_enabled = |notification: &Notification| {
        notification
            .attributes
            .get("enabled")
            .is_some_and(|flag| *flag == true)
    };
    if kind == Some("generic") && is_enabled(wanted) && !present.is_some_and(is_enabled) {
        notification
            .attributes
            .insert("enabled".into(), false.into());
        let note = Diagnostic::note(
            Code::NotMigrated,
            format!("The {subject} is disabled, since any signing token stays behind"),
        );
        draft.note(
            target,
            note.help("Give it its token on the target, if it has one, and enable it there."),
        );
    }
    if present.is_some_and(|present| present.attributes == notification.attributes) {
        return;
    }
    if wanted.has_users {
        draft.stays_behind(
            target,
            format!("The members that {subject} is sent to stay behind"),
        );
    }
    let change = Change::masked(
        &subject,
        if present.is_some() {
            ChangeKind::Changed
        } else {
            ChangeKind::Added
        },
    );
    draft.plan.add(
        target,
        Action::Notify {
            name: name.to_owned(),
            notification,
        },
        vec![change],
    );
}
