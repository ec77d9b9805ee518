use std::collections::BTreeMap;

use serde::Serialize;

use crate::{
    deployment::Retraction,
    primitives::{Day, RecordId, Status},
    record::{Payment, VerdictCode},
    verify::Verification,
};

/// What a search could not see. It is why finding nothing proves nothing.
#[derive(Clone, Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Coverage {
    /// How many records of the period are in a root and not public. They could be anybody's.
    pub withheld: u64,
    /// How many public records were not searched, or could not be read.
    pub unsearched: u64,
    /// What went wrong, in words.
    pub problems: Vec<String>,
}

/// The records that have a transaction, an id or a digest.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Found {
    /// The worst result of any. It is `Unknown` if there is none.
    pub status: Status,
    /// Each of them, verified. One EVM transaction may pay for several.
    pub results: Vec<Verification>,
    /// What the search could not see.
    #[serde(flatten)]
    pub coverage: Coverage,
}

/// The public purchases of a seller or a payer.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct History {
    /// Whether every purchase is genuine and anchored, and every public record was searched. It is
    /// `Unknown` if there is none.
    pub status: Status,
    /// The first and the last day of the period that have any records.
    pub period: Option<[Day; 2]>,
    /// How many of the purchases have each verdict, apart from those that are retracted.
    pub verdicts: BTreeMap<VerdictCode, u64>,
    /// How many of the purchases are retracted. It is `None` if no retraction was looked for.
    pub retracted: Option<u64>,
    /// The purchases, oldest first. Their payments have not been looked up.
    pub purchases: Vec<Purchase>,
    /// What the search could not see. Failures are withheld, so the counts may flatter a seller.
    #[serde(flatten)]
    pub coverage: Coverage,
}

/// One line of a history.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Purchase {
    /// The record's name.
    pub id: RecordId,
    /// When the call was made, if the record says.
    pub time: Option<String>,
    /// Whether the record says that the seller delivered.
    pub verdict: VerdictCode,
    /// What was called.
    pub resource_url: String,
    /// What the record says was paid.
    pub payment: Payment,
    /// When and why the publisher took the record back, if it has.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(test, ts(optional))]
    pub retraction: Option<Retraction>,
}
