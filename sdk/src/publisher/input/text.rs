use std::{
    fs::File,
    io::{BufRead, BufReader, Read},
    path::Path,
};

use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::bufread::MultiGzDecoder;
use observation_roots_core::primitives::{AtPath, Result};

const GZIP_MAGIC: [u8; 2] = [0x1f, 0x8b];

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
