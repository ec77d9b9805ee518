//! Narrows a day's listing to the records that a search has to read.

use std::collections::BTreeSet;

use super::query::Criterion;
use crate::{
    primitives::{RecordId, Result},
    public::{Chunk, DayInFolder, DayListing, Folder, Item, ListedDay, ListedRecord},
};

/// Which of a day's records are worth reading.
pub(super) struct Wanted<'w> {
    pub day: &'w ListedDay,
    pub criteria: &'w [Criterion],
    /// It is `None` if no look-up file covers the day.
    pub positions: Option<BTreeSet<u32>>,
}

impl Wanted<'_> {
    /// A listing names each record's host, which spares reading the others.
    fn rules_out(&self, listed: &ListedRecord) -> bool {
        let is_other_host = |criterion: &Criterion| matches!((criterion, &listed.host), (Criterion::Seller(wanted), Some(host)) if !wanted.contains(host));
        self.criteria.iter().any(is_other_host)
    }

    /// Leaves only the records that are worth reading in a listing, each once.
    pub fn narrow(&self, listing: &mut DayListing) {
        let is_by_host_alone = matches!(self.criteria, [Criterion::Seller(_)]);
        let mut seen = BTreeSet::new();
        listing.records.retain(|listed| {
            !self.rules_out(listed)
                && (is_by_host_alone || self.is_hinted(listed.id))
                && seen.insert(listed.id)
        });
    }

    pub fn is_hinted(&self, id: RecordId) -> bool {
        self.positions.as_ref().is_none_or(|positions| {
            self.day
                .summary()
                .position(id)
                .is_some_and(|at| positions.contains(&at))
        })
    }

    pub fn may_be_in(&self, chunk: &Chunk) -> bool {
        let first = self.day.summary().first();
        self.positions.as_ref().is_none_or(|positions| {
            positions
                .iter()
                .any(|&at| chunk.covers(first.saturating_add(at.into())))
        })
    }

    pub fn takes(&self, item: &Item) -> bool {
        self.criteria
            .iter()
            .all(|criterion| criterion.holds_for(&item.leaf))
    }

    pub fn count(&self) -> u64 {
        self.positions
            .as_ref()
            .map_or(self.day.published.into(), |positions| {
                positions.len() as u64
            })
    }

    pub fn is_blind(&self) -> bool {
        self.positions.is_none()
    }
}

/// Gives a day's narrowed listing, and whether the whole of it had as many records as the index counts.
pub(super) async fn read_listing(
    source: &Folder<'_>,
    wanted: &Wanted<'_>,
) -> Result<Option<(DayListing, Result<()>)>> {
    let DayInFolder::Listed(mut listing) = source.indexed_day(wanted.day.day).await? else {
        return Ok(None);
    };
    let counted = check_count(&listing);
    wanted.narrow(&mut listing);
    listing.records.shrink_to_fit();
    Ok(Some((*listing, counted)))
}

/// A count that is too high would hide withheld records, and a list that is too short public ones.
pub(super) fn check_count(listing: &DayListing) -> Result<()> {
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
