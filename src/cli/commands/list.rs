use serde::Serialize;

use crate::cli::flags::{Keys, Narrowing, OneWorkspace, Reading, parsed};
use crate::cli::{Status, Terminal};
use crate::job::SurveySource;
use crate::jobs::inputs::unread_arguments;
use crate::report::listing::{Entry, Row, Shown, Wanted};
use crate::report::page::Page;
use crate::text::{listed, shortened};
use crate::{Address, Result, Session};

/// Show each value, where it comes from and what it hides
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  tfvarsync list
  tfvarsync list 'acme/*' --only region --value 'eu-*'")]
pub struct List {
    /// An address, whose last part may be a glob, or a snapshot [default: this directory's workspace]
    #[arg(value_parser = parsed::<SurveySource>, conflicts_with = "address")]
    source: Option<SurveySource>,
    #[command(flatten)]
    narrowing: Narrowing,
    #[command(flatten)]
    workspace: OneWorkspace,
    #[command(flatten)]
    keys: Keys,
    /// Show only values that match; masked values never do
    #[arg(long, value_name = "GLOB")]
    value: Option<String>,
    /// Print one JSON document, with values in full
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    reading: Reading,
}

#[derive(Serialize)]
struct Listing {
    variables: Vec<Row>,
    unreadable: Vec<String>,
}

impl List {
    pub(in crate::cli) async fn execute(self, session: Session, terminal: &Terminal) -> Result<Status> {
        let session = self.reading.apply(session);
        let wanted = Wanted { keys: self.keys.filter(), value: self.value.as_deref() };
        let source = self.source.clone().or(self.workspace.address.clone().map(SurveySource::Address));
        let is_many = self.narrowing.is_used()
            || source.as_ref().is_some_and(|source| source.address().is_none_or(Address::is_glob));
        let (variables, unreadable) = if is_many {
            let organization = session.survey(&self.narrowing.of(source.map_or_else(|| "*".parse(), Ok)?), &[]).await?;
            let (mut rows, mut incomplete) = (Vec::new(), None);
            for workspace in organization.workspaces.values() {
                let effective = organization.effective(workspace);
                incomplete = incomplete.or_else(|| Some(unread_arguments(&effective)?.source(&workspace.name)));
                rows.extend(session.rows_of_many(
                    &workspace.name,
                    &effective,
                    organization.server.precedence.files,
                    &wanted,
                )?);
            }
            terminal.report(incomplete);
            (rows, organization.unreadable)
        } else {
            let fetched = session.fetch(source.as_ref().and_then(SurveySource::address)).await?;
            (session.in_module_of(&fetched)?.rows_of_one(&fetched, &wanted)?, Default::default())
        };
        let listing = Listing { variables, unreadable: unreadable.keys().cloned().collect() };
        if self.json { terminal.show_json(&listing) } else { terminal.show(&table(&listing.variables, is_many)) }?;
        terminal.report(unreadable.into_values().flatten());
        Ok(Status::Fine.failed_if(!listing.unreadable.is_empty()))
    }
}

fn table(rows: &[Row], names_workspace: bool) -> Page {
    let skipped = usize::from(!names_workspace);
    let cells = |row: &Row| {
        let flags = [("hcl", row.winner.hcl), ("sensitive", row.winner.sensitive)]
            .into_iter()
            .filter_map(|(flag, is_set)| is_set.then_some(flag));
        let hides = listed(row.hides.iter().map(|hidden| format!("{} in {}", value(hidden, 24), hidden.origin)));
        let cells = [
            row.workspace.clone(),
            row.key.clone(),
            value(&row.winner, 48),
            row.category.to_string(),
            listed(flags),
            row.winner.origin.clone(),
            hides,
        ];
        cells.into_iter().skip(skipped).collect()
    };
    let mut page = Page::default();
    page.table(
        &["WORKSPACE", "KEY", "VALUE", "CATEGORY", "FLAGS", "ORIGIN", "HIDES"][skipped..],
        rows.iter().map(cells),
    );
    page
}

fn value(entry: &Entry, width: usize) -> String {
    match &entry.shown {
        Shown::Known { value } => shortened(&value.to_string(), width).into_owned(),
        Shown::Unknown if entry.sensitive => "(sensitive)".to_owned(),
        Shown::Unknown => "(unknown)".to_owned(),
        Shown::Masked => "(masked)".to_owned(),
        Shown::Invalid => "(invalid HCL)".to_owned(),
    }
}
