//! The buyer's own books: its purchases, held to what its wallets show.

mod amount;
mod double_charges;
mod keep;
mod matching;
mod purchase;
mod refunds;
mod report;
mod sums;

pub use self::{amount::*, keep::*, purchase::*, report::*};
