use std::collections::{BTreeMap, BTreeSet};

use observation_roots_core::primitives::{Hash32, Result};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_with::{hex::Hex, serde_as};

/// Where a row is in a day's input. Places sort in the order of the input.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Place {
    /// Which of the input's files it is in.
    pub file: u32,
    /// The line that it starts on, from 1. It is 0 if the row is the whole file.
    pub line: u32,
}

/// Names a row by what it holds, so that it keeps its name when it is moved, copied or gzipped.
#[serde_as]
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct RowKey(#[serde_as(as = "Hex")] [u8; 12]);

impl RowKey {
    pub(super) fn of(hash: Hash32) -> Self {
        Self(*hash.0.first_chunk().expect("there are 32"))
    }

    /// An attempt gains events as it goes, so it is known by its id.
    pub fn of_attempt(id: &str) -> Self {
        Self::of(Hash32::sha256(format!("attempt {id}")))
    }

    /// The key of a row that may have been made from an attempt.
    pub fn of_made_row(text: &[u8]) -> Self {
        let row: Value = serde_json::from_slice(text).unwrap_or_default();
        match row["source"]["row"].as_str() {
            Some(id) if row["recorded"].is_object() => Self::of_attempt(id),
            _ => Self::of_row(text),
        }
    }

    /// Spacing does not count, since an editor may change it.
    pub(super) fn of_row(text: &[u8]) -> Self {
        let unspaced = Vec::from_iter(text.split(u8::is_ascii_whitespace)).concat();
        Self::of(Hash32::sha256(unspaced))
    }

    /// One key for many, in whatever order they come.
    pub fn of_all(keys: impl Iterator<Item = Self>) -> Self {
        let keys = BTreeSet::from_iter(keys);
        Self::of(Hash32::sha256(Vec::from_iter(
            keys.into_iter().flat_map(|key| key.0),
        )))
    }

    /// The key of an equal row that comes after `count` others.
    pub fn repeated(mut self, count: u8) -> Self {
        self.0[11] ^= count;
        self
    }
}

/// The rows of an input that are to be read. Of a row that is there twice, the first counts,
/// unless its repetition has a key too.
#[derive(Clone)]
pub(crate) struct Selection {
    pub keys: BTreeSet<RowKey>,
    /// Whether a row's index counts only these rows, so that taking another out changes no record.
    pub renumbers: bool,
    pub unended: Unended,
}

/// How many events each recorded attempt had that was signed without its end.
pub(crate) type Unended = BTreeMap<RowKey, usize>;

impl Selection {
    /// Takes out the key of a row, or else that of a repetition of it.
    pub(super) fn take(&mut self, key: RowKey) -> Option<RowKey> {
        let [first, last] = [0, u8::MAX].map(|end| key.repeated(key.0[11] ^ end));
        let found = self
            .keys
            .range(first..=last)
            .min_by_key(|found| found.0[11] ^ key.0[11])
            .copied()?;
        self.keys.take(&found)
    }
}

/// A row as its file has it, unchecked.
pub(crate) struct RawRow {
    pub place: Place,
    /// How many rows of its file come before it.
    pub index: usize,
    /// It is known if the row has been selected by it.
    pub key: Option<RowKey>,
    pub content: Content,
}

pub(crate) enum Content {
    Json(Vec<u8>),
    /// It cannot be made into JSON.
    Unreadable {
        text: Vec<u8>,
        reason: String,
    },
    /// The file is to be hashed as it is.
    File,
}

impl Content {
    pub fn text(&self) -> &[u8] {
        match self {
            Self::Json(text) | Self::Unreadable { text, .. } => text,
            Self::File => &[],
        }
    }
}

/// Takes each row of one file, with the line that it starts on.
pub(super) type Visit<'a> = &'a mut dyn FnMut(usize, Content) -> Result<()>;
