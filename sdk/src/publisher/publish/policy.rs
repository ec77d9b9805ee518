//! Which records are public. A failure stays private until that exact seller has been told.

use std::{collections::BTreeSet, path::Path};

use observation_roots_core::{
    ensure, fail, json,
    primitives::{AtPath, Day, Error, Hash32, RecordId, Result},
    public::{Index, Item},
    record::{VerdictCode, seller},
};
use serde::{Deserialize, de::IgnoredAny};
use serde_json::json;

use super::{
    options::PublishOptions,
    sellers::{MAX_MAP_BYTES, Sellers},
};
use crate::{
    io::{durable, load_json_if_present},
    publisher::{secrets::OwnKeys, store::Private},
};

pub(super) const NOTIFIED: &str = "notified.json";

#[derive(Deserialize)]
struct Notified {
    sellers: Option<Vec<Notice>>,
    hosts: Option<IgnoredAny>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Notice {
    seller: String,
    notified_at: Day,
}

pub(super) enum Admission {
    Withheld,
    /// Its seller's text cannot be public, and can no longer be sealed. This says why.
    Unfit(String),
    /// It is listed under this seller, unless it is a document.
    Public(Option<String>),
}

pub(super) struct Policy {
    pub notified: BTreeSet<String>,
    pub sellers: Sellers,
    pub withheld: BTreeSet<RecordId>,
    keys: OwnKeys,
}

impl Policy {
    pub fn load(
        folder: &Path,
        out: &Path,
        previous: &Index,
        options: &PublishOptions,
        withheld: BTreeSet<RecordId>,
        keys: OwnKeys,
    ) -> Result<Self> {
        Ok(Self {
            notified: read_notified(&out.join(NOTIFIED))?,
            sellers: Sellers::load(folder, options.sellers.as_deref(), previous)?,
            withheld,
            keys,
        })
    }

    /// Decides about an item that is neither public yet nor withheld by name. `path` holds it.
    pub fn admit(&self, item: &Item, private: Option<&Private>, path: &Path) -> Result<Admission> {
        let mut listed_under = None;
        if let Some(record) = item.leaf.record() {
            let key = self.sellers.key_of(record, private).at(path)?;
            listed_under = match (record.verdict.code, key) {
                (VerdictCode::Delivered, key) => key.or_else(|| seller::host(&record.resource_url)),
                (_, key) => key.filter(|key| self.notified.contains(key)),
            };
            if listed_under.is_none() {
                return Ok(Admission::Withheld);
            }
        }
        let id = item.leaf.id();
        match self.keys.check_item(item) {
            Ok(None) => Ok(Admission::Public(listed_under)),
            Ok(Some((field, unfit))) => Ok(Admission::Unfit(format!("its {field} {unfit}"))),
            Err(cause) => Err(Error::Secret {
                id,
                cause: cause.to_string(),
            }),
        }
    }

    /// Changes whenever a record that was withheld might now be admitted.
    pub fn fingerprint(&self) -> Hash32 {
        let known = self.sellers.leading_to(|key| self.notified.contains(key));
        Hash32::sha256(json!([self.notified, known, self.withheld]).to_string())
    }

    pub fn save(&self, out: &Path) -> Result<()> {
        self.sellers.save()?;
        if out.join(NOTIFIED).exists() {
            return Ok(());
        }
        let note = "Sellers who have been told of their failed purchases. Add {\"seller\", \"notifiedAt\"} to publish those.";
        durable::write(
            &out.join(NOTIFIED),
            &json::published(&json!({ "note": note, "sellers": [] })),
        )
    }
}

fn read_notified(path: &Path) -> Result<BTreeSet<String>> {
    let Some(notified) = load_json_if_present::<Notified>(path, MAX_MAP_BYTES)? else {
        return Ok(BTreeSet::new());
    };
    let read = || {
        ensure!(
            notified.hosts.is_none(),
            Input,
            "`hosts` is an old form; list each seller under `sellers`"
        );
        let admit = |Notice {
                         seller,
                         notified_at,
                     }| {
            seller::check_form(&seller)?;
            // One day's grace, for a date in a zone ahead of UTC.
            ensure!(
                notified_at.offset(-1) <= Some(Day::today()),
                Input,
                "{seller}: notifiedAt is in the future"
            );
            Ok(seller)
        };
        let Some(notices) = notified.sellers else {
            fail!(Input, "missing field `sellers`");
        };
        notices.into_iter().map(admit).collect::<Result<_>>()
    };
    read().at(path)
}
