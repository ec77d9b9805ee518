//! Documents keep the order of the input: rows as they come, and a folder's files by name.

use std::{collections::HashMap, path::Path};

use super::rows;
use crate::{
    Day, Deployment, Digest, Kind, RecordId, Result,
    document::Proof,
    entry::Entry,
    error::AtPath,
    json,
    packed::Item,
    store::{DayWriter, sources::documents_in},
};

pub(super) fn write(
    input: &Path,
    day: Day,
    first: u64,
    deployment: &Deployment,
    writer: &mut DayWriter,
) -> Result<()> {
    let convert = |place: usize, bytes: &[u8]| {
        let (digest, document) = match Digest::bare(bytes) {
            Some(digest) => (digest, None),
            None => (Digest::of_document(bytes)?, Some(json::kept_text(bytes)?)),
        };
        let id = RecordId {
            kind: Kind::Documents,
            day,
            sequence: first + place as u64,
        };
        Item {
            entry: Entry::Document(Box::new(Proof::new(id, digest, deployment))),
            document,
        }
        .into_line(digest)
    };
    let mut seen = HashMap::new();

    if input.is_dir() {
        let names = documents_in(input)?;
        rows::require_within_limit(input, names.len())?;
        for (place, name) in names.iter().enumerate() {
            let path = input.join(name);
            let line = convert(place, &json::read_file(&path, json::MAX_BYTES)?).at(&path)?;
            if let Some(other) = seen.insert(line.digest, place) {
                fail!(
                    Input,
                    "{}: {} is the same document",
                    path.display(),
                    names[other]
                );
            }
            writer.push(line, None)?;
        }
        return Ok(());
    }

    let start = json::read_file(input, json::MAX_BYTES)?;
    if json::parse(&start).is_ok_and(|whole| whole.is_object()) {
        return writer.push(convert(0, &start).at(input)?, None);
    }
    rows::scan(input, convert, |number, line| {
        if let Some(other) = seen.insert(line.digest, number) {
            fail!(Input, "line {other} is the same document");
        }
        writer.push(line, None)
    })
}
