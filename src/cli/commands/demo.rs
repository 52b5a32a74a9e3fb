use std::path::Path;

use mock_server::{Options, SAMPLE_MODULE, Server, TOKEN};
use tempfile::TempDir;

use crate::cli::child::Signals;
use crate::cli::{Global, Status, Terminal};
use crate::job::Survey;
use crate::local::files;
use crate::local::platform::{Os, private_directory};
use crate::report::page::{BOLD, DIM, PLAIN, Page};
use crate::text::{powershell_string, shell_word};
use crate::{Environment, Format, Result};

/// Try it without an account, against a sample organization on this machine
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  tfvarsync demo
  tfvarsync demo serve")]
pub struct Demo {
    #[command(subcommand)]
    mode: Option<Mode>,
}

#[derive(clap::Subcommand)]
enum Mode {
    /// Keep the sample server running, for every command and for real Terraform
    #[command(after_help = "Examples:\n  tfvarsync demo serve")]
    Serve,
}

/// The server, and a directory with a module and a CLI configuration that point at it.
struct Stage {
    server: Server,
    directory: TempDir,
    variables: [(&'static str, String); 3],
}

impl Demo {
    pub(in crate::cli) async fn execute(
        self,
        global: &Global,
        terminal: &Terminal,
    ) -> Result<Status> {
        let signals = Signals::catch()?;
        let stage = Stage::set()?;
        match self.mode {
            None => stage.pull(global, terminal).await?,
            Some(Mode::Serve) => stage.serve(global, terminal, signals).await?,
        }
        Ok(Status::Fine)
    }
}

impl Stage {
    fn set() -> Result<Self> {
        let failure = |error| files::failure("start", Path::new("the demo"), error);
        // Plain HTTP behind a host block needs no certificate, which Terraform on macOS and Windows could not be given.
        let server = Server::start(
            mock_server::sample(),
            Options {
                tls: false,
                ..Options::default()
            },
        )
        .map_err(failure)?;
        let directory = private_directory().map_err(failure)?;
        let (host, url, config) = (
            server.host(),
            server.api_url(),
            directory.path().join("demo.tfrc"),
        );
        let services = format!("    \"tfe.v2\"   = \"{url}\"\n    \"tfe.v2.1\" = \"{url}\"\n");
        files::write_private(
            &config,
            &format!(
                "host \"{host}\" {{\n  services = {{\n{services}  }}\n}}\ncredentials \"{host}\" {{\n  token = \"{TOKEN}\"\n}}\n"
            ),
        )?;
        files::write_private(&directory.path().join("main.tf"), SAMPLE_MODULE)?;
        let variables = [
            ("TF_CLI_CONFIG_FILE", config.display().to_string()),
            ("TF_CLOUD_HOSTNAME", host),
            ("TF_CLOUD_ORGANIZATION", "acme".to_owned()),
        ];
        Ok(Self {
            server,
            directory,
            variables,
        })
    }

    fn session(&self, global: &Global, terminal: &Terminal) -> Result<crate::Session> {
        let mut session = global.session_in(
            Environment::new(self.directory.path(), self.variables.clone()),
            None,
            terminal,
        )?;
        (session.workdir.hostname, session.workdir.organization) = (None, None);
        Ok(session)
    }

    async fn pull(&self, global: &Global, terminal: &Terminal) -> Result<()> {
        let session = self.session(global, terminal)?;
        terminal.show(Page::default().line(BOLD, "$ tfvarsync pull"))?;
        let fetched = session.fetch(None).await?;
        let path = session.default_pull_path(&fetched.workspace.name, Format::Tfvars);
        let pulled = session.pull(&fetched, &crate::job::Pull::default(), Some(&path))?;
        let shown = path.strip_prefix(self.directory.path()).unwrap_or(&path);
        terminal.show(
            super::pull::summary(&session, &pulled, shown, "".as_ref())
                .gap()
                .line(BOLD, format!("$ cat {}", shown.display())),
        )?;
        terminal.show_file(&files::read(&path)?.text)?;
        terminal.show(Page::of("").line(
            DIM,
            "That was a sample server on this machine. Keep it running with: tfvarsync demo serve",
        ))
    }

    async fn serve(
        &self,
        global: &Global,
        terminal: &Terminal,
        mut signals: Signals,
    ) -> Result<()> {
        // A baseline, and then some drift for an audit to find.
        let session = self.session(global, terminal)?;
        let everything = Survey {
            source: "*".parse()?,
            project: None,
            tags: Vec::new(),
        };
        session.save_snapshot(
            session.survey(&everything, &[]).await?,
            &self.directory.path().join("baseline.json"),
        )?;
        files::write_private(
            &self.directory.path().join("rules.hcl"),
            include_str!("../../../examples/rules.hcl"),
        )?;
        mock_server::drift_sample(&mut self.server.world());

        let mut page =
            Page::of("# The sample organization acme is being served. In another shell, run:");
        for (name, value) in &self.variables {
            page.line(
                PLAIN,
                match Os::CURRENT {
                    Os::Unix => format!("export {name}={}", shell_word(value)),
                    Os::Windows => format!("$env:{name} = {}", powershell_string(value)),
                },
            );
        }
        let directory = self.directory.path().to_string_lossy();
        page.line(PLAIN, format!("cd {}", shell_word(&directory)));
        for suggestion in [
            "Then try:",
            "  tfvarsync list",
            "  tfvarsync audit 'acme/*' --baseline baseline.json --rules rules.hcl",
            "  terraform init && tfvarsync run -- terraform import terraform_data.shop 1",
            "Ctrl-C stops the server and removes that directory.",
        ] {
            page.line(DIM, format!("# {suggestion}"));
        }
        terminal.show(&page)?;
        signals.next().await;
        Ok(())
    }
}
