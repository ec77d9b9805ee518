//! A publisher's whole history, held to itself and to the chain.

mod anchors;
mod auditor;
mod cache;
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
mod options;
mod own_listing;
mod records;
mod report;
mod run;
mod sample;
mod spot_check;
mod unlisted;

pub(crate) use self::run::run_audit;
pub use self::{options::*, report::*};
