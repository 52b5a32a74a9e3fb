//! Asking the user's own `terraform` or `tofu`.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::process::{Command, Stdio};

use serde::Deserialize;

use super::{Environment, Tool, ValuesFile, files};
use crate::{Result, Value};

/// An error in a plan.
#[derive(Deserialize)]
pub(crate) struct Complaint {
    severity: String,
    pub summary: String,
    #[serde(default)]
    pub detail: String,
    pub range: Option<Range>,
}

#[derive(Deserialize)]
pub(crate) struct Range {
    pub start: Position,
}

#[derive(Deserialize)]
pub(crate) struct Position {
    pub line: usize,
}

#[derive(Deserialize)]
struct Message {
    diagnostic: Complaint,
}

/// The major and minor version.
pub(crate) fn version(program: &OsStr, environment: &Environment) -> Option<(u32, u32)> {
    // A version manager needs the environment and the directory to choose the binary.
    let mut command = Command::new(program);
    command
        .args(["version", "-json"])
        .env_clear()
        .envs(environment.variables.iter().cloned());
    command
        .current_dir(environment.path("."))
        .env_remove("TF_CLI_ARGS")
        .env("CHECKPOINT_DISABLE", "1");
    let report: serde_json::Value =
        serde_json::from_slice(&command.stdin(Stdio::null()).output().ok()?.stdout).ok()?;
    let mut numbers = report["terraform_version"]
        .as_str()?
        .split('.')
        .map(str::parse);
    Some((numbers.next()?.ok()?, numbers.next()?.ok()?))
}

/// Plans `configuration` in a private directory, and returns its errors. `None` if neither tool gives a verdict.
pub(crate) fn plan(
    configuration: &str,
    values: &BTreeMap<String, Value>,
    preferred: Tool,
    environment: &Environment,
) -> Result<Option<Vec<Complaint>>> {
    let private = ValuesFile::new(values)?;
    files::write_private(&private.path().join("main.tf"), configuration)?;
    for tool in preferred.first() {
        let mut command = Command::new(tool.program());
        command
            .args(["plan", "-json", "-input=false", "-lock=false", "-var-file"])
            .arg(private.file());
        command
            .current_dir(private.path())
            .env_clear()
            .env("CHECKPOINT_DISABLE", "1");
        // Without a home, it would look the user's own up, and read the CLI configuration there.
        command
            .env("HOME", private.path())
            .env("PATH", environment.get("PATH").unwrap_or_default());
        command.envs(
            environment
                .get("SYSTEMROOT")
                .map(|root| ("SYSTEMROOT", root)),
        );
        let Ok(output) = command.stdin(Stdio::null()).output() else {
            continue;
        };

        let text = String::from_utf8_lossy(&output.stdout);
        let messages = text
            .lines()
            .filter_map(|line| serde_json::from_str::<Message>(line).ok());
        let errors: Vec<_> = messages
            .map(|message| message.diagnostic)
            .filter(|found| found.severity == "error")
            .collect();
        if !errors.is_empty() || output.status.success() && text.contains("\"change_summary\"") {
            return Ok(Some(errors));
        }
    }
    Ok(None)
}
