//! The publisher's private working folder, with one folder a day.

mod contents;
mod day;
mod input_hash;
mod journal;
mod left_out;
mod origin;
mod private;
mod retractions;
mod salvage;
mod sample;
mod sources;
mod stamp;
mod writer;

pub(crate) use self::{
    contents::*, day::*, input_hash::HashedInput, journal::*, left_out::*, origin::Origin,
    private::*, retractions::*, sample::*, writer::*,
};
