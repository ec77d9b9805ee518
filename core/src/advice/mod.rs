//! The check before paying: whether to pay a seller, from the buyer's own purchases and from other
//! publishers' records.

mod day_reading;
mod evidence;
mod guard;
mod offer;
mod prices;
mod publisher;
mod rate;
mod recorded;
mod report;
mod rule;
mod streak;
mod testimony;
#[cfg(test)]
mod tests;

pub(crate) use self::publisher::hear_publisher;
pub use self::{evidence::advise, guard::Guard, offer::*, report::*, testimony::*};
