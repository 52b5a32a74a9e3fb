use crate::cli::flags::OneWorkspace;
use crate::cli::{Status, Terminal};
use crate::local::Found;
use crate::report::page::Page;
use crate::{Result, Session};

/// Show the host, organization, workspace and token that would be used, and why
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  tfvarsync status

It sends no request, and exits with 1 if there is no token.")]
pub struct ShowStatus {
    #[command(flatten)]
    workspace: OneWorkspace,
}

impl ShowStatus {
    pub(in crate::cli) async fn execute(
        self,
        session: Session,
        terminal: &Terminal,
    ) -> Result<Status> {
        let address = self.workspace.address.as_ref();
        let host = session.workdir.find_host(address)?;
        let token = session
            .servers
            .find_credential(&host.value)
            .await
            .map(|credential| Found {
                value: "(found)".to_owned(),
                source: credential.token.source,
            });
        let rows = [
            (
                "host",
                Ok(Found {
                    value: host.value.to_string(),
                    source: host.source,
                }),
            ),
            ("organization", session.workdir.find_organization(address)),
            ("workspace", session.workdir.find_name(address)),
            ("token", token.clone()),
        ];
        let cells = rows.map(|(what, found)| match found {
            Ok(Found { value, source }) => vec![what.to_owned(), value, source],
            Err(error) => vec![
                what.to_owned(),
                "(none)".to_owned(),
                error.diagnostics()[0].summary.clone(),
            ],
        });
        terminal.show(Page::default().table(&["", "VALUE", "FROM"], cells))?;
        token.map(|_| Status::Fine)
    }
}
