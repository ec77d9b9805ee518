//! A packed day's published records, a few chunks at a time. Their proof is the day's list of
//! digests.

use std::sync::Arc;

use super::{
    auditor::DayAudit,
    downloads::{Fetched, few_at_a_time},
    report::Issue,
    sample::{CheckedRecord, Sample},
};
use crate::{
    deployment::Deployment,
    primitives::{Location, RecordId, Result, Summary},
    public::{Accident, Chunk, Item, Lines, MAX_CHUNK_BYTES},
};

/// Hashing a chunk takes one core, and can be a tenth of the work.
const CHUNKS_AT_ONCE: usize = 4;

/// A line that cannot be read at all, or its record's id and whether that record holds.
type CheckedLine = Result<(RecordId, Result<CheckedRecord>)>;

impl DayAudit<'_> {
    pub async fn check_chunks(&mut self) {
        let day = self.listed.day;
        // Without the list, which has been reported, nothing ties a line to the root.
        if self.digests.is_none() {
            return;
        }
        self.in_chunks = vec![false; day.in_root as usize];
        let mut sample = self.draw_sample(self.listed.count().min(day.in_root as usize));
        let mut place = 0;
        for batch in day.chunks().chunks(CHUNKS_AT_ONCE) {
            let files = self.read_chunks(batch).await;
            for (chunk, file) in batch.iter().zip(files) {
                if let Some(lines) = self.usable(day.day, file) {
                    self.check_lines(chunk, lines, place, &mut sample).await;
                }
                place += chunk.count as usize;
                self.auditor.report_records(place);
            }
        }
        self.finish_sample(sample).await;
    }

    /// Checks one random record of one random chunk.
    pub async fn check_one_line(&mut self) {
        let day = self.summary.day;
        let Some(file) = self.read_any_chunk().await else {
            return;
        };
        let Some(lines) = self.usable(day, file) else {
            return;
        };
        let line = self
            .auditor
            .machine
            .rng()
            .choice(lines.each())
            .unwrap_or_default();
        let mut sample = self.draw_sample(1);
        let checked = check_line(line, &self.summary, self.auditor.session.deployment, true);
        let checked = checked.and_then(|(id, record)| Ok((id, record?)));
        if let Some((id, record)) = self.findings.check_file(Issue::RecordAltered, day, checked) {
            self.accept(id, self.with_proof(record), 0, &mut sample)
                .await;
            self.finish_sample(sample).await;
        }
    }

    /// Reads a random chunk, if the day has any.
    pub async fn read_any_chunk(&self) -> Option<Result<Fetched<Lines>>> {
        let chunk = self
            .auditor
            .machine
            .rng()
            .choice(self.listed.day.chunks())?;
        self.read_chunks(std::slice::from_ref(chunk)).await.pop()
    }

    async fn read_chunks(&self, chunks: &[Chunk]) -> Vec<Result<Fetched<Lines>>> {
        let downloads = Vec::from_iter(chunks.iter().map(|chunk| self.fetch_chunk(chunk)));
        let files = few_at_a_time(downloads).await;
        let summary = self.summary;
        self.auditor
            .machine
            .map(files, move |file| check_chunk(file, &summary))
            .await
    }

    async fn fetch_chunk(&self, chunk: &Chunk) -> ChunkFile {
        let location = self.auditor.folder.child(&chunk.file(self.summary.day));
        ChunkFile {
            bytes: self
                .auditor
                .downloads
                .read(&location, MAX_CHUNK_BYTES)
                .await,
            listed: chunk.clone(),
            location,
        }
    }

    async fn check_lines(
        &mut self,
        chunk: &Chunk,
        lines: Lines,
        first_place: usize,
        sample: &mut Sample,
    ) {
        let summary = self.summary;
        let deployment = Arc::clone(&self.auditor.session.setup.deployment);
        let name = chunk.file(summary.day);
        let draws = Vec::from_iter(
            (0..lines.count()).map(|number| (number, sample.wants(first_place + number))),
        );
        let check = move |(number, is_drawn): (usize, bool)| {
            check_line(lines.get(number), &summary, &deployment, is_drawn)
                .map_err(|error| error.within(format_args!("{name}: line {}", number + 1)))
        };
        let checked = self.auditor.machine.map(draws, check).await;

        self.check_range(chunk, &checked);
        for (place, line) in (first_place..).zip(checked) {
            let Some((id, record)) =
                self.findings
                    .check_file(Issue::RecordAltered, summary.day, line)
            else {
                continue;
            };
            if !chunk.covers(id.sequence) {
                let detail = format!("it is outside the range of {}", chunk.file_name());
                self.findings.add(Issue::IndexInvalid, id, detail);
            }
            if self.was_seen_before(id) {
                self.findings
                    .add(Issue::RecordDoubled, id, "the chunks hold it twice");
            } else if let Some(record) = self.findings.check_file(Issue::RecordAltered, id, record)
            {
                self.accept(id, self.with_proof(record), place, sample)
                    .await;
            }
        }
    }

    fn check_range(&mut self, chunk: &Chunk, lines: &[CheckedLine]) {
        let sequence = |line: Option<&CheckedLine>| Some(line?.as_ref().ok()?.0.sequence);
        if let Some((first, last)) = sequence(lines.first()).zip(sequence(lines.last()))
            && [first, last] != chunk.sequence_range
        {
            let detail = format!(
                "{} runs from {first} to {last}, which is not its listed range",
                chunk.file_name()
            );
            self.findings
                .add(Issue::IndexInvalid, self.summary.day, detail);
        }
    }

    /// Notes that the chunks hold `id`, and says whether that was known already.
    fn was_seen_before(&mut self, id: RecordId) -> bool {
        let position = self.summary.position(id);
        position
            .is_some_and(|position| std::mem::replace(&mut self.in_chunks[position as usize], true))
    }

    /// Gives a record that the chains are to be asked about its `anchor` block.
    fn with_proof(&self, mut record: CheckedRecord) -> CheckedRecord {
        if let Some(leaf) = &mut record.leaf
            && let Some((_, tree)) = &self.digests
            && let Some(position) = self.summary.position(leaf.id())
        {
            *leaf.anchor_mut() = Some(self.listed.day.anchor_block().at(tree, position));
        }
        record
    }
}

