//! The publisher's private working folder, with one folder a day.

mod contents;
mod day;
mod journal;
mod left_out;
mod private;
mod salvage;
mod sample;
mod sources;
mod stamp;
mod writer;

pub(crate) use self::{
    contents::*, day::*, journal::*, left_out::*, private::*, sample::*, sources::*, writer::*,
};
