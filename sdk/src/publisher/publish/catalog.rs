//! The public index while a run changes it, whether it lists the records or names each day's
//! listing.

use std::{
    collections::{BTreeMap, BTreeSet},
    fs,
    path::{Path, PathBuf},
};

use observation_roots_core::{
    json,
    primitives::{AtPath, Day, Error, Hash32, RecordId, Remedy, Result, parent_folder, sha256_hex},
    public::{
        DayListing, INDEX, Index, ListedDay, ListedRecord, ListingFault, MAX_FLAT_INDEX_BYTES,
        MAX_INDEX_BYTES,
    },
};

use crate::io::{durable, is_newer_format, read_inside};

/// What the index says of its policy. It also tells an index that we wrote from one that we took
/// over.
const POLICY: &str = "DELIVERED records are public. Any other is withheld until its seller is listed in notified.json.";
/// The first release wrote an index of any size, and ours must be taken over.
const MAX_OWN_INDEX_BYTES: usize = 8_000_000_000;
const NEWEST_VERSION: u32 = 1;

pub(crate) struct Catalog {
    out: PathBuf,
    days: BTreeMap<Day, ListedDay>,
    /// Each day's records, for as long as the index lists them itself.
    records: BTreeMap<Day, Vec<ListedRecord>>,
    is_split: bool,
    /// About how large the flat index is.
    flat_bytes: usize,
    notified_sellers: usize,
    retracted: Vec<RecordId>,
    has_changed: bool,
    /// Whether another tool wrote the index.
    pub(super) is_foreign: bool,
    /// The hash of the index on disk, if there is a sound one.
    pub hash: Option<Hash32>,
    /// An index that could not be read, and why.
    pub(super) damaged: Option<(Vec<u8>, String)>,
}

impl Catalog {
    /// With `mends`, an index that cannot be read counts as none.
    pub fn open(out: &Path, mends: bool) -> Result<Self> {
        let path = out.join(INDEX);
        let mut catalog = Self {
            out: out.to_owned(),
            days: BTreeMap::new(),
            records: BTreeMap::new(),
            is_split: false,
            flat_bytes: 0,
            notified_sellers: 0,
            retracted: Vec::new(),
            has_changed: true,
            is_foreign: false,
            hash: None,
            damaged: None,
        };
        let Some(bytes) = read_inside(&path, None, MAX_OWN_INDEX_BYTES)? else {
            return Ok(catalog);
        };
        match catalog.take_in(&bytes).at(&path) {
            Ok(()) => {}
            Err(newer) if is_newer_format(&bytes, NEWEST_VERSION) => return Err(newer),
            Err(damage) if mends => catalog.damaged = Some((bytes, damage.to_string())),
            Err(damage) => return Err(damage.with_remedy(Remedy::Mend)),
        }
        Ok(catalog)
    }

    fn take_in(&mut self, bytes: &[u8]) -> Result<()> {
        let index = Index::parse_within(bytes, MAX_OWN_INDEX_BYTES)?;
        let days = BTreeMap::from_iter(index.days.into_iter().map(|entry| (entry.day, entry)));
        if let Some(orphan) = index
            .records
            .iter()
            .find(|listed| !days.contains_key(&listed.id.day))
        {
            return Err(Error::Conflict(format!(
                "it lists {} and not its day",
                orphan.id
            )));
        }
        for listed in index.records {
            self.records.entry(listed.id.day).or_default().push(listed);
        }
        self.days = days;
        self.is_split = index.is_split;
        self.is_foreign = index.policy != POLICY;
        self.has_changed = self.is_foreign;
        self.flat_bytes = bytes.len();
        self.notified_sellers = index.notified_sellers;
        self.retracted = index.retracted;
        self.hash = Some(Hash32::sha256(bytes));
        Ok(())
    }

    pub fn days(&self) -> &BTreeMap<Day, ListedDay> {
        &self.days
    }

    pub fn retracted(&self) -> &[RecordId] {
        &self.retracted
    }

    pub fn is_split(&self) -> bool {
        self.is_split
    }

    pub(super) fn flat_records(&self) -> impl Iterator<Item = &ListedRecord> {
        self.records.values().flatten()
    }

    /// The hash that the day's listing has, or would have in a file of its own.
    pub(super) fn listing_hash(&self, day: Day) -> Option<String> {
        let entry = self.days.get(&day)?;
        let of_flat = || sha256_hex(&json::pretty_without_fractions(&self.flat_listing(entry)));
        Some(entry.listing.clone().unwrap_or_else(of_flat))
    }

