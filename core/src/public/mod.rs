//! The files of a publisher's public folder, other than the records themselves.

mod accident;
mod chunk;
mod digests;
mod extract;
mod index;
mod item;
mod listing;

pub use self::{accident::*, chunk::*, digests::*, extract::*, index::*, item::*, listing::*};
