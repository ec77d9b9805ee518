//! Takes a day's published records from its files or its chunks, checks each on any thread, and hands it to
//! the day's tally.

use std::sync::Arc;

use futures_util::StreamExt;

use super::{
    auditor::Auditor,
    report::Issue,
    tally::{CheckedRecord, Tally},
};
use crate::{
    deployment::Deployment,
    primitives::{RecordId, Result},
    public::{
        Chunk, Fetched, Lines, ListedDay, ListedRecord, ReadLine, RecordFile, check_line,
        check_lines, few_at_a_time,
    },
    tree::Tree,
};

/// How many records are in memory at once. Each may take 1 MB.
const RECORDS_AT_ONCE: usize = 64;
/// Hashing a chunk takes one core, and can be a tenth of the work.
const CHUNKS_AT_ONCE: usize = 2;

/// A line that cannot be read at all, or its record's id and whether that record holds.
type CheckedLine = Result<(RecordId, Result<CheckedRecord>)>;

/// Checks records that have a file each.
pub(super) async fn check_files(
    auditor: &Auditor<'_>,
    day: &ListedDay,
    records: &[&ListedRecord],
    tally: &mut Tally<'_>,
) {
    let mut place = 0;
    for batch in records.chunks(RECORDS_AT_ONCE) {
        let files = few_at_a_time(Vec::from_iter(
            batch.iter().map(|listed| auditor.folder.record(listed)),
        ))
        .collect::<Vec<_>>()
        .await;
        let files = Vec::from_iter(
            files
                .into_iter()
                .zip((place..).map(|place| tally.wants(place))),
        );
        let (entry, deployment) = (day.clone(), Arc::clone(&auditor.session.setup.deployment));
        let check = move |(file, is_drawn)| check_file(file, &entry, &deployment, is_drawn);
        let checked = auditor.machine.map(files, check).await;
        let documents = batch
            .iter()
            .zip(checked)
            .map(|(listed, checked)| with_document(auditor, listed, checked));
        for (listed, checked) in batch.iter().zip(
            few_at_a_time(Vec::from_iter(documents))
                .collect::<Vec<_>>()
                .await,
        ) {
            if let Some(record) = tally.findings.usable(auditor.folder, listed.id, checked) {
                tally.accept(listed.id, record, place).await;
            }
            place += 1;
        }
        auditor.report_records(day.day, tally.sound());
    }
}

fn check_file(
    file: RecordFile,
    day: &ListedDay,
    deployment: &Deployment,
    is_drawn: bool,
) -> Result<Fetched<CheckedRecord>> {
    let listed = file.listed.clone();
    let (leaf, digest) = match file.check(day)? {
        Ok(checked) => checked,
        Err(damage) => return Ok(Err(damage)),
    };
    deployment.require_target_of(&leaf)?;
    let misdescribed = listed.check_description(&leaf).err();
    let mut record = CheckedRecord::new(leaf, digest, is_drawn);
    record
        .remarks
        .extend(misdescribed.map(|error| (Issue::IndexInvalid, error.to_string())));
    Ok(Ok(record))
}

/// Holds the document that is listed beside a proof to that proof. Anything else passes through.
async fn with_document(
    auditor: &Auditor<'_>,
    listed: &ListedRecord,
    checked: Result<Fetched<CheckedRecord>>,
) -> Result<Fetched<CheckedRecord>> {
    let has_document = listed.document.is_some() && !listed.id.kind.is_signed();
    let mut record = match checked? {
        Ok(record) if has_document => record,
        other => return Ok(other),
    };
    let document = auditor
        .folder
        .document(listed.id, record.digest, record.is_of_file)
        .await?;
    Ok(document.map(|bytes| {
        if !record.is_of_file {
            record.check_numbers(&bytes);
        }
        record
    }))
}

/// A packed day, whose records take their proofs from the tree of its list of digests.
pub(super) struct Packed<'a> {
    pub auditor: &'a Auditor<'a>,
    pub day: &'a ListedDay,
    pub tree: &'a Tree,
}

