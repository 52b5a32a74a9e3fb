//! The two streams and the person behind them. Results go to stdout, all else to stderr.

use std::io::{self, IsTerminal, Write};
use std::path::Path;

use indicatif::{ProgressBar, ProgressStyle};
use serde::Serialize;

use super::prompt;
use crate::local::files;
use crate::report::page::{DIM, PLAIN, Page};
use crate::report::versioned;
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
        if anstream::AutoStream::choice(&io::stdout()) == anstream::ColorChoice::Never {
            emit(io::stdout(), page.plain().as_bytes())
        } else {
            emit(anstream::stdout(), page.styled().as_bytes())
        }
    }

    /// A file's content. Only on a terminal is anything in it spelled out.
    pub fn show_file(&self, text: &str) -> Result<()> {
        if io::stdout().is_terminal() {
            let mut page = Page::default();
            text.lines()
                .fold(&mut page, |page, line| page.line(PLAIN, line));
            return self.show(&page);
        }
        emit(io::stdout(), text.as_bytes())
    }

    pub fn show_json(&self, content: impl Serialize) -> Result<()> {
        emit(io::stdout(), versioned(content).as_bytes())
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
fn emit(mut stream: impl Write, bytes: &[u8]) -> Result<()> {
    match stream.write_all(bytes).and_then(|()| stream.flush()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(files::failure(
            "write to",
            Path::new("standard output"),
            error,
        )),
        _ => Ok(()),
    }
}
