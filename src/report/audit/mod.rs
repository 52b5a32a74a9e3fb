//! An audit's report, in each format.

pub(crate) mod groups;
mod html;
mod junit;
mod markdown;
pub(crate) mod seal;
pub(crate) mod text;
mod wording;

use serde::Serialize;
#[cfg(feature = "cli")]
pub(crate) use wording::summary;

use super::versioned;
use crate::audit::Report;

/// What an audit's report can be written as.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
#[non_exhaustive]
pub enum ReportFormat {
    /// Plain text
    Text,
    /// One JSON document
    Json,
    /// For a pull-request comment
    Markdown,
    /// JUnit XML, with a test case for each workspace
    Junit,
    /// One self-contained page
    Html,
}

/// How a report in text, Markdown or HTML is ordered.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
#[serde(rename_all = "lowercase")]
pub enum GroupBy {
    /// Each change once, with its workspaces; the rare ones first
    #[default]
    Change,
    /// Each workspace or set, with its changes
    Workspace,
}

/// What a report shows besides its findings, and in what order.
#[derive(Clone, Debug, Default)]
pub struct Presentation {
    /// Whether hints count as failures.
    pub strict: bool,
    /// The order of the findings.
    pub group_by: GroupBy,
    /// The commands that the report ends with.
    pub next_steps: Vec<NextStep>,
}

/// A command that acts on a report.
#[derive(Clone, Debug, Serialize)]
pub struct NextStep {
    /// What it is for.
    pub purpose: String,
    /// The line to paste.
    pub command: String,
}

impl ReportFormat {
    /// By the file's extension, else text.
    pub fn of(path: &std::path::Path) -> Self {
        let extension = path.extension().unwrap_or_default();
        match extension.to_string_lossy().to_lowercase().as_str() {
            "json" => Self::Json,
            "md" | "markdown" => Self::Markdown,
            "xml" => Self::Junit,
            "html" | "htm" => Self::Html,
            _ => Self::Text,
        }
    }

    /// The whole report, with a checksum that shows whether it has been edited.
    pub fn render(self, report: &Report, presentation: &Presentation) -> String {
        #[derive(Serialize)]
        struct Document<'a> {
            seal: &'a str,
            #[serde(flatten)]
            report: &'a Report,
        }
        seal::apply(&match self {
            Self::Text => format!(
                "# {}\n\n{}",
                seal::BLANK,
                text::page(report, presentation).plain()
            ),
            Self::Json => versioned(Document {
                seal: seal::BLANK,
                report,
            }),
            Self::Markdown => markdown::render(report, presentation),
            Self::Junit => junit::render(report, presentation.strict),
            Self::Html => html::render(report, presentation),
        })
    }
}