impl Packed<'_> {
    /// Says for each position whether the chunks hold that record.
    pub async fn check_chunks(&self, tally: &mut Tally<'_>) -> Vec<bool> {
        let mut held = vec![false; self.day.in_root as usize];
        let mut place = 0;
        for batch in self.day.chunks().chunks(CHUNKS_AT_ONCE) {
            for (chunk, file) in batch
                .iter()
                .zip(read_chunks(self.auditor, self.day, batch).await)
            {
                if let Some(lines) = tally
                    .findings
                    .usable(self.auditor.folder, self.day.day, file)
                {
                    let checked = self.check_lines(chunk, lines, place, tally).await;
                    self.accept_lines(chunk, checked, place, &mut held, tally)
                        .await;
                }
                place += chunk.count as usize;
                self.auditor.report_records(self.day.day, tally.sound());
            }
        }
        held
    }

    /// Checks one random record of one random chunk.
    pub async fn check_one_line(&self, tally: &mut Tally<'_>) {
        let day = self.day.day;
        let file = read_any_chunk(self.auditor, self.day).await;
        let Some(lines) =
            file.and_then(|file| tally.findings.usable(self.auditor.folder, day, file))
        else {
            return;
        };
        let line = self
            .auditor
            .machine
            .rng()
            .choice(lines.each())
            .unwrap_or_default();
        let read = check_line(line, &self.day.summary(), None);
        let checked = keep_line(read, self.auditor.session.deployment, true);
        let checked = checked.and_then(|(id, record)| Ok((id, record?)));
        if let Some((id, record)) = tally
            .findings
            .check_file(Issue::RecordAltered, day, checked)
        {
            tally.accept(id, self.with_proof(record), 0).await;
        }
    }

    async fn check_lines(
        &self,
        chunk: &Chunk,
        lines: Lines,
        first_place: usize,
        tally: &Tally<'_>,
    ) -> Vec<CheckedLine> {
        let summary = self.day.summary();
        let deployment = Arc::clone(&self.auditor.session.setup.deployment);
        let name = chunk.file(summary.day);
        let draws =
            Vec::from_iter((0..lines.count()).map(|number| tally.wants(first_place + number)));
        let keep = move |number: usize, read| {
            keep_line(read, &deployment, draws[number])
                .map_err(|error| error.within(format_args!("{name}: line {}", number + 1)))
        };
        check_lines(self.auditor.machine, summary, lines, keep).await
    }

    async fn accept_lines(
        &self,
        chunk: &Chunk,
        lines: Vec<CheckedLine>,
        first_place: usize,
        held: &mut [bool],
        tally: &mut Tally<'_>,
    ) {
        let summary = self.day.summary();
        let sequence = |line: Option<&CheckedLine>| Some(line?.as_ref().ok()?.0.sequence);
        if let Some((first, last)) = sequence(lines.first()).zip(sequence(lines.last()))
            && [first, last] != chunk.sequence_range
        {
            let detail = format!(
                "{} runs from {first} to {last}, which is not its listed range",
                chunk.file_name()
            );
            tally.findings.add(Issue::IndexInvalid, summary.day, detail);
        }
        for (place, line) in (first_place..).zip(lines) {
            let Some((id, record)) =
                tally
                    .findings
                    .check_file(Issue::RecordAltered, summary.day, line)
            else {
                continue;
            };
            if !chunk.covers(id.sequence) {
                let detail = format!("it is outside the range of {}", chunk.file_name());
                tally.findings.add(Issue::IndexInvalid, id, detail);
            }
            let position = summary.position(id);
            if position
                .is_some_and(|position| std::mem::replace(&mut held[position as usize], true))
            {
                tally
                    .findings
                    .add(Issue::RecordDoubled, id, "the chunks hold it twice");
            } else if let Some(record) = tally.findings.check_file(Issue::RecordAltered, id, record)
            {
                tally.accept(id, self.with_proof(record), place).await;
            }
        }
    }

    /// Gives a record that the chains are to be asked about its `anchor` block.
    fn with_proof(&self, mut record: CheckedRecord) -> CheckedRecord {
        if let Some(leaf) = &mut record.leaf
            && let Some(position) = self.day.summary().position(leaf.id())
        {
            *leaf.anchor_mut() = Some(self.day.anchor_block().at(self.tree, position));
        }
        record
    }
}

/// Reads a random chunk, if the day has any.
pub(super) async fn read_any_chunk(
    auditor: &Auditor<'_>,
    day: &ListedDay,
) -> Option<Result<Fetched<Lines>>> {
    let chunk = auditor.machine.rng().choice(day.chunks())?;
    read_chunks(auditor, day, std::slice::from_ref(chunk))
        .await
        .pop()
}

async fn read_chunks(
    auditor: &Auditor<'_>,
    day: &ListedDay,
    chunks: &[Chunk],
) -> Vec<Result<Fetched<Lines>>> {
    let downloads = chunks
        .iter()
        .map(|chunk| auditor.folder.chunk(day.day, chunk));
    let files = few_at_a_time(Vec::from_iter(downloads)).collect().await;
    let summary = day.summary();
    auditor
        .machine
        .map(files, move |file| file.check(&summary))
        .await
}

fn keep_line(read: ReadLine, deployment: &Deployment, is_drawn: bool) -> CheckedLine {
    let (item, digest) = read?;
    let id = item.leaf.id();
    let checked = digest.and_then(|digest| {
        deployment.require_target_of(&item.leaf)?;
        let mut record = CheckedRecord::new(item.leaf, digest, is_drawn);
        if let Some(document) = &item.document {
            record.check_numbers(document.as_bytes());
        }
        Ok(record)
    });
    Ok((id, checked))
}
