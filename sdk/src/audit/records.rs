//! A day's published records: checked offline on every core, then a sample on chain.

use std::collections::BTreeSet;

use rayon::prelude::*;

use super::{
    Issue,
    day::{DayAudit, Sound},
    files::Fetched,
};
use crate::{
    CheckName, Digest, Outcome, RecordId, Result, VerdictCode, entry::Entry, index::ListedRecord,
    json, mishap::Mishap,
};

/// How many records are in memory at once.
const BATCH: usize = 2_048;

/// What the rest of the audit needs of a record that holds.
pub(super) struct Held {
    digest: Digest,
    verdict: Option<VerdictCode>,
    payment: [u8; 16],
    observer_id: Option<String>,
    /// Kept only if a chain is to be asked about it.
    entry: Option<Entry>,
    /// What is amiss beside the record itself.
    pub remarks: Vec<(Issue, String)>,
}

impl Held {
    pub fn new(entry: Entry, digest: Digest, is_wanted: bool) -> Self {
        let record = entry.record();
        Self {
            digest,
            verdict: record.map(|record| record.verdict.code),
            payment: record.map(|record| record.payment.id()).unwrap_or_default(),
            observer_id: record.map(|record| record.observer.id.clone()),
            entry: is_wanted.then_some(entry),
            remarks: Vec::new(),
        }
    }

    /// A document with a number that its digest rounds may not be the one that was anchored.
    pub fn check_numbers(&mut self, document: &[u8]) {
        let exact = json::text(document, json::MAX_BYTES)
            .and_then(|text| json::require_exact_numbers(&text));
        if let Err(error) = exact {
            self.remarks.push((Issue::Unchecked, error.to_string()));
        }
    }
}

/// Which records the chains are asked about, by their place among the published ones.
pub(super) struct Sample {
    /// `None` is all of them.
    simulated: Option<BTreeSet<usize>>,
    payments: bool,
    key_ids: BTreeSet<Option<String>>,
}

impl Sample {
    fn simulates(&self, place: usize) -> bool {
        self.simulated
            .as_ref()
            .is_none_or(|places| places.contains(&place))
    }

    pub fn wants(&self, place: usize) -> bool {
        self.payments || self.simulates(place)
    }
}

