//! The look-up files, which lead from a transaction, a digest, a seller or a payer to the public
//! records that may have it. They are hints: a reader checks what it is led to, and an audit that
//! nothing is left out.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_with::{base64::Base64, serde_as, skip_serializing_none};

use crate::{
    json,
    leaf::Leaf,
    primitives::{Day, Digest, Hash32, Result, Version},
    record::seller,
};

pub const LOOKUP_FOLDER: &str = "lookup";
/// One payer of a day's two million records has them all in one shard.
pub const MAX_LOOKUP_BYTES: usize = 50_000_000;
/// A day with more entries has shards of its own, so that a month's file stays small.
const MAX_ENTRIES_IN_MONTH: usize = 4_000;
/// So many entries on every day take under a third of this.
pub(super) const MAX_MONTH_BYTES: usize = 5_000_000;
const ENTRIES_PER_SHARD: usize = 20_000;

/// A key's four bytes, and then the record's position in its day, big-endian.
type Entry = [u8; 8];

/// Each has files of its own, so that a search downloads only one kind.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Topic {
    Transactions,
    Digests,
    /// Sellers' hosts and payers.
    Parties,
}

display_as_serialized!(Topic);

/// The start of the hash of what is looked for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Key {
    pub topic: Topic,
    hash: [u8; 4],
}

impl Key {
    pub fn transaction(id: &str) -> Self {
        Self::new(Topic::Transactions, "transaction", id)
    }

    pub fn digest(digest: Digest) -> Self {
        Self::new(Topic::Digests, "digest", &digest.to_string())
    }

    pub fn seller(host: &str) -> Self {
        Self::new(Topic::Parties, "seller", host)
    }

    pub fn payer(address: &str) -> Self {
        Self::new(Topic::Parties, "payer", address)
    }

    fn new(topic: Topic, label: &str, text: &str) -> Self {
        let hash = Hash32::sha256(format!("{label} {}", folded(text)));
        Self {
            topic,
            hash: *hash.0.first_chunk().expect("there are 32"),
        }
    }

    /// Every key that leads to this record or proof.
    pub fn all_of(leaf: &Leaf, digest: Digest) -> Vec<Self> {
        let mut keys = vec![Self::digest(digest)];
        if let Some(record) = leaf.record() {
            keys.push(Self::transaction(&record.payment.transaction));
            keys.push(Self::payer(&record.payment.payer));
            keys.extend(
                seller::host(&record.resource_url)
                    .as_deref()
                    .map(Self::seller),
            );
        }
        keys
    }

    pub fn shard(self, shards: u32) -> u32 {
        u32::from_be_bytes(self.hash) % shards.max(1)
    }
}

/// Hex is the same in any case, and base58 is not.
pub fn folded(identifier: &str) -> String {
    let identifier = identifier.trim();
    match identifier.starts_with("0x") || identifier.starts_with("0X") {
        true => identifier.to_ascii_lowercase(),
        false => identifier.to_owned(),
    }
}

impl Topic {
    pub const ALL: [Self; 3] = [Self::Transactions, Self::Digests, Self::Parties];

    /// The file of the month that `day` is in, below a public folder.
    pub fn month_file(self, day: Day) -> String {
        format!("{LOOKUP_FOLDER}/{:.7}-{self}.json", day.to_string())
    }

    pub fn shard_file(self, day: Day, shard: u32) -> String {
        format!("{LOOKUP_FOLDER}/{day}-{self}-{shard}.json")
    }
}

/// A month's file, or one shard of one day.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct LookupFile {
    version: Version<1>,
    pub days: BTreeMap<Day, DayLookup>,
}

#[serde_as]
#[skip_serializing_none]
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct DayLookup {
    /// How many of the day's records were public when this was made.
    pub published: u32,
    /// How many files of its own hold the entries instead.
    pub shards: Option<u32>,
    /// They stand end to end, in order.
    #[serde_as(as = "Base64")]
    entries: Vec<u8>,
}

