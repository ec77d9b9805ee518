//! Reads the look-up files. One that is missing, damaged or stale is as good as none.

use std::collections::{BTreeMap, BTreeSet, btree_map::Entry};

use futures_util::StreamExt;

use super::{query::Criterion, wanted::Wanted};
use crate::{
    primitives::Result,
    public::{DayLookup, Folder, Key, ListedDay, LookupFile, Topic, few_at_a_time},
};

/// Narrows each of the days, which are in order. Several months are read at once.
pub(super) async fn consult_hints<'w>(
    folder: &Folder<'_>,
    days: &'w [ListedDay],
    criteria: &'w [Criterion],
) -> Vec<Wanted<'w>> {
    let month = |entry: &ListedDay| entry.day.yyyymmdd() / 100;
    let months = days.chunk_by(|a, b| month(a) == month(b));
    let readings = months.map(|days| narrow_month(folder, days, criteria));
    few_at_a_time(Vec::from_iter(readings)).concat().await
}

async fn narrow_month<'w>(
    folder: &Folder<'_>,
    days: &'w [ListedDay],
    criteria: &'w [Criterion],
) -> Vec<Wanted<'w>> {
    let (mut hints, mut narrowed) = (Hints::default(), Vec::new());
    for day in days {
        let mut positions: Option<BTreeSet<u32>> = None;
        // A listing that is at hand names each record's host, and needs no hint that could leave one out.
        let lists_hosts = day.packed.is_none() && day.listing.is_none();
        for criterion in criteria {
            if !(lists_hosts && criterion.is_seller())
                && let Some(hinted) = hints.positions(folder, day, criterion).await
            {
                positions = Some(positions.map_or(hinted.clone(), |earlier| &earlier & &hinted));
            }
        }
        narrowed.push(Wanted {
            day,
            criteria,
            positions,
        });
    }
    narrowed
}

#[derive(Default)]
struct Hints {
    /// The month's file of each kind that has been read.
    months: BTreeMap<Topic, LookupFile>,
    /// The last shard that was read, with its file's name.
    shard: (String, LookupFile),
}

impl Hints {
    /// The positions of the day's records that may meet `criterion`, unless nothing says.
    async fn positions(
        &mut self,
        folder: &Folder<'_>,
        day: &ListedDay,
        criterion: &Criterion,
    ) -> Option<BTreeSet<u32>> {
        let mut positions = BTreeSet::new();
        for key in criterion.keys() {
            positions.extend(self.positions_of(folder, day, key).await?);
        }
        Some(positions)
    }

    async fn positions_of(
        &mut self,
        folder: &Folder<'_>,
        day: &ListedDay,
        key: Key,
    ) -> Option<BTreeSet<u32>> {
        let month = match self.months.entry(key.topic) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(new) => new.insert(usable(folder.month_lookup(key.topic, day.day).await)),
        };
        let stated = current(month, day)
            .filter(|stated| stated.looks_whole(false) && stated.has_every_key(key.topic))?;
        let Some(shards) = stated.shards else {
            return Some(stated.positions(key).collect());
        };
        let name = key.topic.shard_file(day.day, key.shard(shards));
        if self.shard.0 != name {
            let file = usable(folder.shard_lookup(&name).await);
            self.shard = (name, file);
        }
        let part = current(&self.shard.1, day).filter(|part| part.looks_whole(true))?;
        Some(part.positions(key).collect())
    }
}

fn usable(read: Result<Option<LookupFile>>) -> LookupFile {
    read.ok().flatten().unwrap_or_default()
}

fn current<'f>(file: &'f LookupFile, day: &ListedDay) -> Option<&'f DayLookup> {
    file.days
        .get(&day.day)
        .filter(|stated| stated.published == day.published)
}
