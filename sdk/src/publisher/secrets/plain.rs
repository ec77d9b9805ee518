//! Remembers the texts that hold no secret whoever's row they are in. Most of a record is such
//! text, and the same in every record.

use std::{collections::HashSet, sync::Mutex};

const MAX_TEXTS: usize = 8_192;
const MAX_TEXT_BYTES: usize = 300;
const LONGEST_TIME: usize = 30;

/// Each thread has a set of its own, so that none waits for another.
pub(super) struct PlainTexts(Vec<Mutex<HashSet<Box<str>>>>);

impl PlainTexts {
    pub fn new() -> Self {
        Self(
            (0..=rayon::current_num_threads())
                .map(|_| Mutex::default())
                .collect(),
        )
    }

    /// Whether `text` is known to be plain, or `examine` finds it so.
    pub fn includes(&self, text: &str, examine: impl FnOnce() -> bool) -> bool {
        if is_time_or_row_number(text) {
            return true;
        }
        if text.len() > MAX_TEXT_BYTES {
            return false;
        }
        let thread = rayon::current_thread_index().map_or(0, |index| index + 1);
        let mut known = self.0[thread % self.0.len()]
            .lock()
            .expect("no panic while it was held");
        if known.contains(text) {
            return true;
        }
        let is_plain = examine();
        if known.len() == MAX_TEXTS {
            known.clear();
        }
        known.extend(is_plain.then(|| text.into()));
        is_plain
    }
}

/// These differ in every record, and have no room for a secret.
fn is_time_or_row_number(text: &str) -> bool {
    let is_time = text.len() <= LONGEST_TIME
        && text.ends_with('Z')
        && text
            .bytes()
            .all(|byte| matches!(byte, b'0'..=b'9' | b'-' | b':' | b'.' | b'T' | b'Z'));
    let row_number = text
        .strip_prefix("rows[")
        .and_then(|rest| rest.strip_suffix(']'));
    is_time || row_number.is_some_and(|number| number.parse::<u32>().is_ok())
}
