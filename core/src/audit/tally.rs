//! What is checked of a day's records once each holds by itself: its place in the root, its key, its receipt
//! and its asset and, for those that are drawn, the program's answer and the payment.

use std::collections::BTreeSet;

use super::{
    auditor::Auditor,
    day_result::{DayResult, SoundRecord},
    findings::Findings,
    report::Issue,
};
use crate::{
    deployment::VerifyCall,
    json,
    leaf::Leaf,
    primitives::{Digest, RecordId, Summary},
    public::{DayKeys, Key},
    record::VerdictCode,
    verify::{CheckName, Claim, Outcome, anchored::check_program},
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

/// What is known of one day's records so far.
pub(super) struct Tally<'a> {
    auditor: &'a Auditor<'a>,
    summary: Summary,
    /// The day's digests, if it has a list and the list makes the root.
    digests: Option<&'a [Digest]>,
    pub findings: &'a mut Findings,
    result: DayResult,
    /// What the look-up files should say of the records.
    keys: DayKeys,
    /// The places among the published records that the program is asked about. `None` stands for all.
    simulated: Option<BTreeSet<usize>>,
    asks_about_payments: bool,
    retracted: BTreeSet<Digest>,
    /// The records that have been drawn, and that the program has yet to be asked about.
    waiting: Vec<(Leaf, Digest)>,
    key_ids: BTreeSet<Option<String>>,
}

impl<'a> Tally<'a> {
    /// Draws from `published` records at random, so that a publisher cannot know which will be looked at.
    pub fn new(
        auditor: &'a Auditor<'a>,
        summary: Summary,
        digests: Option<&'a [Digest]>,
        published: usize,
        asks_chains: bool,
        findings: &'a mut Findings,
    ) -> Self {
        let may_simulate = asks_chains && auditor.has_account_of(&summary);
        let size = if may_simulate {
            auditor.options.simulate
        } else {
            0
        };
        let draw = || auditor.machine.rng().choose_multiple(0..published, size);
        let asks_about_payments = asks_chains && auditor.asks(CheckName::Payment);
        Self {
            auditor,
            summary,
            digests,
            findings,
            result: DayResult {
                payments_confirmed: asks_about_payments.then_some(0),
                ..DayResult::default()
            },
            keys: DayKeys::default(),
            simulated: (size < published).then(|| BTreeSet::from_iter(draw())),
            asks_about_payments,
            retracted: auditor
                .retractions_on(summary.day)
                .map(|retraction| retraction.digest)
                .collect(),
            waiting: Vec::new(),
            key_ids: BTreeSet::new(),
        }
    }

    /// How many records have been found to hold.
    pub fn sound(&self) -> usize {
        self.result.sound.len()
    }

    fn simulates(&self, place: usize) -> bool {
        self.simulated
            .as_ref()
            .is_none_or(|places| places.contains(&place))
    }

    /// Whether the whole record at this place is needed, and not only its digest.
    pub fn wants(&self, place: usize) -> bool {
        self.asks_about_payments || self.auditor.wants_record.is_some() || self.simulates(place)
    }

    /// Counts a record that holds by itself, and asks the chains about it if it was drawn.
    pub async fn accept(&mut self, id: RecordId, record: CheckedRecord, place: usize) {
        let is_retracted = self.retracted.contains(&record.digest);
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
                .is_none_or(|digests| digests[*position as usize] == record.digest)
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
        self.key_ids.insert(record.observer_id);
        let Some(leaf) = record.leaf else {
            return;
        };
        if self.auditor.wants_record.is_some_and(|wants| wants(&leaf)) {
            self.result
                .wanted
                .push((position, Claim::of(&leaf, record.digest)));
        }
        // Boxing keeps this function's future small for the many records that are not drawn.
        if self.asks_about_payments && leaf.record().is_some() {
            Box::pin(self.check_payment(&leaf, is_retracted)).await;
        }
        if self.simulates(place) {
            self.waiting.push((leaf, record.digest));
        }
        if self.waiting.len() == MAX_WAITING {
            Box::pin(self.ask_program()).await;
        }
    }

    /// Asks the program about the rest of the sample, and checks that the day's observer is trusted
    /// under each key id that its records give.
    pub async fn finish(mut self) -> (DayResult, DayKeys) {
        self.ask_program().await;
        let session = self.auditor.session;
        let day = self.summary.day;
        if let Some(observer) = self
            .summary
            .observer
            .filter(|_| session.runs(CheckName::Key))
        {
            if self.key_ids.is_empty() {
                self.key_ids.insert(None);
            }
            for id in self.key_ids {
                let trusted = session.check_key(observer, id.as_deref(), day).await;
                self.findings.check(Issue::KeyInvalid, day, trusted);
            }
        }
        (self.result, self.keys)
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
            Outcome::Passed => *self.result.payments_confirmed.get_or_insert(0) += 1,
            _ => {}
        }
    }

    /// A record that fails in company is asked about alone, which names it and gives the cause.
    async fn ask_program(&mut self) {
        let drawn = std::mem::take(&mut self.waiting);
        let deployment = self.auditor.session.deployment;
        let calls = Vec::from_iter(
            drawn
                .iter()
                .map_while(|(leaf, digest)| deployment.verify_call(leaf, *digest)),
        );
        let mut done = 0;
        while let Some((leaf, digest)) = drawn.get(done) {
            let confirmed = self
                .confirm_together(calls.get(done..).unwrap_or_default())
                .await;
            if confirmed == 0 {
                self.ask_alone(leaf, *digest).await;
            }
            self.result.simulated += confirmed as u32;
            done += confirmed.max(1);
        }
    }

    /// How many of the first `calls` every node confirms.
    async fn confirm_together(&self, calls: &[VerifyCall]) -> usize {
        let nodes = &self.auditor.session.nodes;
        let slot = self
            .auditor
            .account(self.summary.day)
            .map_or(0, |posted| posted.slot);
        let mut confirmed = calls.len();
        for node in nodes {
            if !node.takes_version_1().await {
                return 0;
            }
        }
        for node in nodes {
            confirmed = node
                .confirm_together(&calls[..confirmed], slot)
                .await
                .unwrap_or(0);
        }
        confirmed
    }

    async fn ask_alone(&mut self, leaf: &Leaf, digest: Digest) {
        let session = self.auditor.session;
        let answer = session
            .conclude_on_all(|node| check_program(node, leaf, digest))
            .await;
        match self.findings.check(Issue::RecordAltered, leaf.id(), answer) {
            Some(answer) if answer.outcome == Outcome::Passed => self.result.simulated += 1,
            Some(answer) => self
                .findings
                .add(Issue::Unchecked, leaf.id(), answer.detail),
            None => {}
        }
    }
}