impl LookupFile {
    pub fn parse(bytes: &[u8]) -> Result<Self> {
        json::from_bytes(bytes, MAX_LOOKUP_BYTES)
    }
}

impl DayLookup {
    /// The positions of the records that may have `key`.
    pub fn positions(&self, key: Key) -> impl Iterator<Item = u32> {
        let entries = self.entries.as_chunks::<8>().0.iter();
        let matching = entries.filter(move |entry| entry.starts_with(&key.hash));
        matching.map(|entry| u32::from_be_bytes(*entry.last_chunk().expect("there are 8")))
    }

    /// Whether the entries are whole, in order and, unless this is a shard, enough for the day.
    pub fn looks_whole(&self, is_shard: bool) -> bool {
        let (entries, rest) = self.entries.as_chunks::<8>();
        let has_enough =
            is_shard || self.shards.is_some() || entries.len() >= self.published as usize;
        rest.is_empty() && entries.is_sorted() && has_enough
    }

    /// Whether a day that has no shards leads to each of its records by as many keys as that has. Among
    /// parties, those are a seller and a payer.
    pub fn has_every_key(&self, topic: Topic) -> bool {
        let due = if topic == Topic::Parties { 2 } else { 1 };
        let mut positions = Vec::from_iter(
            self.entries
                .as_chunks::<8>()
                .0
                .iter()
                .map(|entry| &entry[4..]),
        );
        positions.sort_unstable();
        let whole = positions
            .chunk_by(|a, b| a == b)
            .filter(|keys| keys.len() == due);
        self.shards.is_some() || whole.count() == self.published as usize
    }

    /// Whether a reader would look for each entry in this one of so many shards.
    pub fn belongs_in(&self, shard: u32, shards: u32) -> bool {
        self.entries
            .as_chunks()
            .0
            .iter()
            .all(|entry| shard_of(entry, shards) == shard)
    }
}

fn shard_of(entry: &Entry, shards: u32) -> u32 {
    u32::from_be_bytes(*entry.first_chunk().expect("there are 8")) % shards.max(1)
}

/// All the entries of one day.
#[derive(Default)]
pub struct DayKeys(BTreeMap<Topic, Vec<Entry>>);

impl DayKeys {
    pub fn add(&mut self, position: u32, keys: &[Key]) {
        for key in keys {
            let entry = (u64::from(u32::from_be_bytes(key.hash)) << 32) | u64::from(position);
            self.0
                .entry(key.topic)
                .or_default()
                .push(entry.to_be_bytes());
        }
    }

    /// Takes in what a file says of the day.
    pub fn add_stated(&mut self, topic: Topic, stated: &DayLookup) {
        self.0
            .entry(topic)
            .or_default()
            .extend(stated.entries.as_chunks().0);
    }

    /// It is the same however the entries are ordered or sharded.
    pub fn fingerprint(&mut self, topic: Topic) -> Hash32 {
        Hash32::sha256(self.sorted(topic).as_flattened())
    }

    /// The day's part of its month's file, and its shards if it needs any.
    pub fn to_lookups(&mut self, topic: Topic, published: u32) -> (DayLookup, Vec<DayLookup>) {
        let with = |entries| DayLookup {
            published,
            shards: None,
            entries,
        };
        let entries = self.sorted(topic);
        if entries.len() <= MAX_ENTRIES_IN_MONTH {
            return (with(entries.concat()), Vec::new());
        }
        let count = entries.len().div_ceil(ENTRIES_PER_SHARD) as u32;
        let mut shards = vec![with(Vec::new()); count as usize];
        for entry in entries {
            shards[shard_of(entry, count) as usize]
                .entries
                .extend(entry);
        }
        (
            DayLookup {
                shards: Some(count),
                ..with(Vec::new())
            },
            shards,
        )
    }

    fn sorted(&mut self, topic: Topic) -> &[Entry] {
        let entries = self.0.entry(topic).or_default();
        entries.sort_unstable();
        entries
    }
}
