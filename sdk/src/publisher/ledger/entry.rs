//! One row of the input, with what is known of it.

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;
use observation_roots_core::{
    call::SECONDS_TO_END,
    deployment::Deployment,
    ensure,
    host::Reporter,
    primitives::{Day, Hash32, Result},
    reconcile::{PaymentOutcome, Settlement},
    record::{RECORD_TYPE, Record, claims::PaymentId},
};

use super::report::EntryState::{self, *};
use crate::publisher::{
    input::{Content, Input, Place, RawRow, RowKey},
    secrets::OwnKeys,
    sign::{BadRow, Call, Observation, document_identity, parse_row},
    store::Rules,
};

pub(super) struct Entry {
    pub key: RowKey,
    /// The day in whose input it is.
    pub filed: Day,
    pub place: Place,
    /// How many rows of its file come before it.
    pub index: usize,
    pub subject: Subject,
    /// The day whose root has it, or is about to.
    pub root: Option<Day>,
    pub outcome: Option<PaymentOutcome>,
    pub is_at_its_word: bool,
    /// Why it can have no record as it is.
    pub refusal: Option<BadRow>,
    /// The same while another row claims its payment.
    pub rivalry: Option<BadRow>,
    /// Why the payment that its chain shows may not be the buyer's, or may have gone to the wrong call.
    pub suspicion: Option<String>,
    /// What it waits for, apart from its payment.
    pub doubt: Option<String>,
    /// Whether another answer to the same payment counts instead.
    pub is_superseded: bool,
    /// Whether an earlier run has found that, which may have seen more days than this one.
    pub was_superseded: bool,
    pub is_offline: bool,
}

pub(super) enum Subject {
    /// The hash is the same for each row that may be a sending of the same payment.
    Call(Box<Call>, Hash32),
    /// A record that was signed elsewhere, for the day of its file.
    Signed(PaymentId),
    Document(PaymentId),
    Unreadable,
}

/// Reads each row of a day's input as far as the ledger needs it. Of two equal rows it takes one,
/// unless they are in one file and name no transaction: each of those may have been paid.
pub(super) fn read_entries(
    input: &Input,
    filed: Day,
    deployment: &Deployment,
    keys: &OwnKeys,
) -> Result<Vec<Entry>> {
    let subject_of = |raw: &RawRow| match &raw.content {
        Content::Json(row) if deployment.kind.is_signed() => read_row(row, filed),
        _ => document_identity(raw, input, filed, deployment, keys).map(Subject::Document),
    };
    let mut seen = BTreeSet::new();
    let mut repeats = BTreeMap::<_, u8>::new();
    let mut entries = Vec::new();
    input.scan(
        &Reporter::default(),
        |raw| (input.key_of(raw), subject_of(raw)),
        |raw, (key, subject)| {
            let mut key = key?;
            let (subject, refusal) = match subject {
                Ok(subject) => (subject, None),
                Err(error) => (
                    Subject::Unreadable,
                    Some(BadRow::of(error, None, input.is_from_recorder(raw.place))?),
                ),
            };
            if let Subject::Call(call, _) = &subject
                && !call.claims_payment
                && !call.answer.is_recorded
            {
                let count = repeats.entry((raw.place.file, key)).or_default();
                key = key.repeated(*count);
                *count = count.saturating_add(1);
            }
            entries.extend(seen.insert(key).then_some(Entry {
                key,
                filed,
                place: raw.place,
                index: raw.index,
                subject,
                root: None,
                outcome: None,
                is_at_its_word: false,
                refusal,
                rivalry: None,
                suspicion: None,
                doubt: None,
                is_superseded: false,
                was_superseded: false,
                is_offline: false,
            }));
            Ok(())
        },
    )?;
    Ok(entries)
}

fn read_row(row: &[u8], filed: Day) -> Result<Subject> {
    let value = parse_row(row)?;
    if value["type"] == RECORD_TYPE {
        return Ok(Subject::Signed(Record::from_value(&value)?.payment.id()));
    }
    let (observation, _) = Observation::read(&value, Rules::default())?;
    let time = observation.time;
    let call = observation.into_call()?;
    // A process may write a row just after midnight to the file that it has open.
    ensure!(
        Some(call.purchase.day) <= filed.offset(1),
        Input,
        "time: {time} is not in the UTC day {filed}"
    );
    let purchase = &call.purchase;
    let sending = purchase
        .payload
        .identity()
        .unwrap_or_else(|| match call.claims_payment {
            true => Hash32::sha256([&purchase.payment.id()[..], call.url.as_bytes()].concat()),
            false => Hash32::sha256(row),
        });
    Ok(Subject::Call(Box::new(call), sending))
}

