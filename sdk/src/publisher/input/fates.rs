//! `attempts/<day>.json` in the working folder: what the chains have said of a day's attempts that had
//! no settlement. If it is lost, they are asked again.

use std::{
    collections::{BTreeMap, BTreeSet},
    path::{Path, PathBuf},
};

use observation_roots_core::{
    json,
    primitives::{AtPath, Day, Result, Version, parent_folder},
};
use serde::{Deserialize, Serialize};

use crate::io::{create_private_folder, durable, is_newer_format, read_inside};

const MAX_FILE_BYTES: usize = 500_000_000;

/// All are by the attempt's id.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Fates {
    version: Version<1>,
    /// The transaction of each that was paid.
    pub paid: BTreeMap<String, String>,
    pub unpaid: BTreeSet<String>,
    /// No chain could be asked about these, so the seller's settlement counts.
    pub trusted: BTreeSet<String>,
    /// A chain has yet to decide these, so the seller's settlement does not count.
    pub doubted: BTreeSet<String>,
}

impl Fates {
    /// A file that is missing or damaged says nothing.
    pub fn load(folder: &Path, day: Day) -> Result<Self> {
        let path = Self::path(folder, day);
        let bytes = read_inside(&path, None, MAX_FILE_BYTES)?.unwrap_or_default();
        match json::from_bytes(&bytes, MAX_FILE_BYTES).at(&path) {
            Err(newer) if is_newer_format(&bytes, 1) => Err(newer),
            read => Ok(read.unwrap_or_default()),
        }
    }

    pub fn save(&self, folder: &Path, day: Day) -> Result<()> {
        let path = Self::path(folder, day);
        create_private_folder(parent_folder(&path))?;
        durable::write_within(&path, &json::published(self), MAX_FILE_BYTES)
    }

    pub fn path(folder: &Path, day: Day) -> PathBuf {
        folder.join(format!("attempts/{day}.json"))
    }

    pub fn knows(&self, id: &str) -> bool {
        self.paid.contains_key(id) || self.unpaid.contains(id)
    }
}
