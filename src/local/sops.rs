//! Decrypting with the user's own `sops`, which knows where their keys are.

use std::io;
use std::process::{Command, Stdio};

use super::platform::private_directory;
use super::{Environment, files};
use crate::format::Source;
use crate::format::sops::Layout;
use crate::limits::FILE_BYTES;
use crate::{Code, Diagnostic, Error, Result};

/// The plain text exists only in memory. YAML comes back as JSON.
pub(super) fn decrypt(
    source: &Source,
    layout: Layout,
    environment: &Environment,
) -> Result<Source> {
    let failure = |cause: String| {
        Diagnostic::error(Code::Io, format!("Cannot decrypt {}", source.name)).detail(cause)
    };
    let (input_type, output_type) = match layout {
        Layout::Dotenv => ("dotenv", "dotenv"),
        Layout::Json => ("json", "json"),
        Layout::Yaml => ("yaml", "json"),
        Layout::Whole => ("binary", "binary"),
    };
    // A pipe can be read only once, and not every sops reads standard input.
    let directory = private_directory().map_err(|error| failure(error.kind().to_string()))?;
    let copy = directory.path().join("encrypted");
    files::write_private(&copy, &source.text)?;

    let output = Command::new("sops")
        .args([
            "--decrypt",
            "--input-type",
            input_type,
            "--output-type",
            output_type,
        ])
        .arg(&copy)
        .env_clear()
        .envs(environment.variables.iter().cloned())
        .stdin(Stdio::null())
        .output()
        .map_err(|error| match error.kind() {
            io::ErrorKind::NotFound => {
                failure("It is encrypted with SOPS, and there is no sops on the PATH.".into())
                    .help("Install sops.")
            }
            kind => failure(format!("sops did not start: {kind}")),
        })?;
    if !output.status.success() {
        // Past its first sentence, sops may quote the file or give a hash of its values.
        let complaint = String::from_utf8_lossy(&output.stderr);
        let first = complaint.trim_start().split(['.', ':', '\n']).next();
        return Err(Error::from(
            failure(format!("sops says: {}.", first.unwrap_or_default()))
                .help("Check that you have its key. `sops --decrypt` on the file says more."),
        ));
    }
    files::read_stream(source.name.as_ref(), &output.stdout[..], FILE_BYTES)
}
