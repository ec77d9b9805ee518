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

/// Why a search has found nothing, from the least grave to the most.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
#[cfg_attr(test, derive(ts_rs::TS))]
pub enum Absence {
    /// No public record fits.
    Unlisted,
    /// Its id is in a root, and the index does not list it.
    Withheld,
    /// A file that is listed, and may be it, is missing or damaged.
    Lost,
    /// The host did not answer.
    Unreachable,
    /// A file that may be it is proven wrong.
    Altered,
}

impl Absence {
    /// What that means, as the end of a sentence.
    pub fn meaning(self) -> &'static str {
        match self {
            Self::Unlisted => {
                "no such record was found, which does not show that there was no such purchase"
            }
            Self::Withheld => {
                "no such record was found in public, since the publisher withholds it"
            }
            Self::Lost => {
                "no such record was found, and a file that is listed is missing or damaged"
            }
            Self::Unreachable => "the search could not be made, so try again later",
            Self::Altered => "no such record was found, and some of the folder is proven wrong",
        }
    }
}

/// The records that have a transaction, an id or a digest.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Found {
    /// The worst result of any. It is `Unknown` if there is none.
    pub status: Status,
    /// Why there is none, if there is none.
    pub absence: Option<Absence>,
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
    /// The same for each day that has any records, oldest first.
    pub days: Vec<HistoryDay>,
    /// How many of the purchases are retracted. It is `None` if no retraction was looked for.
    pub retracted: Option<u64>,
    /// The purchases, oldest first. Their payments have not been looked up.
    pub purchases: Vec<Purchase>,
    /// What the search could not see. Failures are withheld, so the counts may flatter a seller.
    #[serde(flatten)]
    pub coverage: Coverage,
}

/// One day of a history.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct HistoryDay {
    /// Which it is.
    pub day: Day,
    /// How many of its purchases have each verdict, apart from those that are retracted.
    pub verdicts: BTreeMap<VerdictCode, u64>,
    /// How many of its records are not public. They could be anybody's.
    pub withheld: u64,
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
