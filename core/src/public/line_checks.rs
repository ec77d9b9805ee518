//! Checks each line of a chunk by itself, which is nearly all the work of reading a large publisher.

use super::{chunk::Lines, item::Item};
use crate::{
    host::Machine,
    primitives::{Digest, Result, Summary},
    record::Record,
};

/// A line that cannot be read at all, or its item and whether that holds.
pub(crate) type ReadLine = Result<(Item, Result<Digest>)>;

/// Gives what `keep` makes of each line and its number, in order.
pub(crate) async fn check_lines<T: Send + 'static>(
    machine: &dyn Machine,
    day: Summary,
    lines: Lines,
    keep: impl Fn(usize, ReadLine) -> T + Send + Sync + 'static,
) -> Vec<T> {
    let vouched = match day.kind().is_signed() {
        true => machine.ask_helpers(&lines.each()).await,
        false => Vec::new(),
    };
    let numbers = Vec::from_iter(0..lines.count());
    let check = move |number: usize| {
        let digest = vouched.get(number).copied().flatten();
        keep(number, check_line(lines.get(number), &day, digest))
    };
    machine.map(numbers, check).await
}

/// A helper's work: the digest of each line whose record is as we write it, and holds by itself.
pub fn vouch_for(lines: &Lines) -> Vec<Option<Digest>> {
    let vouch = |line| Some(Record::parse_sound_line(line)?.1);
    lines.each().into_iter().map(vouch).collect()
}

/// A line that is not plainly sound is checked in full, which also finds the words for its fault.
pub(crate) fn check_line(line: &[u8], day: &Summary, vouched: Option<Digest>) -> ReadLine {
    let sound = match vouched {
        Some(digest) => serde_json::from_slice(line)
            .ok()
            .map(|record| (record, digest)),
        None => Record::parse_sound_line(line),
    };
    if let Some((record, digest)) = sound
        && record.observer_address() == day.observer
    {
        return Ok((record.into(), Ok(digest)));
    }
    let item = Item::from_line(day.kind(), line)?;
    let checked = item.check(day);
    Ok((item, checked))
}
