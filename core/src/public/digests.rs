use serde::{Deserialize, Serialize};

use super::index::MAX_INDEX_BYTES;
use crate::{
    json,
    primitives::{Count, Day, Digest, Error, Result, Root, Summary, Version},
    tree::Tree,
};

/// Every digest of a day, withheld records' too, in sequence order.
#[derive(Serialize, Deserialize)]
pub struct DigestList {
    pub version: Version<1>,
    pub day: Day,
    pub root: Root,
    pub digests: Vec<Digest>,
}

impl DigestList {
    pub const FILE_NAME: &str = "digests.json";

    pub fn new(day: &Summary, digests: Vec<Digest>) -> Self {
        Self {
            version: Version,
            day: day.day,
            root: day.root,
            digests,
        }
    }

    pub fn file(day: Day) -> String {
        format!("{day}/{}", Self::FILE_NAME)
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        json::pretty_without_fractions(self)
    }

    /// Reads straight into the type, because as a `Value` a large day's list would take five times
    /// the memory.
    pub fn parse(bytes: &[u8]) -> Result<Self> {
        serde_json::from_str(&json::text(bytes, MAX_INDEX_BYTES)?)
            .map_err(|error| Error::Invalid(error.to_string()))
    }

    /// The tree, if these are `count` distinct digests that make the day's root.
    pub fn tree(&self, day: &Summary) -> Result<Tree> {
        let mut distinct = self.digests.clone();
        distinct.sort_unstable();
        distinct.dedup();
        let listed = self.digests.len();
        let count = day.count as usize;
        ensure!(
            listed == count,
            Invalid,
            "it has {}, and the day has {}",
            Count(listed, "digest"),
            Count(count, "record")
        );
        ensure!(
            distinct.len() == count,
            Invalid,
            "it has the same digest twice"
        );
        drop(distinct);
        match Tree::of(day.kind(), day.first(), &self.digests) {
            Some(tree) if (self.day, self.root, tree.root()) == (day.day, day.root, day.root) => {
                Ok(tree)
            }
            _ => fail!(Invalid, "its digests do not make the root {}", day.root),
        }
    }
}
