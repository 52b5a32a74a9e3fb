use crate::cli::flags::{Keys, Narrowing, OneWorkspace, ReadingFlags};
use crate::cli::{Status, Terminal};
use crate::job::SurveySource;
use crate::report::listing::table;
use crate::{Address, Result, Session, job};

/// Show each value, where it comes from and what it hides
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  tfvarsync list
  tfvarsync list 'acme/*' --only region --value 'eu-*'")]
pub struct List {
    /// An address, whose last part may be a glob; a snapshot; or an exported folder [default: this directory's workspace]
    #[arg(conflicts_with = "address")]
    source: Option<String>,
    #[command(flatten)]
    narrowing: Narrowing,
    #[command(flatten)]
    workspace: OneWorkspace,
    /// Show this variable set's own variables, instead of a workspace's
    #[arg(long, value_name = "NAME", conflicts_with_all = ["source", "address", "project", "tag"])]
    varset: Option<String>,
    #[command(flatten)]
    keys: Keys,
    /// Show only values that match; masked values never do
    #[arg(long, value_name = "GLOB")]
    value: Option<String>,
    /// Print one JSON document, with values in full
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    reading: ReadingFlags,
}

impl List {
    pub(in crate::cli) async fn execute(
        self,
        session: Session,
        terminal: &Terminal,
    ) -> Result<Status> {
        let session = self.reading.apply(session);
        let source = match self.source {
            Some(operand) => Some(operand.parse()?),
            None => self.workspace.address.map(SurveySource::Address),
        };
        let is_many = self.narrowing.is_used()
            || source
                .as_ref()
                .is_some_and(|source| source.address().is_none_or(Address::is_glob));
        let request = job::List {
            only: self.keys.only,
            exclude: self.keys.exclude,
            value: self.value,
        };
        let listing = if let Some(name) = &self.varset {
            session.list_set(&session.fetch_set(name).await?, &request)
        } else if is_many {
            let survey = self.narrowing.of(source.map_or_else(|| "*".parse(), Ok)?);
            session.list_all(&session.survey(&survey, &[]).await?, &request)
        } else {
            session.list(
                &session
                    .fetch(source.as_ref().and_then(SurveySource::address))
                    .await?,
                &request,
            )?
        };
        if self.json {
            terminal.show_json(&listing)?;
        } else {
            terminal.show(&table(&listing))?;
        }
        let status = Status::Fine.failed_if(!listing.unreadable.is_empty());
        terminal.report(listing.unreadable.into_values().flatten());
        Ok(status)
    }
}
