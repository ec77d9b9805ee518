//! A seller who has just begun to fail, whatever its rate was until then.

use super::testimony::{Bearing, Experience};

const SHORTEST_RUN: usize = 3;
const LONGEST_RUN_NEEDED: usize = 5;
/// A run counts once the seller's earlier calls would have given it with less than this chance.
const CHANCE: f64 = 0.01;
/// Nothing is learnt of a seller who is avoided, so after this long one call may try it again.
const SECONDS_OF_PAUSE: i64 = 86_400;
/// The same if the failures may have cost nothing.
const SECONDS_OF_PAUSE_IF_UNCONFIRMED: i64 = 3_600;

/// The failures with which the buyer's own calls end.
pub(super) struct Streak<'a, 'e> {
    /// Newest first.
    pub failures: &'a [&'e Experience],
    /// The Unix time until which the seller is avoided for them.
    pub until: i64,
}

impl<'a, 'e> Streak<'a, 'e> {
    /// Takes the calls that count, newest first.
    pub fn of(calls: &'a [&'e Experience]) -> Option<Self> {
        let has_failed = |call: &&&Experience| call.bearing != Bearing::Delivered;
        let (failures, earlier) = calls.split_at(calls.iter().take_while(has_failed).count());
        let share = earlier.iter().filter(has_failed).count() as f64 / earlier.len().max(1) as f64;
        let is_telling =
            |length: &usize| earlier.len() as f64 * share.powi(*length as i32) < CHANCE;
        let needed = (SHORTEST_RUN..LONGEST_RUN_NEEDED)
            .find(is_telling)
            .unwrap_or(LONGEST_RUN_NEEDED);

        let charged = Vec::from_iter(
            failures
                .iter()
                .filter(|call| call.bearing == Bearing::Failed),
        );
        let if_charged = (charged.len() >= needed).then(|| charged[0].time() + SECONDS_OF_PAUSE);
        let anyway = (failures.len() >= needed)
            .then(|| failures[0].time() + SECONDS_OF_PAUSE_IF_UNCONFIRMED);
        Some(Self {
            failures,
            until: anyway.max(if_charged)?,
        })
    }
}
