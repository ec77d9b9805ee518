//! Splits an input file into rows, each with the line that it starts on.

use std::{
    fs::File,
    io::{BufRead, BufReader, Read},
    path::Path,
};

use encoding_rs_io::DecodeReaderBytesBuilder;
use serde_json::value::RawValue;

use crate::{Error, Result, error::AtPath, json};

/// An array has to be read whole. JSON Lines has no such limit.
const MAX_ARRAY_BYTES: u64 = 100_000_000;

/// Whether the file holds more than blank lines or an empty array.
pub(crate) fn has_rows(path: &Path) -> Result<bool> {
    let start = json::read_file(path, 1_000)?;
    let is_filler = |c: char| c.is_whitespace() || c == '[' || c == ']';
    Ok(start.len() > 1_000 || !encoding_rs::UTF_8.decode(&start).0.chars().all(is_filler))
}

/// Calls `visit` with each row of a JSON Lines file or of a JSON array.
pub(super) fn for_each(
    path: &Path,
    mut visit: impl FnMut(usize, &[u8]) -> Result<()>,
) -> Result<()> {
    let file = File::open(path).at(path)?;
    let text = DecodeReaderBytesBuilder::new()
        .utf8_passthru(true)
        .strip_bom(true)
        .build(file);
    let mut reader = BufReader::new(text);
    let mut visit = |line, row: &[u8]| {
        visit(line, row)
            .map_err(|error| error.within(format_args!("{}: line {line}", path.display())))
    };
    let (mut row, mut is_first) = (Vec::new(), true);
    for line in 1.. {
        row.clear();
        let mut limited = reader.by_ref().take(json::MAX_BYTES as u64 + 1);
        if limited.read_until(b'\n', &mut row).at(path)? == 0 {
            break;
        }
        match row.trim_ascii().first() {
            None => continue,
            Some(b'[') if is_first => {
                let mut whole = [vec![b'\n'; line - 1], row].concat();
                reader
                    .take(MAX_ARRAY_BYTES)
                    .read_to_end(&mut whole)
                    .at(path)?;
                return elements(&whole)
                    .at(path)?
                    .try_for_each(|(line, row)| visit(line, row));
            }
            Some(_) => visit(line, &row)?,
        }
        is_first = false;
    }
    Ok(())
}

fn elements(array: &[u8]) -> Result<impl Iterator<Item = (usize, &[u8])>> {
    ensure!(
        (array.len() as u64) < MAX_ARRAY_BYTES,
        Input,
        "a JSON array is limited to 100 MB; write JSON Lines instead"
    );
    let elements: Vec<&RawValue> = serde_json::from_slice(array)
        .map_err(|error| Error::Input(format!("not JSON: {error}")))?;
    let (mut line, mut counted) = (1, 0);
    Ok(elements.into_iter().map(move |element| {
        let start = element.get().as_ptr().addr() - array.as_ptr().addr();
        line += array[counted..start]
            .iter()
            .filter(|&&byte| byte == b'\n')
            .count();
        counted = start;
        (line, element.get().as_bytes())
    }))
}
