//! The seller key that each URL has had, for a failure whose row names none. The index alone cannot
//! tell a key from the bare host that stands in for a delivered record's missing one.

use std::{
    cmp::Reverse,
    collections::BTreeMap,
    path::{Path, PathBuf},
};

use observation_roots_core::primitives::{Day, Result, Version};
use serde::{Deserialize, Serialize};

use crate::{
    io::{Loaded, StateFile},
    publisher::store::layout,
};

/// Past this, the URLs that were seen longest ago are forgotten.
const MAX_KEPT_BYTES: usize = 2_000_000;
/// This is what an entry takes beside its URL and its key.
const BYTES_PER_ENTRY: usize = 70;

#[derive(Serialize, Deserialize)]
struct Entry {
    /// A URL that has had two sellers identifies neither.
    seller: Option<String>,
    seen: Option<Day>,
}

#[derive(Default, Serialize, Deserialize)]
struct Stored {
    version: Version<2>,
    /// The newest day that it has learned from. A copy from a backup has to catch up from there.
    through: Option<Day>,
    urls: BTreeMap<String, Entry>,
}

#[derive(Deserialize)]
struct FirstVersion {
    #[serde(rename = "version")]
    _version: Version<1>,
    sellers: BTreeMap<String, Option<String>>,
}

impl StateFile for Stored {
    const VERSION: u32 = 2;
}

impl FirstVersion {
    fn migrate(self) -> Stored {
        let entry = |(url, seller)| (url, Entry { seller, seen: None });
        Stored {
            urls: self.sellers.into_iter().map(entry).collect(),
            ..Stored::default()
        }
    }
}

pub(super) struct SellerMemory {
    stored: Stored,
    path: PathBuf,
    /// Whether there was a file that could be read.
    pub was_kept: bool,
    newest_learned: Option<Day>,
}

impl SellerMemory {
    pub fn load(folder: &Path) -> Result<Self> {
        let path = layout::SELLERS.below(folder);
        let stored = match Stored::load_from(&path)? {
            Loaded::Damaged { bytes, .. } => serde_json::from_slice(&bytes)
                .ok()
                .map(FirstVersion::migrate),
            loaded => loaded.sound(),
        };
        Ok(Self {
            was_kept: stored.is_some(),
            newest_learned: None,
            stored: stored.unwrap_or_default(),
            path,
        })
    }

    /// Whether a day's URLs may be missing, in which case one seller of two could pass for the only one.
    pub fn lacks(&self, day: Day) -> bool {
        Some(day) > self.stored.through
    }

    pub fn note_learned(&mut self, day: Day) {
        self.newest_learned = self.newest_learned.max(Some(day));
    }

    pub fn key_of(&self, url: &str) -> Option<&String> {
        self.stored.urls.get(url)?.seller.as_ref()
    }

    /// Each URL that has had one seller, with that seller.
    pub fn keys(&self) -> impl Iterator<Item = (&String, &String)> {
        self.stored
            .urls
            .iter()
            .filter_map(|(url, entry)| Some((url, entry.seller.as_ref()?)))
    }

    pub fn remember(&mut self, url: &str, key: &str, day: Day) {
        let entry = self
            .stored
            .urls
            .entry(url.to_owned())
            .or_insert_with(|| Entry {
                seller: Some(key.to_owned()),
                seen: None,
            });
        entry.seller.take_if(|known| known != key);
        entry.seen = entry.seen.max(Some(day));
    }

    pub fn save(&mut self) -> Result<()> {
        self.stored.through = self.stored.through.max(self.newest_learned);
        let mut entries = Vec::from_iter(std::mem::take(&mut self.stored.urls));
        // To forget that a URL has had two sellers could pin a failure on the wrong one.
        entries.sort_by_key(|(_, entry)| (entry.seller.is_some(), Reverse(entry.seen)));
        let mut bytes = 0;
        let fits = |(url, entry): &(String, Entry)| {
            bytes += url.len() + entry.seller.as_ref().map_or(0, String::len) + BYTES_PER_ENTRY;
            bytes <= MAX_KEPT_BYTES
        };
        self.stored.urls = entries.into_iter().take_while(fits).collect();
        self.stored.save_to(&self.path)
    }
}
