//! What the readers of both kinds of chain share.

use std::collections::BTreeSet;

use jiff::Timestamp;

use crate::{
    primitives::{Count, Day, Error, Result, iso_time},
    record::{Payment, terms::require_paid_around},
    verify::report::{Conclusion, passed},
};

/// A payment that was made, with what a reader should know about how.
pub(crate) type Remarks = Vec<String>;

/// Leaves the check unknown, for a transaction that may or may not hold the payment.
pub(super) fn untied(reason: impl std::fmt::Display) -> Error {
    Error::Untied {
        cause: reason.to_string(),
    }
}

/// Holds what the transfers show to the day. Another day's transaction is not this payment,
/// whatever its shape.
pub(super) fn conclude(
    payment: &Payment,
    day: Day,
    time: i64,
    shown: Result<Remarks>,
) -> Conclusion {
    let Ok(time) = Timestamp::from_second(time) else {
        fail!(Unavailable, "the node's block time is no time")
    };
    require_paid_around(day, time)?;
    let moved = format!(
        "{} of {} moved at {}",
        Count(&payment.amount, "unit"),
        payment.asset,
        iso_time(time)
    );
    passed([vec![moved], shown?].concat().join("; "))
}

/// The parties that `start`'s money may have reached, along `hops` of any asset.
pub(super) fn reached_from<A: Copy + Ord>(start: A, hops: &[(A, A)]) -> BTreeSet<A> {
    let mut reached = BTreeSet::from([start]);
    // A router may pay out before it collects, so the order of the hops does not count.
    let mut frontier = vec![start];
    while let Some(party) = frontier.pop() {
        for &(from, to) in hops {
            if from == party && reached.insert(to) {
                frontier.push(to);
            }
        }
    }
    reached
}
