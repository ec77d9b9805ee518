//! Which old days are looked at on one date.

use std::collections::BTreeSet;

use observation_roots_core::primitives::{Day, Summary};

/// The newest days are those that a restored backup or a half-finished copy gets wrong.
const NEWEST_DAYS: usize = 2;
const ROTATING_DAYS: usize = 5;
const MAX_RECORDS: u64 = 20_000;
const SECONDS_PER_DAY: i64 = 86_400;

/// Takes the days oldest first. The choice follows from the date, so that every command of one date
/// agrees and the whole history gets its turn. A night that adds more records may look at twice as many.
pub(crate) fn sample_of(days: &[Summary], new_records: u64) -> BTreeSet<Day> {
    let (older, newest) = days.split_at(days.len().saturating_sub(NEWEST_DAYS));
    let turn = (Day::today().start() / SECONDS_PER_DAY) as usize * ROTATING_DAYS;
    let rotating = older
        .iter()
        .cycle()
        .skip(turn % older.len().max(1))
        .take(ROTATING_DAYS.min(older.len()));
    let mut allowed = MAX_RECORDS.max(2 * new_records);
    let mut fits = |day: &&Summary| {
        let left = allowed.checked_sub(day.count.into());
        left.map(|left| allowed = left).is_some()
    };
    rotating
        .chain(newest)
        .filter(|day| fits(day))
        .map(|day| day.day)
        .collect()
}
