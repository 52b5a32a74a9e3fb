//! The values that `--secrets` files hold.

use std::collections::{BTreeMap, BTreeSet};

use super::Call;
use crate::format::secrets::Holder;
use crate::jobs::Session;
use crate::jobs::secrets::{self, Recipients};
use crate::model::{Assignment, Assignments, Candidate, Category, Fetched, tf_var};
use crate::text::did_you_mean;
use crate::{Code, Diagnostic, Result};

/// By the name under which the child takes each.
#[derive(Default)]
pub(super) struct Supplied {
    pub terraform: Assignments,
    pub env: Assignments,
}

/// A file of any format may supply a secret of either category. A blank supplies nothing.
pub(super) fn supplied_secrets(
    session: &Session,
    run: &Call<'_>,
    fetched: &Fetched,
) -> Result<Supplied> {
    let name = &fetched.location.name;
    let recipients = Recipients {
        only: Some(fetched.location.clone()),
        workspaces: vec![name],
        sets: &fetched.sets,
    };
    let sources: Vec<_> = run
        .request
        .secrets
        .iter()
        .cloned()
        .map(Into::into)
        .collect();
    let secrets = secrets::read(session, &sources, &recipients)?;
    let (own, effective) = (Holder::workspace(name), fetched.effective());
    let mut winners_of: BTreeMap<&str, Vec<&Candidate>> = BTreeMap::new();
    for winner in effective.iter().map(|rivals| &rivals.winner) {
        let stored = &winner.variable.key;
        winners_of
            .entry(tf_var::key(stored).unwrap_or(stored))
            .or_default()
            .push(winner);
    }
    let stored: BTreeSet<_> = fetched
        .winners()
        .map(|variable| variable.identity())
        .collect();
    let injected = fetched.injected(&effective);
    let mut supplied = Supplied::default();
    // Globs come first, so that an exact label replaces them however it spells the secret.
    let mut entries: Vec<_> = secrets.entries().collect();
    entries.sort_by_key(|(label, ..)| !label.is_glob());
    for (label, subject, assignment) in entries {
        let (category, name) = (subject.category.clone(), &subject.key);
        let key = tf_var::key(name).unwrap_or(name);
        let winners = winners_of.get(key).map_or(&[][..], Vec::as_slice);
        let sets = winners
            .iter()
            .filter_map(|winner| winner.set)
            .map(|set| Holder::set(&set.name));
        let holders: Vec<_> = [own.clone()].into_iter().chain(sets).collect();
        let chosen = secrets.find(&holders, std::slice::from_ref(subject));
        if !chosen.is_some_and(|(_, chosen)| std::ptr::eq(chosen, assignment)) {
            continue;
        }
        // A glob is meant for secrets, and this workspace may well have a readable value under that key.
        if label.is_glob() && winners.iter().all(|winner| winner.variable.text.is_some()) {
            continue;
        }
        let is_env = stored.contains(&(&Category::Env, name.as_str()));
        let is_terraform = stored.contains(&(&Category::Terraform, key))
            || injected.get(key).is_some_and(|value| !value.is_known())
            || stored.contains(&(&Category::Env, tf_var::name(key).as_str()));
        if !is_env && !is_terraform {
            // A stray word in this file may be a secret, so the name is not repeated.
            let warning = Diagnostic::warning(
                Code::LeftOut,
                "An entry is not used: the workspace has no such variable",
            );
            let guess = did_you_mean(key, stored.iter().map(|(_, key)| *key));
            session
                .observer()
                .report([warning.source(&assignment.origin).help_if(guess)]);
        }
        // A name that both categories have is taken for the file's own.
        let is_ambiguous = is_env && is_terraform && key == name;
        if is_env && (!is_ambiguous || category == Category::Env) {
            supplied.env.insert(name.clone(), assignment.clone());
        }
        if is_terraform && (!is_ambiguous || category == Category::Terraform) {
            let value = match assignment.value.as_str() {
                Some(text) if category == Category::Env => session.workdir.read_given(key, text)?,
                _ => assignment.value.clone(),
            };
            supplied.terraform.insert(
                key.to_owned(),
                Assignment {
                    value,
                    ..assignment.clone()
                },
            );
        }
    }
    Ok(supplied)
}

/// Whether the env variable `name` would give a withheld Terraform variable its value. If it is
/// empty, it is a CI secret that was never defined.
pub(super) fn is_for_secret(name: &str, fetched: &Fetched) -> bool {
    let Some(key) = tf_var::key(name) else {
        return false;
    };
    let mut withheld = fetched.winners().filter(|variable| variable.text.is_none());
    withheld.any(|variable| {
        [(&Category::Terraform, key), (&Category::Env, name)].contains(&variable.identity())
    })
}
