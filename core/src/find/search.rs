//! Takes from one day after another the records that meet some criteria, and keeps count of what it
//! could not see.

use std::collections::BTreeSet;

use super::{hints::Hints, query::Criterion, report::Coverage};
use crate::{
    host::Files,
    primitives::{Error, Location, RecordId, Result, Status},
    public::{DayInFolder, DayListing, Folder, Item, ListedDay, ListedRecord},
};

/// How many records or chunks are fetched with no hint that they are the right ones.
const MAX_BLIND_READS: usize = 1_000;
const MAX_PROBLEMS: usize = 20;

pub(super) struct Search<'a> {
    pub source: Folder<'a>,
    hints: Hints,
    blind_reads: usize,

    pub coverage: Coverage,
    /// The worst that any problem shows.
    pub status: Status,
}

/// Which of a day's records are worth reading.
struct Wanted<'c> {
    criteria: &'c [Criterion],
    /// It is `None` if no look-up file covers the day.
    positions: Option<BTreeSet<u32>>,
}

impl Wanted<'_> {
    /// A listing names each record's host, which spares reading the others.
    fn rules_out(&self, listed: &ListedRecord) -> bool {
        let is_other_host = |criterion: &Criterion| matches!((criterion, &listed.host), (Criterion::Seller(wanted), Some(host)) if !wanted.contains(host));
        self.criteria.iter().any(is_other_host)
    }

    fn is_blind(&self) -> bool {
        self.positions.is_none()
    }
}

impl<'a> Search<'a> {
    pub fn new(from: &Location, files: &'a dyn Files) -> Self {
        let source = Folder::new(from, files);
        Self {
            hints: Hints::default(),
            source,
            blind_reads: 0,

            coverage: Coverage::default(),
            status: Status::Done,
        }
    }

    /// The days of the index, oldest first.
    pub async fn days(&mut self) -> Result<Vec<ListedDay>> {
        let Some(index) = self.source.index().await? else {
            fail!(
                Input,
                "{} has no index, so it is no public folder",
                self.source.location
            );
        };
        let mut days = index.days.clone();
        days.sort_by_key(|entry| entry.day);
        days.dedup_by_key(|entry| entry.day);
        Ok(days)
    }

    /// Whether a look-up file covers the day for this criterion.
    pub async fn has_hints(&mut self, day: &ListedDay, criterion: &Criterion) -> bool {
        self.hints
            .positions(&self.source, day, criterion)
            .await
            .is_some()
    }

    /// What `convert` makes of each record of the day that meets all `criteria`.
    pub async fn matches<T>(
        &mut self,
        day: &ListedDay,
        criteria: &[Criterion],
        convert: impl Fn(Item) -> T,
    ) -> Vec<T> {
        let mut positions: Option<BTreeSet<u32>> = None;
        // A listing that is at hand names each record's host, and needs no hint that could leave one out.
        let lists_hosts = day.packed.is_none() && day.listing.is_none();
        for criterion in criteria
            .iter()
            .filter(|criterion| !(lists_hosts && criterion.is_seller()))
        {
            if let Some(hinted) = self.hints.positions(&self.source, day, criterion).await {
                positions = Some(positions.map_or(hinted.clone(), |earlier| &earlier & &hinted));
            }
        }
        let wanted = Wanted {
            criteria,
            positions,
        };
        let candidates = wanted
            .positions
            .as_ref()
            .map_or(day.published as usize, BTreeSet::len);
        if candidates == 0 && day.published <= day.in_root {
            return Vec::new();
        }
        let Some(listing) = self.listing(day, &wanted).await else {
            self.coverage.unsearched += candidates as u64;
            return Vec::new();
        };
        let keep = |item: Item| {
            criteria
                .iter()
                .all(|criterion| criterion.holds_for(&item.leaf))
                .then(|| convert(item))
        };
        match listing.day.packed {
            Some(_) => self.read_chunks(&listing.day, &wanted, keep).await,
            None => self.read_files(&listing, &wanted, keep).await,
        }
    }

    pub fn note(&mut self, problem: Error) {
        let status = match problem.status() {
            Status::Invalid | Status::Conflict => Status::Invalid,
            _ => Status::Unknown,
        };

        self.status = self.status.max(status);
        if self.coverage.problems.len() < MAX_PROBLEMS {
            self.coverage.problems.push(problem.to_string());
        }
    }

    /// Whether one more file may be fetched.
    fn may_read(&mut self, is_blind: bool) -> bool {
        self.blind_reads += usize::from(is_blind);
        self.source.why_given_up().is_none() && !(is_blind && self.blind_reads > MAX_BLIND_READS)
    }

