//! Copies anchored days into the public folder. A day is checked before any of it is written, and
//! the index is written last.

mod catalog;
mod chunks;
mod day_plan;
mod entry;
mod gate;
mod line_ends;
mod lookups;
mod memory;
mod notified;
mod options;
mod planner;
mod policy;
mod published;
mod published_day;
mod records;
mod retractions;
mod run;
mod sellers;
mod session;
mod strays;
mod trust_files;
mod untold;
mod withheld;

pub(crate) use self::{
    catalog::Catalog,
    notified::NOTIFIED,
    sellers::Sellers,
    session::*,
    strays::*,
    trust_files::*,
    untold::*,
    withheld::{WITHHELD, Withheld},
};
pub use self::{options::*, published::*, run::*};
