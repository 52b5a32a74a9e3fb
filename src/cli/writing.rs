//! What every writing command does: show a plan, ask, and say how it went.

use serde::Serialize;

use super::{Status, Terminal, hints, prompt};
use crate::job::{Detail, Plan};
use crate::report::markdown::fenced;
use crate::report::page::Page;
use crate::report::plan::{fold, page};
use crate::{Code, Diagnostic, Result};

#[derive(clap::Args)]
pub(super) struct Writing {
    /// Only show the plan, and exit with 2 if there is something to write
    #[arg(long)]
    pub dry_run: bool,
    /// Write without asking
    #[arg(long, conflicts_with = "dry_run")]
    pub auto_approve: bool,
    /// How to print the plan and the result
    #[arg(long, default_value = "text")]
    pub format: PlanFormat,
    /// Print every change under its own workspace, however often it repeats
    #[arg(long)]
    full: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub(super) enum PlanFormat {
    Text,
    Json,
    Markdown,
}

/// A plan, and what it leaves undone.
#[derive(Serialize)]
pub(super) struct Proposal {
    pub plan: Plan,
    pub outstanding: Vec<Diagnostic>,
    #[serde(skip)]
    place: String,
}

/// How a plan's writes went.
pub(super) struct Conclusion<R> {
    /// For JSON.
    pub result: R,
    /// For a person.
    pub problems: Vec<Diagnostic>,
    pub verdict: Page,
}

impl Proposal {
    pub fn new(mut plan: Plan, mut outstanding: Vec<Diagnostic>, place: String) -> Self {
        hints::add(plan.notes.iter_mut().chain(&mut outstanding));
        Self {
            plan,
            outstanding,
            place,
        }
    }

    pub fn has_work(&self) -> bool {
        !self.plan.steps.is_empty() || !self.outstanding.is_empty()
    }

    fn whole(&self) -> Plan {
        let mut plan = self.plan.clone();
        plan.notes.extend(self.outstanding.clone());
        plan
    }
}

impl Writing {
    fn detail(&self) -> Detail {
        if self.full {
            Detail::Full
        } else {
            Detail::Folded
        }
    }

    /// A document comes whole at the end. Until then, only a person who is asked sees the plan.
    pub fn show(&self, proposal: &Proposal, terminal: &Terminal) -> Result<()> {
        let page = || page(&proposal.whole(), &proposal.place, self.detail());
        if self.format == PlanFormat::Text {
            return terminal.show(&page());
        }
        if !self.dry_run && !self.auto_approve {
            terminal.tell(&page());
        }
        Ok(())
    }

    /// Shows the plan, and returns whether there is anything to write. Fails if that is not approved.
    pub async fn propose(
        &self,
        proposal: &Proposal,
        terminal: &Terminal,
        changed: impl Future<Output = Result<Option<Plan>>>,
    ) -> Result<bool> {
        self.show(proposal, terminal)?;
        if self.dry_run || proposal.plan.steps.is_empty() {
            return Ok(false);
        }
        self.obtain_approval(proposal, terminal, changed).await?;
        Ok(true)
    }

    pub fn stop_at_plan(&self, proposal: Proposal, terminal: &Terminal) -> Result<Status> {
        let status = Status::outstanding_if(proposal.has_work());
        self.finish::<()>(proposal, None, terminal)?;
        Ok(status)
    }

    /// Succeeds if the plan just shown may be applied. `changed` plans anew, after a person has taken their time.
    pub async fn obtain_approval(
        &self,
        proposal: &Proposal,
        terminal: &Terminal,
        changed: impl Future<Output = Result<Option<Plan>>>,
    ) -> Result<()> {
        let refusal = |reason: &str| {
            Diagnostic::error(Code::Interrupted, format!("Nothing was written: {reason}"))
        };
        if self.auto_approve || proposal.plan.steps.is_empty() {
            return Ok(());
        }
        if !terminal.is_interactive() {
            return Err(refusal("there is no terminal to ask at")
                .detail("Standard input and standard error must both be one.")
                .help("Pass --auto-approve, or --dry-run for the plan alone.")
                .into());
        }
        if !prompt::confirm("Apply this plan?")? {
            return Err(refusal("the plan was not approved").into());
        }
        let Some(mut plan) = changed.await? else {
            return Ok(());
        };
        hints::add(&mut plan.notes);
        terminal.tell(&Page::of("The plan is now:"));
        terminal.tell(&page(&plan, &proposal.place, self.detail()));
        Err(refusal("the server changed while you were deciding")
            .help("Run the command again to apply the new plan.")
            .into())
    }

    /// `conclusion` is `None` if nothing was applied.
    pub fn finish<R: Serialize>(
        &self,
        proposal: Proposal,
        conclusion: Option<Conclusion<R>>,
        terminal: &Terminal,
    ) -> Result<()> {
        #[derive(Serialize)]
        struct Document<R> {
            #[serde(flatten)]
            proposal: Proposal,
            result: Option<R>,
        }

        match self.format {
            PlanFormat::Json => terminal.show_json(Document {
                proposal,
                result: conclusion.map(|conclusion| conclusion.result),
            }),
            PlanFormat::Text => {
                let Some(Conclusion {
                    problems, verdict, ..
                }) = conclusion
                else {
                    return Ok(());
                };
                terminal.report(fold(problems, self.detail()));
                terminal.show(&verdict)
            }
            PlanFormat::Markdown => {
                let mut text = proposal.whole().to_markdown(&proposal.place, self.detail());
                if let Some(Conclusion {
                    problems, verdict, ..
                }) = conclusion
                {
                    let mut page = Page::default();
                    for problem in &fold(problems, self.detail()) {
                        page.diagnostic(problem);
                    }
                    text += &format!(
                        "\n### Result\n\n{}",
                        fenced((page.plain() + &verdict.plain()).trim_start_matches('\n'))
                    );
                }
                terminal.show_file(&text)
            }
        }
    }
}
