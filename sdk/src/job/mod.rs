//! The nightly job: every closed day, from its input to the public folder.

mod alerts;
mod catch_up;
mod config;
mod days;

mod job_run;
mod places;
mod publishing;
mod purchases;
mod repair;
mod report;
mod retractions;
mod rotate;
mod run;
mod settings;
mod state;
mod unanchored;

pub use self::{places::*, report::*, rotate::*, settings::*};
