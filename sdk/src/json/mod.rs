//! JSON as JavaScript reads and writes it, minus whatever two readers could disagree on.

mod array;
mod numbers;
mod read;
mod write;

pub(crate) use self::{array::*, numbers::*, read::*, write::*};

/// The RFC 8785 form of a JSON text of at most 1 MB and 64 levels.
///
/// Duplicate keys and lone surrogates are refused.
pub fn canonicalize(json: &[u8]) -> crate::Result<Vec<u8>> {
    parse(json).map(|value| canonical(&value))
}

#[cfg(test)]
mod tests;
