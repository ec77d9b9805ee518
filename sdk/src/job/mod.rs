//! The nightly job: every closed day, from its input to the public folder.
//!
//! `run` has the order of a night. It holds the days that are in doubt to the chain (`repair`), reads
//! the ledger (`purchases`), makes a `plan`, carries it out (`new_day`), and ends with `retractions`, `tempo`,
//! `publishing` and `alerts`. A stage is handed what it may change, and nothing else.
//!
//! `books` reads what the job has kept, for the buyer's report and its check before paying.

mod alerts;
mod anchored;
mod books;
mod config;
mod context;
mod diagnosis;
mod moving;
mod new_day;
mod own_purchases;
mod places;
mod plan;
mod publishers;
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
mod tempo;

pub use self::{books::*, moving::*, places::*, publishers::*, report::*, rotate::*, settings::*};
