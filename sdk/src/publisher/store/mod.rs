//! The publisher's private working folder, with one folder a day.

mod contents;
mod day;
mod journal;
mod private;
mod sources;
mod writer;

pub(crate) use self::{contents::*, day::*, journal::*, private::*, sources::*, writer::*};
