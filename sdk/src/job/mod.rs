//! The nightly job: every closed day, from its input to the public folder.
//!
//! `run` has the order of a night. It holds the days that are in doubt to the chain (`repair`), reads
//! the ledger (`purchases`), makes a `plan`, carries it out (`new_day`), and ends with `retractions`,
//! `publishing` and `alerts`. A stage is handed what it may change, and nothing else.

mod alerts;
mod anchored;
mod config;
mod context;
mod diagnosis;
mod moving;
mod new_day;
mod places;
mod plan;
mod publishing;
mod purchases;
mod rebuild;
mod repair;
mod report;
mod retractions;
mod rotate;
mod run;
mod settings;
mod state;

pub use self::{moving::*, places::*, report::*, rotate::*, settings::*};
