use serde::{Deserialize, Serialize};

use crate::{
    Digest, Error, Record, RecordId, Result, Status, VerdictCode, json,
    record::{Correction, Payment},
};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum CheckName {
    Schema,
    Key,
    Signature,
    Verdict,
    Merkle,
    Program,
    Memo,
    Payment,
    Tempo,
}

display_as_serialized!(CheckName);

impl std::str::FromStr for CheckName {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        json::typed(&text.trim().to_lowercase().into())
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Outcome {
    Passed,
    Failed,
    /// Left out on request, or it does not apply. The result stands without it.
    Skipped,
    /// What it looks for is not on chain yet.
    Pending,
    /// It applies, and could not be run.
    Unknown,
}

#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Check {
    pub name: CheckName,
    pub outcome: Outcome,
    pub detail: String,
}

impl Check {
    pub(crate) fn new(name: CheckName, outcome: Outcome, detail: impl ToString) -> Self {
        let detail = detail.to_string();
        Self {
            name,
            outcome,
            detail,
        }
    }

    /// Only proof of a fault fails a check. Any other error leaves it unknown.
    pub(crate) fn from_result(name: CheckName, result: Result<impl ToString>) -> Self {
        match result {
            Ok(detail) => Self::new(name, Outcome::Passed, detail),
            Err(error @ (Error::Invalid(_) | Error::Conflict(_))) => {
                Self::new(name, Outcome::Failed, error)
            }
            Err(error) => Self::new(name, Outcome::Unknown, error),
        }
    }

    pub(crate) fn status(&self) -> Status {
        match self.outcome {
            Outcome::Passed | Outcome::Skipped => Status::Done,
            Outcome::Failed => Status::Invalid,
            Outcome::Pending => Status::Pending,
            Outcome::Unknown => Status::Unknown,
        }
    }
}

/// What a record says, true or not.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Claim {
    pub id: RecordId,
    pub verdict: VerdictCode,
    pub resource_url: String,
    pub payment: Payment,
    pub digest: Digest,
    /// Not signed: nothing vouches for these, or that there are no others.
    pub corrections: Vec<Correction>,
    /// Not signed.
    pub anchored_at: Option<String>,
}

impl Claim {
    pub(crate) fn of(record: &Record) -> Self {
        Self {
            id: record.id,
            verdict: record.verdict.code,
            resource_url: record.resource_url.clone(),
            payment: record.payment.clone(),
            digest: record.digest(),
            corrections: record.corrections.clone(),
            anchored_at: record
                .anchor
                .as_ref()
                .and_then(|anchor| anchor.anchored_at.clone()),
        }
    }
}

/// Whether a record is genuine. Whether the seller delivered is its claim's `verdict`.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Verification {
    pub status: Status,
    /// `None` if the record is too malformed to say anything.
    pub claim: Option<Claim>,
    pub checks: Vec<Check>,
}
