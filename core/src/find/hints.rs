//! Reads the look-up files. One that is missing, damaged or stale is as good as none.

use std::collections::{BTreeMap, BTreeSet};

use super::query::Criterion;
use crate::public::{DayLookup, Folder, Key, ListedDay, LookupFile, Topic};

#[derive(Default)]
pub(super) struct Hints {
    /// The last month of each kind that was read, by its file's name.
    months: BTreeMap<Topic, (String, LookupFile)>,
    /// The same for the last shard.
    shard: (String, LookupFile),
}

impl Hints {
    /// The positions of the day's records that may meet `criterion`, unless nothing says.
    pub async fn positions(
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
        let name = key.topic.month_file(day.day);
        if self
            .months
            .get(&key.topic)
            .is_none_or(|(kept, _)| *kept != name)
        {
            let month = read(folder, &name).await;
            self.months.insert(key.topic, (name, month));
        }
        let stated = current(&self.months[&key.topic].1, day)
            .filter(|stated| stated.looks_whole(false) && stated.has_every_key(key.topic))?;
        let Some(shards) = stated.shards else {
            return Some(stated.positions(key).collect());
        };
        let name = key.topic.shard_file(day.day, key.shard(shards));
        if self.shard.0 != name {
            let file = read(folder, &name).await;
            self.shard = (name, file);
        }
        let part = current(&self.shard.1, day).filter(|part| part.looks_whole(true))?;
        Some(part.positions(key).collect())
    }
}

async fn read(folder: &Folder<'_>, name: &str) -> LookupFile {
    folder.lookup(name).await.ok().flatten().unwrap_or_default()
}

fn current<'f>(file: &'f LookupFile, day: &ListedDay) -> Option<&'f DayLookup> {
    file.days
        .get(&day.day)
        .filter(|stated| stated.published == day.published)
}
