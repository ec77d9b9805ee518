//! Splits an input file into rows, each with the line that it starts on.

use std::{
    fs::File,
    io::{BufRead, BufReader, Read},
    path::Path,
};

use encoding_rs_io::DecodeReaderBytesBuilder;
use observation_roots_core::{
    ensure, fail,
    host::{Reporter, Step},
    json,
    os::read_file,
    primitives::{AtPath, Result},
    public::MAX_RECORDS,
};
use rayon::prelude::*;

use crate::publisher::store::{documents_in, others_in};

/// An array has to be read whole. JSON Lines has no such limit.
const MAX_ARRAY_BYTES: u64 = 100_000_000;

/// How much input is in memory at once.
const BATCH_BYTES: usize = 1_000_000;
const BATCH_ROWS: usize = 4_096;

/// Whether the file holds more than blank lines or an empty array.
pub(crate) fn has_rows(path: &Path) -> Result<bool> {
    if path.is_dir() {
        // Other files count too, so that a day of them is not passed over as empty.
        return Ok(!documents_in(path)?.is_empty() || !others_in(path)?.is_empty());
    }
    let start = read_file(path, 1_000)?;
    let is_filler = |c: char| c.is_whitespace() || c == '[' || c == ']';
    Ok(start.len() > 1_000 || !encoding_rs::UTF_8.decode(&start).0.chars().all(is_filler))
}

pub(super) fn require_within_limit(path: &Path, count: usize) -> Result<()> {
    ensure!(
        count <= MAX_RECORDS,
        Input,
        "{}: a day is limited to {MAX_RECORDS} records",
        path.display()
    );
    Ok(())
}

/// Has every core `convert` the rows, each with its place from 0, and hands the results to `take`
/// in order, each with its line.
pub(super) fn scan_rows<T: Send>(
    path: &Path,
    reporter: &Reporter,
    convert: impl Fn(usize, &[u8]) -> Result<T> + Sync,
    mut take: impl FnMut(usize, T) -> Result<()>,
) -> Result<()> {
    let mut count = 0;
    for_each(path, |_, _| {
        count += 1;
        require_within_limit(path, count)
    })?;

    reporter.count(Step::ReadRows, 0, count);
    let mut batch = Vec::new();
    let mut size = 0;
    let mut done = 0;
    for_each(path, |line, row| {
        batch.push((line, row.to_vec()));
        size += row.len();
        if size < BATCH_BYTES && batch.len() < BATCH_ROWS && done + batch.len() < count {
            return Ok(());
        }
        let results: Vec<_> = batch
            .par_iter()
            .enumerate()
            .map(|(place, (_, row))| convert(done + place, row))
            .collect();
        size = 0;
        done += batch.len();
        reporter.count(Step::ReadRows, done, count);
        batch
            .drain(..)
            .zip(results)
            .try_for_each(|((line, _), result)| {
                // Whatever is wrong with a row, it is the input that needs mending.
                result.and_then(|row| take(line, row)).map_err(|error| {
                    error
                        .into_input()
                        .within(format_args!("{}: line {line}", path.display()))
                })
            })
    })
}

/// Calls `visit` with each row of a JSON Lines file or of a JSON array.
fn for_each(path: &Path, mut visit: impl FnMut(usize, &[u8]) -> Result<()>) -> Result<()> {
    let file = File::open(path).at(path)?;
    let text = DecodeReaderBytesBuilder::new()
        .utf8_passthru(true)
        .strip_bom(true)
        .build(file);
    let mut reader = BufReader::new(text);
    let mut row = Vec::new();
    let mut is_first = true;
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
                return for_each_element(path, &whole, visit);
            }
            Some(_) if row.len() > json::MAX_BYTES => fail!(
                Input,
                "{}: line {line}: larger than the limit of 1 MB",
                path.display()
            ),
            Some(_) => visit(line, &row)?,
        }
        is_first = false;
    }
    Ok(())
}

fn for_each_element(
    path: &Path,
    array: &[u8],
    mut visit: impl FnMut(usize, &[u8]) -> Result<()>,
) -> Result<()> {
    ensure!(
        (array.len() as u64) < MAX_ARRAY_BYTES,
        Input,
        "{}: a JSON array is limited to 100 MB; write JSON Lines instead",
        path.display()
    );
    // The errors of `visit` name the file themselves, so the syntax is checked apart.
    json::each_element(array, |_| Ok(())).at(path)?;
    let mut line = 1;
    let mut counted = 0;
    json::each_element(array, |element| {
        let start = element.as_ptr().addr() - array.as_ptr().addr();
        line += memchr::memchr_iter(b'\n', &array[counted..start]).count();
        counted = start;
        visit(line, element.as_bytes())
    })
}
