//! Text for a terminal. Everything passes through here, so nothing can smuggle in an escape sequence.

use std::fmt::Display;

use anstyle::{AnsiColor, Style};
use comfy_table::{ContentArrangement, Table, presets};

use crate::text::printable;
use crate::{Diagnostic, Severity};

pub(crate) const PLAIN: Style = Style::new();
pub(crate) const BOLD: Style = Style::new().bold();
pub(crate) const DIM: Style = Style::new().dimmed();
pub(crate) const RED: Style = AnsiColor::Red.on_default();
pub(crate) const GREEN: Style = AnsiColor::Green.on_default();
pub(crate) const YELLOW: Style = AnsiColor::Yellow.on_default();

#[derive(Default)]
pub(crate) struct Page(Vec<(Style, String)>);

impl Page {
    pub fn of(line: impl Display) -> Self {
        let mut page = Self::default();
        page.line(PLAIN, line);
        page
    }

    pub fn line(&mut self, style: Style, text: impl Display) -> &mut Self {
        self.0
            .push((style, printable(&text.to_string()).into_owned()));
        self
    }

    /// An empty line, except at the top.
    pub fn gap(&mut self) -> &mut Self {
        if self.0.is_empty() {
            self
        } else {
            self.line(PLAIN, "")
        }
    }

    pub fn diagnostic(&mut self, diagnostic: &Diagnostic) -> &mut Self {
        let heading = match diagnostic.severity {
            Severity::Error => RED.bold(),
            Severity::Warning => YELLOW.bold(),
            Severity::Note => BOLD,
        };
        for (index, line) in diagnostic.to_string().lines().enumerate() {
            self.line(if index == 0 { heading } else { PLAIN }, line);
        }
        self
    }

    /// Columns, wrapped to the terminal's width if there is one.
    pub fn table(
        &mut self,
        header: &[&str],
        rows: impl IntoIterator<Item = Vec<String>>,
    ) -> &mut Self {
        let mut table = Table::new();
        table
            .load_style(presets::NOTHING)
            .set_content_arrangement(ContentArrangement::Dynamic)
            .set_header(header);
        table.add_rows(rows.into_iter().map(|row| {
            row.iter()
                .map(|cell| printable(cell).into_owned())
                .collect::<Vec<_>>()
        }));
        for column in table.column_iter_mut() {
            column.set_padding((0, 2));
        }
        for (index, line) in table.lines().enumerate() {
            self.line(if index == 0 { BOLD } else { PLAIN }, line.trim_end());
        }
        self
    }

    pub fn plain(&self) -> String {
        self.0.iter().flat_map(|(_, line)| [line, "\n"]).collect()
    }

    /// With escape sequences for the styles.
    pub fn styled(&self) -> String {
        self.0
            .iter()
            .map(|(style, line)| format!("{style}{line}{style:#}\n"))
            .collect()
    }
}
