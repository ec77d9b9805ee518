//! The publisher's private working folder, with one folder a day.

mod choices;
mod contents;
mod day;
mod decision;
mod decisions;
mod input_hash;
mod journal;

pub(crate) mod layout;
mod origin;
mod private;
mod retractions;
mod salvage;
mod sample;
mod sources;
mod stamp;
mod writer;

pub(crate) use self::{
    choices::*, contents::*, day::*, decision::*, decisions::Decisions, input_hash::HashedInput,
    journal::*, origin::Origin, private::*, retractions::*, sample::*, writer::*,
};
