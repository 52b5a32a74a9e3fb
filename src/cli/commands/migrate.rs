use std::path::PathBuf;

use serde::Serialize;

use crate::cli::approval::Approval;
use crate::cli::child::Signals;
use crate::cli::flags::{Narrowing, Reading, parsed};
use crate::cli::{Status, Terminal};
use crate::job::{Choices, Kind, Migrated, Migration, Plan, PreparedMigration, SurveySource};
use crate::report::page::{GREEN, Page, RED, YELLOW};
use crate::text::counted;
use crate::{Address, Diagnostic, Result, Session};

/// Copy workspaces to another name, organization or host, or restore a snapshot
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  tfvarsync migrate acme/shop-dev acme/shop-test --no-state
  tfvarsync migrate 'acme/*' 'acme-next/*' --state --map map.hcl --secrets secrets/
  tfvarsync migrate baseline.json 'acme/*'")]
pub struct Migrate {
    /// An address, whose last part may be a glob, or a snapshot
    #[arg(value_parser = parsed::<SurveySource>)]
    source: SurveySource,
    /// An address; a * in it stands for what * matched in the source
    #[arg(value_parser = parsed::<Address>)]
    target: Address,
    #[command(flatten)]
    narrowing: Narrowing,
    /// Move only these kinds of things
    #[arg(long, value_name = "KINDS", value_delimiter = ',')]
    only: Vec<Kind>,
    /// Leave these kinds of things; they are the same as for --only
    #[arg(long, value_name = "KINDS", value_delimiter = ',', hide_possible_values = true)]
    skip: Vec<Kind>,
    /// Copy state, as for a move
    #[arg(long, conflicts_with = "no_state")]
    state: bool,
    /// Leave state, as for a clone
    #[arg(long)]
    no_state: bool,
    /// Also bring this many older state versions
    #[arg(long, value_name = "N|all", requires = "state", value_parser = count_or_all)]
    state_history: Option<usize>,
    /// Lock each source first, and leave it locked
    #[arg(long)]
    lock_source: bool,
    /// The target's names for projects, agent pools, teams, SSH keys and VCS connections
    #[arg(long, value_name = "FILE")]
    map: Option<PathBuf>,
    /// Take secrets from this file or folder; may be repeated
    #[arg(long, value_name = "PATH")]
    secrets: Vec<PathBuf>,
    /// Write blanks for the missing secrets to this .hcl file or folder, and stop
    #[arg(long, value_name = "PATH", conflicts_with = "auto_approve")]
    secrets_template: Option<PathBuf>,
    /// Overwrite secrets that the target already has
    #[arg(long)]
    update_secrets: bool,
    /// Store inherited values as workspace variables, and move no sets
    #[arg(long)]
    flatten_sets: bool,
    /// Also copy the settings that schedule a destroy
    #[arg(long)]
    auto_destroy: bool,
    /// Let sets change the values of workspaces that are not being migrated
    #[arg(long)]
    allow_side_effects: bool,
    /// Delete non-sensitive variables that the source lacks
    #[arg(long)]
    prune: bool,
    #[command(flatten)]
    approval: Approval,
    /// Print one JSON document
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    reading: Reading,
}

fn count_or_all(text: &str) -> Result<usize, std::num::ParseIntError> {
    if text == "all" { Ok(usize::MAX) } else { text.parse() }
}

#[derive(Serialize)]
struct Document {
    plan: Plan,
    outstanding: Vec<Diagnostic>,
    /// Null until something has been applied.
    result: Option<Migrated>,
}

