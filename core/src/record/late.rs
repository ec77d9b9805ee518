//! A record in a later day's root than that of its purchase.

use super::observation::Record;
use crate::primitives::Day;

/// The format allows no further key, so a late record has this in `scope.doesNotProve`.
const LATE: &str = "recorded-on-its-day";

impl Record {
    /// The UTC day of the purchase, if the record says that it was made before the day of its root.
    pub fn late_from(&self) -> Option<Day> {
        let says_so = self.scope.does_not_prove.iter().any(|item| item == LATE);
        let day = day_of(&self.request.ts)?;
        (says_so && day < self.id.day).then_some(day)
    }

    /// Has a record whose purchase was made on the earlier `day` say so.
    #[doc(hidden)]
    pub fn mark_late(&mut self, day: Day) {
        self.scope.does_not_prove.push(LATE.to_owned());
        self.scope.text += &format!(" This record is late: the purchase was made on {day}.");
    }

    /// The day that its payment is held to. A seller may collect days after a purchase, and then the
    /// late record states when.
    #[doc(hidden)]
    pub fn payment_day(&self) -> Day {
        let Some(bought) = self.late_from() else {
            return self.id.day;
        };
        let settled = day_of(&self.payment.settled_at);
        settled
            .filter(|day| (bought..=self.id.day).contains(day))
            .unwrap_or(bought)
    }
}

fn day_of(time: &Option<String>) -> Option<Day> {
    Day::containing(time.as_ref()?.parse().ok()?)
}
