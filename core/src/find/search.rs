//! Takes from some days the records that meet some criteria, and keeps count of what it
//! could not see.

use std::collections::BTreeSet;

use futures_util::StreamExt;

use super::{
    hints::Hints,
    query::Criterion,
    report::{Absence, Coverage},
    wanted::{Wanted, read_listing},
};
use crate::{
    host::Step,
    primitives::{Error, Location, RecordId, Result, Status},
    public::{DayListing, Folder, Item, ListedDay, few_at_a_time},
    verify::Session,
};

/// How many records or chunks are fetched with no hint that they are the right ones.
const MAX_BLIND_READS: usize = 1_000;
const MAX_PROBLEMS: usize = 20;

pub(super) struct Search<'a> {
    session: &'a Session<'a>,
    pub source: Folder<'a>,
    hints: Hints,
    blind_reads: usize,
    has_told_of_outage: bool,

    pub coverage: Coverage,
    /// The worst that any problem shows.
    pub status: Status,
    /// The gravest reason so far why a record may not be found.
    pub absence: Absence,
}

impl<'a> Search<'a> {
    pub fn new(from: &Location, session: &'a Session<'a>) -> Self {
        Self {
            session,
            source: Folder::new(from, session.files),
            hints: Hints::default(),
            blind_reads: 0,
            has_told_of_outage: false,
            coverage: Coverage::default(),
            status: Status::Done,
            absence: Absence::Unlisted,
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

    /// What `convert` makes of each record that meets all `criteria`, in a list for each of the days.
    pub async fn matches<T>(
        &mut self,
        days: &[&ListedDay],
        criteria: &[Criterion],
        convert: impl Fn(Item) -> T,
    ) -> Vec<Vec<T>> {
        let keep = |item: Item| {
            criteria
                .iter()
                .all(|criterion| criterion.holds_for(&item.leaf))
                .then(|| convert(item))
        };
        let mut found = Vec::from_iter(days.iter().map(|_| Vec::new()));
        let mut as_files = Vec::new();
        for (place, wanted, mut listing) in self.listings(days, criteria).await {
            if listing.day.packed.is_some() {
                found[place] = self.read_chunks(&listing.day, &wanted, &keep).await;
                continue;
            }
            let is_blind = wanted.is_blind() && !criteria.iter().any(Criterion::is_seller);
            let count = listing.records.len();
            listing.records.retain(|_| self.may_read(is_blind));
            self.coverage.unsearched += (count - listing.records.len()) as u64;
            as_files.push((place, listing));
        }
        self.read_files(&as_files, &mut found, &keep).await;
        found
    }

    pub fn note(&mut self, problem: Error) {
        let (status, absence) = match (problem.status(), &problem) {
            (Status::Invalid | Status::Conflict, _) => (Status::Invalid, Absence::Altered),
            (_, Error::Unavailable(_)) => (Status::Unknown, Absence::Unreachable),
            _ => (Status::Unknown, Absence::Lost),
        };
        self.status = self.status.max(status);
        self.absence = self.absence.max(absence);
        let (problem, problems) = (problem.to_string(), &mut self.coverage.problems);
        if problems.len() < MAX_PROBLEMS && !problems.contains(&problem) {
            problems.push(problem);
        }
    }

    /// Whether one more file may be fetched.
    fn may_read(&mut self, is_blind: bool) -> bool {
        self.blind_reads += usize::from(is_blind);
        self.source.why_given_up().is_none() && !(is_blind && self.blind_reads > MAX_BLIND_READS)
    }

    /// A host that is down is one problem, however many files that leaves unread.
    fn unless_failed<T>(&mut self, read: Result<T>) -> Option<T> {
        match (read, self.source.why_given_up()) {
            (Ok(read), _) => return Some(read),
            (Err(Error::Unavailable(_)), Some(why)) => {
                if !std::mem::replace(&mut self.has_told_of_outage, true) {
                    self.note(Error::Unavailable(why));
                }
            }
            (Err(problem), _) => self.note(problem),
        }
        None
    }

    async fn wanted<'c>(&mut self, day: &ListedDay, criteria: &'c [Criterion]) -> Wanted<'c> {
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
        Wanted {
            criteria,
            positions,
        }
    }

    /// The narrowed listing of each day that may have a match, with the day's place among `days`.
    async fn listings<'c>(
        &mut self,
        days: &[&ListedDay],
        criteria: &'c [Criterion],
    ) -> Vec<(usize, Wanted<'c>, DayListing)> {
        let mut due = Vec::new();
        for (place, day) in days.iter().enumerate() {
            let wanted = self.wanted(day, criteria).await;
            if wanted.count(day) == 0 && day.published <= day.in_root {
                continue;
            }
            match self.may_read(wanted.is_blind() && day.listing.is_some()) {
                true => due.push((place, wanted)),
                false => self.coverage.unsearched += wanted.count(day),
            }
        }
        let downloads = due
            .iter()
            .map(|(place, wanted)| read_listing(&self.source, days[*place], wanted));
        let read: Vec<_> = few_at_a_time(Vec::from_iter(downloads)).collect().await;
        let mut listings = Vec::new();
        for ((place, wanted), read) in due.into_iter().zip(read) {
            match self.unless_failed(read).flatten() {
                Some((listing, counted)) => {
                    self.unless_failed(counted);
                    listings.push((place, wanted, listing));
                }
                None => self.coverage.unsearched += wanted.count(days[place]),
            }
        }
        listings
    }

    /// The files of all the days share the downloads, since a day may have only one.
    async fn read_files<T>(
        &mut self,
        listings: &[(usize, DayListing)],
        found: &mut [Vec<T>],
        keep: impl Fn(Item) -> Option<T>,
    ) {
        let (mut places, mut downloads) = (Vec::new(), Vec::new());
        for (place, listing) in listings {
            for listed in &listing.records {
                places.push(*place);
                downloads.push(read_file(&self.source, listed.id, listing));
            }
        }
        let (total, mut done, mut problems) = (downloads.len(), 0, Vec::new());
        let mut downloads = few_at_a_time(downloads);
        for place in places {
            match downloads.next().await.expect("there is one for each place") {
                Ok(item) => {
                    found[place].extend(keep(item));
                    done += 1;
                    let reporter = &self.session.setup.reporter;
                    reporter.count(Step::CheckRecords, done, total);
                }
                Err(problem) => problems.push(problem),
            }
        }
        drop(downloads);
        self.coverage.unsearched += problems.len() as u64;
        for problem in problems {
            self.unless_failed::<()>(Err(problem));
        }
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

pub(super) async fn read_file(
    source: &Folder<'_>,
    id: RecordId,
    listing: &DayListing,
) -> Result<Item> {
    let item = source.copy(id, Some(listing)).await?;
    item.ok_or_else(|| Error::Input(format!("{id} is listed, and is not there")))
}
