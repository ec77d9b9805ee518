//! Reads a file of the recorder, whose lines are events, as a row for each attempt to pay.

use std::{collections::BTreeMap, path::Path};

use observation_roots_core::{
    call::{Event, EventType, RecordedPayment},
    ensure, json,
    primitives::Result,
};

use super::{
    json_rows::each_json_row,
    row::{Content, RowKey, Unended, Visit},
    text::start_of_text,
};

/// A recording is known by its first line, which a full disk may have cut short.
pub(super) fn is_recording(path: &Path) -> Result<bool> {
    const USUAL_START: &[u8] = br#"{"type":"x402-attempt""#;
    let start = start_of_text(path, json::MAX_BYTES)?;
    let mut lines = start.trim_ascii_start().split(|&byte| byte == b'\n');
    let line = lines.next().unwrap_or_default();
    let is_cut_early = line.len() > 1 && USUAL_START.starts_with(line);
    Ok(is_cut_early || line.starts_with(USUAL_START) || matches!(Event::read(line), Ok(Some(_))))
}

/// Gives each attempt to `visit` as it ends, so that a large file need not fit in memory.
/// One that is `unended` is read only as far as it had come.
pub(super) fn each_attempt(path: &Path, unended: &Unended, visit: Visit) -> Result<()> {
    let mut open = BTreeMap::<String, RecordedPayment>::new();
    each_json_row(path, &mut |line, content| {
        let event = match Event::read(content.text()) {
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
                !event.is_of_unknown_version(),
                Input,
                "{}: line {line}: this release reads version 1 of the recorder's format",
                path.display()
            );
            open.entry(id)
                .or_insert_with(|| RecordedPayment::start(event, line));
        } else if let Some(attempt) = open.get_mut(&id)
            && unended.get(&RowKey::of_attempt(&id)) != Some(&attempt.events)
        {
            attempt.add(event);
            if attempt.has_ended() {
                visit(attempt.line, row_of(attempt))?;
                open.remove(&id);
            }
        }
        Ok(())
    })?;
    let mut unended = Vec::from_iter(open.into_values());
    unended.sort_by_key(|attempt| attempt.line);
    unended
        .iter()
        .try_for_each(|attempt| visit(attempt.line, row_of(attempt)))
}

fn row_of(attempt: &RecordedPayment) -> Content {
    Content::Json(json::compact(&attempt.to_row()))
}
