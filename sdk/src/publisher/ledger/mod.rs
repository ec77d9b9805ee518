//! The one list of purchases. Each row of the input is anchored, waiting, unpaid or unrecordable.
//!
//! The list follows from the input, the roots and the file of decisions. Its pages in the working
//! folder only save what the chains have said, and spare a night the days that are settled.

mod book;
mod claims;
mod earlier;
mod entry;
mod former;
mod look_up;
mod nodes;
mod page;
mod recipe;
mod report;
mod rooted;
mod sendings;
mod shelf;
mod unrooted;
mod wallets;

pub use self::report::{EntryState, LedgerEntry, LedgerReport};
pub(crate) use self::{
    book::Ledger,
    former::{recipe_by_hand, recipes_of},
    nodes::{PaymentNodes, lacks_node},
    page::Tally,
    shelf::Shelf,
};
