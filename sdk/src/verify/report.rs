use serde::{Deserialize, Serialize};

use super::Link;
use crate::{
    Digest, Error, RecordId, Result, Status, VerdictCode,
    entry::Entry,
    json,
    record::{Correction, Payment},
};

const CHECKS: [CheckName; 9] = {
    use CheckName::*;
    [
        Schema, Key, Signature, Verdict, Merkle, Program, Memo, Payment, Tempo,
    ]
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

/// How a check came out, and why. Only an error that proves a fault fails it.
pub(crate) type Conclusion = Result<(Outcome, String)>;

pub(crate) fn passed(detail: impl ToString) -> Conclusion {
    Ok((Outcome::Passed, detail.to_string()))
}

pub(crate) fn skipped(reason: impl ToString) -> Conclusion {
    Ok((Outcome::Skipped, reason.to_string()))
}

pub(crate) fn pending(reason: impl ToString) -> Conclusion {
    Ok((Outcome::Pending, reason.to_string()))
}

impl Check {
    pub(crate) fn new(name: CheckName, conclusion: Conclusion) -> Self {
        let (outcome, detail) = conclusion.unwrap_or_else(|error| match error {
            Error::Invalid(cause) | Error::Conflict(cause) => (Outcome::Failed, cause),
            other => (Outcome::Unknown, other.to_string()),
        });
        Self {
            name,
            outcome,
            detail,
        }
    }

    fn status(&self) -> Status {
        match self.outcome {
            Outcome::Passed | Outcome::Skipped => Status::Done,
            Outcome::Failed => Status::Invalid,
            Outcome::Pending => Status::Pending,
            Outcome::Unknown => Status::Unknown,
        }
    }
}

/// What a record says, true or not. A document has only an id and a digest.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Claim {
    pub id: RecordId,
    pub verdict: Option<VerdictCode>,
    pub resource_url: Option<String>,
    pub payment: Option<Payment>,
    pub digest: Digest,
    /// Not signed: nothing vouches for these, or that there are no others.
    pub corrections: Vec<Correction>,
    /// Not signed.
    pub anchored_at: Option<String>,
}

impl Claim {
    pub(crate) fn of(entry: &Entry, digest: Digest) -> Self {
        let record = entry.record();
        Self {
            id: entry.id(),
            verdict: record.map(|record| record.verdict.code),
            resource_url: record.map(|record| record.resource_url.clone()),
            payment: record.map(|record| record.payment.clone()),
            digest,
            corrections: record
                .map(|record| record.corrections.clone())
                .unwrap_or_default(),
            anchored_at: entry.anchor().and_then(|anchor| anchor.anchored_at.clone()),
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
    /// Always all nine.
    pub checks: Vec<Check>,
    pub links: Vec<Link>,
}

impl Verification {
    /// `reason` says why the checks after `checks` were not run.
    pub(super) fn new(
        claim: Option<Claim>,
        mut checks: Vec<Check>,
        reason: &str,
        links: Vec<Link>,
    ) -> Self {
        let rest = CHECKS.into_iter().skip(checks.len());
        checks.extend(rest.map(|name| Check::new(name, skipped(reason))));
        let mut found = Self {
            status: Status::Consistent,
            claim,
            checks,
            links,
        };
        if found.passed(CheckName::Program) || found.passed(CheckName::Memo) {
            found.status = Status::Verified;
        }
        found.status = found
            .checks
            .iter()
            .map(Check::status)
            .fold(found.status, Status::max);
        found
    }

    pub(super) fn malformed(cause: &str) -> Self {
        let failed = Check::new(CheckName::Schema, Err(Error::Invalid(cause.to_owned())));
        Self::new(None, vec![failed], "the record is malformed", Vec::new())
    }

    pub(super) fn passed(&self, name: CheckName) -> bool {
        self.checks[name as usize].outcome == Outcome::Passed
    }

    pub(super) fn fail(&mut self, name: CheckName, cause: String) {
        self.checks[name as usize] = Check::new(name, Err(Error::Invalid(cause)));
        self.status = Status::Invalid;
    }
}
