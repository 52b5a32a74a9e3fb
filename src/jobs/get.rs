//! One effective value.

use super::Session;
use super::list::{List, list_with_gaps};
use crate::model::{Category, Fetched, Subject};
use crate::remedy::Remedy;
use crate::report::listing::{Listed, Shown};
use crate::text::did_you_mean;
use crate::{Code, Diagnostic, Error, Result};

pub(super) fn get(
    session: &Session,
    fetched: &Fetched,
    category: &Category,
    key: &str,
) -> Result<Listed> {
    let subject = category.subject(key);
    let found = find(session, fetched, &subject)?.ok_or_else(|| absent(fetched, &subject))?;
    let origin = &found.winner.origin;
    let withheld = |reason: &str| {
        Diagnostic::error(
            Code::ValueUnavailable,
            format!("{subject} is not shown: {reason}"),
        )
        .subject(&subject)
        .source(origin)
    };
    let problem = match found.winner.shown {
        Shown::Known { .. } => return Ok(found),
        Shown::Unknown if found.winner.sensitive => {
            withheld("it is sensitive, so nobody can read it")
        }
        Shown::Unknown => withheld("its value is not known"),
        Shown::Invalid => Diagnostic::invalid_expression(&subject).source(origin),
        Shown::Masked => {
            let mut revealing = session.clone();
            revealing.reveal = true;
            match find(&revealing, fetched, &subject)?.map(|row| row.winner.shown) {
                Some(Shown::Known { .. }) => {
                    withheld("it looks like a secret").remedy(Remedy::Reveal)
                }
                _ => withheld("it is a secret, although it is stored readable")
                    .help("`tfvarsync pull` writes it to a file."),
            }
        }
    };
    Err(problem.into())
}

fn find(session: &Session, fetched: &Fetched, subject: &Subject) -> Result<Option<Listed>> {
    let request = List {
        only: vec![subject.key.clone()],
        ..List::default()
    };
    let (rows, gaps) = list_with_gaps(session, fetched, &request)?;
    // A stored argument that cannot be followed may give any Terraform variable another value.
    if subject.category == Category::Terraform {
        session.observer().report(Error::check(gaps)?);
    }
    let mut rows = rows.into_iter();
    Ok(rows.find(|row| row.category == subject.category && row.key == subject.key))
}

fn absent(fetched: &Fetched, subject: &Subject) -> Diagnostic {
    let summary = format!("There is no {subject} in {}", fetched.location);
    let problem = Diagnostic::error(Code::NotFound, summary).subject(subject);
    for variable in fetched.winners() {
        let other = variable.subject();
        if other.to_string() == subject.key {
            let is_env = other.category == Category::Env;
            return problem.remedy(Remedy::WriteKeyAs {
                key: other.key,
                is_env,
            });
        } else if other.key == subject.key || variable.twin().as_ref() == Some(subject) {
            return problem
                .help(format!("There is {other}."))
                .remedy(Remedy::ChooseCategory);
        }
    }
    problem.help_if(did_you_mean(
        &subject.key,
        fetched.winners().map(|variable| variable.key.as_str()),
    ))
}
