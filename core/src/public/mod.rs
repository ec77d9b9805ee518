//! The files of a publisher's public folder, other than the records themselves.

mod accident;
mod chunk;
mod day_listing;
mod digests;
mod downloads;
mod extract;
mod folder;
mod index;
mod item;
mod line_checks;
mod listing;
mod lookup;
mod outages;
mod retraction_file;

pub(crate) use self::downloads::{days_at_a_time, few_at_a_time};
pub use self::{
    accident::*, chunk::*, day_listing::*, digests::*, extract::*, folder::*, index::*, item::*,
    line_checks::*, listing::*, lookup::*, retraction_file::*,
};
