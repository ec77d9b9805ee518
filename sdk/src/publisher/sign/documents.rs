//! Documents keep the order of the input: rows as they come, and a folder's files by name.

use std::{collections::HashMap, path::Path};

use observation_roots_core::{
    deployment::Deployment,
    document::Proof,
    ensure, fail,
    host::{Reporter, Step},
    json,
    leaf::Leaf,
    os::read_file,
    primitives::{AtPath, Day, Digest, Kind, RecordId, Result},
    public::Item,
};

use super::rows::{require_within_limit, scan_rows};
use crate::publisher::{
    secrets::OwnKeys,
    store::{DayWriter, documents_in, others_in},
};

const MAX_NAMED_FILES: usize = 20;

pub(super) fn write_documents(
    input: &Path,
    day: Day,
    first: u64,
    deployment: &Deployment,
    keys: &OwnKeys,
    reporter: &Reporter,
    writer: &mut DayWriter,
) -> Result<()> {
    let log = deployment.log.unwrap_or_default();
    let convert = |place: usize, bytes: &[u8]| {
        let (digest, document) = match Digest::bare(bytes) {
            Some(digest) => (digest, None),
            None => (checked_digest(bytes, keys)?, Some(json::kept_text(bytes)?)),
        };
        let id = RecordId {
            kind: Kind::Documents,
            day,
            sequence: first + place as u64,
        };
        Item {
            leaf: Leaf::Document(Box::new(Proof::new(id, digest, deployment.program, log))),
            document,
        }
        .into_line(digest)
    };
    let mut seen = HashMap::new();

    if input.is_dir() {
        let names = documents_in(input)?;
        ensure!(
            !names.is_empty(),
            Input,
            "{}: it holds no .json files, and an empty day has no root{}",
            input.display(),
            left_out(input)?
                .iter()
                .map(|warning| format!("; {warning}"))
                .collect::<String>()
        );
        require_within_limit(input, names.len())?;
        for (place, name) in names.iter().enumerate() {
            let path = input.join(name);
            let line = convert(place, &read_file(&path, json::MAX_BYTES)?).at(&path)?;
            if let Some(other) = seen.insert(line.digest, place) {
                fail!(
                    Input,
                    "{}: {} is the same document",
                    path.display(),
                    names[other]
                );
            }
            writer.push(line, None)?;
            reporter.count(Step::ReadRows, place + 1, names.len());
        }
        return Ok(());
    }

    let start = read_file(input, json::MAX_BYTES)?;
    if json::parse(&start).is_ok_and(|whole| whole.is_object()) {
        return writer.push(convert(0, &start).at(input)?, None);
    }
    scan_rows(input, reporter, convert, |number, line| {
        if let Some(other) = seen.insert(line.digest, number) {
            fail!(Input, "line {other} is the same document");
        }
        writer.push(line, None)
    })
}

fn checked_digest(bytes: &[u8], keys: &OwnKeys) -> Result<Digest> {
    let document = json::parse_exact(bytes)?;
    let digest = Digest::of_value(&document);
    match keys.check_document(&document) {
        Ok(()) => Ok(digest),
        Err(secret) => fail!(
            Input,
            "{secret}; take that out, or keep the document private by giving only its digest, {digest}"
        ),
    }
}

/// Names what a folder of documents holds that the day leaves out.
pub(super) fn left_out(input: &Path) -> Result<Vec<String>> {
    if !input.is_dir() {
        return Ok(Vec::new());
    }
    let names = others_in(input)?;
    let mut warnings: Vec<_> = names
        .iter()
        .take(MAX_NAMED_FILES)
        .map(|name| format!("{name} is left out, because it is not a .json file"))
        .collect();
    if names.len() > MAX_NAMED_FILES {
        warnings.push(format!(
            "the same goes for {} more",
            names.len() - MAX_NAMED_FILES
        ));
    }
    Ok(warnings)
}
