//! A publisher's whole history, held to itself and to the chain.
//!
//! `run` makes a whole audit, and `watch_pass` one of what is new. Both read the chain (`chain_state`), check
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
mod index;
mod items;
mod lookups;
mod options;
mod program;
mod report;
mod retractions;
mod run;
mod tally;
mod unlisted;
mod watch_changes;
mod watch_memory;
mod watch_pass;
mod watch_rereading;

pub use self::{
    options::*,
    report::*,
    watch_memory::{Archive, Memory},
    watch_pass::Pass,
};
pub(crate) use self::{
    run::run_audit,
    watch_pass::{Follower, run_pass},
};
