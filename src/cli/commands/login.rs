use crate::cli::{Status, Terminal};
use crate::report::page::Page;
use crate::{Code, Diagnostic, Result, Session};

/// Verify a token and keep it in the OS keyring
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  tfvarsync login
  tfvarsync login --hostname tfe.example.test < token.txt")]
pub struct Login;

/// Remove a token from the OS keyring
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  tfvarsync logout --hostname tfe.example.test")]
pub struct Logout;

impl Login {
    pub(in crate::cli) async fn execute(
        self,
        session: Session,
        terminal: &Terminal,
    ) -> Result<Status> {
        let host = session.workdir.find_host(None)?.value;
        let token = terminal.read_secret(&format!("Token for {host}"))?;
        let token = token.ok_or_else(|| {
            Diagnostic::error(Code::NoToken, "No token was given")
                .help(format!("Create one at https://{host}/app/settings/tokens"))
        })?;
        let account = session.login(&host, &token).await?;
        terminal.show(&Page::of(format!(
            "Logged in to {host} as {account}. The token is in the OS keyring."
        )))?;
        Ok(Status::Fine)
    }
}

impl Logout {
    pub(in crate::cli) async fn execute(
        self,
        session: Session,
        terminal: &Terminal,
    ) -> Result<Status> {
        let host = session.workdir.find_host(None)?.value;
        let outcome = if session.logout(&host).await? {
            "Removed the token"
        } else {
            "There was no token"
        };
        terminal.show(&Page::of(format!(
            "{outcome} for {host} in the OS keyring."
        )))?;
        Ok(Status::Fine)
    }
}
