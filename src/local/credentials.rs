//! Finding the token for a host: Terraform's chain, then `TFE_TOKEN`, then the keyring.

use std::path::Path;
use std::process::Stdio;

use secrecy::{ExposeSecret, SecretString};

use super::keyring::Keyring;
use super::{CliConfig, Environment, Found, Tool};
use crate::limits::HELPER_WAIT;
use crate::model::Host;
use crate::remedy::Remedy;
use crate::{Code, Diagnostic, Result};

pub(crate) const KEYRING: &str = "the OS keyring";

#[derive(Clone, Debug)]
pub(crate) struct Credential {
    pub token: Found<SecretString>,
    /// The tools known to find this token by themselves.
    pub found_by: Vec<Tool>,
}

/// The host that go-tfe's variables name.
pub(crate) fn tfe_host(environment: &Environment) -> Option<Found> {
    let address = Found::in_environment(environment, "TFE_ADDRESS").map(|url| Found {
        value: Host::of_url(&url.value).map_or(url.value, |host| host.to_string()),
        ..url
    });
    address.or_else(|| Found::in_environment(environment, "TFE_HOSTNAME"))
}

/// Everything after the backend block's own `token`. `configs` are in order of preference.
pub(crate) async fn find(
    host: &Host,
    environment: &Environment,
    configs: &[(Tool, CliConfig)],
    keyring: Keyring<'_>,
) -> Result<Credential> {
    let mut remarks = Vec::new();
    let credential = |token: &str, source: &str, found_by: &[Tool]| Credential {
        token: Found {
            value: token.into(),
            source: source.to_owned(),
        },
        found_by: found_by.to_vec(),
    };

    match environment
        .iter()
        .rfind(|(name, _)| Host::of_token_variable(name).as_ref() == Some(host))
    {
        Some((name, "")) => remarks.push(format!(
            "{name} is set but empty, which hides Terraform's other sources."
        )),
        Some((name, token)) => return Ok(credential(token, name, &Tool::BOTH)),
        None => {
            let mut asked = None;
            for (tool, config) in configs {
                if let Some(Found { value, source }) = config.credentials.get(host) {
                    let agrees = |(_, other): &&(Tool, CliConfig)| {
                        other
                            .credentials
                            .get(host)
                            .is_some_and(|entry| entry.source == *source)
                    };
                    let tools: Vec<_> = configs
                        .iter()
                        .filter(agrees)
                        .map(|(tool, _)| *tool)
                        .collect();
                    match value.as_ref().map(ExposeSecret::expose_secret) {
                        None | Some("") => remarks.push(format!(
                            "{source} has an entry for this host without a token."
                        )),
                        Some(token) => return Ok(credential(token, source, &tools)),
                    }
                } else if let Some((program, arguments)) = config
                    .helper()
                    .filter(|helper| asked.as_ref() != Some(helper))
                {
                    let source = format!("the credentials helper {}", program.display());
                    match ask_helper(&program, arguments, host, environment).await {
                        Ok(Some(token)) => return Ok(credential(&token, &source, &[*tool])),
                        Ok(None) => {}
                        Err(cause) => remarks.push(format!("Asked for one, {source} {cause}.")),
                    }
                    asked = Some((program, arguments));
                }
            }
        }
    }

    if let Some(token) = environment.get("TFE_TOKEN") {
        let owner =
            tfe_host(environment).map_or(Some(Host::hcp()), |named| named.value.parse().ok());
        if owner.as_ref() == Some(host) {
            return Ok(credential(token, "TFE_TOKEN", &[]));
        }
        remarks
            .push(format!("TFE_TOKEN belongs to another host. Set TFE_HOSTNAME={host} if it is meant for this one."));
    }

    match keyring.get(host).await {
        Ok(Some(token)) => return Ok(credential(token.expose_secret(), KEYRING, &[])),
        Ok(None) => {}
        Err(error) => remarks.push(error.brief()),
    }
    remarks.dedup();
    // No shell can set a name with a port's colon in it.
    let variables = Some(host.token_variable())
        .filter(|name| !name.contains(':'))
        .unwrap_or(format!("TFE_TOKEN and TFE_HOSTNAME={host}"));
    let problem = Diagnostic::error(Code::NoToken, format!("No token for {host}"))
        .help(format!("Run `terraform login {host}`, or set {variables}."))
        .remedy(Remedy::LogIn {
            host: host.to_string(),
        });
    Err(if remarks.is_empty() {
        problem
    } else {
        problem.detail(remarks.join("\n"))
    }
    .into())
}

/// The helper's own output may hold a token, so a failure is described without it.
async fn ask_helper(
    program: &Path,
    arguments: &[String],
    host: &Host,
    environment: &Environment,
) -> Result<Option<String>, String> {
    #[derive(serde::Deserialize)]
    struct Answer {
        token: Option<String>,
    }

    let mut command = tokio::process::Command::new(program);
    command
        .args(arguments)
        .args(["get", &host.to_string()])
        .env_clear()
        .envs(environment.variables.iter().cloned());
    let running = command.stdin(Stdio::null()).kill_on_drop(true).output();
    let output = tokio::time::timeout(HELPER_WAIT, running)
        .await
        .map_err(|_| "did not answer in time")?;
    let output = output.map_err(|error| format!("could not be started ({})", error.kind()))?;
    if !output.status.success() {
        return Err(format!("failed ({})", output.status));
    }
    let answer: Answer =
        serde_json::from_slice(&output.stdout).map_err(|_| "did not answer in JSON")?;
    Ok(answer.token.filter(|token| !token.is_empty()))
}
