//! The nightly job: every closed day, from its input to the public folder.

mod alerts;
mod attempts;
mod catch_up;
mod config;
mod funds;
mod late_rows;
mod night;
mod notify;
mod publishing;
mod repair;
mod report;
mod rotate;
mod run;
mod settings;
mod state;
mod unanchored;

pub use self::{report::*, rotate::*, settings::*};
