//! How one root came from the input: all that the keys and the rows do not say.

use std::collections::{BTreeMap, BTreeSet};

use observation_roots_core::{
    primitives::{Day, Root, Version},
    reconcile::{AssetFacts, Settlement},
    record::Payment,
};
use serde::{Deserialize, Serialize};

use crate::publisher::input::{RowKey, Selection};

/// How a row becomes a record. A day is rebuilt by the rules that it was signed under, so any change
/// to what a row gives is a new variant.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) enum Rules {
    /// A seller's receipt is copied, and not judged.
    First,
    /// Receipts are judged.
    Second,
    /// The asset is named as it really is, a short wait is unclear, and a row may be loosely typed. Every
    /// record has a salt, and a secret in its URL gives way to a placeholder.
    #[default]
    Third,
}

impl Rules {
    pub const NEWEST_FIRST: [Self; 3] = [Self::Third, Self::Second, Self::First];
}

/// One line of the file of decisions. `docs/recovery.md` describes it.
#[serde_with::apply(
    Option => #[serde(default, skip_serializing_if = "Option::is_none")],
    BTreeSet => #[serde(default, skip_serializing_if = "BTreeSet::is_empty")],
    BTreeMap => #[serde(default, skip_serializing_if = "BTreeMap::is_empty")],
    Vec => #[serde(default, skip_serializing_if = "Vec::is_empty")],
)]
#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Decision {
    version: Version<1>,
    pub day: Day,
    /// A day may be built again before it is anchored, so a line counts only for this root.
    pub root: Option<Root>,
    /// They are known if the job has built the day.
    pub rules: Option<Rules>,
    /// The rows of the day's own input that are not in the root.
    pub left: BTreeSet<RowKey>,
    /// Where those stood, by the name of their file. Mending changes a row's key.
    pub left_at: BTreeMap<String, BTreeSet<usize>>,
    /// How many of them were unrecordable.
    pub set_aside: Option<u32>,
    /// A hash of the keys of the day's other rows, which shows whether one has been changed.
    pub taken: Option<RowKey>,
    /// The rows that the root has from the input of other days.
    pub late: BTreeMap<Day, BTreeSet<RowKey>>,
    /// How many of its records are of purchases on earlier days.
    pub late_records: Option<u32>,
    /// The payments that a chain has shown to be other than their rows say.
    pub found: BTreeMap<RowKey, Settlement>,
    /// The calls that the buyer's own network broke off.
    pub offline: BTreeSet<RowKey>,
    /// The recorded attempts that had no end, each with how many events it had.
    pub unended: BTreeMap<RowKey, usize>,
    /// What each asset that we do not know has said of itself.
    pub assets: BTreeMap<String, Option<AssetFacts>>,
    /// The networks whose records say that no chain was asked.
    pub at_their_word: BTreeSet<String>,
    /// Rows of the day that only an earlier release's working folder still held.
    pub kept: Vec<String>,
}

impl Decision {
    pub fn new(day: Day) -> Self {
        Self {
            version: Version,
            day,
            root: None,
            rules: None,
            left: BTreeSet::new(),
            left_at: BTreeMap::new(),
            set_aside: None,
            taken: None,
            unended: BTreeMap::new(),
            late: BTreeMap::new(),
            late_records: None,
            found: BTreeMap::new(),
            offline: BTreeSet::new(),
            assets: BTreeMap::new(),
            at_their_word: BTreeSet::new(),
            kept: Vec::new(),
        }
    }

    pub(super) fn add(&mut self, more: Self) {
        self.rules = self.rules.or(more.rules);
        self.left.extend(more.left);
        self.left_at.extend(more.left_at);
        self.set_aside = self.set_aside.or(more.set_aside);
        self.taken = self.taken.or(more.taken);
        self.unended.extend(more.unended);
        self.late.extend(more.late);
        self.late_records = self.late_records.or(more.late_records);
        self.found.extend(more.found);
        self.offline.extend(more.offline);
        self.assets.extend(more.assets);
        self.at_their_word.extend(more.at_their_word);
        self.kept.extend(more.kept);
    }

    pub fn late_keys(&self) -> impl Iterator<Item = RowKey> {
        self.late.values().flatten().copied()
    }

    pub fn bad_rows(&self) -> u32 {
        self.set_aside.unwrap_or(0)
    }

    /// How the rows with these `keys` are read for its root.
    pub fn selection(&self, keys: BTreeSet<RowKey>) -> Selection {
        Selection {
            keys,
            renumbers: self.rules.is_some(),
            unended: self.unended.clone(),
        }
    }
}

/// The name of a payment's asset in a decision.
pub(crate) fn asset_key(payment: &Payment) -> String {
    format!("{} {}", payment.network, payment.asset)
}
