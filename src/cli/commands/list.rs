use serde::{Serialize, Serializer};

use crate::cli::flags::{Keys, Narrowing, OneWorkspace, ReadingFlags};
use crate::cli::{Status, Terminal};
use crate::job::{Listed, SurveySource};
use crate::report::listing::{table_of_many, table_of_one};
use crate::{Address, Organization, Result, Session, job};

/// Show each value, where it comes from and what it hides
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  tfvarsync list
  tfvarsync list 'acme/*' --only region --value 'eu-*'")]
pub struct List {
    /// An address such as 'acme/shop-*', a snapshot, or an exported folder [default: this directory's workspace]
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
        if is_many {
            let survey = self.narrowing.of(source.map_or_else(|| "*".parse(), Ok)?);
            let organization = session.survey(&survey, &[]).await?;
            let rows = session.list_all(&organization, &request);
            return show_many(rows, &organization, self.json, terminal);
        }
        let rows = if let Some(name) = &self.varset {
            session.list_set(&session.fetch_set(name).await?, &request)
        } else {
            let fetched = session
                .fetch(source.as_ref().and_then(SurveySource::address))
                .await?;
            session.list(&fetched, &request)?
        };
        if self.json {
            terminal.show_json(Document {
                variables: rows.iter(),
                unreadable: Vec::new(),
            })?;
        } else {
            terminal.show(&table_of_one(rows))?;
        }
        Ok(Status::Fine)
    }
}

fn show_many(
    rows: impl Iterator<Item = Listed> + Clone,
    organization: &Organization,
    as_json: bool,
    terminal: &Terminal,
) -> Result<Status> {
    let unreadable = &organization.unreadable;
    if as_json {
        terminal.show_json(Document {
            variables: rows,
            unreadable: unreadable.keys().collect(),
        })?;
    } else {
        terminal.show_all(table_of_many(rows))?;
    }
    terminal.report(unreadable.values().cloned().flatten());
    Ok(Status::Fine.failed_if(!unreadable.is_empty()))
}

#[derive(Serialize)]
#[serde(bound = "Rows: Iterator<Item: Serialize> + Clone")]
struct Document<'a, Rows> {
    #[serde(serialize_with = "one_by_one")]
    variables: Rows,
    unreadable: Vec<&'a String>,
}

fn one_by_one<S: Serializer>(
    rows: &(impl Iterator<Item: Serialize> + Clone),
    serializer: S,
) -> Result<S::Ok, S::Error> {
    serializer.collect_seq(rows.clone())
}
