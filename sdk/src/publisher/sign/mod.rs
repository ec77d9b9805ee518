//! Turns a day's input into its signed records, tree and proofs.

mod builder;
mod call;

mod earlier_days;
mod in_memory;

mod notes;
mod observation;
mod observer;
mod options;
mod paid;
mod row;
mod seal;
mod spool;
mod stage;
mod surrogates;

pub(crate) use self::{
    builder::*,
    call::Call,
    earlier_days::EarlierDays,
    observation::Observation,
    row::{document_identity, identity_of, identity_of_document},
    seal::parse_row,
    spool::Spool,
    stage::*,
};
pub use self::{in_memory::*, observer::*, options::*};
