//! Planning what is in a workspace: variables, access, consumers, triggers and notifications.

use std::collections::BTreeMap;

use super::{Draft, Inputs, Kind};
use crate::diff::{Change, ChangeKind};
use crate::format::secrets::Holder;
use crate::model::{Category, Notification, Target, Unstorable, Variable, Workspace};
use crate::plan::step::Action;
use crate::text::listed;
use crate::{Code, Diagnostic};

impl Inputs<'_> {
    pub(super) fn plan_contents(
        &self,
        target: &Target,
        source: &Workspace,
        wanted: &Workspace,
        existing: Option<&Workspace>,
        draft: &mut Draft,
    ) {
        let nothing = Workspace::default();
        let existing = existing.unwrap_or(&nothing);
        draft.prerequisites.entry(target.clone()).or_default().push(target.clone());
        if self.choices.moves(Kind::Variables) {
            let holders: BTreeMap<_, _> = self
                .stored_variables(source)
                .into_iter()
                .map(|(holder, variable)| (variable.identity(), holder))
                .collect();
            self.plan_variables(
                target,
                &wanted.variables,
                &existing.variables,
                |variable| holders[&variable.identity()].clone(),
                draft,
            );
        }

        for (team, access) in wanted.access.iter().filter(|(team, access)| existing.access.get(*team) != Some(access)) {
            let (present, summary) = (existing.access.get(team), format!("grant access to team \"{team}\""));
            let changes = Change::between("access", present.unwrap_or(&BTreeMap::new()), access);
            draft.plan.add(
                target,
                summary,
                Action::Grant { team: team.clone(), access: access.clone(), is_new: present.is_none() },
                changes,
            );
        }
        let extra_tags = (existing.tags.difference(&wanted.tags))
            .chain(existing.tag_bindings.keys().filter(|key| !wanted.tag_bindings.contains_key(*key)));
        let extras = (extra_tags.filter(|_| self.choices.moves(Kind::Tags)).map(|tag| format!("tag {tag}")))
            .chain(
                existing
                    .access
                    .keys()
                    .filter(|team| !wanted.access.contains_key(*team))
                    .map(|team| format!("access for team \"{team}\"")),
            )
            .chain(existing.triggers.difference(&wanted.triggers).map(|source| format!("run trigger from {source}")));
        if let Some(extras) = Some(listed(extras)).filter(|extras| !extras.is_empty()) {
            draft.stays_behind(target, format!("Only the target has these, and nothing is deleted: {extras}"));
        }
        let consumers = &wanted.consumers - &existing.consumers;
        if !consumers.is_empty() {
            let changes = Change::among("consumers", &Default::default(), &consumers);
            draft.plan.add(target, "share the state", Action::AddConsumers(consumers), changes);
        }
        for source in wanted.triggers.difference(&existing.triggers) {
            draft.plan.add(
                target,
                format!("add a run trigger from {source}"),
                Action::AddTrigger(source.clone()),
                Vec::new(),
            );
        }
        for (name, notification) in wanted.notifications.iter().filter(|_| self.choices.moves(Kind::Notifications)) {
            plan_notification(target, name, notification, existing.notifications.get(name), draft);
        }
    }

    /// For a workspace or a set. `holder` says where the source keeps a variable.
    pub(super) fn plan_variables(
        &self,
        target: &Target,
        wanted: &[Variable],
        stored: &[Variable],
        holder: impl Fn(&Variable) -> Holder,
        draft: &mut Draft,
    ) {
        for pair in self.comparison.paired(stored, wanted) {
            match pair {
                (_, Some(other @ Variable { category: Category::Other(_), .. })) => draft
                    .stays_behind(target, format!("{} stays behind: its category cannot be written", other.subject())),
                (stored, Some(wanted)) => self.plan_variable(target, stored, wanted, &holder, draft),
                (Some(extra), None)
                    if self.choices.prune && !extra.sensitive && !matches!(extra.category, Category::Other(_)) =>
                {
                    draft.plan.delete_variable(target, extra, &self.comparison);
                }
                _ => {}
            }
        }
        draft.plan.refuse_shared_keys(target, stored, &self.destination.organization.server);
    }

    fn plan_variable(
        &self,
        target: &Target,
        stored: Option<&Variable>,
        wanted: &Variable,
        holder: &impl Fn(&Variable) -> Holder,
        draft: &mut Draft,
    ) {
        let (subject, server) = (wanted.subject(), &self.destination.organization.server);
        let mut wanted = match server.spell(wanted, target.syntax(server)) {
            Ok(spelled) => spelled,
            Err(reason) => {
                let help = match reason {
                    Unstorable::OuterWhitespace => reason.way_out(),
                    Unstorable::Expression => "Pass --flatten-sets to store it in the workspaces.",
                };
                draft.incomplete.insert(target.clone());
                return draft.leave_outstanding(target, format!("{subject} cannot be stored: {reason}"), help);
            }
        };
        match stored {
            Some(stored)
                if stored.sensitive && (!wanted.sensitive || stored.is_expression() != wanted.is_expression()) =>
            {
                draft.incomplete.insert(target.clone());
                let summary = format!("{subject} is a secret on the target, so its flags cannot be made to match");
                return draft.leave_outstanding(
                    target,
                    summary,
                    "Delete it there with `tfvarsync unset`, and run this again.",
                );
            }
            Some(stored) if stored.sensitive && wanted.text.is_some() && !self.choices.update_secrets => {
                let note = Diagnostic::note(
                    Code::ValueUnavailable,
                    format!("{subject} is left alone: the target has that secret already"),
                );
                draft.plan.notes.push(note.source(target).help("Pass --update-secrets to overwrite it."));
                wanted.text = None;
            }
            // A secret is never created empty, and no other value is made to pass for it.
            _ if wanted.text.is_none() && stored.is_none_or(|stored| stored.sensitive != wanted.sensitive) => {
                draft.leave_outstanding(
                    target,
                    format!("The secret {subject} is missing"),
                    "Give it with --secrets. --secrets-template writes the blanks to fill in.",
                );
                draft.incomplete.insert(target.clone());
                return draft.missing.push((holder(&wanted), wanted));
            }
            Some(stored) if wanted.text.is_none() => {
                match (self.comparison.is_same_value(stored, &wanted), wanted.sensitive) {
                    (Some(false), false) => {
                        let summary =
                            format!("{subject} was written since the snapshot, which does not hold its value");
                        draft.leave_outstanding(target, summary, "Give it with --secrets, or take a new snapshot.");
                        draft.missing.push((holder(&wanted), wanted.clone()));
                    }
                    (Some(false), true) => draft.stays_behind(
                        target,
                        format!("The secret {subject} was written since the snapshot, and is left alone"),
                    ),
                    (None, false) => draft
                        .stays_behind(target, format!("{subject} is left alone: the snapshot does not hold its value")),
                    _ => {}
                }
            }
            _ => {}
        }
        draft.plan.write_variable(target, stored, wanted, &self.comparison);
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
    let kind = wanted.attributes.get("destination-type").and_then(|kind| kind.as_str());
    if kind != Some("email") && !wanted.attributes.contains_key("url") {
        return draft.leave_outstanding(
            target,
            format!("The URL of {subject} cannot be read"),
            "Make it by hand, and pass --skip notifications.",
        );
    }
    if present.is_some_and(|present| present.attributes == wanted.attributes) {
        return;
    }
    if kind == Some("generic") {
        draft.stays_behind(
            target,
            format!("If {subject} signs its requests, the token stays behind: it cannot be read"),
        );
    } else if wanted.has_users {
        draft.stays_behind(target, format!("The members that {subject} is sent to stay behind"));
    }
    let (verb, kind) = if present.is_some() { ("update", ChangeKind::Changed) } else { ("create", ChangeKind::Added) };
    let notification =
        Notification { id: present.map(|present| present.id.clone()).unwrap_or_default(), ..wanted.clone() };
    draft.plan.add(
        target,
        format!("{verb} {subject}"),
        Action::Notify(notification),
        vec![Change::masked(&subject, kind)],
    );
}
