//! The core's verifier on this machine: over HTTP, the disk and rayon's threads.

mod asynchronous;
mod blocking;
mod deployment;
mod subject;

pub use self::{asynchronous::*, blocking::*, deployment::*, subject::*};
