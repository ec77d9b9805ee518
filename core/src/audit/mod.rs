//! A publisher's whole history, held to itself and to the chain.

mod anchors;
mod archive;
mod auditor;
mod cache;
mod caveats;
mod chain_state;
mod chunks;
mod claims;
mod conclusion;
mod day;
mod day_result;
mod downloads;
mod findings;
mod history;
mod listing;
mod lookups;
mod memory;
mod options;
mod own_listing;
mod pass;
mod passing;
mod records;
mod remembering;
mod report;
mod rereading;
mod retractions;
mod run;
mod sample;
mod simulations;
mod spot_check;
mod unlisted;

pub use self::{archive::Archive, memory::Memory, options::*, pass::Pass, report::*};
pub(crate) use self::{
    pass::{Follower, run_pass},
    run::run_audit,
};
