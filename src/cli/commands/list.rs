use serde::Serialize;

use crate::cli::flags::{Keys, OneWorkspace, Reading};
use crate::cli::page::Page;
use crate::cli::{Status, Terminal};
use crate::jobs::list::{Entry, Row, Shown};
use crate::text::{listed, shortened};
use crate::{Result, Session};

/// Show each value, where it comes from and what it hides
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  tfvarsync list")]
pub struct List {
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
}

impl List {
    pub(in crate::cli) async fn execute(self, session: Session, terminal: &Terminal) -> Result<Status> {
        let session = self.reading.apply(session);
        let fetched = session.fetch(self.workspace.address.as_ref()).await?;
        let variables =
            session.rows(&fetched.workspace.name, &fetched.effective(), &self.keys.filter(), self.value.as_deref())?;
        if self.json { terminal.show_json(Listing { variables }) } else { terminal.show(&table(&variables, false)) }?;
        Ok(Status::Fine)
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
        Shown::Unknown => "(sensitive)".to_owned(),
        Shown::Masked => "(masked)".to_owned(),
        Shown::Invalid => "(invalid HCL)".to_owned(),
    }
}