impl Entry {
    pub fn call(&self) -> Option<&Call> {
        match &self.subject {
            Subject::Call(call, _) => Some(call),
            _ => None,
        }
    }

    /// The day of its purchase.
    pub fn day(&self) -> Day {
        self.call().map_or(self.filed, |call| call.purchase.day)
    }

    /// The first day whose root may take it. A seller may collect days after a purchase.
    pub fn first_root(&self) -> Day {
        let collected_at = self.paid().and_then(|settlement| settlement.collected_at);
        let collected =
            collected_at.and_then(|time| Day::containing(Timestamp::from_second(time).ok()?));
        collected.unwrap_or(self.day()).max(self.day())
    }

    pub fn paid(&self) -> Option<&Settlement> {
        match &self.outcome {
            Some(PaymentOutcome::Paid(settlement)) => Some(settlement),
            _ => None,
        }
    }

    /// Whether its chain has shown a payment that fits, be it this purchase's or another's.
    pub fn has_seen_payment(&self) -> bool {
        matches!(
            self.outcome,
            Some(PaymentOutcome::Paid(_) | PaymentOutcome::Taken(_))
        )
    }

    /// Its payment, if a chain has shown that to be other than the row says.
    pub fn correction(&self) -> Option<&Settlement> {
        let call = self.call()?;
        let stated = &call.purchase.payment;
        let is_as_stated = |paid: &Settlement| {
            call.claims_payment && *paid == Settlement::new(&stated.transaction, &stated.amount)
        };
        self.paid().filter(|paid| !is_as_stated(paid))
    }

    /// What its record claims, or would claim.
    pub fn identity(&self) -> Option<PaymentId> {
        match (&self.subject, &self.outcome) {
            (
                Subject::Call(call, _),
                Some(PaymentOutcome::Paid(paid) | PaymentOutcome::Taken(paid)),
            ) => Some(call.purchase.claim_on(paid)),
            (Subject::Call(call, _), _) => call.claims_payment.then(|| call.purchase.payment.id()),
            (Subject::Signed(identity) | Subject::Document(identity), _) => Some(*identity),
            (Subject::Unreadable, _) => None,
        }
    }

    pub fn fault(&self) -> Option<&BadRow> {
        self.refusal.as_ref().or(self.rivalry.as_ref())
    }

    /// Whether it still competes for a payment and a root.
    pub fn is_pending(&self) -> bool {
        self.root.is_none() && self.refusal.is_none() && !self.is_superseded
    }

    /// Whether its chain should be asked about it, at the Unix time `now`.
    pub fn is_open(&self, now: i64) -> bool {
        let may_change = |call: &Call| {
            self.outcome
                .as_ref()
                .is_none_or(|outcome| call.purchase.may_change(outcome, now))
        };
        self.is_pending() && self.call().is_some_and(may_change)
    }

    /// Says what keeps it out of a root, where `now` is the Unix time.
    pub fn obstacle(&self, now: i64) -> Option<(EntryState, String)> {
        if let Some(fault) = self.fault() {
            return Some((Unrecordable, fault.reason.clone()));
        }
        if let Some(doubt) = &self.doubt {
            return Some((Waiting, doubt.clone()));
        }
        let call = self.call()?;
        let answer = &call.answer;
        let may_change = answer.is_recorded && (answer.unended.is_some() || !answer.is_delivery);
        if may_change && now < answer.sent_at / 1_000 + SECONDS_TO_END {
            return Some((Waiting, "its call may yet end, or be sent again".to_owned()));
        }
        if let Some(suspicion) = &self.suspicion {
            return Some((Unrecordable, suspicion.clone()));
        }
        let (state, reason) = match (&self.outcome, &call.seems_off_chain) {
            (Some(PaymentOutcome::Paid(_)), _) => return None,
            (_, Some(off_chain)) => return Some((Unrecordable, off_chain.to_string())),
            (None, _) if self.is_at_its_word => return None,
            (None, _) => (Waiting, "its chain has not been asked yet"),
            (Some(PaymentOutcome::Undecided { reason, .. }), _) => (Waiting, &**reason),
            (Some(PaymentOutcome::Unpaid { reason, .. }), _) => (Unpaid, &**reason),
            (Some(PaymentOutcome::Untied(reason)), _) => (Unrecordable, &**reason),
            (Some(PaymentOutcome::Taken(_)), _) if call.purchase.payload.identity().is_some() => (
                Unrecordable,
                "its payment, or an equal one in the same transaction, has a record already; if that is wrong now, retract it",
            ),
            (Some(PaymentOutcome::Taken(_)), _) => (
                Unpaid,
                "the payment that it names is another purchase's, and the chain shows no other",
            ),
        };
        Some((state, reason.to_owned()))
    }
}
