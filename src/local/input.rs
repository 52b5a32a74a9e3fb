//! The one way in for variable files and secrets: from a file or a pipe, plain or encrypted.

use std::io;
use std::path::Path;

use super::{Environment, files, sops};
use crate::format::sops::{Encrypted, Layout};
use crate::format::{Format, Input, Secrecy};
use crate::limits::FILE_BYTES;
use crate::{Code, Diagnostic, Result};

/// `unnamed` is the format of a pipe, or of a file whose name gives none.
pub(crate) fn open(
    path: &Path,
    limit: usize,
    unnamed: Option<Format>,
    environment: &Environment,
) -> Result<Input> {
    let source = if path == Path::new("-") {
        files::read_stream(Path::new("standard input"), io::stdin(), limit)?
    } else {
        files::read_within(path, limit)?
    };
    if is_pipe(path) && source.text.trim().is_empty() {
        let problem =
            Diagnostic::error(Code::Usage, format!("Nothing came through {}", source.name));
        return Err(problem
            .help("Check that the command before it succeeds.")
            .into());
    }
    let stated = Format::named_by(path).or(unnamed);
    let Some(Encrypted { layout, plain_keys }) = Encrypted::recognise(&source.text) else {
        return Ok(Input {
            is_format_assumed: stated.is_none() && is_pipe(path),
            ..Input::plain(source, stated.unwrap_or(Format::Tfvars))
        });
    };

    files::require_within(path, source.text.len(), FILE_BYTES)?;
    let format = match (layout, stated) {
        (Layout::Dotenv, _) => Format::Dotenv,
        (Layout::Json | Layout::Yaml, _) => Format::Json,
        (Layout::Whole, Some(Format::Json)) => {
            let problem = Diagnostic::error(Code::Usage, format!("Cannot tell what {} holds", source.name))
                .detail("SOPS writes a file that is encrypted whole just as it writes one variable named data.")
                .help("Decrypt it with `sops --decrypt`, and pass the result through a pipe.");
            return Err(problem.into());
        }
        (Layout::Whole, stated) => stated.unwrap_or(Format::Tfvars),
    };
    Ok(Input {
        source: sops::decrypt(&source, layout, environment)?,
        format,
        secrecy: Secrecy::Encrypted { layout, plain_keys },
        is_format_assumed: layout == Layout::Whole && stated.is_none(),
    })
}

/// Also `/dev/stdin` and the `/dev/fd/63` of `<(command)`, whatever is behind them.
pub(crate) fn is_pipe(path: &Path) -> bool {
    let names = ["-", "/dev/stdin", "/dev/fd", "/proc/self/fd"];
    names.iter().any(|name| path.starts_with(name))
        || path != Path::new("/dev/null") && path.exists() && !path.is_file() && !path.is_dir()
}
