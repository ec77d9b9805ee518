//! Turns the rows of a CSV file into the JSON that they stand for.

use std::{collections::BTreeMap, io::Read, path::Path};

use csv::{ByteRecord, Reader, ReaderBuilder};
use observation_roots_core::{
    ensure, fail, json,
    primitives::{AtPath, Error, Result},
};
use serde_json::value::to_raw_value;

use super::{
    cells::Habits,
    columns::{Column, REQUIRED},
    row::{Content, Visit},
    text::{open_text, start_of_text},
};

const DELIMITERS: [u8; 4] = *b",;\t|";
/// The header is looked for this far down, below any title.
const HEADER_WITHIN_BYTES: usize = 64_000;
/// A title may hold one or two of our words by chance.
const FEWEST_KNOWN_COLUMNS: usize = 3;

pub(super) struct Table {
    delimiter: u8,
    header: ByteRecord,
    /// Where the header starts in the text.
    header_offset: u64,
    columns: Vec<Option<Column>>,
}

impl Table {
    /// Finds the header, and holds it to the fields that a row needs.
    pub fn open(path: &Path) -> Result<Self> {
        let start = start_of_text(path, HEADER_WITHIN_BYTES)?;
        ensure!(
            !start.starts_with(b"PK\x03\x04"),
            Input,
            "{}: it is a workbook or a zip archive; save it as CSV",
            path.display()
        );
        let found = DELIMITERS
            .iter()
            .filter_map(|&delimiter| Self::find_header(&start, delimiter));
        let Some(table) = found.min_by_key(|table| table.header_offset) else {
            let names = Vec::from_iter(REQUIRED.iter().map(|field| field.name));
            fail!(
                Input,
                "{}: no header was found; it must name the columns {}",
                path.display(),
                names.join(", ")
            );
        };
        table.check_header().at(path)?;
        Ok(table)
    }

    fn find_header(start: &[u8], delimiter: u8) -> Option<Self> {
        reader(start, delimiter)
            .into_byte_records()
            .flatten()
            .find_map(|header| {
                let columns = Vec::from_iter(header.iter().map(Column::named));
                (columns.iter().flatten().count() >= FEWEST_KNOWN_COLUMNS).then(|| Self {
                    delimiter,
                    header_offset: header.position().map_or(0, csv::Position::byte),
                    header,
                    columns,
                })
            })
    }

    fn check_header(&self) -> Result<()> {
        let mut named = Vec::new();
        for path in self
            .columns
            .iter()
            .flatten()
            .map(|column| column.field.path())
        {
            ensure!(!named.contains(&path), Input, "two columns hold {path}");
            named.push(path);
        }
        let mut missing = Vec::from_iter(REQUIRED.iter().map(|field| field.path()));
        missing.retain(|path| !named.contains(path));
        ensure!(
            missing.is_empty(),
            Input,
            "the header has no column for {}",
            missing.join(", ")
        );
        Ok(())
    }

    /// The headers that name no field.
    pub fn unknown_columns(&self) -> Vec<String> {
        let named = self.header.iter().zip(&self.columns);
        named
            .filter(|(name, column)| column.is_none() && !name.trim_ascii().is_empty())
            .map(|(name, _)| format!("{:.60}", String::from_utf8_lossy(name)))
            .collect()
    }

    pub fn each_row(&self, path: &Path, visit: Visit) -> Result<()> {
        let mut reader = reader(open_text(path)?.take(0), self.delimiter);
        let mut cells = ByteRecord::new();
        // Rows are numbered as a spreadsheet shows them, even where the lines end in CR alone.
        for row in 1.. {
            // A quote that is never closed must not draw the rest of the file into memory.
            reader.get_mut().set_limit(2 * json::MAX_BYTES as u64);
            let is_row = reader
                .read_byte_record(&mut cells)
                .map_err(std::io::Error::from);
            if !is_row.at(path)? {
                break;
            }
            let start = cells.position().expect("it has just been read");
            let line = row.max(start.line() as usize);
            ensure!(
                reader.get_ref().limit() > 0,
                Input,
                "{}: line {line}: larger than the limit of 1 MB, or a quote is not closed",
                path.display()
            );
            let is_blank = cells.iter().all(|cell| cell.trim_ascii().is_empty());
            if start.byte() <= self.header_offset || is_blank || cells == self.header {
                continue;
            }
            let content = self.to_json(&cells).map_or_else(
                |error| Content::Unreadable {
                    text: Vec::from_iter(&cells).join(&self.delimiter),
                    reason: error.to_string(),
                },
                Content::Json,
            );
            visit(line, content)?;
        }
        Ok(())
    }

    fn to_json(&self, cells: &ByteRecord) -> Result<Vec<u8>> {
        let used = self.columns.iter().rposition(Option::is_some).unwrap_or(0) + 1;
        let mut surplus = cells.iter().skip(self.columns.len());
        ensure!(
            cells.len() >= used && surplus.all(|cell| cell.trim_ascii().is_empty()),
            Input,
            "it has {} of the header's {} cells; is a cell left out, or not quoted?",
            cells.len(),
            self.columns.len()
        );
        let is_padded = self
            .header
            .iter()
            .skip(1)
            .all(|name| name.starts_with(b" "));
        let mut groups = BTreeMap::<_, BTreeMap<_, _>>::new();
        for (cell, column) in cells.iter().zip(&self.columns) {
            let Some(Column { field, is_utc }) = *column else {
                continue;
            };
            let habits = Habits {
                is_utc,
                may_group_with_points: self.delimiter == b';',
                is_padded,
            };
            let value = field.kind.read(cell, habits);
            if let Some(value) = value.map_err(|error| error.within(field.path()))? {
                groups
                    .entry(field.group)
                    .or_default()
                    .insert(field.name, value);
            }
        }
        let mut row = groups.remove("").unwrap_or_default();
        let unwritable = |error: serde_json::Error| Error::Input(error.to_string());
        for (name, group) in groups {
            row.insert(name, to_raw_value(&group).map_err(unwritable)?);
        }
        serde_json::to_vec(&row).map_err(unwritable)
    }
}

fn reader<R: Read>(text: R, delimiter: u8) -> Reader<R> {
    ReaderBuilder::new()
        .delimiter(delimiter)
        .has_headers(false)
        .flexible(true)
        .from_reader(text)
}
