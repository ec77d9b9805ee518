//! Turns the rows of a CSV file into the JSON that they stand for.

use std::{
    collections::{BTreeMap, VecDeque},
    io::{self, Read, Take},
    path::Path,
};

use csv::{ByteRecord, Reader, ReaderBuilder};
use observation_roots_core::{
    ensure, fail, json,
    primitives::{AtPath, Error, Result},
};
use serde_json::value::to_raw_value;

use super::{
    cells::CsvDialect,
    columns::{Column, REQUIRED},
    row::{Content, Visit},
    text::{Blanks, open_text, start_of_text},
};

const DELIMITERS: [u8; 4] = *b",;\t|";
/// The header is looked for this far down, below any title.
const HEADER_WITHIN_BYTES: usize = 64_000;
/// A title may hold one or two of our words by chance.
const FEWEST_KNOWN_COLUMNS: usize = 3;

#[derive(Clone)]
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
        let mut rows = Rows::new(open_text(path)?, self.delimiter);
        let mut blanks = Blanks::default();
        while rows.advance().at(path)? {
            // The first of them may be the end of the last row's CR LF.
            let empty_lines = rows.empty_lines().saturating_sub(1);
            blanks.add(empty_lines, rows.gap().len()).at(path)?;
            self.require_one_row(&rows).at(path)?;
            let cells = &rows.cells;
            let start = cells.position().expect("it has just been read");
            let is_blank = cells.iter().all(|cell| cell.trim_ascii().is_empty());
            if start.byte() <= self.header_offset || is_blank || *cells == self.header {
                blanks.add(1, rows.text.len() - rows.gap().len()).at(path)?;
                continue;
            }
            let content = self.to_json(cells).map_or_else(
                |error| Content::Unreadable {
                    text: Vec::from_iter(cells).join(&self.delimiter),
                    reason: error.to_string(),
                },
                Content::Json,
            );
            visit(rows.line(), content)?;
        }
        // The parser takes the limit for the end of the file, and rows may follow.
        ensure!(
            !rows.is_cut_short(),
            Input,
            "{}: a table is limited to 2 MB of empty lines in one place; take them out",
            path.display()
        );
        Ok(())
    }

    /// After a stray quote nothing says where the rows begin. A guess could sign a line of a
    /// seller's body as a purchase, or set sound rows aside for good, so the file is refused.
    fn require_one_row(&self, rows: &Rows<impl Read>) -> Result<()> {
        let line = rows.line();
        ensure!(
            !rows.is_cut_short(),
            Input,
            "line {line}: larger than the limit of 1 MB, or a quote is not closed"
        );
        ensure!(
            !has_open_quote(&rows.text, self.delimiter),
            Input,
            "line {line}: a quote is not closed; close it, and double any quote inside a cell"
        );
        ensure!(
            !self.joins_rows(&rows.text),
            Input,
            "line {line}: a quote is not closed before the next row; close it or, if that row is \
             part of a body, give the body as bodyBase64"
        );
        Ok(())
    }

    /// Two stray quotes make one sound cell of all that is between them, so only the look of the
    /// lines tells it from a body.
    fn joins_rows(&self, text: &[u8]) -> bool {
        if memchr::memchr(b'"', text).is_none() {
            return false;
        }
        let lines = Vec::from_iter(text.trim_ascii().split(is_line_break));
        let [first, between @ .., last] = &lines[..] else {
            return false;
        };
        // The last line of a sound row looks like a row if its body comes first. The first line's
        // cells may be shifted, by separators that its quote was meant to hide.
        between.iter().any(|line| self.looks_like_a_row(line, 0))
            || (self.looks_like_a_row(last, 0) && self.looks_like_a_row(first, usize::MAX))
    }

    /// Whether a line has enough cells, with a URL and a time or an amount in their columns, or up
    /// to `shift` columns later.
    fn looks_like_a_row(&self, line: &[u8], shift: usize) -> bool {
        let unquoted = Vec::from_iter(line.iter().copied().filter(|&byte| byte != b'"'));
        let cells = Vec::from_iter(unquoted.split(|&byte| byte == self.delimiter));
        let has = |name: &str, fits: fn(&[u8]) -> bool| {
            let from_its_place = self.place_of(name).map_or(&[][..], |place| &cells[place..]);
            let mut near = from_its_place.iter().take(shift.saturating_add(1));
            near.any(|cell| fits(cell.trim_ascii()))
        };
        cells.len() >= self.used_columns()
            && has("url", |cell| cell.starts_with(b"http"))
            && (has("time", starts_with_a_year) || has("amount", is_number))
    }

    fn place_of(&self, name: &str) -> Option<usize> {
        let is_it = |column: &Option<Column>| column.is_some_and(|it| it.field.name == name);
        self.columns.iter().position(is_it)
    }

    /// How many cells a row needs.
    fn used_columns(&self) -> usize {
        self.columns.iter().rposition(Option::is_some).unwrap_or(0) + 1
    }

    fn to_json(&self, cells: &ByteRecord) -> Result<Vec<u8>> {
        let mut surplus = cells.iter().skip(self.columns.len());
        ensure!(
            cells.len() >= self.used_columns() && surplus.all(|cell| cell.trim_ascii().is_empty()),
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
            let dialect = CsvDialect {
                is_utc,
                may_group_with_points: self.delimiter == b';',
                is_padded,
            };
            let value = field.kind.read(cell, dialect);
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

/// Reads rows one by one. The parser forgives any quote, so each row's own text is kept too.
struct Rows<R> {
    reader: Reader<Copying<Take<R>>>,
    cells: ByteRecord,
    /// The row as it is written, after any empty lines before it.
    text: Vec<u8>,
    count: usize,
}

impl<R: Read> Rows<R> {
    fn new(text: R, delimiter: u8) -> Self {
        let copying = Copying {
            source: text.take(0),
            copy: VecDeque::new(),
        };
        Self {
            reader: reader(copying, delimiter),
            cells: ByteRecord::new(),
            text: Vec::new(),
            count: 0,
        }
    }

    /// Says whether there is another row.
    fn advance(&mut self) -> io::Result<bool> {
        // A quote that is never closed must not draw the rest of the file into memory.
        let limit = 2 * json::MAX_BYTES as u64;
        self.reader.get_mut().source.set_limit(limit);
        let start = self.reader.position().byte();
        let is_row = self.reader.read_byte_record(&mut self.cells)?;
        let length = (self.reader.position().byte() - start) as usize;
        self.text.clear();
        self.text.extend(self.reader.get_mut().copy.drain(..length));
        self.count += 1;
        Ok(is_row)
    }

    /// Whether it was the limit that ended the last read.
    fn is_cut_short(&self) -> bool {
        self.reader.get_ref().source.limit() == 0
    }

    /// Rows are numbered as a spreadsheet shows them, even where the lines end in CR alone.
    fn line(&self) -> usize {
        let start = self.cells.position().map_or(1, csv::Position::line);
        self.count.max(start as usize + self.empty_lines())
    }

    /// The line breaks before the row, which the parser passes over.
    fn gap(&self) -> &[u8] {
        let breaks = self.text.iter().take_while(|byte| is_line_break(byte));
        &self.text[..breaks.count()]
    }

    fn empty_lines(&self) -> usize {
        self.gap().iter().filter(|&&byte| byte == b'\n').count()
    }
}

struct Copying<R> {
    source: R,
    copy: VecDeque<u8>,
}

impl<R: Read> Read for Copying<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.source.read(buffer)?;
        self.copy.extend(&buffer[..length]);
        Ok(length)
    }
}

