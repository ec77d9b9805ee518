//! Which seller a record is about: the key in its row, or in the file of sellers, or the one that
//! other purchases of its URL had.

use std::{
    collections::{BTreeMap, BTreeSet},
    fs,
    path::{Path, PathBuf},
};

use observation_roots_core::{
    ensure, json,
    primitives::{AtPath, Hash32, Result, Version, parent_folder},
    public::{Index, Item},
    record::{
        Record, VerdictCode, seller,
        url::{SplitUrl, params_hash},
    },
};
use serde::{Deserialize, Serialize};
use serde_with::{MapPreventDuplicates, Same, serde_as};

use crate::{
    io::{durable, load_json, load_json_if_present},
    publisher::store::{DayFolder, Private},
};

/// What the index says of its policy. It also tells an index that we wrote from one that we took
/// over.
pub(super) const POLICY: &str = "DELIVERED records are public. Any other is withheld until its seller is listed in notified.json.";
pub(super) const MAX_MAP_BYTES: usize = 100_000_000;

/// Seller keys by record id or URL. Null says that the key is not known.
#[serde_as]
#[derive(Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct SellerMap {
    version: Version<1>,
    #[serde_as(deserialize_as = "MapPreventDuplicates<Same, Same>")]
    sellers: BTreeMap<String, Option<String>>,
}

/// An entry of the file of sellers that names a URL with its query.
struct QueryEntry {
    query: String,
    key: Option<String>,
}

pub(super) struct Sellers {
    /// The file of sellers, by record id or by URL without a query.
    mapped: BTreeMap<String, Option<String>>,
    /// Its other entries, by URL and then by the hash of the query.
    by_query: BTreeMap<String, BTreeMap<Hash32, QueryEntry>>,
    /// The key that each URL has had. The index alone cannot tell one from the bare host that
    /// stands in for a delivered record's missing key.
    remembered: SellerMap,
    memory: PathBuf,
}

impl Sellers {
    pub fn load(folder: &Path, file: Option<&Path>, previous: &Index) -> Result<Self> {
        let memory = folder.join("private/sellers.json");
        let remembered = load_json_if_present(&memory, MAX_MAP_BYTES)?;
        let is_ours = previous.policy == POLICY;
        let knows_the_index = is_ours && remembered.is_some();
        let mut sellers = Self {
            mapped: BTreeMap::new(),
            by_query: BTreeMap::new(),
            remembered: remembered.unwrap_or_default(),
            memory,
        };
        if let Some(file) = file {
            let given: SellerMap = load_json(file, MAX_MAP_BYTES)?;
            for (name, key) in given.sellers {
                sellers.map(name, key).at(file)?;
            }
        }
        for listed in previous.records.iter().filter(|_| !knows_the_index) {
            let may_stand_in = is_ours
                && listed.verdict == Some(VerdictCode::Delivered)
                && listed.seller == listed.host;
            if let (Some(url), Some(key), false) =
                (&listed.resource_url, &listed.seller, may_stand_in)
            {
                sellers.remember(url, key);
            }
        }
        Ok(sellers)
    }

    /// Takes in one entry of the file, under the spelling that a record has for its URL.
    fn map(&mut self, name: String, key: Option<String>) -> Result<()> {
        let Ok(SplitUrl {
            resource_url,
            query,
        }) = SplitUrl::parse(&name)
        else {
            self.mapped.insert(name, key);
            return Ok(());
        };
        let known = if query.is_empty() {
            // A record that was signed elsewhere keeps the spelling that it came with.
            self.mapped.entry(name).or_insert(key.clone());
            self.mapped
                .entry(resource_url.clone())
                .or_insert(key.clone())
        } else {
            let entries = self.by_query.entry(resource_url.clone()).or_default();
            let entry = entries.entry(Hash32::sha256(&query));
            &mut entry
                .or_insert(QueryEntry {
                    query,
                    key: key.clone(),
                })
                .key
        };
        ensure!(
            *known == key,
            Input,
            "two spellings of {resource_url} name different sellers"
        );
        Ok(())
    }

