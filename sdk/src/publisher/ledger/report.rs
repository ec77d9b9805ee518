//! The ledger as a run reports it.

use observation_roots_core::{display_as_serialized, primitives::Day};
use serde::{Deserialize, Serialize};

/// Where the purchases in the input stand.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct LedgerReport {
    /// How many have a record on chain.
    pub anchored: u64,
    /// How many may still get one.
    pub waiting: u64,
    /// How many were never paid.
    pub unpaid: u64,
    /// How many can have none as they are.
    pub unrecordable: u64,
    /// All that wait, and the newest 1,000 or more of the others, oldest first. A deep check lists all.
    pub entries: Vec<LedgerEntry>,
}

/// A purchase, or a document, that is not anchored.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct LedgerEntry {
    /// Its UTC day.
    pub day: Day,
    /// When it was made, if its row can be read.
    pub time: Option<String>,
    /// What was called, without the query, unless that may hold a secret.
    pub url: Option<String>,
    /// Its file and its line.
    pub row: String,
    /// Where it stands.
    pub state: EntryState,
    /// Why, in words.
    pub reason: String,
}

/// Why a purchase has no record on chain.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum EntryState {
    /// It goes into the first root after its day has ended and its payment has been seen.
    Waiting,
    /// Its chain shows that the money never left.
    Unpaid,
    /// No record could stand for it. If its row is mended, it waits again.
    Unrecordable,
}

display_as_serialized!(EntryState);
