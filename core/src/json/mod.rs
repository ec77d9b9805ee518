//! JSON as JavaScript reads and writes it, minus whatever two readers could disagree on.

mod array;
mod members;
mod numbers;
mod read;
mod write;

pub(crate) use self::members::sorted_members;
pub use self::{array::*, numbers::*, read::*, write::*};

#[cfg(test)]
mod tests;
