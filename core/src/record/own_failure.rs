//! A purchase whose answer the buyer does not know, through its own doing.

use super::{observation::Record, verdict::VerdictCode};

/// In `notRecorded`, this says that the record's status did not come from the seller.
pub const UNRECEIVED_STATUS: &str = "response.status";

impl Record {
    /// Whether the buyer stopped waiting or lost its network, which counts against no seller.
    pub fn is_buyers_own_failure(&self) -> bool {
        self.verdict.code == VerdictCode::Unclear
            && self
                .not_recorded
                .iter()
                .any(|name| name == UNRECEIVED_STATUS)
    }
}
