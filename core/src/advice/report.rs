use serde::Serialize;

use super::offer::Offer;
use crate::{primitives::RecordId, record::VerdictCode};

/// Whether to pay a seller, and why.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Advice {
    /// The answer.
    pub answer: Recommendation,
    /// The seller's host, with its port if that is not the usual one.
    pub seller: String,
    /// The terms that were held to its history.
    pub offer: Offer,
    /// Why, with those that decide first.
    pub reasons: Vec<Reason>,
    /// How many of its paid calls of the last 30 days were delivered.
    pub delivered: u64,
    /// How many failed.
    pub failed: u64,
    /// How many records of those days could not be seen. Any could be a failure of this seller's.
    pub withheld: u64,
    /// How often it delivers, as far as that can be told.
    pub range: Range,
    /// What each publisher has added.
    pub publishers: Vec<Share>,
    /// The newest 20 purchases that count.
    pub records: Vec<Cited>,
}

impl Advice {
    /// The reason that weighs most, in words.
    pub fn summary(&self) -> &str {
        self.reasons.first().map_or("", |reason| &reason.detail)
    }
}

/// What to do about an offer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
#[cfg_attr(test, derive(ts_rs::TS))]
pub enum Recommendation {
    /// The seller delivers, even if all that is withheld is its failures.
    Pay,
    /// The evidence does not decide.
    Unknown,
    /// The seller fails, or this offer is far from all that it has delivered on.
    Avoid,
}

display_as_serialized!(Recommendation);

/// The two ends of what the evidence allows.
#[derive(Clone, Copy, Debug, Serialize)]
#[non_exhaustive]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Range {
    /// The 95% lower bound of its delivery rate, if all that could not be seen is its failures.
    pub low: f64,
    /// The 95% upper bound, if none of that is, and any public record that could not be read is its delivery.
    pub high: f64,
    /// The answer in the first case.
    pub worst: Recommendation,
    /// The answer in the second.
    pub best: Recommendation,
}

/// One thing that the evidence shows.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Reason {
    /// Its kind.
    pub code: ReasonCode,
    /// The same, in a sentence.
    pub detail: String,
    /// The newest few of the purchases that it rests on.
    pub records: Vec<Cited>,
}

/// The kinds of reason.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
#[cfg_attr(test, derive(ts_rs::TS))]
pub enum ReasonCode {
    /// The buyer's own last calls have all failed.
    FailingNow,
    /// It has not delivered on a payment to this wallet.
    PaytoDiffers,
    /// It asks over ten times what it has delivered for.
    PriceJump,
    /// It has not delivered on a payment in this asset.
    AssetUnseen,
    /// It has been paid, and has not delivered.
    PaidNotDelivered,
    /// It has delivered.
    Delivered,
    /// Nobody shows a purchase from it that counts.
    NeverBought,
    /// Its newest delivery is over seven days old.
    Stale,
    /// There are too few purchases or days to tell.
    TooFew,
    /// Some records could not be seen.
    Withheld,
    /// Some of its failures are not known to have been charged for.
    Unconfirmed,
    /// A publisher's records could not even be counted.
    Unread,
    /// Some of the buyer's own paid calls were unclear. That decides nothing.
    Unclear,
}

display_as_serialized!(ReasonCode);

/// One publisher's part in the evidence on a seller.
#[derive(Clone, Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Share {
    /// Its deployment's name, or `you`.
    pub publisher: String,
    /// Whether it is the buyer who asks.
    pub is_own: bool,
    /// How many deliveries it adds.
    pub delivered: u64,
    /// How many failures it adds.
    pub failed: u64,
    /// How many of its purchases are retracted, unclear, or of a payment that has been counted.
    pub not_counted: u64,
    /// How many of its records could not be seen, whatever their seller.
    pub withheld: u64,
    /// What went wrong in reading it.
    pub problems: Vec<String>,
}

/// A purchase that an answer rests on.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Cited {
    /// Whose it is.
    pub publisher: String,
    /// Its record, unless it is one of the buyer's own that has none yet.
    pub id: Option<RecordId>,
    /// When the call was made.
    pub time: String,
    /// What came back.
    pub verdict: VerdictCode,
    /// What was paid, in words.
    pub paid: String,
    /// Its payment. It is empty if none is known.
    pub transaction: String,
}
