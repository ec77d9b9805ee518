//! How often a seller delivers, from purchases that count for less as they age.

use std::collections::BTreeSet;

use super::{report::Recommendation, testimony::DAYS_OF_EVIDENCE};

const SECONDS_PER_DAY: i64 = 86_400;
/// A purchase counts in full for this many days, and then halves in each as many.
pub(super) const FRESH_DAYS: i64 = 7;
/// The bounds are those of 95%.
const Z: f64 = 1.96;
/// One good or bad day may be chance, however many calls it had.
const FEWEST_DAYS: usize = 2;

/// How many UTC days ago a Unix time was.
pub(super) fn age(time: i64, now: i64) -> i64 {
    (now.div_euclid(SECONDS_PER_DAY) - time.div_euclid(SECONDS_PER_DAY)).max(0)
}

pub(super) fn weight(age: i64) -> f64 {
    match age <= DAYS_OF_EVIDENCE.into() {
        true => (-((age - FRESH_DAYS).max(0) as f64) / FRESH_DAYS as f64).exp2(),
        false => 0.0,
    }
}

/// Deliveries and failures, by their weights.
#[derive(Clone, Default)]
pub(super) struct Rate {
    pub delivered: f64,
    pub failed: f64,
    /// The ages of the days that have any.
    pub days: BTreeSet<i64>,
}

impl Rate {
    /// Wilson's score interval.
    pub fn bounds(&self) -> [f64; 2] {
        let count = self.delivered + self.failed;
        if count == 0.0 {
            return [0.0, 1.0];
        }
        let middle = self.delivered + Z * Z / 2.0;
        let spread = Z * (self.delivered * self.failed / count + Z * Z / 4.0).sqrt();
        [middle - spread, middle + spread].map(|bound| (bound / (count + Z * Z)).clamp(0.0, 1.0))
    }

    pub fn is_mostly_failure(&self) -> bool {
        self.bounds()[1] < 0.5
    }

    pub fn answer(&self) -> Recommendation {
        match self.days.len() >= FEWEST_DAYS {
            true if self.bounds()[0] >= 0.5 => Recommendation::Pay,
            true if self.is_mostly_failure() => Recommendation::Avoid,
            _ => Recommendation::Unknown,
        }
    }
}
