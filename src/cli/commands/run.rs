use std::ffi::OsString;
use std::path::PathBuf;

use crate::cli::child::{self, Signals};
use crate::cli::flags::{OneWorkspace, ReadingFlags};
use crate::cli::{Global, Status, Terminal};
use crate::jobs::run::{self, Invocation};
use crate::local::files;
use crate::{Code, Diagnostic, Environment, Result};

/// Run terraform, tofu or a script with a workspace's variables, leaving nothing on disk
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  tfvarsync run -- terraform import aws_s3_bucket.logs acme-logs
  tfvarsync run --secrets secrets.tfvars --keep-env AWS_REGION -- ./import-all.sh")]
pub struct Run {
    #[command(flatten)]
    workspace: OneWorkspace,
    /// Take the variables from this snapshot or exported folder, offline
    #[arg(long, value_name = "FILE")]
    from: Option<PathBuf>,
    /// Also export the values as TF_VAR_x, for programs other than Terraform
    #[arg(long)]
    as_env: bool,
    /// Take withheld secrets from this tfvars, JSON or dotenv file; may be repeated
    #[arg(long, value_name = "FILE")]
    secrets: Vec<PathBuf>,
    /// Let this secret fall back to its default; may be repeated
    #[arg(long, value_name = "NAME")]
    allow_default: Vec<String>,
    /// Keep the shell's value of this env variable; may be repeated
    #[arg(long, value_name = "NAME")]
    keep_env: Vec<String>,
    /// Export this env variable even though it could control programs on this machine; may be repeated
    #[arg(long, value_name = "NAME")]
    allow_env: Vec<String>,
    #[command(flatten)]
    reading: ReadingFlags,
    /// The program and its arguments
    #[arg(required = true, trailing_var_arg = true, value_name = "COMMAND")]
    command: Vec<OsString>,
}

impl Run {
    pub(in crate::cli) async fn execute(
        self,
        global: &Global,
        terminal: &Terminal,
    ) -> Result<Status> {
        // The lookup knows Windows' PATHEXT, and so finds terraform.cmd as a shell would.
        let program = which::which(&self.command[0]).map_err(|_| {
            Diagnostic::error(
                Code::Io,
                format!("Cannot find the program {}", self.command[0].display()),
            )
            .help("Check PATH, and that the file is executable.")
        })?;
        let environment = Environment::current();
        let tool = Invocation::parse(&self.command, &environment).tool;
        let session = self
            .reading
            .apply(global.session_in(environment, tool, terminal)?);

        let Self {
            secrets,
            allow_default,
            keep_env,
            allow_env,
            as_env,
            from,
            command,
            ..
        } = self;
        let request = run::Run {
            workspace: self.workspace.address,
            command,
            secrets,
            keep_env,
            allow_env,
            allow_default,
            as_env,
            from,
        };
        let launch = session
            .prepare_run(&request, |question| terminal.ask_hidden(question))
            .await?;

        // From here on there is a file to remove, so signals no longer end this process.
        let signals = Signals::catch()?;
        let mut command = tokio::process::Command::new(&program);
        if let Some(directory) = launch.directory() {
            command.current_dir(directory);
        }
        let (_values, environment) = launch.materialize()?;
        command
            .args(&request.command[1..])
            .env_clear()
            .envs(environment);
        let status = child::run(command, signals).await;
        status
            .map(Status::Child)
            .map_err(|error| files::failure("run", &program, error))
    }
}
