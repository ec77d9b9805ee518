//! The nightly job: every closed day, from its input to the public folder.

mod attempts;
mod catch_up;
mod config;
mod funds;
mod late_rows;
mod night;
mod publishing;
mod repair;
mod report;
mod retractions;
mod rotate;
mod run;
mod settings;
mod state;
mod unanchored;

pub use self::{report::*, rotate::*, settings::*};
