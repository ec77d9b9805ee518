//! Which records are public. A failure stays private until that exact seller has been told.

use std::{
    collections::{BTreeMap, BTreeSet},
    fs,
    path::{Path, PathBuf},
};

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::PublishOptions;
use crate::{
    Day, Record, Result, VerdictCode, error::AtPath, index::Index, json, seller, store::durable,
    version::Version,
};

pub(super) const NOTIFIED: &str = "notified.json";
/// Also tells an index that we wrote from one that we took over.
pub(super) const POLICY: &str = "DELIVERED records are public. Any other is withheld until its seller is listed in notified.json.";
const MAX_MAP_BYTES: usize = 100_000_000;

#[derive(Deserialize)]
struct Notified {
    sellers: Vec<Notice>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Notice {
    seller: String,
    notified_at: Day,
}

/// Seller keys by record id or resource URL. Null says that the key is not known.
#[derive(Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct SellerMap {
    version: Version<1>,
    sellers: BTreeMap<String, Option<String>>,
}

pub(super) struct Policy {
    pub notified: BTreeSet<String>,
    mapped: SellerMap,
    /// Keys that earlier records were published under. The index alone cannot tell them from the
    /// bare host that stands in for a delivered record's missing key.
    remembered: SellerMap,
    memory: PathBuf,
}

impl Policy {
    pub fn load(
        folder: &Path,
        out: &Path,
        previous: &Index,
        options: &PublishOptions,
    ) -> Result<Self> {
        let memory = folder.join("private/sellers.json");
        let mapped = options
            .sellers
            .as_ref()
            .map(|path| json::load(path, MAX_MAP_BYTES));
        let mut policy = Self {
            notified: read_notified(&out.join(NOTIFIED))?,
            mapped: mapped.transpose()?.unwrap_or_default(),
            remembered: json::load_if_present(&memory, MAX_MAP_BYTES)?.unwrap_or_default(),
            memory,
        };
        for listed in &previous.records {
            let may_stand_in = previous.policy == POLICY
                && listed.verdict == Some(VerdictCode::Delivered)
                && listed.seller == listed.host;
            if let (Some(url), Some(key), false) =
                (&listed.resource_url, &listed.seller, may_stand_in)
            {
                policy.remember(url, key);
            }
        }
        Ok(policy)
    }

    /// The seller to list a record under, or `None` to withhold it. `given` came with the input.
    pub fn admit(&mut self, record: &Record, given: Option<&String>) -> Result<Option<String>> {
        let url = &record.resource_url;
        let mapped = &self.mapped.sellers;
        let looked_up = (mapped.get(&record.id.to_string()).or(mapped.get(url)))
            .or(self.remembered.sellers.get(url));
        let key = given.or(looked_up.and_then(Option::as_ref)).cloned();
        if let Some(key) = &key {
            seller::check(key, url)?;
            self.remember(url, key);
        }
        Ok(match record.verdict.code {
            VerdictCode::Delivered => key.or_else(|| seller::host(url)),
            _ => key.filter(|key| self.notified.contains(key)),
        })
    }

    /// Changes whenever a record that was withheld might now be admitted.
    pub fn fingerprint(&self, withhold: &[crate::RecordId]) -> crate::Hash32 {
        let is_notified = |(_, key): &(&String, &Option<String>)| {
            key.as_ref().is_some_and(|key| self.notified.contains(key))
        };
        let known = [&self.mapped, &self.remembered]
            .map(|map| map.sellers.iter().filter(is_notified).collect::<Vec<_>>());
        crate::Hash32::sha256(json!([self.notified, known, withhold]).to_string())
    }

    /// A URL that has had two sellers identifies neither.
    fn remember(&mut self, url: &str, key: &str) {
        let known = self
            .remembered
            .sellers
            .entry(url.to_owned())
            .or_insert_with(|| Some(key.to_owned()));
        known.take_if(|known| known != key);
    }

    pub fn save(&self, out: &Path) -> Result<()> {
        let private = durable::parent(&self.memory);
        fs::create_dir_all(private).at(private)?;
        durable::write_if_changed(&self.memory, &json::published(&self.remembered))?;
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
    let Some(value) = json::load_if_present::<Value>(path, MAX_MAP_BYTES)? else {
        return Ok(BTreeSet::new());
    };
    let read = || {
        ensure!(
            value.get("hosts").is_none(),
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
        json::typed::<Notified>(&value)?
            .sellers
            .into_iter()
            .map(admit)
            .collect::<Result<_>>()
    };
    read().at(path)
}
