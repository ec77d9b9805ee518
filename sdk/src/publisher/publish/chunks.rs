//! A packed day's public chunks. Each is an excerpt of a working chunk, and records that are
//! released later go into new ones, so that a published chunk never changes.

use std::collections::BTreeSet;

use observation_roots_core::{
    primitives::Result,
    public::{Chunk, Item},
};
use rayon::prelude::*;

use super::{
    day_plan::{Source, pick},
    planner::Planner,
};
use crate::{io::sha256_of_file, publisher::store::Manifest};

impl Planner<'_> {
    pub fn add_chunks(&mut self, manifest: &Manifest, public: &mut BTreeSet<u64>) -> Result<()> {
        let kind = manifest.summary.kind();
        let privates = self.policy.sellers.privates_of(&self.built)?;
        for source in &manifest.chunks {
            let [first, last] = source.sequence_range;
            let candidates =
                Vec::from_iter((first..=last).filter(|sequence| !public.contains(sequence)));
            if candidates.is_empty() {
                continue;
            }
            let contents = self.built.lines(source)?;
            let path = self.built.file(&source.file_name());
            let line_of = |sequence: u64| (sequence - first) as usize;
            let examine = |&sequence: &u64| {
                let item = Item::from_line(kind, contents.get(line_of(sequence)))?;
                let was_public = self.owed.contains_key(&sequence);
                self.policy
                    .admit(&item, privates.get(&sequence), was_public, &path)
            };
            let admissions = Vec::<Result<_>>::from_par_iter(candidates.par_iter().map(examine));

            // What is owed goes apart from what is new, so that it can take its old place.
            let mut owed = Vec::new();
            let mut new = Vec::new();
            for (sequence, admission) in candidates.into_iter().zip(admissions) {
                if self.settle(self.id(sequence), admission?, public).is_some() {
                    let group = if self.owed.contains_key(&sequence) {
                        &mut owed
                    } else {
                        &mut new
                    };
                    group.push(line_of(sequence));
                }
            }
            self.changes.restored += usize::from(self.add_chunk(source, &contents.each(), owed));
            self.add_chunk(source, &contents.each(), new);
        }
        Ok(())
    }

    /// Returns whether a file has to be written for these lines.
    fn add_chunk(&mut self, source: &Chunk, all: &[&[u8]], lines: Vec<usize>) -> bool {
        let Some((&from, &to)) = lines.first().zip(lines.last()) else {
            return false;
        };
        let chunks = &mut self.listing.day.packed.get_or_insert_default().chunks;
        let mut known = [&chunks[..], &self.owed_chunks].concat();
        known.sort_by_key(|chunk| chunk.number);
        let range = [from, to].map(|line| source.sequence_range[0] + line as u64);
        let mut chunk = Chunk::after(&known, &pick(all, &lines), lines.len(), range);
        if let Some(former) = self
            .owed_chunks
            .iter()
            .find(|former| former.sha256 == chunk.sha256)
        {
            chunk.number = former.number;
        }
        let target = self.site.out.join(chunk.file(self.built.day));
        let present = sha256_of_file(&target).map(|hash| hash.to_bare_hex());
        let is_missing = present.ok().as_ref() != Some(&chunk.sha256);
        if is_missing {
            let excerpt = Source::Excerpt(self.built.clone(), source.clone(), lines);
            self.changes.writes.insert(target, excerpt);
        }
        chunks.push(chunk);
        chunks.sort_by_key(|chunk| chunk.number);
        is_missing
    }
}
