//! JSON as JavaScript reads and writes it, minus whatever two readers could disagree on.

mod array;
mod numbers;
mod read;
mod write;

pub use self::{array::*, numbers::*, read::*, write::*};

#[cfg(test)]
mod tests;
