//! What the publisher has chosen to keep private, and whom it has told of what. No row says that, so it
//! is in the file of decisions.

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;
use observation_roots_core::primitives::{Day, RecordId, Version};
use serde::{Deserialize, Serialize};

/// One line of the file. `docs/recovery.md` describes it.
#[serde_with::apply(
    Option => #[serde(default, skip_serializing_if = "Option::is_none")],
    BTreeSet => #[serde(default, skip_serializing_if = "BTreeSet::is_empty")],
    BTreeMap => #[serde(default, skip_serializing_if = "BTreeMap::is_empty")],
)]
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Choice {
    version: Version<1>,
    pub at: Timestamp,
    /// That of the list of withheld records, if this changes it.
    pub revision: Option<u64>,
    pub withhold: BTreeSet<RecordId>,
    pub release: BTreeSet<RecordId>,
    /// The sellers that `notified.json` has gained or, with null, lost.
    #[serde_with(skip_apply)]
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub sellers: BTreeMap<String, Option<Notice>>,
    /// The failures that a letter has been written about.
    pub lettered: BTreeSet<RecordId>,
    /// The failures that their seller has been told of.
    pub told: BTreeSet<RecordId>,
    /// The later failures of each told seller, whose wait starts now.
    pub announced: BTreeMap<String, BTreeSet<RecordId>>,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(crate) struct Notice {
    /// The date that `notified.json` gives.
    pub on: Day,
    /// The last day all of whose failures count as told, if the seller was listed by hand.
    pub through: Option<Day>,
}

/// All the choices so far.
#[derive(Default)]
pub(crate) struct Choices {
    pub revision: u64,
    pub withheld: BTreeSet<RecordId>,
    pub sellers: BTreeMap<String, Notice>,
    pub lettered: BTreeSet<RecordId>,
    pub told: BTreeSet<RecordId>,
    /// Each has its seller, and the time at which its wait started.
    pub announced: BTreeMap<RecordId, (String, Timestamp)>,
}

impl Choice {
    pub fn now() -> Self {
        Self {
            at: Timestamp::now(),
            ..Self::default()
        }
    }

    pub(super) fn is_empty(&self) -> bool {
        self.revision.is_none()
            && self.sellers.is_empty()
            && self.lettered.is_empty()
            && self.told.is_empty()
            && self.announced.is_empty()
    }
}

impl Choices {
    pub(super) fn add(&mut self, choice: Choice) {
        self.revision = self.revision.max(choice.revision.unwrap_or(0));
        self.withheld.retain(|id| !choice.release.contains(id));
        self.withheld.extend(choice.withhold);
        for (seller, notice) in choice.sellers {
            match notice {
                Some(notice) => self.sellers.insert(seller, notice),
                None => self.sellers.remove(&seller),
            };
        }
        self.lettered.extend(choice.lettered);
        self.told.extend(choice.told);
        for (seller, ids) in choice.announced {
            self.announced
                .extend(ids.into_iter().map(|id| (id, (seller.clone(), choice.at))));
        }
    }

    /// Whether `seller` has been told of this very failure.
    pub fn has_told(&self, seller: &str, id: RecordId) -> bool {
        let notice = self.sellers.get(seller);
        notice.is_some_and(|notice| self.told.contains(&id) || notice.through >= Some(id.day))
    }
}
