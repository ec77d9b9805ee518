//! The files of a publisher's public folder, other than the records themselves.

mod accident;
mod chunk;
mod day_listing;
mod digests;
mod extract;
mod index;
mod item;
mod listing;
mod lookup;
mod retraction_file;

pub use self::{
    accident::*, chunk::*, day_listing::*, digests::*, extract::*, index::*, item::*, listing::*,
    lookup::*, retraction_file::*,
};
