//! Which records are public. A failure stays private until that exact seller has been told of it
//! or, if the seller has been told of an earlier one, until it has waited in the publisher's sight.

use std::{
    collections::{BTreeMap, BTreeSet},
    path::Path,
};

use jiff::{SignedDuration, Timestamp};
use observation_roots_core::{
    primitives::{AtPath, Day, Error, Hash32, RecordId, Remedy, Result},
    public::Item,
    record::{VerdictCode, seller},
};
use serde_json::json;

use super::{published_day::Waiting, sellers::Sellers};
use crate::publisher::{
    secrets::OwnKeys,
    store::{Choices, Decisions, Private},
};

/// How long a later failure waits, in which it can be withheld.
const WAIT: SignedDuration = SignedDuration::from_hours(3 * 24);

pub(super) enum Admission {
    /// It is a failure that has been taken back, and stays private for good.
    Retracted,
    /// It is a failure of this seller, who has been told only of others.
    Later(String),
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
    pub decisions: Decisions,
    pub sellers: Sellers,
    /// Those whose retraction has been begun count too.
    pub retracted: BTreeSet<RecordId>,
    /// The time to which waits are held. It is `None` while an alert of one is still unsent.
    pub now: Option<Timestamp>,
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
        if !was_public && self.choices().withheld.contains(&id) {
            return Ok(Admission::Named);
        }
        let mut listed_under = None;
        if let Some(record) = item.leaf.record() {
            let url = &record.resource_url;
            let key = self.sellers.key_of(record, private).at(path)?;
            if record.verdict.code != VerdictCode::Delivered && !was_public {
                let given = private.and_then(|private| private.seller.clone());
                match (key.as_ref().filter(|key| self.is_told(key)), given) {
                    _ if self.retracted.contains(&id) => return Ok(Admission::Retracted),
                    (Some(key), _)
                        if record.is_buyers_own_failure() || self.may_accuse(key, id) => {}
                    (Some(key), _) => return Ok(Admission::Later(key.clone())),
                    (None, Some(seller)) => return Ok(Admission::AwaitsSeller(seller)),
                    (None, None) => {
                        return Ok(Admission::AwaitsUrl(
                            url.clone(),
                            self.sellers.memory.key_of(url).cloned(),
                        ));
                    }
                }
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
            Err(cause) => Err(Error::Input(format!(
                "nothing was published, because of {id}: {cause}"
            ))
            .with_remedy(Remedy::Withhold(id))),
        }
    }

    pub fn choices(&self) -> &Choices {
        &self.decisions.choices
    }

    fn is_told(&self, seller: &str) -> bool {
        self.choices().sellers.contains_key(seller)
    }

    fn may_accuse(&self, seller: &str, id: RecordId) -> bool {
        let announced = self.choices().announced.get(&id);
        self.choices().has_told(seller, id)
            || announced.is_some_and(|(_, since)| self.now >= Some(*since + WAIT))
    }

    /// The later failures that are still to go out, by the time at which they will and by their seller.
    pub fn waiting_accusations(&self) -> BTreeMap<(Timestamp, &str), Vec<RecordId>> {
        let mut waiting = BTreeMap::<_, Vec<_>>::new();
        for (&id, (seller, since)) in &self.choices().announced {
            let is_stopped = self.choices().withheld.contains(&id) || self.retracted.contains(&id);
            if self.is_told(seller)
                && !is_stopped
                && !self.choices().has_told(seller, id)
                && Timestamp::now() < *since + WAIT
            {
                waiting
                    .entry((*since + WAIT, &**seller))
                    .or_default()
                    .push(id);
            }
        }
        waiting
    }

    /// Whether a day whose records are `waiting` for these things is worth reading again.
    pub fn may_release(&self, day: Day, waiting: &Waiting) -> bool {
        let is_told = |key: &str| self.is_told(key);
        let still_named = BTreeSet::from_iter(
            self.choices()
                .withheld
                .iter()
                .filter(|id| id.day == day)
                .map(|id| id.sequence),
        );
        let url_may_be_told = |(url, key): (&String, &Option<String>)| {
            key.as_deref().is_some_and(is_told)
                || self.sellers.keys_for(url, day).any(is_told)
                || self.sellers.maps_wrongly(url)
        };
        waiting.sellers.iter().any(|seller| is_told(seller))
            || !waiting.named.is_subset(&still_named)
            || waiting.urls.iter().any(url_may_be_told)
    }

    /// Changes whenever a record that was withheld might now be admitted.
    pub fn fingerprint(&self) -> Hash32 {
        let known = self.sellers.leading_to(|key| self.is_told(key));
        let choices = self.choices();
        let has_waited = choices
            .announced
            .values()
            .filter(|(_, since)| self.now >= Some(*since + WAIT));
        Hash32::sha256(
            json!([
                choices.sellers,
                known,
                choices.withheld,
                choices.told.len(),
                has_waited.count()
            ])
            .to_string(),
        )
    }
}
