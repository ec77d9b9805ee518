//! Which records are public. A failure stays private until that exact seller has been told.

use std::{collections::BTreeSet, path::Path};

use observation_roots_core::{
    primitives::{AtPath, Day, Error, Hash32, RecordId, Result},
    public::Item,
    record::{VerdictCode, seller},
};
use serde_json::json;

use super::{note::Waiting, sellers::Sellers};
use crate::publisher::{secrets::OwnKeys, store::Private};

pub(super) enum Admission {
    /// It is withheld by name.
    Named,
    /// It is a failure, and the seller that its row names has not been told.
    AwaitsSeller(String),
    /// It is a failure of this URL, whose seller is unknown or, as other rows have it, not told.
    AwaitsUrl(String, Option<String>),
    /// Its seller's text cannot be public, and can no longer be sealed. This says why.
    Unfit(String),
    /// It is listed under this seller, unless it is a document.
    Public(Option<String>),
}

pub(super) struct Policy {
    pub notified: BTreeSet<String>,
    pub sellers: Sellers,
    pub withheld: BTreeSet<RecordId>,
    pub keys: OwnKeys,
}

impl Policy {
    /// Decides about an item that the public folder lacks, and that `path` holds. What `was_public`
    /// is so again.
    pub fn admit(
        &self,
        item: &Item,
        private: Option<&Private>,
        was_public: bool,
        path: &Path,
    ) -> Result<Admission> {
        let id = item.leaf.id();
        if !was_public && self.withheld.contains(&id) {
            return Ok(Admission::Named);
        }
        let mut listed_under = None;
        if let Some(record) = item.leaf.record() {
            let url = &record.resource_url;
            let key = self.sellers.key_of(record, private).at(path)?;
            let is_told = key.as_ref().is_some_and(|key| self.notified.contains(key));
            if record.verdict.code != VerdictCode::Delivered && !is_told && !was_public {
                return Ok(match private.and_then(|private| private.seller.clone()) {
                    Some(seller) => Admission::AwaitsSeller(seller),
                    None => {
                        Admission::AwaitsUrl(url.clone(), self.sellers.memory.key_of(url).cloned())
                    }
                });
            }
            listed_under = key.or_else(|| seller::host(url));
            if listed_under.is_none() {
                return Ok(Admission::AwaitsUrl(url.clone(), None));
            }
        }
        if was_public {
            return Ok(Admission::Public(listed_under));
        }
        match self.keys.check_item(item) {
            Ok(None) => Ok(Admission::Public(listed_under)),
            Ok(Some((field, unfit))) => Ok(Admission::Unfit(format!("its {field} {unfit}"))),
            Err(cause) => Err(Error::Secret {
                id,
                cause: cause.to_string(),
            }),
        }
    }

    /// Whether a day whose records are `waiting` for these things is worth reading again.
    pub fn may_release(&self, day: Day, waiting: &Waiting) -> bool {
        let is_told = |key: &str| self.notified.contains(key);
        let still_named = BTreeSet::from_iter(
            self.withheld
                .iter()
                .filter(|id| id.day == day)
                .map(|id| id.sequence),
        );
        let url_may_be_told = |(url, key): (&String, &Option<String>)| {
            key.as_deref().is_some_and(is_told)
                || self.sellers.keys_for(url, day).any(is_told)
                || self.sellers.maps_wrongly(url)
        };
        !waiting.sellers.is_disjoint(&self.notified)
            || !waiting.named.is_subset(&still_named)
            || waiting.urls.iter().any(url_may_be_told)
    }

    /// Changes whenever a record that was withheld might now be admitted.
    pub fn fingerprint(&self) -> Hash32 {
        let known = self.sellers.leading_to(|key| self.notified.contains(key));
        Hash32::sha256(json!([self.notified, known, self.withheld]).to_string())
    }
}
