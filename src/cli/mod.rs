//! The command line: flags, prompts, rendering and exit statuses.

mod child;
mod commands;
mod editing;
mod flags;
mod hints;
mod prompt;
mod terminal;
mod writing;

use std::process::ExitCode;

use clap::{CommandFactory, Parser};

use commands::Command;
use flags::Global;
use terminal::Terminal;

/// As with `terraform plan -detailed-exitcode`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Status {
    Fine,
    Failed,
    /// Differences, findings or work still to do.
    Outstanding,
    Child(i32),
}

impl Status {
    fn outstanding_if(condition: bool) -> Self {
        if condition {
            Self::Outstanding
        } else {
            Self::Fine
        }
    }

    /// An error matters more than a difference.
    fn failed_if(self, condition: bool) -> Self {
        if condition { Self::Failed } else { self }
    }
}

/// Pull, push, audit and migrate workspace variables on Terraform Cloud-compatible servers
#[derive(Parser)]
#[command(
    name = "tfvarsync",
    bin_name = "tfvarsync",
    version,
    max_term_width = 100,
    after_help = "\
Examples:
  tfvarsync demo
  tfvarsync run -- terraform import aws_s3_bucket.logs acme-logs

A workspace's address is [[HOST/]ORG/]WORKSPACE, or its URL. If you leave out a part, it is found as Terraform would find it.
The exit status is 0 if all is well, 1 after an error, and 2 if there are differences, findings or work left to do."
)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    global: Global,
}

/// The definition behind help, completions, man pages and the command reference.
pub fn definition() -> clap::Command {
    Cli::command()
}

/// Runs the command that this process's arguments name.
pub fn main() -> ExitCode {
    if !cfg!(windows) {
        return run();
    }
    // The main thread has 1 MiB of stack there, which is too little for a deeply nested value.
    let thread = std::thread::Builder::new().stack_size(8 << 20).spawn(run);
    thread.map_or_else(
        |_| run(),
        |thread| thread.join().unwrap_or(ExitCode::FAILURE),
    )
}

fn run() -> ExitCode {
    let cli = match Cli::try_parse() {
        Ok(cli) => cli,
        // Clap would exit with 2 for a usage error, which reads as drift.
        Err(error) => {
            let _closed_pipe = error.print();
            return ExitCode::from(u8::from(error.use_stderr()));
        }
    };
    let terminal = Terminal::new(cli.global.verbose);
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build();
    let outcome = runtime
        .map_err(|error| {
            crate::Diagnostic::error(crate::Code::Io, "Cannot start")
                .detail(error)
                .into()
        })
        .and_then(|runtime| {
            cli.global.enter_directory()?;
            let outcome = runtime.block_on(cli.command.execute(&cli.global, &terminal));
            // A name lookup that hangs must not keep the process alive.
            runtime.shutdown_background();
            outcome
        });
    match outcome
        .map_err(|error| terminal.report(error))
        .unwrap_or(Status::Failed)
    {
        Status::Fine => ExitCode::SUCCESS,
        Status::Failed => ExitCode::FAILURE,
        Status::Outstanding => ExitCode::from(2),
        // On Windows a status can exceed a byte.
        Status::Child(code) => {
            u8::try_from(code).map_or_else(|_| std::process::exit(code), ExitCode::from)
        }
    }
}
