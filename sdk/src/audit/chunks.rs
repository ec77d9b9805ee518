//! A packed day's published records, a few chunks at a time. Their proof is the day's list of digests.

use rayon::prelude::*;

use super::{
    Issue,
    day::DayAudit,
    files::Fetched,
    records::{Held, Sample},
};
use crate::{
    RecordId, Result,
    mishap::Mishap,
    packed::{Chunk, Item, Lines, MAX_CHUNK_BYTES},
};

/// Hashing a chunk takes one core, and can be a tenth of the work.
const CHUNKS_AT_ONCE: usize = 4;

impl DayAudit<'_> {
    pub fn check_chunks(&mut self) {
        let day = self.listed.day;
        // Without the list, which has been reported, nothing ties a line to the root.
        if self.digests.is_none() {
            return;
        }
        self.in_chunks = vec![false; day.in_root as usize];
        let (mut sample, mut place) = (
            self.draw_sample(self.listed.count().min(day.in_root as usize)),
            0,
        );
        for batch in day.chunks().chunks(CHUNKS_AT_ONCE) {
            let files: Vec<_> = batch
                .par_iter()
                .map(|chunk| self.read_chunk(chunk))
                .collect();
            for (chunk, file) in batch.iter().zip(files) {
                if let Some(lines) = self.take(day.day, file) {
                    self.check_lines(chunk, &lines.each(), place, &mut sample);
                }
                place += chunk.count as usize;
            }
        }
        self.check_keys(sample);
    }

    /// Checks one random record of one random chunk.
    pub fn check_one_line(&mut self) {
        let Some(chunk) = fastrand::choice(self.listed.day.chunks()) else {
            return;
        };
        let Some(lines) = self.take(self.summary.day, self.read_chunk(chunk)) else {
            return;
        };
        let line = fastrand::choice(lines.each()).unwrap_or_default();
        let mut sample = self.draw_sample(1);
        let held = Item::from_line(self.summary.kind(), line)
            .and_then(|item| Ok((item.entry.id(), self.hold(item, &self.summary, true)?)));
        if let Some((id, held)) =
            self.findings
                .check_file(Issue::RecordAltered, self.summary.day, held)
        {
            self.accept(id, held, 0, &mut sample);
        }
    }

    pub fn read_chunk(&self, chunk: &Chunk) -> Result<Fetched<Lines>> {
        let name = chunk.file(self.summary.day);
        let file = self.auditor.folder.child(&name);
        let Some(bytes) = self.auditor.files.read(&file, MAX_CHUNK_BYTES)? else {
            return Ok(Err((name, Mishap::Absent)));
        };
        match chunk.check(&bytes) {
            Ok(()) => Ok(Ok(Lines::of(bytes))),
            Err(altered) => Mishap::of_chunk(chunk, &self.summary, &bytes)
                .map(|mishap| Err((name, mishap)))
                .ok_or(altered.within(&file)),
        }
    }

    fn check_lines(
        &mut self,
        chunk: &Chunk,
        lines: &[&[u8]],
        first_place: usize,
        sample: &mut Sample,
    ) {
        let summary = self.listed.day.summary();
        let read = |(line, bytes): (usize, &&[u8])| {
            let item = Item::from_line(summary.kind(), bytes).map_err(|error| {
                error.within(format_args!(
                    "{}: line {}",
                    chunk.file(summary.day),
                    line + 1
                ))
            })?;
            Ok((
                item.entry.id(),
                self.hold(item, &summary, sample.wants(first_place + line)),
            ))
        };
        let results: Vec<Result<(RecordId, _)>> = lines.par_iter().enumerate().map(read).collect();
        let sequence = |end: Option<&Result<(RecordId, _)>>| Some(end?.as_ref().ok()?.0.sequence);
        if let Some((first, last)) = sequence(results.first()).zip(sequence(results.last()))
            && [first, last] != chunk.sequence_range
        {
            self.findings.add(
                Issue::IndexInvalid,
                summary.day,
                format_args!(
                    "{} runs from {first} to {last}, which is not its listed range",
                    chunk.file_name()
                ),
            );
        }
        for (place, result) in (first_place..).zip(results) {
            let Some((id, held)) =
                self.findings
                    .check_file(Issue::RecordAltered, summary.day, result)
            else {
                continue;
            };
            if !chunk.covers(id.sequence) {
                self.findings.add(
                    Issue::IndexInvalid,
                    id,
                    format_args!("it is outside the range of {}", chunk.file_name()),
                );
            }
            if summary.position(id).is_some_and(|position| {
                std::mem::replace(&mut self.in_chunks[position as usize], true)
            }) {
                self.findings
                    .add(Issue::RecordDoubled, id, "the chunks hold it twice");
            } else if let Some(held) = self.findings.check_file(Issue::RecordAltered, id, held) {
                self.accept(id, held, place, sample);
            }
        }
    }

    fn hold(&self, mut item: Item, summary: &crate::Summary, is_wanted: bool) -> Result<Held> {
        let digest = item.check(summary)?;
        self.auditor
            .verifier
            .deployment
            .require_target_of(&item.entry)?;
        if is_wanted
            && let Some(((_, tree), position)) =
                self.digests.as_ref().zip(summary.position(item.entry.id()))
        {
            *item.entry.anchor_mut() = Some(self.listed.day.anchor_block().at(tree, position));
        }
        let mut held = Held::new(item.entry, digest, is_wanted);
        if let Some(document) = &item.document {
            held.check_numbers(document.as_bytes());
        }
        Ok(held)
    }
}
