//! One file for each command: its flags, and what it does with them.

mod apply;
mod audit;
mod check;
mod completions;
#[cfg(feature = "demo")]
mod demo;
mod diff;
mod edit;
mod export;
mod get;
mod list;
mod login;
mod migrate;
mod pull;
mod push;
mod run;
mod snapshot;
mod status;
mod varset;

use super::{Global, Status, Terminal};
use crate::Result;

#[derive(clap::Subcommand)]
pub(super) enum Command {
    Pull(pull::Pull),
    Run(run::Run),
    List(list::List),
    Get(get::Get),
    Check(check::Check),
    Diff(diff::Diff),
    Push(push::Push),
    Set(edit::Set),
    Unset(edit::Unset),
    Rename(edit::Rename),
    Varset(varset::Varset),
    Snapshot(snapshot::Snapshot),
    Audit(audit::Audit),
    Export(export::Export),
    Apply(apply::Apply),
    Migrate(migrate::Migrate),
    Login(login::Login),
    Logout(login::Logout),
    Status(status::ShowStatus),
    #[cfg(feature = "demo")]
    Demo(demo::Demo),
    Completions(completions::Completions),
}

impl Command {
    pub async fn execute(self, global: &Global, terminal: &Terminal) -> Result<Status> {
        let session = || global.session(terminal);
        match self {
            Self::Pull(command) => command.execute(session()?, terminal).await,
            Self::Run(command) => command.execute(global, terminal).await,
            Self::List(command) => command.execute(session()?, terminal).await,
            Self::Check(command) => command.execute(session()?, terminal).await,
            Self::Diff(command) => command.execute(session()?, terminal).await,
            Self::Push(command) => command.execute(session()?, terminal).await,
            Self::Set(command) => command.execute(session()?, terminal).await,
            Self::Unset(command) => command.execute(session()?, terminal).await,
            Self::Rename(command) => command.execute(session()?, terminal).await,
            Self::Varset(command) => command.execute(session()?, terminal).await,
            Self::Get(command) => command.execute(session()?, terminal).await,
            Self::Snapshot(command) => command.execute(session()?, terminal).await,
            Self::Audit(command) => command.execute(session()?, terminal).await,
            Self::Export(command) => command.execute(session()?, terminal).await,
            Self::Apply(command) => command.execute(session()?, terminal).await,
            Self::Migrate(command) => command.execute(session()?, terminal).await,
            Self::Login(command) => command.execute(session()?, terminal).await,
            Self::Logout(command) => command.execute(session()?, terminal).await,
            Self::Status(command) => command.execute(session()?, terminal).await,
            #[cfg(feature = "demo")]
            Self::Demo(command) => command.execute(global, terminal).await,
            Self::Completions(command) => command.execute(terminal),
        }
    }
}
