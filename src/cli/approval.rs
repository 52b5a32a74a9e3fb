//! Writing commands show a plan, then ask.

use super::{Terminal, prompt};
use crate::job::Plan;
use crate::report::page::Page;
use crate::{Code, Diagnostic, Result};

#[derive(clap::Args)]
pub(super) struct Approval {
    /// Show the plan and stop; exit with 2 if there is work
    #[arg(long)]
    pub dry_run: bool,
    /// Write without asking
    #[arg(long, conflicts_with = "dry_run")]
    pub auto_approve: bool,
}

impl Approval {
    /// Succeeds if the plan just shown may be applied. `changed` plans anew, after a person has taken their time.
    pub async fn obtain(
        &self,
        terminal: &Terminal,
        place: &str,
        changed: impl Future<Output = Result<Option<Plan>>>,
    ) -> Result<()> {
        let refusal = |reason: &str| Diagnostic::error(Code::Interrupted, format!("Nothing was written: {reason}"));
        if self.auto_approve {
            return Ok(());
        } else if !terminal.is_interactive() {
            return Err(refusal("there is no terminal to ask at")
                .detail("Standard input and standard error must both be one.")
                .help("Pass --auto-approve, or --dry-run for the plan alone.")
                .into());
        } else if !prompt::confirm("Apply this plan?")? {
            return Err(refusal("the plan was not approved").into());
        }
        let Some(plan) = changed.await? else { return Ok(()) };
        terminal.tell(Page::of("The plan is now:").plan(&plan, place));
        Err(refusal("the server changed while you were deciding")
            .help("Run the command again to apply the new plan.")
            .into())
    }
}
