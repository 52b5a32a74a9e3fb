//! What servers refuse to store.

use std::collections::BTreeSet;

use crate::limits::{DESCRIPTION_CHARS, KEY_CHARS, VALUE_BYTES};
use crate::model::{Target, Variable};
use crate::plan::draft::Draft;
use crate::plan::step::Action;
use crate::text::shortened;
use crate::{Code, Diagnostic};

/// Where the categories compete, one key cannot be stored in both.
pub(super) fn refuse_shared_keys(
    target: &Target,
    stored: &[Variable],
    first_step: usize,
    draft: &mut Draft,
) {
    let mut keys: BTreeSet<_> = stored.iter().map(|variable| &variable.key).collect();
    for step in &draft.plan.steps[first_step..] {
        let variable = match &step.action {
            Action::CreateVariable(variable) => variable,
            Action::UpdateVariable { before, after } if before.key != after.key => after,
            _ => continue,
        };
        if !keys.insert(&variable.key) {
            let summary = format!(
                "{} cannot be stored: the other category has that key",
                variable.subject()
            );
            let problem = Diagnostic::error(Code::Unsupported, summary)
                .subject(variable.subject())
                .source(target);
            draft.plan.notes.push(
                problem.help("This server takes each key once. Rename or delete one of the two."),
            );
        }
    }
}

pub(super) fn past_limits(variable: &Variable) -> impl Iterator<Item = Diagnostic> {
    let sizes = [
        ("key", variable.key.chars().count(), KEY_CHARS, "characters"),
        (
            "value",
            variable.text.as_ref().map_or(0, String::len),
            VALUE_BYTES,
            "bytes",
        ),
        (
            "description",
            variable.description.chars().count(),
            DESCRIPTION_CHARS,
            "characters",
        ),
    ];
    let subject = variable.subject();
    sizes
        .into_iter()
        .filter(|(_, size, limit, _)| size > limit)
        .map(move |(part, size, limit, unit)| {
            Diagnostic::error(
                Code::Limit,
                format!(
                    "The {part} of {} is too long",
                    shortened(&subject.to_string(), 60)
                ),
            )
            .detail(format!(
                "It has {size} {unit}, and the server takes {limit}."
            ))
        })
}