    fn unless_failed<T>(&mut self, read: Result<T>) -> Option<T> {
        read.map_err(|problem| self.note(problem)).ok()
    }

    async fn listing(&mut self, day: &ListedDay, wanted: &Wanted<'_>) -> Option<DayListing> {
        if !self.may_read(wanted.is_blind() && day.listing.is_some()) {
            return None;
        }
        let found = self.source.indexed_day(day.day).await;
        match self.unless_failed(found)? {
            DayInFolder::Listed(listing) => {
                self.unless_failed(check_count(&listing));
                Some(*listing)
            }
            _ => None,
        }
    }

    async fn read_files<T>(
        &mut self,
        listing: &DayListing,
        wanted: &Wanted<'_>,
        keep: impl Fn(Item) -> Option<T>,
    ) -> Vec<T> {
        let summary = listing.day.summary();
        let by_host = wanted.criteria.iter().any(Criterion::is_seller);
        let is_by_host_alone = by_host && wanted.criteria.len() == 1;
        let mut kept = Vec::new();
        let mut seen = BTreeSet::new();
        for listed in &listing.records {
            let is_hinted = |positions: &BTreeSet<u32>| {
                summary
                    .position(listed.id)
                    .is_some_and(|at| positions.contains(&at))
            };
            if wanted.rules_out(listed)
                || !(is_by_host_alone || wanted.positions.as_ref().is_none_or(is_hinted))
                || !seen.insert(listed.id)
            {
                continue;
            }
            let item = match self.may_read(wanted.is_blind() && !by_host) {
                true => self.read_file(listed.id, listing).await,
                false => None,
            };
            self.coverage.unsearched += u64::from(item.is_none());
            kept.extend(item.and_then(&keep));
        }
        kept
    }

    async fn read_file(&mut self, id: RecordId, listing: &DayListing) -> Option<Item> {
        let read = self.source.copy(id, Some(listing)).await;
        let missing = || Error::Input(format!("{id} is listed, and is not there"));
        self.unless_failed(read.and_then(|item| item.ok_or_else(missing)))
    }

    async fn read_chunks<T>(
        &mut self,
        day: &ListedDay,
        wanted: &Wanted<'_>,
        keep: impl Fn(Item) -> Option<T>,
    ) -> Vec<T> {
        let first = day.summary().first();
        let sequences = wanted.positions.as_ref().map(|positions| {
            BTreeSet::from_iter(positions.iter().map(|&at| first.saturating_add(at.into())))
        });
        let packed = match self.may_read(wanted.is_blind()) {
            true => {
                let read = self.source.packed_day(day.anchor_block(), Vec::new()).await;
                self.unless_failed(read)
            }
            false => None,
        };
        let mut kept = Vec::new();
        let mut seen = BTreeSet::new();
        for chunk in day.chunks() {
            if sequences
                .as_ref()
                .is_some_and(|sequences| !sequences.iter().any(|&sequence| chunk.covers(sequence)))
            {
                continue;
            }
            let is_wanted = |id: RecordId| {
                sequences
                    .as_ref()
                    .is_none_or(|sequences| sequences.contains(&id.sequence))
            };
            let items = match packed.as_ref().filter(|_| self.may_read(wanted.is_blind())) {
                Some(packed) => {
                    let read = self.source.cut_from(packed, chunk, is_wanted).await;
                    self.unless_failed(read)
                }
                None => None,
            };
            match items {
                Some(items) => kept.extend(
                    items
                        .into_iter()
                        .filter(|item| seen.insert(item.leaf.id()))
                        .filter_map(&keep),
                ),
                None => self.coverage.unsearched += u64::from(chunk.count),
            }
        }
        kept
    }
}

/// A count that is too high would hide withheld records, and a list that is too short public ones.
fn check_count(listing: &DayListing) -> Result<()> {
    let day = &listing.day;
    let in_chunks: u64 = day
        .chunks()
        .iter()
        .map(|chunk| u64::from(chunk.count))
        .sum();
    let singly = BTreeSet::from_iter(listing.records.iter().map(|listed| listed.id)).len() as u64;
    let listed = if day.packed.is_some() {
        in_chunks
    } else {
        singly
    };
    ensure!(
        listed == u64::from(day.published) && day.published <= day.in_root,
        Invalid,
        "the index counts {} published of {} on {}, and lists {listed}",
        day.published,
        day.in_root,
        day.day
    );
    Ok(())
}
