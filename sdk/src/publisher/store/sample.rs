//! Which old days are looked at on one date.

use std::collections::BTreeSet;

use observation_roots_core::primitives::{Day, Summary};

use crate::io::utc_today;

/// The newest days are those that a restored backup or a half-finished copy gets wrong.
const NEWEST_DAYS: usize = 2;
const NEWEST_RECORDS: u64 = 20_000;
const GROUP_DAYS: usize = 5;
const GROUP_RECORDS: u64 = 10_000;
const SECONDS_PER_DAY: i64 = 86_400;

/// Takes the days oldest first. The choice follows from the date, so that every command of one date
/// agrees. It is the newest days and at most two groups of days, and every day has its turn within
/// as many nights as the history has groups.
pub(crate) fn sample_of(days: &[Summary], new_records: u64) -> BTreeSet<Day> {
    let night = utc_today().start() / SECONDS_PER_DAY;
    sample_on(night as usize, days, new_records)
}

fn sample_on(night: usize, days: &[Summary], new_records: u64) -> BTreeSet<Day> {
    let groups = groups_of(days);
    // A period that only ever doubles keeps each group in its place as the history grows. A night
    // takes up to two groups, because the history may grow by one.
    let period = groups.len().div_ceil(2).next_power_of_two();
    let due = groups.into_iter().skip(night % period).step_by(period);
    due.flatten()
        .chain(newest(days, new_records))
        .map(|day| day.day)
        .collect()
}

/// A new day never moves an older one to another group. A day is checked whole, so one that is too
/// large for a group is a group by itself.
fn groups_of(mut days: &[Summary]) -> Vec<&[Summary]> {
    let mut groups = Vec::new();
    while !days.is_empty() {
        let mut records = 0;
        let fitting = days.iter().take(GROUP_DAYS).take_while(|day| {
            records += u64::from(day.count);
            records <= GROUP_RECORDS
        });
        let (group, rest) = days.split_at(fitting.count().max(1));
        groups.push(group);
        days = rest;
    }
    groups
}

/// A night that adds more records may look at twice as many. A day that does not fit waits for its
/// group.
fn newest(days: &[Summary], new_records: u64) -> impl Iterator<Item = &Summary> {
    let mut allowed = NEWEST_RECORDS.max(2 * new_records);
    days.iter().rev().take(NEWEST_DAYS).filter(move |day| {
        let left = allowed.checked_sub(day.count.into());
        left.map(|left| allowed = left).is_some()
    })
}

#[cfg(test)]
mod tests {
    use observation_roots_core::primitives::Root;

    use super::*;

    fn history(counts: impl Iterator<Item = u32>) -> Vec<Summary> {
        let first: Day = "2026-01-01".parse().unwrap();
        let day =
            |(n, count)| Summary::new(first.offset(n).unwrap(), Root([0; 32]), count, [1, 1], None);
        (0..).zip(counts).map(day).collect()
    }

    /// Adds a day each night, and holds every day's wait to `nights` of the history's length.
    fn assert_turns(days: &[Summary], first_night: usize, nights: impl Fn(usize) -> usize) {
        let mut last_seen = Vec::new();
        for length in 1..=days.len() {
            last_seen.push(length - 1);
            let sample = sample_on(first_night + length, &days[..length], 0);
            let allowed = nights(length);
            for (day, seen) in days.iter().zip(&mut last_seen) {
                if sample.contains(&day.day) {
                    *seen = length;
                }
                assert!(length - *seen < allowed, "{} of {length} days", day.day);
            }
        }
    }

    #[test]
    fn every_day_has_its_turn_while_the_history_grows() {
        let mut rng = fastrand::Rng::with_seed(8);
        for (count, days_in_group) in [(3, 5), (2_000, 5), (5_000, 2), (50_000, 1)] {
            let days = history([count; 300].into_iter());
            for first_night in [0, rng.usize(..30_000), rng.usize(..30_000)] {
                assert_turns(&days, first_night, |length| length.div_ceil(days_in_group));
            }
        }
        let mixed = history((0..300).map(|_| 1 << rng.u32(..21)));
        assert_turns(&mixed, 20_000, |length| groups_of(&mixed[..length]).len());
    }

    #[test]
    fn a_hundred_small_days_take_sixteen_nights() {
        let days = history([3; 116].into_iter());
        for start in 20_000..20_016 {
            let nights = (0..16).flat_map(|n| sample_on(start + n, &days[..100 + n], 3));
            let seen = BTreeSet::from_iter(nights);
            assert!(days[..100].iter().all(|day| seen.contains(&day.day)));
        }
    }

    #[test]
    fn a_night_has_the_newest_days_and_costs_the_same_however_long_the_history_is() {
        for (count, most_days) in [(1, 12), (5_000, 6), (50_000, 4)] {
            let days = history([count; 2_000].into_iter());
            for length in (2..days.len()).step_by(37) {
                let sample = sample_on(20_000 + length, &days[..length], count.into());
                assert!(sample.len() <= most_days, "{count} {length}");
                let newest = &days[length - 2..length];
                assert!(newest.iter().all(|day| sample.contains(&day.day)));
            }
        }
        assert!(sample_of(&[], 0).is_empty());
    }
}