    /// What a day's rows say that bears on their sellers.
    pub fn privates_of(&self, folder: &DayFolder) -> Result<BTreeMap<u64, Private>> {
        folder.privates(|private| {
            private.seller.is_some() || (private.salt.is_some() && !self.by_query.is_empty())
        })
    }

    /// Notes the keys of a day's URLs. It runs before any record is judged, so that the order of
    /// the rows decides nothing.
    pub fn learn_from(&mut self, folder: &DayFolder) -> Result<()> {
        let privates = folder.privates(|private| private.seller.is_some())?;
        if privates.is_empty() && self.mapped.is_empty() {
            return Ok(());
        }
        let mut learned = BTreeSet::new();
        let stated = |item: Item| {
            let Some(record) = item.leaf.record() else {
                return Ok(None);
            };
            let given = privates
                .get(&record.id.sequence)
                .and_then(|private| private.seller.as_ref());
            let key = given.or_else(|| {
                self.mapped_by_id(record)
                    .or(self.mapped.get(&record.resource_url))?
                    .as_ref()
            });
            key.iter()
                .try_for_each(|key| seller::check(key, &record.resource_url))?;
            Ok(key.map(|key| (record.resource_url.clone(), key.clone())))
        };
        folder.scan(stated, |found| {
            learned.extend(found);
            Ok(())
        })?;
        learned
            .iter()
            .for_each(|(url, key)| self.remember(url, key));
        Ok(())
    }

    pub fn key_of(&self, record: &Record, private: Option<&Private>) -> Result<Option<String>> {
        let url = &record.resource_url;
        let given = private.and_then(|private| private.seller.as_ref());
        let looked_up = self
            .mapped_by_id(record)
            .or_else(|| self.mapped_by_query(record, private?))
            .or(self.mapped.get(url))
            .or(self.remembered.sellers.get(url));
        let key = given.or(looked_up.and_then(Option::as_ref));
        key.iter().try_for_each(|key| seller::check(key, url))?;
        Ok(key.cloned())
    }

    fn mapped_by_id(&self, record: &Record) -> Option<&Option<String>> {
        self.mapped.get(&record.id.to_string())
    }

    fn mapped_by_query(&self, record: &Record, private: &Private) -> Option<&Option<String>> {
        let entries = self.by_query.get(&record.resource_url)?;
        let entry = match (private.query, private.salt) {
            (Some(query), _) => entries.get(&query),
            // An older day has no hash of the query alone, which shows only if no body was sent.
            (None, Some(salt)) => entries.values().find(|entry| {
                record.request.params_hash == Some(params_hash(salt, &entry.query, ""))
            }),
            (None, None) => None,
        };
        entry.map(|entry| &entry.key)
    }

    /// The entries that decide whether a record has a wanted key, for a fingerprint.
    pub fn leading_to(&self, is_wanted: impl Fn(&str) -> bool) -> Vec<(String, Option<&str>)> {
        let by_query = self.by_query.iter().flat_map(|(url, entries)| {
            entries
                .iter()
                .map(move |(query, entry)| (format!("{url} {query}"), &entry.key))
        });
        let mapped = self
            .mapped
            .iter()
            .map(|(name, key)| (name.clone(), key))
            .chain(by_query);
        // An entry of the file can also hide a wanted key, so all of them count.
        let remembered = self
            .remembered
            .sellers
            .iter()
            .filter(|(_, key)| key.as_deref().is_some_and(&is_wanted));
        mapped
            .chain(remembered.map(|(url, key)| (url.clone(), key)))
            .map(|(name, key)| (name, key.as_deref().filter(|key| is_wanted(key))))
            .collect()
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

    pub fn save(&self) -> Result<()> {
        let private = parent_folder(&self.memory);
        fs::create_dir_all(private).at(private)?;
        durable::write_if_changed(&self.memory, &json::published(&self.remembered))
    }
}
