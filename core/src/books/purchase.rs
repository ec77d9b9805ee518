//! One of the buyer's own purchases, whether it has its record or still waits for one.

use jiff::Timestamp;

use crate::{
    primitives::{Day, Hash32, RecordId},
    record::{Payment, Record, VerdictCode, seller},
};

#[doc(hidden)]
#[derive(Clone)]
pub struct OwnPurchase {
    pub record: Option<RecordId>,
    /// When the call was made, in Unix milliseconds.
    pub sent_at: i64,
    /// Its seller key, or else its host.
    pub seller: String,
    /// What was called, as a record shows it.
    pub url: String,
    /// It is the same for two calls that asked the same, if that can be told.
    pub request: Option<Hash32>,
    pub verdict: VerdictCode,
    pub is_retracted: bool,
    pub payment: Payment,
    pub certainty: Certainty,
}

/// How sure it is that the money has left. The text says why it is not.
#[doc(hidden)]
#[derive(Clone, PartialEq)]
pub enum Certainty {
    Paid,
    /// Its row or its seller names a transaction.
    Claimed(String),
    /// The seller has had the payment, and nobody says that it was collected.
    Sent(String),
    /// The seller has turned the payment down, and could yet collect it.
    Refused(String),
}

impl Certainty {
    pub fn undecided(claims_payment: bool, is_refusal: bool, why: String) -> Self {
        match (claims_payment, is_refusal) {
            (true, _) => Self::Claimed(why),
            (false, false) => Self::Sent(why),
            (false, true) => Self::Refused(why),
        }
    }

    pub(super) fn doubt(&self) -> Option<&str> {
        match self {
            Self::Paid => None,
            Self::Claimed(why) | Self::Sent(why) | Self::Refused(why) => Some(why),
        }
    }
}

impl OwnPurchase {
    /// What the record itself says. Its seller key and its request are private.
    pub fn of(record: &Record) -> Self {
        let day = record.id.day;
        let stated = record
            .request
            .ts
            .as_ref()
            .and_then(|time| time.parse().ok());
        let mut payment = record.payment.clone();
        payment.normalize();
        Self {
            record: Some(record.id),
            // No record is of a purchase after its day, so none can claim to be fresher than it is.
            sent_at: stated
                .map_or(day.start() * 1_000, Timestamp::as_millisecond)
                .min(day.end() * 1_000 - 1),
            seller: seller::host(&record.resource_url).unwrap_or_default(),
            url: record.resource_url.clone(),
            request: None,
            verdict: record.verdict.code,
            is_retracted: false,
            payment,
            certainty: Certainty::Paid,
        }
    }

    /// The `request` of a call, from its URL without the query, and the hashes of its query and its body.
    pub fn request_of(method: Option<&str>, url: &str, [query, body]: [Hash32; 2]) -> Hash32 {
        let method = method.unwrap_or("GET").to_uppercase();
        Hash32::sha256(
            [
                &query.0[..],
                &body.0,
                method.as_bytes(),
                b" ",
                url.as_bytes(),
            ]
            .concat(),
        )
    }

    pub fn time(&self) -> i64 {
        self.sent_at.div_euclid(1_000)
    }

    /// The Unix time of its payment, as far as its record says.
    pub fn paid_at(&self) -> i64 {
        let stated = self
            .payment
            .settled_at
            .as_ref()
            .and_then(|time| time.parse().ok());
        stated.map_or(self.time(), Timestamp::as_second)
    }

    pub fn day(&self) -> Option<Day> {
        Day::containing(Timestamp::from_millisecond(self.sent_at).ok()?)
    }

    /// Whether its seller is to blame that it bought nothing.
    pub(super) fn is_failure(&self) -> bool {
        !self.is_retracted && self.verdict.blames_seller()
    }

    pub(super) fn is_unclear(&self) -> bool {
        !self.is_retracted && self.verdict == VerdictCode::Unclear
    }
}
