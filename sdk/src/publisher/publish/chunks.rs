//! A packed day's public chunks. Each is an excerpt of a working chunk, and records that are
//! released later go into new ones, so that a published chunk never changes.

use std::collections::BTreeSet;

use observation_roots_core::{
    primitives::Result,
    public::{Chunk, Item, ListedDay},
};
use rayon::prelude::*;

use super::{
    plan::{Excerpt, Plan, pick},
    policy::Admission,
};
use crate::publisher::store::{DayFolder, Manifest, read_public_chunk};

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
        let public = &mut listed.packed.get_or_insert_default().chunks;
        let mut added = 0;
        for source in &manifest.chunks {
            let contents = folder.lines(source)?;
            let path = folder.file(&source.file_name());
            let first = source.sequence_range[0];
            let all = contents.each();
            let sequence = |line: usize| first + line as u64;
            let examine = |line: usize| {
                let item = Item::from_line(kind, all[line])?;
                let admission = self
                    .policy
                    .admit(&item, privates.get(&sequence(line)), &path)?;
                Ok((line, item.leaf.id(), admission))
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
            let lines = read_public_chunk(chunk, listed.day, self.out)?;
            sequences.extend(
                lines
                    .each()
                    .into_par_iter()
                    .map(|line| Ok(Item::from_line(kind, line)?.leaf.id().sequence))
                    .collect::<Result<Vec<_>>>()?,
            );
        }
        Ok(sequences)
    }
}