/// A chunk's file, on its way to be checked.
struct ChunkFile {
    listed: Chunk,
    location: Location,
    bytes: Result<Option<Vec<u8>>>,
}

fn check_chunk(file: ChunkFile, day: &Summary) -> Result<Fetched<Lines>> {
    let name = file.listed.file(day.day);
    let Some(bytes) = file.bytes? else {
        return Ok(Err((name, Accident::Absent)));
    };
    let Err(altered) = file.listed.check(&bytes) else {
        return Ok(Ok(Lines::of(bytes)));
    };
    match Accident::of_chunk(&file.listed, day, &bytes) {
        Some(accident) => Ok(Err((name, accident))),
        None => Err(altered.within(&file.location)),
    }
}

fn check_line(line: &[u8], day: &Summary, deployment: &Deployment, is_drawn: bool) -> CheckedLine {
    let item = Item::from_line(day.kind(), line)?;
    Ok((item.leaf.id(), check_item(item, day, deployment, is_drawn)))
}

fn check_item(
    item: Item,
    day: &Summary,
    deployment: &Deployment,
    is_drawn: bool,
) -> Result<CheckedRecord> {
    let digest = item.check(day)?;
    deployment.require_target_of(&item.leaf)?;
    let mut record = CheckedRecord::new(item.leaf, digest, is_drawn);
    if let Some(document) = &item.document {
        record.check_numbers(document.as_bytes());
    }
    Ok(record)
}
