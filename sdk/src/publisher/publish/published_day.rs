//! `published.json` says what was published of a day, and what its other records wait for. It
//! restores a public folder that is lost, and spares reading the day while nothing has changed.

use std::collections::{BTreeMap, BTreeSet};

use observation_roots_core::primitives::{Hash32, Result, Root, Summary, Version};
use serde::{Deserialize, Serialize};

use crate::{io::StateFile, publisher::store::DayFolder};

const NOTE: &str = "published.json";

#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct PublishedDay {
    /// Version 1 was only a cache, and is made again.
    pub version: Version<2>,
    pub root: Root,
    /// The hash of the day's listing, all of whose files were checked in full.
    pub listing: String,
    /// The hash of the public list of digests.
    pub digests: Option<Hash32>,
    /// The sequence numbers that are public, as ranges.
    pub public: Vec<[u64; 2]>,
    pub waiting: Waiting,
}

/// What could make more of a day's records public.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Waiting {
    /// The sellers that rows have named, and who have not been told.
    pub sellers: BTreeSet<String>,
    /// The URLs of failures whose row named none, each with the seller that other rows gave it.
    pub urls: BTreeMap<String, Option<String>>,
    /// The numbers of the records that are withheld by name.
    pub named: BTreeSet<u64>,
}

impl StateFile for PublishedDay {
    const VERSION: u32 = 2;
}

impl PublishedDay {
    /// A note that cannot be read is as good as none, since the public folder says the same.
    pub fn load(folder: &DayFolder) -> Option<Self> {
        Self::load_from(&folder.file(NOTE)).ok()?.sound()
    }

    pub fn save(&self, folder: &DayFolder) -> Result<()> {
        self.save_to(&folder.file(NOTE))
    }

    pub fn public_sequences(&self, day: &Summary) -> impl Iterator<Item = u64> {
        let ranges = self.public.iter().filter(|_| self.root == day.root);
        ranges.flat_map(|&[first, last]| first.max(day.first())..=last.min(day.last()))
    }
}

pub(super) fn as_ranges(sequences: &BTreeSet<u64>) -> Vec<[u64; 2]> {
    let mut ranges: Vec<[u64; 2]> = Vec::new();
    for &sequence in sequences {
        match ranges.last_mut() {
            Some([_, last]) if *last + 1 == sequence => *last = sequence,
            _ => ranges.push([sequence, sequence]),
        }
    }
    ranges
}
