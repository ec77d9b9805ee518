use std::path::PathBuf;

use observation_roots_core::{host::Reporter, json, primitives::Summary};
use serde::Serialize;

use super::observer::Observer;

/// How a day is built.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct BuildOptions {
    /// Who signs. Records that were signed elsewhere need nobody.
    pub observer: Option<Observer>,

    /// Builds an unsigned copy in `preview/`, which is all that an open day allows.
    pub preview: bool,
    /// Packs the day even if it has no more than 20,000 records.
    pub packed: bool,
    /// Where to start, in a folder that holds none of this observer's earlier days.
    pub first_sequence: Option<u64>,
    /// The time of signing in Unix seconds, instead of now. The same input, key and time give the
    /// same root.
    pub issued_at: Option<u64>,

    /// Has the files in a log of documents published, and not only their proofs.
    pub publish_files: bool,
    /// Where to say how far the build is.
    pub reporter: Reporter,
}

/// A day that has been built.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Built {
    /// The root, and which records it covers.
    #[serde(flatten)]
    pub summary: Summary,
    /// Whether it is an unsigned copy, which cannot be anchored.
    pub preview: bool,
    /// The day's folder.
    #[serde(serialize_with = "json::path")]
    pub path: PathBuf,
    /// What was given and is not in the day as it was given: sealed text, and files left out.
    pub warnings: Vec<String>,
}