    /// What is published of a day. The inner error says why its listing cannot be used.
    pub(super) fn listing(&self, entry: &ListedDay) -> Result<Result<DayListing>> {
        if !self.is_split {
            return Ok(Ok(self.flat_listing(entry)));
        }
        let path = self.out.join(DayListing::file(entry.day));
        let Some(bytes) = read_inside(&path, Some(&self.out), MAX_INDEX_BYTES)? else {
            return Ok(Err(Error::Input(format!(
                "{} is in the index and is missing",
                path.display()
            ))));
        };
        Ok(match DayListing::named_by(entry, &bytes) {
            Ok(listing) => Ok(listing),
            Err(_) if is_newer_format(&bytes, NEWEST_VERSION) => {
                return DayListing::parse(&bytes, entry.day).at(&path).map(Ok);
            }
            // A run that was killed between the two leaves the listing ahead of the index.
            Err(ListingFault::Respelled | ListingFault::OtherEdition) => {
                DayListing::parse(&bytes, entry.day)
            }
            Err(fault) => Err(Error::Invalid(format!(
                "{} {}",
                path.display(),
                fault.describe()
            ))),
        })
    }

    fn flat_listing(&self, entry: &ListedDay) -> DayListing {
        DayListing::new(
            entry.clone(),
            self.records.get(&entry.day).cloned().unwrap_or_default(),
        )
    }

    /// Whether `put` would change nothing.
    pub(super) fn holds(&self, listing: &DayListing) -> bool {
        let day = listing.day.day;
        let bytes = json::pretty_without_fractions(listing);
        let on_disk = || fs::read(self.out.join(DayListing::file(day))).ok();
        self.listing_hash(day) == Some(sha256_hex(&bytes))
            && (!self.is_split || on_disk() == Some(bytes))
    }

    /// Enters a day whose files have been written.
    pub(super) fn put(&mut self, listing: DayListing) -> Result<()> {
        let day = listing.day.day;
        if self.holds(&listing) {
            return Ok(());
        }
        self.has_changed = true;
        if self.is_split {
            return self.write_listing(&listing);
        }
        let size = |listing: &DayListing| json::pretty_without_fractions(listing).len();
        let former_size = self
            .days
            .get(&day)
            .map_or(0, |entry| size(&self.flat_listing(entry)));
        self.flat_bytes = (self.flat_bytes + size(&listing)).saturating_sub(former_size);
        self.days.insert(day, listing.day);
        self.records.insert(day, listing.records);
        match self.flat_bytes > MAX_FLAT_INDEX_BYTES {
            true => self.split(),
            false => Ok(()),
        }
    }

    /// Gives each day its own listing. Until the index is saved, nothing names those.
    pub(super) fn split(&mut self) -> Result<()> {
        if std::mem::replace(&mut self.is_split, true) {
            return Ok(());
        }
        self.has_changed = true;
        for (day, entry) in std::mem::take(&mut self.days) {
            let records = self.records.remove(&day).unwrap_or_default();
            self.write_listing(&DayListing::new(entry, records))?;
        }
        Ok(())
    }

    fn write_listing(&mut self, listing: &DayListing) -> Result<()> {
        let path = self.out.join(DayListing::file(listing.day.day));
        let folder = parent_folder(&path);
        fs::create_dir_all(folder).at(folder)?;
        let bytes = json::pretty_without_fractions(listing);
        durable::write_within(&path, &bytes, MAX_INDEX_BYTES)?;
        self.days
            .insert(listing.day.day, listing.entry(sha256_hex(&bytes)));
        Ok(())
    }

    pub(super) fn list_as_retracted(&mut self, ids: impl Iterator<Item = RecordId>) {
        let listed = ids.filter(|id| self.days.contains_key(&id.day));
        let all = Vec::from_iter(BTreeSet::from_iter(
            listed.chain(self.retracted.iter().copied()),
        ));
        self.has_changed |= all != self.retracted;
        self.retracted = all;
    }

    /// Writes the index, if it has changed.
    pub(super) fn save(&mut self, notified_sellers: usize) -> Result<()> {
        if self.flat_bytes > MAX_FLAT_INDEX_BYTES {
            self.split()?;
        }
        if !self.has_changed && notified_sellers == self.notified_sellers {
            return Ok(());
        }
        let bytes = json::pretty_without_fractions(&Index {
            policy: POLICY.to_owned(),
            notified_sellers,
            retracted: self.retracted.clone(),
            days: self.days.values().cloned().collect(),
            records: self.flat_records().cloned().collect(),
            is_split: self.is_split,
        });
        if !self.is_split && bytes.len() > MAX_FLAT_INDEX_BYTES {
            self.flat_bytes = bytes.len();
            return self.save(notified_sellers);
        }
        durable::write_within(&self.out.join(INDEX), &bytes, MAX_INDEX_BYTES)?;
        self.hash = Some(Hash32::sha256(&bytes));
        Ok(())
    }
}
