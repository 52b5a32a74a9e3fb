//! Carrying out an edit, and saying how it went.

use std::path::Path;

use super::flags::ReadingFlags;
use super::terminal::as_value;
use super::writing::{Conclusion, Proposal, Writing};
use super::{Status, Terminal, hints};
use crate::job::{Applied, Destination, Edit, Step};
use crate::local::files;
use crate::report::page::{BOLD, GREEN, Page, RED, YELLOW};
use crate::text::counted;
use crate::{Code, Diagnostic, Result, Session};

/// Beside failures, more successes than this are only counted.
const MOST_NAMED: usize = 20;

#[derive(clap::Args)]
pub(super) struct Editing {
    #[command(flatten)]
    writing: Writing,
    #[command(flatten)]
    reading: ReadingFlags,
}

impl Editing {
    pub async fn perform(
        self,
        destination: Destination,
        edit: Edit,
        session: Session,
        terminal: &Terminal,
    ) -> Result<Status> {
        let session = self.reading.apply(session);
        let prepared = session.prepare_edit(&destination, &edit).await?;
        let proposal = Proposal::new(
            prepared.plan.clone(),
            prepared.outstanding.clone(),
            prepared.place.clone(),
        );
        if !self
            .writing
            .propose(&proposal, terminal, prepared.changed())
            .await?
        {
            return self.writing.stop_at_plan(proposal, terminal);
        }
        conclude(prepared.apply().await, proposal, &self.writing, terminal)
    }
}

/// The value in a file, or with `-` on standard input or at a hidden prompt. An empty one is an error.
pub(super) fn read_value_file(path: &Path, question: &str, terminal: &Terminal) -> Result<String> {
    let text = if path == Path::new("-") {
        terminal.read_secret(question)?
    } else {
        let file =
            std::fs::File::open(path).map_err(|error| files::failure("read", path, error))?;
        as_value(files::read_verbatim(path, file)?)
    };
    text.ok_or_else(|| {
        Diagnostic::error(Code::Usage, "No value was given: --value-file is empty").into()
    })
}

/// The `result` of a JSON document.
#[derive(serde::Serialize)]
struct Edited {
    done: Vec<Step>,
    failed: Vec<Step>,
    errors: Vec<Diagnostic>,
    outstanding: Vec<Diagnostic>,
}

pub(super) fn conclude(
    applied: Applied,
    proposal: Proposal,
    writing: &Writing,
    terminal: &Terminal,
) -> Result<Status> {
    let mut targets = proposal.plan.steps.iter().map(|step| &step.target);
    let first = targets.next();
    let is_in_one_place = targets.all(|target| Some(target) == first);
    let verdict = verdict(&applied, is_in_one_place);

    let mut result = Edited {
        done: applied.done,
        failed: Vec::new(),
        errors: Vec::new(),
        outstanding: applied.outstanding,
    };
    for (step, error) in applied.failed {
        result
            .errors
            .extend(error.map(|problem| problem.source(describe(&step, is_in_one_place))));
        result.failed.push(step);
    }
    let unverified = applied.unverified.into_iter().flatten();
    result
        .errors
        .extend(unverified.map(|problem| problem.source("reading back the result")));
    hints::add(result.errors.iter_mut().chain(&mut result.outstanding));

    let status =
        Status::outstanding_if(!result.outstanding.is_empty()).failed_if(!result.errors.is_empty());
    let is_news = |problem: &&Diagnostic| !proposal.outstanding.contains(problem);
    let problems = result
        .errors
        .iter()
        .chain(result.outstanding.iter().filter(is_news));
    let conclusion = Conclusion {
        problems: problems.cloned().collect(),
        result,
        verdict,
    };
    writing.finish(proposal, Some(conclusion), terminal)?;
    Ok(status)
}

fn verdict(applied: &Applied, is_in_one_place: bool) -> Page {
    let Applied {
        done,
        failed,
        unverified,
        outstanding,
    } = applied;
    let mut page = Page::default();
    if failed.is_empty() && unverified.is_none() {
        page.line(
            GREEN,
            format!(
                "Made {}, and read back the result.",
                counted(done.len(), "write")
            ),
        );
        if !outstanding.is_empty() {
            page.line(
                YELLOW,
                format!("Still outstanding: {}.", counted(outstanding.len(), "item")),
            );
        }
        return page;
    }
    let undone = if unverified.is_some() {
        "perhaps not done"
    } else {
        "not done"
    };
    if done.len() <= MOST_NAMED {
        for step in done {
            page.line(GREEN, format!("done: {}", describe(step, is_in_one_place)));
        }
    }
    for (step, _) in failed {
        page.line(
            RED,
            format!("{undone}: {}", describe(step, is_in_one_place)),
        );
    }
    let (done, failed) = (done.len(), failed.len());
    page.line(
        BOLD,
        format!("{done} done, {failed} {undone}. Run the same command again to finish."),
    );
    page
}

fn describe(step: &Step, is_in_one_place: bool) -> String {
    if is_in_one_place {
        step.summary.clone()
    } else {
        format!("{}: {}", step.target, step.summary)
    }
}
