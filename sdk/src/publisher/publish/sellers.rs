//! Which seller a record is about: the key in its row, or in the file of sellers, or the one that
//! other purchases of its URL had.

use std::{
    collections::{BTreeMap, BTreeSet},
    path::Path,
};

use observation_roots_core::{
    ensure,
    primitives::{AtPath, Day, Hash32, Result, Version},
    public::Item,
    record::{
        Record, VerdictCode, seller,
        url::{SplitUrl, params_hash},
    },
};
use serde::Deserialize;
use serde_with::{MapPreventDuplicates, Same, serde_as};

use super::{catalog::Catalog, memory::SellerMemory};
use crate::{
    io::load_json,
    publisher::{
        secrets::ShownUrl,
        store::{DayFolder, Private},
    },
};

const MAX_MAP_BYTES: usize = 100_000_000;

/// Seller keys by record id or URL. Null says that the key is not known.
#[serde_as]
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct SellerMap {
    #[serde(rename = "version")]
    _version: Version<1>,
    #[serde_as(deserialize_as = "MapPreventDuplicates<Same, Same>")]
    sellers: BTreeMap<String, Option<String>>,
}

/// An entry of the file of sellers that names a URL with its query.
struct QueryEntry {
    query: String,
    key: Option<String>,
}

pub(crate) struct Sellers {
    /// The file of sellers, by record id or by URL without a query.
    mapped: BTreeMap<String, Option<String>>,
    /// Its other entries, by URL and then by the hash of the query.
    by_query: BTreeMap<String, BTreeMap<Hash32, QueryEntry>>,
    pub(super) memory: SellerMemory,
}

impl Sellers {
    pub fn load(folder: &Path, file: Option<&Path>, catalog: &Catalog) -> Result<Self> {
        let mut sellers = Self {
            mapped: BTreeMap::new(),
            by_query: BTreeMap::new(),
            memory: SellerMemory::load(folder)?,
        };
        let is_ours = !catalog.is_foreign;
        let knows_the_index = is_ours && sellers.memory.was_kept;
        if let Some(file) = file {
            let given: SellerMap = load_json(file, MAX_MAP_BYTES)?;
            for (name, key) in given.sellers {
                sellers.map(name, key).at(file)?;
            }
        }
        for listed in catalog.flat_records().filter(|_| !knows_the_index) {
            let may_stand_in = is_ours
                && listed.verdict == Some(VerdictCode::Delivered)
                && listed.seller == listed.host;
            if let (Some(url), Some(key), false) =
                (&listed.resource_url, &listed.seller, may_stand_in)
            {
                sellers.memory.remember(url, key, listed.id.day);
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
        let shown = ShownUrl::of(&resource_url).url;
        if shown != resource_url {
            // Two URLs may differ only in what is concealed, and then the first one's seller counts.
            self.map(
                format!("{shown}?{query}"),
                key.as_deref().map(seller::shown),
            )
            .ok();
        }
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
            .for_each(|(url, key)| self.memory.remember(url, key, folder.day));
        Ok(())
    }

    pub fn key_of(&self, record: &Record, private: Option<&Private>) -> Result<Option<String>> {
        let url = &record.resource_url;
        let given = private.and_then(|private| private.seller.as_ref());
        let looked_up = self
            .mapped_by_id(record)
            .or_else(|| self.mapped_by_query(record, private?))
            .or(self.mapped.get(url));
        let key = given.or(looked_up.map_or(self.memory.key_of(url), Option::as_ref));
        key.iter().try_for_each(|key| seller::check(key, url))?;
        Ok(key.cloned())
    }

    /// The key of a URL whose row names none, and has no record yet.
    pub fn key_of_url(&self, url: &str) -> Option<&String> {
        self.mapped
            .get(url)
            .map_or(self.memory.key_of(url), Option::as_ref)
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
        let mapped = mapped.map(|(name, key)| (name, key.as_deref().filter(|key| is_wanted(key))));
        let remembered = self.memory.keys().filter(|(_, key)| is_wanted(key));
        mapped
            .chain(remembered.map(|(url, key)| (url.clone(), Some(&**key))))
            .collect()
    }

    /// Whether the file gives a URL a key that cannot be its seller's, which the user must hear of.
    pub fn maps_wrongly(&self, url: &str) -> bool {
        let key = self.mapped.get(url).and_then(Option::as_ref);
        key.is_some_and(|key| seller::check(key, url).is_err())
    }

    /// Every key that a record of this URL and day could turn out to have.
    pub fn keys_for(&self, url: &str, day: Day) -> impl Iterator<Item = &str> {
        let by_id = self
            .mapped
            .range(format!("obs_{day}_")..format!("obs_{day}~"))
            .map(|(_, key)| key);
        let by_query = self
            .by_query
            .get(url)
            .into_iter()
            .flat_map(BTreeMap::values)
            .map(|entry| &entry.key);
        let mapped = by_id.chain(by_query).chain(self.mapped.get(url)).flatten();
        mapped.chain(self.memory.key_of(url)).map(String::as_str)
    }
}
