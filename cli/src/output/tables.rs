//! Rows of cells, for a terminal or for a spreadsheet.

use anyhow::Result;

use super::{Report, plain};

impl Report {
    /// Adds indented rows in columns. The first column is text, and the others are numbers.
    pub fn table<const N: usize>(
        &mut self,
        headings: [&str; N],
        rows: impl Iterator<Item = [String; N]>,
    ) {
        let rows = Vec::from_iter(
            [headings.map(str::to_owned)]
                .into_iter()
                .chain(rows)
                .map(|row| row.map(plain)),
        );
        let width = |column: usize| {
            rows.iter()
                .map(|row| row[column].chars().count())
                .max()
                .unwrap_or(0)
        };
        let widths: [usize; N] = std::array::from_fn(width);
        for row in &rows {
            let cells = row
                .iter()
                .zip(widths)
                .enumerate()
                .map(|(column, (cell, width))| match column {
                    0 => format!("  {cell:<width$}"),
                    _ => format!("  {cell:>width$}"),
                });
            self.line(String::from_iter(cells));
        }
    }

    pub fn csv<const N: usize>(
        &mut self,
        headings: [&str; N],
        rows: impl Iterator<Item = [String; N]>,
    ) -> Result<()> {
        let mut table = csv::Writer::from_writer(Vec::new());
        table.write_record(headings)?;
        for row in rows {
            table.write_record(row.map(as_text))?;
        }
        String::from_utf8(table.into_inner()?)?
            .lines()
            .for_each(|line| self.line(line));
        Ok(())
    }
}

/// A spreadsheet would run a cell that starts like a formula, and some split cells at `;` too.
fn as_text(cell: String) -> String {
    let is_formula = |text: &str| {
        text.trim_start_matches([' ', '"'])
            .starts_with(['=', '+', '-', '@'])
    };
    let guard = |part: &str| {
        if is_formula(part) {
            format!("'{part}")
        } else {
            part.to_owned()
        }
    };
    Vec::from_iter(plain(cell).split(';').map(guard)).join(";")
}
