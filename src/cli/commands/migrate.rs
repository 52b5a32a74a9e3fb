use std::collections::BTreeSet;
use std::path::PathBuf;

use crate::cli::child::Signals;
use crate::cli::flags::{Narrowing, ReadingFlags, parsed};
use crate::cli::writing::{Conclusion, PlanFormat, Proposal, Writing};
use crate::cli::{Status, Terminal, hints};
use crate::job::{Choices, Kind, Migrated, Migration, NameMap, SurveySource};
use crate::report::migrated;
use crate::report::page::Page;
use crate::text::counted;
use crate::{Address, Result, Session};

/// Copy workspaces to another name, organization or host, or restore a snapshot
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  tfvarsync migrate acme/shop-dev acme/shop-test --no-state
  tfvarsync migrate 'acme/*' 'acme-next/*' --state --map map.hcl --secrets secrets/
  tfvarsync migrate baseline.json 'acme/*'")]
pub struct Migrate {
    /// An address such as 'acme/shop-*', a snapshot, or an exported folder
    source: String,
    /// The address to copy to. A * in it stands for what * matched in the source
    #[arg(value_parser = parsed::<Address>)]
    target: Address,
    #[command(flatten)]
    narrowing: Narrowing,
    /// Take only these workspaces from a snapshot or a folder. A * in the target then stands for what * matched here
    #[arg(short, long, value_name = "GLOB")]
    workspaces: Option<String>,
    /// Move only these kinds of things
    #[arg(long, value_name = "KINDS", value_delimiter = ',')]
    only: Vec<Kind>,
    /// Do not move these kinds of things, which are the same as for --only
    #[arg(
        long,
        value_name = "KINDS",
        value_delimiter = ',',
        hide_possible_values = true
    )]
    skip: Vec<Kind>,
    /// Copy the state, which is right for a move
    #[arg(long, conflicts_with = "no_state")]
    state: bool,
    /// Do not copy the state, which is right for a clone
    #[arg(long)]
    no_state: bool,
    /// Also bring this many older state versions
    #[arg(long, value_name = "N|all", requires = "state", value_parser = count_or_all)]
    state_history: Option<usize>,
    /// Lock each source first, and leave it locked
    #[arg(long)]
    lock_source: bool,
    /// Release the locks that --lock-source left, and move nothing
    #[arg(long, conflicts_with = "lock_source")]
    unlock_source: bool,
    /// The target's names for workspaces, projects, agent pools, teams, SSH keys and VCS connections
    #[arg(long, value_name = "FILE")]
    map: Option<PathBuf>,
    /// Take secrets from this file, folder or pipe; may be repeated
    #[arg(long, value_name = "PATH")]
    secrets: Vec<PathBuf>,
    /// Write blanks for the missing secrets to this .hcl file or folder, and stop
    #[arg(long, value_name = "PATH", conflicts_with = "auto_approve")]
    secrets_template: Option<PathBuf>,
    #[command(flatten)]
    rotation: crate::cli::flags::Rotation,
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
    writing: Writing,
    /// Short for --format json
    #[arg(long, conflicts_with = "format")]
    json: bool,
    #[command(flatten)]
    reading: ReadingFlags,
}

fn count_or_all(text: &str) -> Result<usize, std::num::ParseIntError> {
    if text == "all" {
        Ok(usize::MAX)
    } else {
        text.parse()
    }
}

impl Migrate {
    pub(in crate::cli) async fn execute(
        mut self,
        session: Session,
        terminal: &Terminal,
    ) -> Result<Status> {
        let session = self.reading.apply(session);
        let mut prepared = session
            .prepare_migration(self.migration(self.source.parse()?)?)
            .await?;
        self.writing.dry_run |= self.secrets_template.is_some();
        if self.json {
            self.writing.format = PlanFormat::Json;
        }
        if !self.writing.dry_run && !self.writing.auto_approve {
            prepared
                .ask_for_secrets(|secret| {
                    terminal.ask_hidden(&format!("{secret} (blank leaves it missing)"))
                })
                .await?;
        }
        let proposal = Proposal::new(
            prepared.plan().clone(),
            prepared.outstanding().cloned().collect(),
            prepared.place(),
        );
        self.writing.show(&proposal, terminal)?;
        if let Some(path) = &self.secrets_template {
            let blanks = session.write_secrets_template(&prepared, path)?;
            terminal.tell(&Page::of(format!(
                "Wrote {} to {}. Fill them in, and pass that to --secrets.",
                counted(blanks, "blank"),
                path.display()
            )));
        }

        let (mut status, mut conclusion) = (Status::outstanding_if(proposal.has_work()), None);
        if !self.writing.dry_run {
            self.writing
                .obtain_approval(&proposal, terminal, prepared.changed())
                .await?;
            let mut signals = Signals::catch()?;
            let stop = async {
                signals.next().await;
                terminal.tell(&Page::of("Stopping, and releasing locks..."));
            };
            let migrated = prepared.apply(stop).await;
            status =
                Status::outstanding_if(!migrated.is_complete()).failed_if(migrated.has_failed());
            conclusion = Some(conclude(migrated, &proposal));
        }
        self.writing
            .finish(proposal, conclusion, terminal)
            .map(|()| status)
    }

    fn migration(&self, source: SurveySource) -> Result<Migration> {
        let Self {
            lock_source,
            flatten_sets,
            auto_destroy,
            allow_side_effects,
            prune,
            ..
        } = *self;
        let choices = Choices {
            only: self.only.clone(),
            skip: self.skip.clone(),
            state: (self.state || self.no_state).then_some(self.state),
            state_history: self.state_history.unwrap_or(0),
            workspaces: self.workspaces.clone(),
            lock_source,
            unlock_source: self.unlock_source,
            flatten_sets,
            auto_destroy,
            allow_side_effects,
            prune,
            update_secrets: false,
            secrets_to_update: self.rotation.update_secrets.clone(),
        };
        Ok(Migration {
            source: self.narrowing.of(source),
            target: self.target.clone(),
            map: self
                .map
                .as_deref()
                .map(NameMap::open)
                .transpose()?
                .unwrap_or_default(),
            secrets: self.secrets.iter().cloned().map(Into::into).collect(),
            choices,
        })
    }
}

/// What was shown with the plan is not repeated.
fn conclude(mut migrated: Migrated, proposal: &Proposal) -> Conclusion<Migrated> {
    let shown = proposal.plan.notes.iter().chain(&proposal.outstanding);
    let shown: BTreeSet<_> = shown.map(|known| (&known.source, &known.summary)).collect();
    let in_rows = migrated
        .rows
        .iter_mut()
        .flat_map(|row| row.outstanding.iter_mut().chain(&mut row.failed));
    let mut problems = Vec::new();
    for problem in in_rows
        .chain(&mut migrated.notes)
        .chain(&mut migrated.errors)
    {
        hints::add([&mut *problem]);
        if !shown.contains(&(&problem.source, &problem.summary)) {
            problems.push(problem.clone());
        }
    }
    Conclusion {
        verdict: migrated::page(&migrated),
        result: migrated,
        problems,
    }
}
