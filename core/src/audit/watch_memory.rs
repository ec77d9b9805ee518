//! What one pass over a publisher leaves for the next.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};
use serde_with::{DisplayFromStr, base64::Base64, serde_as};

use super::day::Earlier;
use crate::{
    deployment::PostedDay,
    primitives::{Day, Digest, Hash32, Root, Signature, Summary},
    public::Witness,
};

/// All that a publisher is held to, and what need not be checked again. It grows by a few hundred
/// bytes a day, and by a bit for each record.
#[serde_as]
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[doc(hidden)]
pub struct Memory {
    pub(super) days: BTreeMap<Day, RememberedDay>,
    /// The memos that the index has not accounted for.
    #[serde_as(as = "Vec<(_, DisplayFromStr)>")]
    pub(super) memos: Vec<(Summary, Signature)>,
    /// The hash of whose memos were searched for on which nodes, and the Unix time up to which.
    pub(super) searched: Option<(Hash32, i64)>,
    /// The hash of the program under which the accounts were read.
    pub(super) program: Option<Hash32>,
    pub(super) published_retractions: BTreeSet<Digest>,
    /// The days whose look-up files have been found wrong, and not right since.
    pub(super) wrong_lookups: BTreeSet<Day>,
    /// The day whose files were last read again, and how many more records may be.
    pub(super) reread_until: Option<Day>,
    pub(super) reread_allowance: usize,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct RememberedDay {
    pub root: Root,
    /// The records that have ever been public under that root.
    pub public: Positions,
    pub account: Option<PostedDay>,
    pub memo_time: Option<i64>,
    pub retractions: usize,
    /// The hash of all that its result rested on, if that result was sound.
    pub sound_under: Option<Hash32>,
}

impl RememberedDay {
    pub fn new(root: Root) -> Self {
        Self {
            root,
            public: Positions::default(),
            account: None,
            memo_time: None,
            retractions: 0,
            sound_under: None,
        }
    }
}

impl Memory {
    /// Whether no day has been seen.
    pub fn is_empty(&self) -> bool {
        self.days.is_empty()
    }

    /// What a day that now has `root` is held to.
    pub(super) fn earlier(&self, day: Day, root: Root) -> Earlier {
        match self.days.get(&day) {
            Some(seen) if seen.root != root => Earlier::OtherRoot(seen.root),
            Some(seen) => Earlier::Public(seen.public.iter().collect()),
            None => Earlier::Public(Vec::new()),
        }
    }
}

/// A set of positions in a day, with a bit for each.
#[serde_as]
#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Positions(#[serde_as(as = "Base64")] Vec<u8>);

impl Positions {
    /// Says whether the position is new.
    pub fn insert(&mut self, position: u32) -> bool {
        let is_new = !self.contains(position);
        let byte = position as usize / 8;
        self.0.resize(self.0.len().max(byte + 1), 0);
        self.0[byte] |= 1 << (position % 8);
        is_new
    }

    fn contains(&self, position: u32) -> bool {
        self.0
            .get(position as usize / 8)
            .is_some_and(|byte| byte >> (position % 8) & 1 == 1)
    }

    fn iter(&self) -> impl Iterator<Item = u32> {
        (0..self.0.len() as u32 * 8).filter(|&position| self.contains(position))
    }
}

/// Where a follower keeps what is too large for its memory. It answers for its own failures, since
/// none of them says anything about the publisher.
#[doc(hidden)]
pub trait Archive: Witness {
    /// Keeps the payments that a day claims.
    fn keep_payments(&self, day: Day, bytes: &[u8]);

    /// What was last kept for the day, if it can be read.
    fn payments(&self, day: Day) -> Option<Vec<u8>>;
}
