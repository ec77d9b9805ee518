//! The whole cycle against a deployed program, from a second key and in logs that nobody will use.

mod cycle;
mod report;
mod run;

pub use self::report::{Conformance, ConformanceStep};
pub(crate) use self::run::*;
