//! Text for a terminal. Everything passes through here, so nothing can smuggle in an escape sequence.

use std::fmt::Display;

use anstyle::{AnsiColor, Style};
use comfy_table::{ContentArrangement, Table, presets};
use unicode_width::UnicodeWidthStr;

use crate::text::printable;
use crate::{Diagnostic, Severity};

pub(crate) const PLAIN: Style = Style::new();
pub(crate) const BOLD: Style = Style::new().bold();
pub(crate) const DIM: Style = Style::new().dimmed();
pub(crate) const RED: Style = AnsiColor::Red.on_default();
pub(crate) const GREEN: Style = AnsiColor::Green.on_default();
pub(crate) const YELLOW: Style = AnsiColor::Yellow.on_default();

const ROWS_PER_PIECE: usize = 1000;
const COLUMN_GAP: u16 = 2;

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
            column.set_padding((0, COLUMN_GAP));
        }
        for (index, line) in table.lines().enumerate() {
            self.line(if index == 0 { BOLD } else { PLAIN }, line.trim_end());
        }
        self
    }

    /// A table in pieces, so that its length does not matter. One that is too long to look at is not wrapped.
    pub fn long_table(
        header: &[&str],
        rows: impl Iterator<Item = Vec<String>> + Clone,
    ) -> impl Iterator<Item = Self> {
        let (mut widths, mut count): (Vec<_>, usize) =
            (header.iter().map(|name| name.width()).collect(), 0);
        for row in rows.clone() {
            count += 1;
            for (width, cell) in widths.iter_mut().zip(row) {
                *width = printable(&cell).width().max(*width);
            }
        }
        let mut rows = rows.peekable();
        let mut first = Self::default();
        if count <= ROWS_PER_PIECE {
            first.table(header, &mut rows);
        } else {
            first.line(BOLD, padded(header, &widths));
        }
        let pieces = std::iter::from_fn(move || {
            rows.peek()?;
            let lines = rows
                .by_ref()
                .take(ROWS_PER_PIECE)
                .map(|row| (PLAIN, padded(&row, &widths)));
            Some(Self(lines.collect()))
        });
        std::iter::once(first).chain(pieces)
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

fn padded(cells: &[impl AsRef<str>], widths: &[usize]) -> String {
    let mut line = String::new();
    for (cell, width) in cells.iter().zip(widths) {
        let cell = printable(cell.as_ref());
        line += &cell;
        line.extend(std::iter::repeat_n(
            ' ',
            width - cell.width() + usize::from(COLUMN_GAP),
        ));
    }
    line.truncate(line.trim_end().len());
    line
}
