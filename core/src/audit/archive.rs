use crate::{host::Shared, primitives::Day};

/// Where a follower keeps what is too large for its memory. It answers for its own failures, since
/// none of them says anything about the publisher.
#[doc(hidden)]
pub trait Archive: Shared {
    /// Takes note of what the publisher has served for a file of a day, which may be nothing.
    fn witness(&self, day: Day, name: &str, bytes: Option<&[u8]>);

    /// Keeps the payments that a day claims.
    fn keep_payments(&self, day: Day, bytes: &[u8]);

    /// What was last kept for the day, if it can be read.
    fn payments(&self, day: Day) -> Option<Vec<u8>>;
}
