//! Asking a person at a terminal.

use std::io;
use std::path::Path;
use std::time::Duration;

use crossterm::event::{self, KeyCode, KeyModifiers};
use crossterm::terminal::{disable_raw_mode, enable_raw_mode};

use crate::local::files;
use crate::text::printable;
use crate::{Code, Diagnostic, Error, Result};

/// Keys that follow a line break this closely are part of the same paste.
const PASTE_GAP: Duration = Duration::from_millis(100);

pub(super) fn confirm(question: &str) -> Result<bool> {
    eprint!("{} [y/N] ", printable(question));
    let mut answer = String::new();
    io::stdin().read_line(&mut answer).map_err(failure)?;
    Ok(matches!(answer.trim().to_lowercase().as_str(), "y" | "yes"))
}

/// Reads one line without showing it. The terminal's own line mode will not do: it cuts a long
/// line short, and leaves the rest of a pasted key for the shell to run.
pub(super) fn hidden(question: &str) -> Result<String> {
    enable_raw_mode().map_err(failure)?;
    eprint!("{}: ", printable(question));
    let typed = read_keys();
    disable_raw_mode().map_err(failure)?;
    eprintln!();
    let typed = typed
        .map_err(failure)?
        .ok_or(Diagnostic::error(Code::Interrupted, "Interrupted"))?;
    let line = typed.trim_end_matches('\n');
    if line.contains('\n') {
        let problem = Diagnostic::error(
            Code::Usage,
            "A value of several lines cannot be given at a prompt",
        );
        return Err(problem.help("Give it in a file.").into());
    }
    Ok(line.to_owned())
}

/// `None` after Ctrl-C.
fn read_keys() -> io::Result<Option<String>> {
    let (mut typed, mut has_line) = (String::new(), false);
    while !has_line || event::poll(PASTE_GAP)? {
        let Some(key) = event::read()?.as_key_press_event() else {
            continue;
        };
        // With Alt as well, it is AltGr on Windows.
        match (key.code, key.modifiers == KeyModifiers::CONTROL) {
            (KeyCode::Char('c'), true) => return Ok(None),
            (KeyCode::Enter, _) | (KeyCode::Char('j' | 'd'), true) => {
                typed.push('\n');
                has_line = true;
            }
            (KeyCode::Backspace, _) | (KeyCode::Char('h'), true) => {
                typed.pop();
            }
            (KeyCode::Char('u'), true) => typed.clear(),
            (KeyCode::Char(c), false) => typed.push(c),
            (KeyCode::Tab, _) => typed.push('\t'),
            _ => {}
        }
    }
    Ok(Some(typed))
}

fn failure(error: io::Error) -> Error {
    files::failure("read from", Path::new("the terminal"), error)
}
