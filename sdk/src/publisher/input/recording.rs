//! Reads a file of the recorder, whose lines are events, as a row for each purchase that was paid.

use std::{
    collections::{BTreeMap, BTreeSet},
    path::Path,
};

use observation_roots_core::{
    ensure, json,
    primitives::{Hash32, Result},
};
use serde::de::IgnoredAny;

use super::{
    attempt::{Attempt, Event, EventType},
    fates::Fates,
    json_rows::each_json_row,
    row::{Content, Visit},
    text::start_of_text,
};

/// A recording is known by its first line, which a full disk may have cut short.
pub(super) fn is_recording(path: &Path) -> Result<bool> {
    const USUAL_START: &[u8] = br#"{"type":"x402-attempt""#;
    let start = start_of_text(path, json::MAX_BYTES)?;
    let mut lines = start.trim_ascii_start().split(|&byte| byte == b'\n');
    let line = lines.next().unwrap_or_default();
    let is_cut_early = line.len() > 1 && USUAL_START.starts_with(line);
    Ok(is_cut_early || line.starts_with(USUAL_START) || matches!(read_event(line), Ok(Some(_))))
}

/// Leaves out the attempts that are not known to be paid.
pub(super) fn each_paid_row(path: &Path, fates: &Fates, visit: Visit) -> Result<()> {
    let others = read_attempts(path, fates, visit)?;
    for attempt in others {
        let transaction = fates.paid.get(&attempt.id);
        if transaction.is_some() || attempt.is_settled() {
            visit(attempt.line, row_of(&attempt, transaction))?;
        }
    }
    Ok(())
}

/// Gives each plain success to `visit` as it ends, so that a large file need not fit in memory, and
/// returns the other attempts.
pub(super) fn read_attempts(path: &Path, fates: &Fates, visit: Visit) -> Result<Vec<Attempt>> {
    let spelling = |transaction: &String| {
        transaction
            .to_lowercase()
            .trim_start_matches("0x")
            .to_owned()
    };
    let proven = BTreeSet::from_iter(fates.paid.values().map(spelling));
    // A seller could otherwise push the record of a failure out, by naming its transaction for a success.
    let is_contradicted = |attempt: &Attempt| {
        let is_taken = || {
            attempt
                .claimed_transaction()
                .is_some_and(|claimed| proven.contains(&spelling(&claimed)))
        };
        fates.knows(&attempt.id)
            || fates.doubted.contains(&attempt.id)
            || (!proven.is_empty() && is_taken())
    };
    let mut open = BTreeMap::<String, Attempt>::new();
    let mut delivered = BTreeSet::new();
    each_json_row(path, &mut |line, content| {
        let event = match read_event(content.text()) {
            Ok(Some(event)) => event,
            Ok(None) => return Ok(()),
            Err(reason) => {
                let text = content.text().to_vec();
                return visit(
                    line,
                    Content::Unreadable {
                        text,
                        reason: reason.to_string(),
                    },
                );
            }
        };
        let id = event.id.clone();
        if event.r#type == EventType::Attempt {
            ensure!(
                event
                    .facts
                    .get("version")
                    .is_some_and(|version| *version == 1),
                Input,
                "{}: line {line}: this release reads version 1 of the recorder's format",
                path.display()
            );
            open.entry(id)
                .or_insert_with(|| Attempt::start(event, line));
        } else if let Some(attempt) = open.get_mut(&id) {
            attempt.add(event);
            attempt.is_contradicted = is_contradicted(attempt);
            if attempt.is_plain_success() {
                if delivered.insert(attempt.payment_key()) {
                    visit(attempt.line, row_of(attempt, None))?;
                }
                open.remove(&id);
            }
        }
        Ok(())
    })?;

    let mut others = Vec::from_iter(open.into_values());
    others.sort_by_cached_key(Attempt::merit);
    let best = BTreeMap::<Hash32, _>::from_iter(
        others
            .into_iter()
            .map(|attempt| (attempt.payment_key(), attempt)),
    );
    let mut best = Vec::from_iter(
        best.into_iter()
            .filter(|(key, _)| !delivered.contains(key))
            .map(|(_, attempt)| attempt),
    );
    best.sort_by_key(|attempt| attempt.line);
    Ok(best)
}

/// Gives `None` for a line that was never written to its end, which is an event that did not happen.
fn read_event(line: &[u8]) -> Result<Option<Event>> {
    let is_cut = |error: serde_json::Error| error.is_eof() && !line.is_empty();
    match json::parse(line) {
        Err(_)
            if serde_json::from_slice::<IgnoredAny>(line.trim_ascii_end()).is_err_and(is_cut) =>
        {
            Ok(None)
        }
        event => json::typed(&event?).map(Some),
    }
}

fn row_of(attempt: &Attempt, transaction: Option<&String>) -> Content {
    Content::Json(json::compact(
        &attempt.to_row(transaction.map(String::as_str)),
    ))
}
