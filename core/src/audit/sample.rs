//! What is kept of a record that holds, and which records the chains are asked about.

use std::collections::BTreeSet;

use super::{auditor::DayAudit, day_result::SoundRecord, report::Issue};
use crate::{
    json,
    leaf::Leaf,
    primitives::{Digest, RecordId},
    public::Key,
    record::VerdictCode,
    verify::{CheckName, Claim, Outcome},
};

/// A multiple of every usual number of records in a simulation, so that few are left over.
const MAX_WAITING: usize = 120;

/// What the rest of the audit needs of a record that holds.
pub(super) struct CheckedRecord {
    pub digest: Digest,
    pub is_of_file: bool,
    keys: Vec<Key>,
    verdict: Option<VerdictCode>,
    payment: [u8; 16],
    observer_id: Option<String>,
    /// It is kept only if a chain or a follower is to be asked about it.
    pub leaf: Option<Leaf>,
    /// What is amiss beside the record itself.
    pub remarks: Vec<(Issue, String)>,
}

impl CheckedRecord {
    pub fn new(leaf: Leaf, digest: Digest, is_wanted: bool) -> Self {
        let record = leaf.record();
        let own_faults = record.into_iter().flat_map(|record| {
            [
                (Issue::ReceiptInvalid, record.check_receipt_claim()),
                (Issue::PaymentInvalid, record.check_asset()),
            ]
        });
        let remarks = own_faults
            .filter_map(|(issue, checked)| Some((issue, checked.err()?.to_string())))
            .collect();
        Self {
            digest,
            is_of_file: leaf.file_sha256().is_some(),
            keys: Key::all_of(&leaf, digest),
            verdict: record.map(|record| record.verdict.code),
            payment: record.map(|record| record.payment.id()).unwrap_or_default(),
            observer_id: record.map(|record| record.observer.id.clone()),
            leaf: is_wanted.then_some(leaf),
            remarks,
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
    /// `None` stands for all of them.
    simulated: Option<BTreeSet<usize>>,
    payments: bool,
    is_followed: bool,
    retracted: BTreeSet<Digest>,
    /// The records that have been drawn, and that the program has yet to be asked about.
    waiting: Vec<(Leaf, Digest)>,
    key_ids: BTreeSet<Option<String>>,
}

impl Sample {
    fn simulates(&self, place: usize) -> bool {
        self.simulated
            .as_ref()
            .is_none_or(|places| places.contains(&place))
    }

    pub fn wants(&self, place: usize) -> bool {
        self.payments || self.is_followed || self.simulates(place)
    }
}

impl DayAudit<'_> {
    /// Draws at random, so that a publisher cannot know which records will be looked at.
    pub fn draw_sample(&self, published: usize) -> Sample {
        let may_simulate = self.asks_chains && self.has_matching_account();
        let size = if may_simulate {
            self.auditor.options.simulate
        } else {
            0
        };
        let draw = || {
            self.auditor
                .machine
                .rng()
                .choose_multiple(0..published, size)
        };
        Sample {
            simulated: (size < published).then(|| BTreeSet::from_iter(draw())),
            payments: self.asks_chains && self.auditor.asks(CheckName::Payment),
            is_followed: self.auditor.wants_record.is_some(),
            retracted: self
                .auditor
                .retractions_on(self.summary.day)
                .map(|retraction| retraction.digest)
                .collect(),
            waiting: Vec::new(),
            key_ids: BTreeSet::new(),
        }
    }

    /// Counts a record that holds by itself, and asks the chains about it if it was drawn.
    pub async fn accept(
        &mut self,
        id: RecordId,
        record: CheckedRecord,
        place: usize,
        sample: &mut Sample,
    ) {
        let is_retracted = sample.retracted.contains(&record.digest);
        for (issue, detail) in &record.remarks {
            let is_withdrawn =
                is_retracted && matches!(issue, Issue::ReceiptInvalid | Issue::PaymentInvalid);
            let issue = if is_withdrawn {
                Issue::RetractedFault
            } else {
                *issue
            };
            self.findings.add(issue, id, detail);
        }
        let is_in_list = |position: &u32| {
            self.digests
                .as_ref()
                .is_none_or(|(digests, _)| digests[*position as usize] == record.digest)
        };
        let Some(position) = self.summary.position(id).filter(is_in_list) else {
            return self.findings.add(
                Issue::RecordAltered,
                id,
                "it is not the record at its position in the day's root",
            );
        };
        self.result.sound.push(SoundRecord {
            position,
            payment: record.payment,
        });
        self.keys.add(position, &record.keys);
        if is_retracted {
            self.result.retracted += 1;
        } else if let Some(verdict) = record.verdict {
            *self.result.verdicts.entry(verdict).or_default() += 1;
        }
        sample.key_ids.insert(record.observer_id);
        let Some(leaf) = record.leaf else {
            return;
        };
        if self.auditor.wants_record.is_some_and(|wants| wants(&leaf)) {
            self.result
                .wanted
                .push((position, Claim::of(&leaf, record.digest)));
        }
        // Boxing keeps this function's future small for the many records that are not drawn.
        if sample.payments && leaf.record().is_some() {
            Box::pin(self.check_payment(&leaf, is_retracted)).await;
        }
        if sample.simulates(place) {
            sample.waiting.push((leaf, record.digest));
        }
        if sample.waiting.len() == MAX_WAITING {
            Box::pin(self.ask_program(std::mem::take(&mut sample.waiting))).await;
        }
    }

    /// Asks the program about the rest of the sample, and checks that the day's observer is trusted
    /// under each key id that its records give.
    pub async fn finish_sample(&mut self, mut sample: Sample) {
        self.ask_program(sample.waiting).await;
        let session = self.auditor.session;
        let day = self.summary.day;
        let Some(observer) = self
            .summary
            .observer
            .filter(|_| session.runs(CheckName::Key))
        else {
            return;
        };
        if sample.key_ids.is_empty() {
            sample.key_ids.insert(None);
        }
        for id in sample.key_ids {
            let trusted = session.check_key(observer, id.as_deref(), day).await;
            self.findings.check(Issue::KeyInvalid, day, trusted);
        }
    }

    async fn check_payment(&mut self, leaf: &Leaf, is_retracted: bool) {
        // A misnamed asset is among the record's remarks already.
        if leaf
            .record()
            .is_some_and(|record| record.check_asset().is_err())
        {
            return;
        }
        let paid = self.auditor.session.check_payment(leaf).await;
        if let (Err(fault), true) = (&paid, is_retracted) {
            return self.findings.add(Issue::RetractedFault, leaf.id(), fault);
        }
        let Some(paid) = self.findings.check(Issue::PaymentInvalid, leaf.id(), paid) else {
            return;
        };
        match paid.outcome {
            Outcome::Skipped => self
                .findings
                .add(Issue::PaymentNotChecked, leaf.id(), paid.detail),
            Outcome::Pending => self.findings.add(Issue::NotFinal, leaf.id(), paid.detail),
            _ => {}
        }
    }
}
