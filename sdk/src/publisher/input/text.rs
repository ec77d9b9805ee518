use std::{
    fs::File,
    io::{BufRead, BufReader, Read},
    path::Path,
};

use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::bufread::MultiGzDecoder;
use observation_roots_core::{
    ensure,
    primitives::{AtPath, Result},
    public::MAX_RECORDS,
};

const GZIP_MAGIC: [u8; 2] = [0x1f, 0x8b];
/// This allows a blank line after each row of the largest day, or a spreadsheet's every empty row.
const MAX_BLANK_LINES: usize = MAX_RECORDS;
const MAX_BLANK_BYTES: usize = 100_000_000;

/// What a reader has passed over. The limit on rows does not count it, and a small gzip can hold
/// gigabytes of it.
#[derive(Default)]
pub(super) struct Blanks {
    lines: usize,
    bytes: usize,
}

impl Blanks {
    pub fn add(&mut self, lines: usize, bytes: usize) -> Result<()> {
        self.lines += lines;
        self.bytes += bytes;
        ensure!(
            self.lines <= MAX_BLANK_LINES && self.bytes <= MAX_BLANK_BYTES,
            Input,
            "a file is limited to {MAX_BLANK_LINES} lines that hold no row, and to 100 MB of them; \
             take its blank lines out"
        );
        Ok(())
    }
}

/// Opens a file of rows as UTF-8, whether or not it is gzipped.
pub(super) fn open_text(path: &Path) -> Result<impl BufRead + use<>> {
    let mut file = BufReader::new(File::open(path).at(path)?);
    let bytes: Box<dyn Read> = match file.fill_buf().at(path)?.starts_with(&GZIP_MAGIC) {
        true => Box::new(MultiGzDecoder::new(file)),
        false => Box::new(file),
    };
    let text = DecodeReaderBytesBuilder::new()
        .utf8_passthru(true)
        .strip_bom(true)
        .build(bytes);
    Ok(BufReader::new(text))
}

/// The first `limit` bytes of the text.
pub(super) fn start_of_text(path: &Path, limit: usize) -> Result<Vec<u8>> {
    let mut start = Vec::new();
    open_text(path)?
        .take(limit as u64)
        .read_to_end(&mut start)
        .at(path)?;
    Ok(start)
}
