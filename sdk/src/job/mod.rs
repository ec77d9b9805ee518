//! The nightly job: every closed day, from its input to the public folder.

mod building;
mod catch_up;
mod config;
mod funds;

mod night;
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

pub use self::{report::*, rotate::*, settings::*};
