//! Turns a day's input into its signed records, tree and proofs.

mod builder;
mod folder;
mod history;
mod in_memory;
mod late;
mod notes;
mod observation;
mod observer;
mod options;
mod paid;
mod received;
mod row;
mod seal;
mod spool;
mod stage;
mod surrogates;

pub(crate) use self::{
    builder::*, observation::Observation, row::identity_of, seal::parse_row, spool::Spool, stage::*,
};
pub use self::{folder::*, in_memory::*, observer::*, options::*};
