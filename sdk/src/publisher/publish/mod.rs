//! Copies anchored days into the public folder. Everything is checked before anything is written,
//! and the index is written last, so an interrupted run leaves the old index true.

mod chunks;
mod days;
mod gate;
mod line_ends;
mod listing;
mod options;
mod plan;
mod policy;
mod run;
mod sellers;
mod withheld;

pub use self::{options::*, run::*};
