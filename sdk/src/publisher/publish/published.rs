use observation_roots_core::primitives::{Day, Status};
use serde::Serialize;

/// What the public folder holds after a run.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Published {
    /// It is `Pending` if a day had to be left out.
    pub status: Status,
    /// How many days the index lists.
    pub days: usize,
    /// How many records are public.
    pub records: u64,
    /// How many of those this run published.
    pub added: u64,
    /// How many retractions this run published, or put right.
    pub retractions_added: usize,
    /// How many records are in a root and not public.
    pub withheld: u64,
    /// The days that are built and not anchored yet, and so were left out.
    pub unanchored_days: Vec<Day>,
    /// What the publisher should know, such as why a record is withheld.
    pub warnings: Vec<String>,
}
