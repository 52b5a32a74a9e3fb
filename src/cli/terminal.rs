//! The two streams and the person behind them. Results go to stdout, all else to stderr.

use std::borrow::Borrow;
use std::io::{self, BufWriter, IsTerminal, Write};
use std::path::Path;

use indicatif::{ProgressBar, ProgressStyle};
use serde::Serialize;

use super::prompt;
use crate::format::json;
use crate::local::files;
use crate::report::Versioned;
use crate::report::page::{DIM, PLAIN, Page};
use crate::{Diagnostic, Event, Observer, Result};

/// A shorter task is over before a bar could be read.
const STEPS_WORTH_A_BAR: usize = 8;

#[derive(Clone)]
pub(super) struct Terminal {
    verbose: bool,
    progress: ProgressBar,
}

impl Terminal {
    pub fn new(verbose: bool) -> Self {
        let style = ProgressStyle::with_template("{msg} {bar:30} {pos}/{len}")
            .unwrap_or(ProgressStyle::default_bar());
        let progress = ProgressBar::no_length().with_style(style);
        progress.finish_and_clear();
        Self { verbose, progress }
    }

    pub fn observer(&self) -> Observer {
        let terminal = self.clone();
        Observer::new(move |event| terminal.observe(event))
    }

    fn observe(&self, event: Event) {
        match event {
            Event::Diagnostic(diagnostic) => self.report([diagnostic]),
            Event::Request {
                method,
                target,
                status,
                elapsed,
            } if self.verbose => {
                let status = status.map_or("no answer".to_owned(), |status| status.to_string());
                self.tell(Page::default().line(
                    DIM,
                    format!("{method} {target} {status} {} ms", elapsed.as_millis()),
                ));
            }
            Event::Progress { done, total, .. } if total >= STEPS_WORTH_A_BAR && done == total => {
                self.progress.finish_and_clear()
            }
            Event::Progress { task, done, total } if total >= STEPS_WORTH_A_BAR => {
                if self.progress.is_finished() {
                    self.progress.reset();
                }
                self.progress.set_length(total as u64);
                self.progress.set_message(task);
                self.progress.set_position(done as u64);
            }
            _ => {}
        }
    }

    pub fn report(&self, diagnostics: impl IntoIterator<Item = Diagnostic>) {
        for mut diagnostic in diagnostics {
            super::hints::add([&mut diagnostic]);
            self.tell(Page::default().diagnostic(&diagnostic));
        }
    }

    /// Writes to stderr. If that fails, there is nowhere left to say so.
    pub fn tell(&self, page: &Page) {
        let _unheard = self
            .progress
            .suspend(|| anstream::stderr().write_all(page.styled().as_bytes()));
    }

    pub fn show(&self, page: &Page) -> Result<()> {
        self.show_all([page])
    }

    pub fn show_all(&self, pages: impl IntoIterator<Item = impl Borrow<Page>>) -> Result<()> {
        let is_plain = anstream::AutoStream::choice(&io::stdout()) == anstream::ColorChoice::Never;
        emitted(pages.into_iter().try_for_each(|page| {
            if is_plain {
                io::stdout().write_all(page.borrow().plain().as_bytes())
            } else {
                anstream::stdout().write_all(page.borrow().styled().as_bytes())
            }
        }))
    }

    /// A file's content. Only on a terminal is anything in it spelled out.
    pub fn show_file(&self, text: &str) -> Result<()> {
        if io::stdout().is_terminal() {
            let mut page = Page::default();
            text.lines()
                .fold(&mut page, |page, line| page.line(PLAIN, line));
            return self.show(&page);
        }
        emitted(io::stdout().write_all(text.as_bytes()))
    }

    pub fn show_json(&self, content: impl Serialize) -> Result<()> {
        emitted(json::write_document(
            BufWriter::with_capacity(1 << 16, io::stdout()),
            &Versioned::new(content),
        ))
    }

    pub fn is_interactive(&self) -> bool {
        io::stdin().is_terminal() && io::stderr().is_terminal()
    }

    /// `None` for a blank answer, or if there is nobody to ask.
    pub fn ask_hidden(&self, question: &str) -> Result<Option<String>> {
        if !self.is_interactive() {
            return Ok(None);
        }
        Ok(Some(prompt::hidden(question)?).filter(|answer| !answer.is_empty()))
    }

    /// From a hidden prompt on a terminal, else from stdin. `None` if it is blank.
    pub fn read_secret(&self, question: &str) -> Result<Option<String>> {
        if io::stdin().is_terminal() {
            return self.ask_hidden(question);
        }
        files::read_verbatim(Path::new("standard input"), io::stdin()).map(as_value)
    }
}

/// A file's text as one variable's value; `None` if it is empty. `echo` and editors end a single
/// line with a line break that nobody means. A longer text, such as a key, keeps its last one.
pub(super) fn as_value(text: String) -> Option<String> {
    let line = text.trim_end_matches(['\r', '\n']);
    Some(if line.contains(['\r', '\n']) {
        text
    } else {
        line.to_owned()
    })
    .filter(|value| !value.is_empty())
}

/// A reader that has seen enough and closed the pipe is no error.
fn emitted(outcome: io::Result<()>) -> Result<()> {
    match outcome.and_then(|()| io::stdout().flush()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(files::failure(
            "write to",
            Path::new("standard output"),
            error,
        )),
        _ => Ok(()),
    }
}
