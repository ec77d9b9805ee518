//! Puts each built day on chain exactly once, whatever is interrupted and whoever else tries.

mod anchoring;
mod continuity;
mod day_state;
mod days;
mod driver;
mod report;
mod step;
mod tempo;
mod transaction;

pub(crate) use self::days::*;
pub(crate) use self::tempo::*;
pub use self::{anchoring::*, report::*};
