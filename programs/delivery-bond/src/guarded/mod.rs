//! A bond that gives a wrong record time to be retracted. A claim is filed first, in the seller's
//! sight, and is paid only if its record still stands when the wait is over.

mod file_claim;
mod open;
mod pay_claim;
mod state;
mod withdraw;

pub use {file_claim::*, open::*, pay_claim::*, state::*, withdraw::*};
