//! The records of a day that has a file for each: fetched in batches, and checked on every thread.

use super::{
    auditor::DayAudit,
    downloads::{Fetched, few_at_a_time},
    report::Issue,
    sample::{CheckedRecord, Sample},
};
use crate::{
    deployment::Deployment,
    document::MAX_PUBLISHED_FILE_BYTES,
    json,
    primitives::{Digest, Hash32, Result},
    public::{Accident, ListedDay, ListedRecord},
};

/// How many records are in memory at once. Each may take 1 MB.
const BATCH: usize = 64;

/// A record's file, on its way to be checked.
struct RecordFile {
    listed: ListedRecord,
    bytes: Result<Option<Vec<u8>>>,
    is_drawn: bool,
}

impl DayAudit<'_> {
    pub async fn check_records(&mut self) {
        let records = Vec::from_iter(self.listed.records.values().copied());
        let mut sample = self.draw_sample(records.len());
        let mut place = 0;
        for batch in records.chunks(BATCH) {
            let checked = self.check_batch(batch, place, &sample).await;
            for (listed, checked) in batch.iter().zip(checked) {
                if let Some(record) = self.usable(listed.id, checked) {
                    self.accept(listed.id, record, place, &mut sample).await;
                }
                place += 1;
            }
            self.auditor.report_records(place);
        }
        self.finish_sample(sample).await;
    }

    async fn check_batch(
        &self,
        batch: &[&ListedRecord],
        first_place: usize,
        sample: &Sample,
    ) -> Vec<Result<Fetched<CheckedRecord>>> {
        let downloads = (first_place..)
            .zip(batch)
            .map(|(place, listed)| self.fetch_record(listed, sample.wants(place)));
        let files = few_at_a_time(Vec::from_iter(downloads)).await;

        let deployment = self.auditor.session.setup.deployment.clone();
        let day = self.listed.day.clone();
        let checked = self
            .auditor
            .machine
            .map(files, move |file| check_record(file, &day, &deployment))
            .await;

        let documents = batch
            .iter()
            .zip(checked)
            .map(|(listed, checked)| self.check_document_of(listed, checked));
        few_at_a_time(Vec::from_iter(documents)).await
    }

    async fn fetch_record(&self, listed: &ListedRecord, is_drawn: bool) -> RecordFile {
        let file = self.auditor.folder.child(&listed.id.public_file());
        RecordFile {
            bytes: self.auditor.downloads.read(&file, json::MAX_BYTES).await,
            listed: listed.clone(),
            is_drawn,
        }
    }

    /// Holds the document that is listed beside a proof to that proof. Anything else passes
    /// through.
    async fn check_document_of(
        &self,
        listed: &ListedRecord,
        checked: Result<Fetched<CheckedRecord>>,
    ) -> Result<Fetched<CheckedRecord>> {
        let has_document = listed.document.is_some() && !listed.id.kind.is_signed();
        let mut record = match checked? {
            Ok(record) if has_document => record,
            other => return Ok(other),
        };
        let (name, limit) = match record.is_of_file {
            true => (listed.id.attachment_file(), MAX_PUBLISHED_FILE_BYTES),
            false => (listed.id.document_file(), json::MAX_BYTES),
        };
        let file = self.auditor.folder.child(&name);
        let Some(bytes) = self.auditor.downloads.read(&file, limit).await? else {
            return Ok(Err((name, Accident::Absent)));
        };
        if record.is_of_file {
            if Digest::of_file(Hash32::sha256(&bytes)) == record.digest {
                return Ok(Ok(record));
            }
            // Nothing in a file's bytes tells an alteration from a cut download or an error page.
            let found = "a file with another hash".to_owned();
            return Ok(Err((name, Accident::Foreign(found))));
        }
        let digest = match Digest::of_document(&bytes) {
            Ok(digest) => digest,
            Err(not_json) => return Ok(Err((name, Accident::Foreign(not_json.to_string())))),
        };
        if digest == record.digest {
            record.check_numbers(&bytes);
            return Ok(Ok(record));
        }
        // Any JSON can be a document, so only the host's habits show that this one is not.
        ensure!(
            self.auditor.session.files.answers_any_name(&file).await,
            Invalid,
            "{name} is not the document that its proof names"
        );
        let found = "what the host gives for any name".to_owned();
        Ok(Err((name, Accident::Foreign(found))))
    }
}

fn check_record(
    file: RecordFile,
    day: &ListedDay,
    deployment: &Deployment,
) -> Result<Fetched<CheckedRecord>> {
    let listed = &file.listed;
    let name = listed.id.public_file();
    let Some(bytes) = file.bytes? else {
        return Ok(Err((name, Accident::Absent)));
    };
    let (leaf, digest) = match listed.check(&bytes, day) {
        Ok(checked) => checked,
        Err(altered) => {
            let accident = Accident::of_record(listed, &bytes).ok_or(altered)?;
            return Ok(Err((name, accident)));
        }
    };
    deployment.require_target_of(&leaf)?;
    let misdescribed = listed.check_description(&leaf).err();
    let mut record = CheckedRecord::new(leaf, digest, file.is_drawn);
    record
        .remarks
        .extend(misdescribed.map(|error| (Issue::IndexInvalid, error.to_string())));
    Ok(Ok(record))
}