impl DayAudit<'_> {
    pub fn check_records(&mut self) {
        let records: Vec<_> = self.listed.records.values().copied().enumerate().collect();
        let mut sample = self.draw_sample(records.len());
        for batch in records.chunks(BATCH) {
            let read = |&(place, listed): &(usize, &ListedRecord)| {
                self.read_record(listed, sample.wants(place))
            };
            let results: Vec<_> = batch.par_iter().map(read).collect();
            for (&(place, listed), result) in batch.iter().zip(results) {
                if let Some(held) = self.take(listed.id, result) {
                    self.accept(listed.id, held, place, &mut sample);
                }
            }
        }
        self.check_keys(sample);
    }

    /// At random, so that a publisher cannot know which records will be looked at.
    pub fn draw_sample(&self, published: usize) -> Sample {
        let size = if self.asks_chains && self.has_matching_account() {
            self.auditor.options.simulate
        } else {
            0
        };
        Sample {
            simulated: (size < published).then(|| {
                fastrand::choose_multiple(0..published, size)
                    .into_iter()
                    .collect()
            }),
            payments: self.asks_chains && self.auditor.asks(CheckName::Payment),
            key_ids: BTreeSet::new(),
        }
    }

    fn read_record(&self, listed: &ListedRecord, is_wanted: bool) -> Result<Fetched<Held>> {
        let name = listed.id.public_file();
        let Some(bytes) = self
            .auditor
            .files
            .read(&self.auditor.folder.child(&name), json::MAX_BYTES)?
        else {
            return Ok(Err((name, Mishap::Absent)));
        };
        let (entry, digest) = match listed.check(&bytes, self.listed.day) {
            Ok(checked) => checked,
            Err(altered) => {
                return Mishap::of_record(listed, &bytes)
                    .map(|mishap| Err((name, mishap)))
                    .ok_or(altered);
            }
        };
        self.auditor.verifier.deployment.require_target_of(&entry)?;
        let misdescribed = listed.check_description(&entry).err();
        let has_document = listed.document.is_some() && entry.record().is_none();
        let mut held = Held::new(entry, digest, is_wanted);
        held.remarks
            .extend(misdescribed.map(|error| (Issue::IndexInvalid, error.to_string())));
        if has_document {
            match self.read_document(listed.id, digest)? {
                Ok(document) => held.check_numbers(&document),
                Err(befallen) => return Ok(Err(befallen)),
            }
        }
        Ok(Ok(held))
    }

    fn read_document(&self, id: RecordId, digest: Digest) -> Result<Fetched<Vec<u8>>> {
        let name = id.document_file();
        let file = self.auditor.folder.child(&name);
        let Some(bytes) = self.auditor.files.read(&file, json::MAX_BYTES)? else {
            return Ok(Err((name, Mishap::Absent)));
        };
        let foreign = match Digest::of_document(&bytes) {
            Ok(found) if found == digest => return Ok(Ok(bytes)),
            // Any JSON can be a document, so only the host's habits show that this one is not.
            Ok(_) if file.host_answers_any_name(self.auditor.verifier.options.deadline) => {
                "what the host gives for any name".to_owned()
            }
            Ok(_) => fail!(Invalid, "{name} is not the document that its proof names"),
            Err(not_json) => not_json.to_string(),
        };
        Ok(Err((name, Mishap::Foreign(foreign))))
    }

    pub fn accept(&mut self, id: RecordId, held: Held, place: usize, sample: &mut Sample) {
        for (issue, detail) in &held.remarks {
            self.findings.add(*issue, id, detail);
        }
        let is_in_list = |position: &u32| {
            self.digests
                .as_ref()
                .is_none_or(|(digests, _)| digests[*position as usize] == held.digest)
        };
        let Some(position) = self.summary.position(id).filter(is_in_list) else {
            return self.findings.add(
                Issue::RecordAltered,
                id,
                "it is not the record at its position in the day's root",
            );
        };
        self.checked.sound.push(Sound {
            position,
            payment: held.payment,
        });
        if let Some(verdict) = held.verdict {
            *self.checked.verdicts.entry(verdict).or_default() += 1;
        }
        sample.key_ids.insert(held.observer_id);
        let (Some(entry), verifier) = (held.entry, self.auditor.verifier) else {
            return;
        };
        if sample.simulates(place) {
            let answer = verifier.agreed_outcome(|node| node.check_program(&entry, held.digest));
            match self.findings.check(Issue::RecordAltered, id, answer) {
                Some((Outcome::Passed, _)) => self.checked.simulated += 1,
                Some((_, reason)) => self.findings.add(Issue::Unchecked, id, reason),
                None => {}
            }
        }
        if sample.payments && entry.record().is_some() {
            let paid = verifier.check_payment(&entry);
            match self.findings.check(Issue::PaymentInvalid, id, paid) {
                Some((Outcome::Skipped, why)) => {
                    self.findings.add(Issue::PaymentNotChecked, id, why)
                }
                Some((Outcome::Pending, why)) => self.findings.add(Issue::NotFinal, id, why),
                _ => {}
            }
        }
    }

    pub fn check_keys(&mut self, mut sample: Sample) {
        let (summary, verifier) = (self.listed.day.summary(), self.auditor.verifier);
        let Some(observer) = summary.observer.filter(|_| verifier.runs(CheckName::Key)) else {
            return;
        };
        if sample.key_ids.is_empty() {
            sample.key_ids.insert(None);
        }
        for id in sample.key_ids {
            let trusted =
                verifier
                    .trust
                    .check(&verifier.deployment, observer, id.as_deref(), summary.day);
            self.findings.check(Issue::KeyInvalid, summary.day, trusted);
        }
    }
}
