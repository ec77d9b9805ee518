//! Splits JSON Lines or a JSON array into rows.

use std::{
    io::{BufRead, Read},
    path::Path,
};

use observation_roots_core::{
    ensure, json,
    primitives::{AtPath, Result},
};

use super::{
    row::{Content, Visit},
    text::{Blanks, open_text},
};

/// An array has to be read whole. JSON Lines has no such limit.
const MAX_ARRAY_BYTES: u64 = 100_000_000;
/// A line that is too long is passed over, unless it goes on for longer than this.
const MAX_SKIPPED_BYTES: u64 = 100_000_000;

pub(super) fn each_json_row(path: &Path, visit: Visit) -> Result<()> {
    let mut reader = open_text(path)?;
    let mut is_first = true;
    let mut blanks = Blanks::default();
    for line in 1.. {
        let mut row = Vec::new();
        let mut limited = reader.by_ref().take(json::MAX_BYTES as u64 + 1);
        if limited.read_until(b'\n', &mut row).at(path)? == 0 {
            break;
        }
        match row.trim_ascii().first() {
            None => {
                blanks.add(1, row.len()).at(path)?;
                continue;
            }
            Some(b'[') if is_first => {
                let mut whole = [vec![b'\n'; line - 1], row].concat();
                reader
                    .take(MAX_ARRAY_BYTES)
                    .read_to_end(&mut whole)
                    .at(path)?;
                return each_element(path, &whole, visit);
            }
            Some(_) if row.len() > json::MAX_BYTES => {
                let reason = "larger than the limit of 1 MB".to_owned();
                let mut rest = reader.by_ref().take(MAX_SKIPPED_BYTES);
                if !row.ends_with(b"\n") {
                    rest.skip_until(b'\n').at(path)?;
                }
                ensure!(
                    rest.limit() > 0,
                    Input,
                    "{}: line {line}: {reason}",
                    path.display()
                );
                let text = Vec::new();
                visit(line, Content::Unreadable { text, reason })?;
            }
            Some(_) => visit(line, Content::Json(row))?,
        }
        is_first = false;
    }
    Ok(())
}

fn each_element(path: &Path, array: &[u8], visit: Visit) -> Result<()> {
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
        visit(line, Content::Json(element.into()))
    })
}
