//! Reads the look-up files. One that is missing, damaged or stale is as good as none.

use std::collections::{BTreeMap, BTreeSet};

use super::query::Criterion;
use crate::{
    host::Files,
    primitives::Location,
    public::{DayLookup, Key, ListedDay, LookupFile, MAX_LOOKUP_BYTES, Topic},
};

/// A host that is down costs a full deadline for each file.
const MAX_FAILURES: u32 = 3;

pub(super) struct Hints<'a> {
    files: &'a dyn Files,
    folder: Location,
    /// The last month of each kind that was read, by its file's name.
    months: BTreeMap<Topic, (String, LookupFile)>,
    /// The same for the last shard.
    shard: (String, LookupFile),
    failures: u32,
}

impl<'a> Hints<'a> {
    pub fn new(folder: Location, files: &'a dyn Files) -> Self {
        Self {
            files,
            folder,
            months: BTreeMap::new(),
            shard: Default::default(),
            failures: 0,
        }
    }

    /// The positions of the day's records that may meet `criterion`, unless nothing says.
    pub async fn positions(
        &mut self,
        day: &ListedDay,
        criterion: &Criterion,
    ) -> Option<BTreeSet<u32>> {
        let mut positions = BTreeSet::new();
        for key in criterion.keys() {
            positions.extend(self.positions_of(day, key).await?);
        }
        Some(positions)
    }

    async fn positions_of(&mut self, day: &ListedDay, key: Key) -> Option<BTreeSet<u32>> {
        let name = key.topic.month_file(day.day);
        if self
            .months
            .get(&key.topic)
            .is_none_or(|(kept, _)| *kept != name)
        {
            let month = self.read(&name).await;
            self.months.insert(key.topic, (name, month));
        }
        let stated = current(&self.months[&key.topic].1, day)
            .filter(|stated| stated.looks_whole(false) && stated.has_every_key(key.topic))?;
        let Some(shards) = stated.shards else {
            return Some(stated.positions(key).collect());
        };
        let name = key.topic.shard_file(day.day, key.shard(shards));
        if self.shard.0 != name {
            let file = self.read(&name).await;
            self.shard = (name, file);
        }
        let part = current(&self.shard.1, day).filter(|part| part.looks_whole(true))?;
        Some(part.positions(key).collect())
    }

    async fn read(&mut self, name: &str) -> LookupFile {
        if self.failures == MAX_FAILURES {
            return LookupFile::default();
        }
        let read = self
            .files
            .read(&self.folder.child(name), MAX_LOOKUP_BYTES)
            .await;
        self.failures += u32::from(read.is_err());
        read.ok()
            .flatten()
            .and_then(|bytes| LookupFile::parse(&bytes).ok())
            .unwrap_or_default()
    }
}

fn current<'f>(file: &'f LookupFile, day: &ListedDay) -> Option<&'f DayLookup> {
    file.days
        .get(&day.day)
        .filter(|stated| stated.published == day.published)
}
