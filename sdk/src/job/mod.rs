//! The nightly job: every closed day, from its input to the public folder.

mod config;
mod run;

pub use self::run::*;