/// Whether a quoted cell runs to the end of the file, or to a quote in the middle of a later line's
/// cell, which was not meant to close it.
fn has_open_quote(row: &[u8], delimiter: u8) -> bool {
    enum Cell {
        New,
        Bare,
        Quoted,
        AfterQuote,
    }
    if memchr::memchr(b'"', row).is_none() {
        return false;
    }
    let mut cell = Cell::New;
    let mut spans_lines = false;
    for byte in row {
        cell = match (cell, byte) {
            (Cell::Quoted, b'"') => Cell::AfterQuote,
            (Cell::Quoted, _) | (Cell::New | Cell::AfterQuote, b'"') => {
                spans_lines |= is_line_break(byte);
                Cell::Quoted
            }
            _ if *byte == delimiter || is_line_break(byte) => {
                spans_lines = false;
                Cell::New
            }
            _ if spans_lines && *byte != b' ' => return true,
            _ => Cell::Bare,
        };
    }
    matches!(cell, Cell::Quoted)
}

fn is_line_break(byte: &u8) -> bool {
    matches!(byte, b'\n' | b'\r')
}

fn is_number(text: &[u8]) -> bool {
    !text.is_empty() && text.iter().all(u8::is_ascii_digit)
}

fn starts_with_a_year(text: &[u8]) -> bool {
    text.get(..4).is_some_and(is_number)
}

fn reader<R: Read>(text: R, delimiter: u8) -> Reader<R> {
    ReaderBuilder::new()
        .delimiter(delimiter)
        .has_headers(false)
        .flexible(true)
        .from_reader(text)
}
