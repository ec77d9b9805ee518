//! A day's published records: checked offline on every core, then a sample on chain.

use std::collections::BTreeSet;

use rayon::prelude::*;

use super::{
    Issue,
    day::{DayAudit, Sound},
};
use crate::{
    CheckName, Digest, Outcome, RecordId, Result, VerdictCode, entry::Entry, index::ListedRecord,
    json,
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
                match self
                    .findings
                    .check_file(Issue::RecordAltered, listed.id, result)
                {
                    Some(Ok(held)) => self.accept(listed.id, held, place, &mut sample),
                    Some(Err(file)) => self.findings.add(
                        Issue::RecordMissing,
                        listed.id,
                        format_args!("{file} is listed and is not there"),
                    ),
                    None => {}
                }
            }
        }
        self.check_keys(sample);
    }

    /// At random, so that a publisher cannot know which records will be looked at.
    pub fn draw_sample(&self, published: usize) -> Sample {
        let size = if self.has_matching_account() {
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
            payments: self.auditor.asks(CheckName::Payment),
            key_ids: BTreeSet::new(),
        }
    }

    /// The record, or else the file that is not there.
    fn read_record(&self, listed: &ListedRecord, is_wanted: bool) -> Result<Result<Held, String>> {
        let read = |file: &str| {
            self.auditor
                .folder
                .child(file)
                .read(json::MAX_BYTES, self.auditor.verifier.options.deadline)
        };
        let (file, document) = (listed.id.public_file(), listed.id.document_file());
        let Some(bytes) = read(&file)? else {
            return Ok(Err(file));
        };
        let (entry, digest) = listed.check(&bytes, self.listed.day)?;
        self.auditor.verifier.deployment.require_target_of(&entry)?;
        if listed.document.is_some() {
            let Some(bytes) = read(&document)? else {
                return Ok(Err(document));
            };
            ensure!(
                Digest::of_document(&bytes)? == digest,
                Invalid,
                "{document} is not the document that its proof names"
            );
        }
        Ok(Ok(Held::new(entry, digest, is_wanted)))
    }

    pub fn accept(&mut self, id: RecordId, held: Held, place: usize, sample: &mut Sample) {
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
