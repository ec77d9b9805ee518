//! A publisher's whole history, held to itself and to the chain.
//!
//! `run` makes a whole audit, and `pass` one of what is new. Both read the chain (`chain_state`), check
//! each `day`, and then check `across_days`.

mod across_days;
mod anchors;
mod auditor;
mod basis;
mod cache;
mod chain_state;
mod conclusion;
mod day;
mod day_result;
mod findings;
mod incremental;
mod items;
mod listing;
mod lookups;
mod memory;
mod options;
mod pass;
mod program;
mod remembering;
mod report;
mod retractions;
mod run;
mod tally;
mod unlisted;

pub use self::{
    memory::{Archive, Memory},
    options::*,
    pass::Pass,
    report::*,
};
pub(crate) use self::{
    pass::{Follower, run_pass},
    run::run_audit,
};
