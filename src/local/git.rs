//! Asking git what it has recorded.

use std::io::{Seek, Write};
use std::path::Path;
use std::process::{Command, Stdio};

use super::Environment;

pub(super) fn command(directory: &Path, environment: &Environment) -> Command {
    let mut git = Command::new("git");
    git.current_dir(directory)
        .env_clear()
        .envs(environment.variables.iter().cloned());
    git.stdin(Stdio::null()).stderr(Stdio::null());
    git
}

/// The last commit's version of each of `paths` under `directory` that it has. Outside git, there are none.
pub(crate) fn committed<'a>(
    directory: &Path,
    paths: &[&'a String],
    environment: &Environment,
) -> Vec<(&'a String, Vec<u8>)> {
    let ask = || {
        // From a file, since a pipe could fill up in both directions at once.
        let mut questions = tempfile::tempfile()?;
        for path in paths {
            writeln!(questions, "HEAD:./{path}")?;
        }
        questions.rewind()?;
        command(directory, environment)
            .args(["cat-file", "--batch"])
            .stdin(questions)
            .output()
    };
    let answers = ask().map(|output| output.stdout).unwrap_or_default();

    // Each answer is `ID blob SIZE`, the content and a line break, or else one line that says what is missing.
    let (mut found, mut rest) = (Vec::new(), &answers[..]);
    for path in paths {
        let Some(end) = rest.iter().position(|byte| *byte == b'\n') else {
            break;
        };
        let header = String::from_utf8_lossy(&rest[..end]);
        let size = header
            .rsplit_once(' ')
            .and_then(|(_, size)| size.parse().ok());
        rest = &rest[end + 1..];
        if let Some((content, after)) = size.and_then(|size| rest.split_at_checked(size)) {
            found.push((*path, content.to_vec()));
            rest = after.get(1..).unwrap_or_default();
        }
    }
    found
}
