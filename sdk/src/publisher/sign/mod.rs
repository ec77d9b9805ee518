//! Turns a day's input into its signed records, tree and proofs.

mod documents;
mod folder;
mod history;
mod in_memory;
mod notes;
mod observation;
mod observer;
mod rows;
mod seal;
mod spool;
mod stage;

pub(crate) use self::rows::has_rows;
pub use self::{folder::*, in_memory::*, observer::*};
