//! A packed day's public chunks. Each is an excerpt of a working chunk, and records that are
//! released later go into new ones, so that a published chunk never changes.

use std::collections::BTreeSet;

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::{Admission, Plan};
use crate::{
    Hash32, Location, Result,
    index::ListedDay,
    json,
    packed::{Chunk, Item},
    store::{DayFolder, Manifest, durable},
    version::Version,
};

const SETTLED: &str = "published.json";

/// A new public chunk.
pub(super) struct Excerpt {
    pub file: String,
    folder: DayFolder,
    source: Chunk,
    lines: Vec<usize>,
}

impl Excerpt {
    pub fn bytes(&self) -> Result<Vec<u8>> {
        Ok(pick(&self.folder.lines(&self.source)?.each(), &self.lines))
    }
}

fn pick(all: &[&[u8]], lines: &[usize]) -> Vec<u8> {
    lines
        .iter()
        .map(|&line| all[line])
        .collect::<Vec<_>>()
        .concat()
}

/// Says that a day has nothing more to release under a policy, which spares reading it each night.
#[derive(PartialEq, Serialize, Deserialize)]
pub(super) struct Settled {
    version: Version<1>,
    policy: Hash32,
    published: u32,
}

impl Settled {
    pub fn new(policy: Hash32, listed: &ListedDay) -> Self {
        Self {
            version: Version,
            policy,
            published: listed.published,
        }
    }

    pub fn holds(folder: &DayFolder, policy: Hash32, listed: &ListedDay) -> Result<bool> {
        Ok(
            json::load_if_present(&folder.file(SETTLED), json::MAX_BYTES)?
                == Some(Self::new(policy, listed)),
        )
    }

    pub fn save(&self, folder: &DayFolder) -> Result<()> {
        durable::write(&folder.file(SETTLED), &json::published(self))
    }
}

impl Plan<'_> {
    /// Returns how many records the day gains.
    pub(super) fn add_chunks(
        &mut self,
        folder: &DayFolder,
        manifest: &Manifest,
        listed: &mut ListedDay,
    ) -> Result<u32> {
        let kind = manifest.summary.kind();
        let privates = self.policy.sellers.privates_of(folder)?;
        let mut skipped = self.sequences_in(listed, listed.chunks().iter())?;
        let withheld = self
            .policy
            .withheld
            .iter()
            .filter(|id| id.day == folder.day);
        skipped.extend(withheld.map(|id| id.sequence));
        let (public, mut added) = (&mut listed.packed.get_or_insert_default().chunks, 0);
        for source in &manifest.chunks {
            let (contents, path, first) = (
                folder.lines(source)?,
                folder.file(&source.file_name()),
                source.sequence_range[0],
            );
            let (all, sequence) = (contents.each(), |line: usize| first + line as u64);
            let examine = |line: usize| {
                let item = Item::from_line(kind, all[line])?;
                let admission = self
                    .policy
                    .admit(&item, privates.get(&sequence(line)), &path)?;
                Ok((line, item.entry.id(), admission))
            };
            let candidates = (0..all.len())
                .into_par_iter()
                .filter(|&line| !skipped.contains(&sequence(line)));

            let mut lines = Vec::new();
            // Errors are taken in order, so that every run names the same record.
            for examined in candidates.map(examine).collect::<Vec<Result<_>>>() {
                let (line, id, admission) = examined?;
                self.note(id, &admission);
                if let Admission::Public(_) = admission {
                    lines.push(line);
                }
            }
            if let Some((&from, &to)) = lines.first().zip(lines.last()) {
                let chunk = Chunk::after(
                    public,
                    &pick(&all, &lines),
                    lines.len(),
                    [sequence(from), sequence(to)],
                );
                added += chunk.count;
                self.excerpts.push(Excerpt {
                    file: chunk.file(folder.day),
                    folder: folder.clone(),
                    source: source.clone(),
                    lines,
                });
                public.push(chunk);
            }
        }
        Ok(added)
    }

    /// The sequence numbers in some of a day's public chunks.
    pub(super) fn sequences_in<'c>(
        &self,
        listed: &ListedDay,
        chunks: impl Iterator<Item = &'c Chunk>,
    ) -> Result<BTreeSet<u64>> {
        let mut sequences = BTreeSet::new();
        let kind = listed.summary().kind();
        for chunk in chunks {
            let lines = chunk.require(&Location::from(self.out).child(&chunk.file(listed.day)))?;
            sequences.extend(
                lines
                    .each()
                    .into_par_iter()
                    .map(|line| Ok(Item::from_line(kind, line)?.entry.id().sequence))
                    .collect::<Result<Vec<_>>>()?,
            );
        }
        Ok(sequences)
    }
}