impl Migrate {
    pub(in crate::cli) async fn execute(self, session: Session, terminal: &Terminal) -> Result<Status> {
        let session = self.reading.apply(session);
        let mut prepared = session.prepare_migration(self.migration()).await?;
        let only_plans = self.approval.dry_run || self.secrets_template.is_some();
        if !only_plans && !self.approval.auto_approve {
            prepared
                .ask_for_secrets(|secret| terminal.ask_hidden(&format!("{secret} (blank leaves it missing)")))
                .await?;
        }
        let mut document = Document {
            plan: prepared.plan().clone(),
            outstanding: prepared.outstanding().cloned().collect(),
            result: None,
        };
        self.show_plan(&prepared, terminal, only_plans)?;
        if let Some(path) = &self.secrets_template {
            let blanks = session.write_secrets_template(&prepared, path)?;
            terminal.tell(&Page::of(format!(
                "Wrote {} to {}. Fill them in, and pass that to --secrets.",
                counted(blanks, "blank"),
                path.display()
            )));
        }

        let mut status = Status::outstanding_if(!document.plan.steps.is_empty() || !document.outstanding.is_empty());
        if !only_plans {
            if !document.plan.steps.is_empty() {
                self.approval.obtain(terminal, &prepared.place(), prepared.changed()).await?;
            }
            let mut signals = Signals::catch()?;
            let migrated = prepared
                .apply(async {
                    signals.next().await;
                    terminal.tell(&Page::of("Stopping, and releasing locks..."))
                })
                .await;
            status = Status::outstanding_if(!migrated.is_complete()).failed_if(migrated.has_failed());
            if !self.json {
                conclude(&migrated, &[&document.plan.notes[..], &document.outstanding].concat(), terminal)?;
            }
            document.result = Some(migrated);
        }
        if self.json { terminal.show_json(document).map(|()| status) } else { Ok(status) }
    }

    fn migration(&self) -> Migration {
        let Self { lock_source, flatten_sets, auto_destroy, allow_side_effects, prune, update_secrets, .. } = *self;
        let choices = Choices {
            only: self.only.clone(),
            skip: self.skip.clone(),
            state: (self.state || self.no_state).then_some(self.state),
            state_history: self.state_history.unwrap_or(0),
            lock_source,
            flatten_sets,
            auto_destroy,
            allow_side_effects,
            prune,
            update_secrets,
        };
        Migration {
            source: self.narrowing.of(self.source.clone()),
            target: self.target.clone(),
            map: self.map.clone(),
            secrets: self.secrets.clone(),
            choices,
        }
    }

    /// With `--json`, stdout is the document's, but a person who is asked must still see the plan.
    fn show_plan(&self, prepared: &PreparedMigration, terminal: &Terminal, only_plans: bool) -> Result<()> {
        let mut plan = prepared.plan().clone();
        plan.notes.extend(prepared.outstanding().cloned());
        crate::cli::hints::add(&mut plan.notes);
        let mut page = Page::default();
        page.plan(&plan, &prepared.place());
        if self.json && !only_plans && !self.approval.auto_approve {
            terminal.tell(&page);
        }
        if self.json { Ok(()) } else { terminal.show(&page) }
    }
}

/// `foreseen` were shown with the plan, and are not repeated.
fn conclude(migrated: &Migrated, foreseen: &[Diagnostic], terminal: &Terminal) -> Result<()> {
    let foreseen: std::collections::BTreeSet<_> =
        foreseen.iter().map(|known| (&known.source, &known.summary)).collect();
    let problems = migrated
        .rows
        .iter()
        .flat_map(|row| row.outstanding.iter().chain(&row.failed))
        .chain(&migrated.notes)
        .chain(&migrated.errors);
    terminal.report(problems.filter(|problem| !foreseen.contains(&(&problem.source, &problem.summary))).cloned());

    const SHORT: usize = 20;
    let is_fine = |row: &&crate::job::Row| row.outstanding.is_empty() && row.failed.is_empty();
    let (folded, shown): (Vec<_>, Vec<_>) =
        migrated.rows.iter().partition(|row| migrated.rows.len() > SHORT && is_fine(row));
    let cells =
        |name: String, counts: [usize; 3]| [name].into_iter().chain(counts.map(|count| count.to_string())).collect();
    let rows = shown
        .iter()
        .map(|row| cells(row.target.to_string(), [row.done.len(), row.outstanding.len(), row.failed.len()]));
    let rest = (!folded.is_empty())
        .then(|| cells(format!("{} complete", folded.len()), [folded.iter().map(|row| row.done.len()).sum(), 0, 0]));
    let (style, verdict) = match () {
        () if migrated.has_failed() => (RED, "Not everything could be done. Run the same command again to finish."),
        () if migrated.is_complete() => {
            (GREEN, "The target was read back: its settings, values and state match the source.")
        }
        () => (YELLOW, "The target does not match the source yet. See to what is outstanding, then run this again."),
    };
    terminal
        .show(Page::of("").table(&["", "DONE", "OUTSTANDING", "FAILED"], rows.chain(rest)).line(style.bold(), verdict))
}
