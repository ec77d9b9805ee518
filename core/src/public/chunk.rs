//! A large day: its records one to a line in hashed chunks, with no `anchor` block. The day's
//! list of digests gives any record its proof when one is wanted.

use serde::{Deserialize, Serialize};

use crate::primitives::{Count, Day, Result, Version, sha256_hex};

/// Past this a day is packed.
pub const MAX_RECORDS_AS_FILES: usize = 20_000;
/// Its proofs then have 21 steps, and its list of digests takes 148 MB.
pub const MAX_RECORDS: usize = 2_000_000;
/// A chunk ends with the line that takes it past this.
pub const CHUNK_BYTES: usize = 8_000_000;
pub const MAX_CHUNK_BYTES: usize = 2 * CHUNK_BYTES;
/// No record or proof takes less than 100 bytes.
const MAX_CHUNK_LINES: u32 = (MAX_CHUNK_BYTES / 100) as u32;

/// What the index says of a packed day, instead of listing its records.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Packed {
    pub version: Version<1>,
    pub anchored_at: Option<String>,
    pub chunks: Vec<Chunk>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Chunk {
    /// Names its file, so that no path is ever taken from an index.
    pub number: u32,
    pub sha256: String,
    pub count: u32,
    /// The numbers of its first and its last line. A public chunk may lack some between.
    pub sequence_range: [u64; 2],
}

impl Chunk {
    /// The chunk that follows `earlier`.
    pub fn after(earlier: &[Self], bytes: &[u8], count: usize, sequence_range: [u64; 2]) -> Self {
        Self {
            number: earlier
                .last()
                .map_or(1, |last| last.number.saturating_add(1)),
            sha256: sha256_hex(bytes),
            count: count as u32,
            sequence_range,
        }
    }

    pub fn file_name(&self) -> String {
        format!("chunk-{:05}.jsonl", self.number)
    }

    /// Its path below a working or a public folder.
    pub fn file(&self, day: Day) -> String {
        format!("{day}/{}", self.file_name())
    }

    pub fn covers(&self, sequence: u64) -> bool {
        (self.sequence_range[0]..=self.sequence_range[1]).contains(&sequence)
    }

    /// Holds the bytes of this chunk's file to the listing.
    pub fn check(&self, bytes: &[u8]) -> Result<()> {
        ensure!(
            sha256_hex(bytes) == self.sha256,
            Invalid,
            "its SHA-256 is not the one that is listed"
        );
        let lines = memchr::memchr_iter(b'\n', bytes).count();
        ensure!(
            lines == self.count as usize && self.count <= MAX_CHUNK_LINES && bytes.ends_with(b"\n"),
            Invalid,
            "it does not hold {}",
            Count(self.count, "whole line")
        );
        Ok(())
    }
}

/// A chunk's contents.
pub struct Lines {
    bytes: Vec<u8>,
    ends: Vec<usize>,
}

impl Lines {
    /// Splits bytes that have passed [`Chunk::check`].
    pub fn of(bytes: Vec<u8>) -> Self {
        let ends = memchr::memchr_iter(b'\n', &bytes).collect();
        Self { bytes, ends }
    }

    pub fn count(&self) -> usize {
        self.ends.len()
    }

    /// The line with this number, counted from 0, with its newline.
    pub fn get(&self, number: usize) -> &[u8] {
        let start = number
            .checked_sub(1)
            .map_or(0, |before| self.ends[before] + 1);
        &self.bytes[start..=self.ends[number]]
    }

    /// Every line, each with its newline.
    pub fn each(&self) -> Vec<&[u8]> {
        (0..self.count()).map(|number| self.get(number)).collect()
    }
}
