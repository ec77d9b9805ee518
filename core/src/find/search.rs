//! Takes from some days the records that meet some criteria, and keeps count of what it
//! could not see.

use std::collections::BTreeSet;

use futures_util::{StreamExt, future::join_all};

use super::{
    hints::consult_hints,
    query::Criterion,
    report::{Absence, Coverage},
    wanted::{Wanted, read_listing},
};
use crate::{
    host::Step,
    primitives::{Error, Location, RecordId, Result, Status},
    public::{Chunk, DayListing, Folder, Item, ListedDay, days_at_a_time, few_at_a_time},
    verify::Session,
};

/// How many records or chunks are fetched with no hint that they are the right ones.
const MAX_BLIND_READS: usize = 1_000;
const MAX_PROBLEMS: usize = 20;

pub(super) struct Search<'a> {
    session: &'a Session<'a>,
    pub source: Folder<'a>,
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

    /// Says which of each day's records are worth reading.
    pub async fn narrow<'w>(
        &self,
        days: &'w [ListedDay],
        criteria: &'w [Criterion],
    ) -> Vec<Wanted<'w>> {
        consult_hints(&self.source, days, criteria).await
    }

    /// What `convert` makes of each record that meets all the criteria, in a list for each of the days.
    pub async fn matches<T>(
        &mut self,
        days: &[Wanted<'_>],
        convert: impl Fn(Item) -> T,
    ) -> Vec<Vec<T>> {
        let keep = |place: usize, item: Item| days[place].takes(&item).then(|| convert(item));
        let mut found = Vec::from_iter(days.iter().map(|_| Vec::new()));
        let (mut packed, mut as_files) = (Vec::new(), Vec::new());
        for (place, mut listing) in self.listings(days).await {
            let wanted = &days[place];
            if listing.day.packed.is_some() {
                let chunks = self.chunks_to_read(&listing.day, wanted);
                packed.push((place, listing.day, chunks));
                continue;
            }
            let is_blind = wanted.is_blind() && !wanted.criteria.iter().any(Criterion::is_seller);
            let count = listing.records.len();
            listing.records.retain(|_| self.may_read(is_blind));
            self.coverage.unsearched += (count - listing.records.len()) as u64;
            as_files.push((place, listing));
        }
        for group in days_at_a_time(&packed, |(_, day, _)| day.in_root) {
            let readings = group.iter().map(|(place, day, chunks)| {
                read_chunks(&self.source, day, chunks, &days[*place], |item| {
                    keep(*place, item)
                })
            });
            for ((place, ..), (kept, failures)) in group.iter().zip(join_all(readings).await) {
                found[*place] = kept;
                for (problem, records) in failures {
                    self.coverage.unsearched += records;
                    self.unless_failed::<()>(Err(problem));
                }
            }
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

    /// The narrowed listing of each day that may have a match, with the day's place among `days`.
    async fn listings(&mut self, days: &[Wanted<'_>]) -> Vec<(usize, DayListing)> {
        let mut due = Vec::new();
        for (place, wanted) in days.iter().enumerate() {
            let day = wanted.day;
            if wanted.count() == 0 && day.published <= day.in_root {
                continue;
            }
            match self.may_read(wanted.is_blind() && day.listing.is_some()) {
                true => due.push(place),
                false => self.coverage.unsearched += wanted.count(),
            }
        }
        let downloads = due
            .iter()
            .map(|&place| read_listing(&self.source, &days[place]));
        let read: Vec<_> = few_at_a_time(Vec::from_iter(downloads)).collect().await;
        let mut listings = Vec::new();
        for (place, read) in due.into_iter().zip(read) {
            match self.unless_failed(read).flatten() {
                Some((listing, counted)) => {
                    self.unless_failed(counted);
                    listings.push((place, listing));
                }
                None => self.coverage.unsearched += days[place].count(),
            }
        }
        listings
    }

    /// The files of all the days share the downloads, since a day may have only one.
    async fn read_files<T>(
        &mut self,
        listings: &[(usize, DayListing)],
        found: &mut [Vec<T>],
        keep: impl Fn(usize, Item) -> Option<T>,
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
                    found[place].extend(keep(place, item));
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

    /// The chunks of a packed day that may have a match, as far as they may be fetched.
    fn chunks_to_read(&mut self, day: &ListedDay, wanted: &Wanted<'_>) -> Vec<Chunk> {
        let may_read_digests = self.may_read(wanted.is_blind());
        let mut chunks = Vec::new();
        for chunk in day.chunks().iter().filter(|chunk| wanted.may_be_in(chunk)) {
            match may_read_digests && self.may_read(wanted.is_blind()) {
                true => chunks.push(chunk.clone()),
                false => self.coverage.unsearched += u64::from(chunk.count),
            }
        }
        chunks
    }
}

/// Gives what is kept, and each failure with the number of records that it leaves unread.
async fn read_chunks<T>(
    source: &Folder<'_>,
    day: &ListedDay,
    chunks: &[Chunk],
    wanted: &Wanted<'_>,
    keep: impl Fn(Item) -> Option<T>,
) -> (Vec<T>, Vec<(Error, u64)>) {
    let (mut kept, mut failures, mut seen) = (Vec::new(), Vec::new(), BTreeSet::new());
    if chunks.is_empty() {
        return (kept, failures);
    }
    let records = |chunk: &Chunk| u64::from(chunk.count);
    let packed = match source.packed_day(day.anchor_block(), Vec::new()).await {
        Ok(packed) => packed,
        Err(problem) => return (kept, vec![(problem, chunks.iter().map(records).sum())]),
    };
    for chunk in chunks {
        match source
            .cut_from(&packed, chunk, |id| wanted.is_hinted(id))
            .await
        {
            Ok(items) => {
                let new = items.into_iter().filter(|item| seen.insert(item.leaf.id()));
                kept.extend(new.filter_map(&keep));
            }
            Err(problem) => failures.push((problem, records(chunk))),
        }
    }
    (kept, failures)
}

pub(super) async fn read_file(
    source: &Folder<'_>,
    id: RecordId,
    listing: &DayListing,
) -> Result<Item> {
    let item = source.copy(id, Some(listing)).await?;
    item.ok_or_else(|| Error::Input(format!("{id} is listed, and is not there")))
}
