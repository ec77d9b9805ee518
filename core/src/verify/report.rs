use serde::{Deserialize, Serialize};

use super::subject::Subject;
use crate::{
    deployment::Retraction,
    disclosure::Disclosed,
    json,
    leaf::Leaf,
    primitives::{Day, Digest, Error, RecordId, Remedy, Result, Status},
    record::{Correction, Payment, VerdictCode},
};

const CHECKS: [CheckName; 11] = {
    use CheckName::*;
    [
        Schema, Key, Signature, Verdict, Merkle, Program, Memo, Payment, Tempo, Seller, Retraction,
    ]
};

/// The checks of one record, in the order in which they run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
#[cfg_attr(test, derive(ts_rs::TS))]
pub enum CheckName {
    /// The record has the fields of its format, and no others.
    Schema,
    /// Its signer is trusted for its day.
    Key,
    /// That signer signed this very content.
    Signature,
    /// Its verdict follows from its findings.
    Verdict,
    /// Its proof leads to the root that it names.
    Merkle,
    /// The program finds it in the day's root.
    Program,
    /// A trusted wallet has stated that root in a memo.
    Memo,
    /// The payer's money reached the payee.
    Payment,
    /// The root's second copy, on the Tempo chain, is the same.
    Tempo,
    /// The record does not call a wrong receipt valid.
    Seller,
    /// The publisher has not retracted it.
    Retraction,
    /// What is shown beside the record is what it has the hashes of. It is there only if something is.
    Disclosure,
}

display_as_serialized!(CheckName);

impl std::str::FromStr for CheckName {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        json::typed(&text.trim().to_lowercase().into())
    }
}

/// How one check came out.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
#[cfg_attr(test, derive(ts_rs::TS))]
pub enum Outcome {
    /// It holds.
    Passed,
    /// It proves the record wrong, or finds it retracted.
    Failed,
    /// It was left out on request, or does not apply. The result stands without it.
    Skipped,
    /// What it looks for is not on chain yet.
    Pending,
    /// It applies, and could not be run.
    Unknown,
}

/// One check of one record.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Check {
    /// Which check it is.
    pub name: CheckName,
    /// How it came out.
    pub outcome: Outcome,
    /// What was found, in words.
    pub detail: String,
    /// What the user can change, if the check could not be run.
    #[serde(skip)]
    pub remedy: Option<Remedy>,
    /// It is false if there is nothing of the kind to check, as with the payment of a document.
    #[serde(skip)]
    pub applies: bool,
    #[serde(skip)]
    pub(super) shows_retraction: bool,
}

/// How a check came out and why, before it has its name. Only an error that proves a fault fails
/// it.
pub(crate) type Conclusion = Result<Concluded>;

pub(crate) struct Concluded {
    pub outcome: Outcome,
    pub detail: String,
    pub remedy: Option<Remedy>,
    pub applies: bool,
    /// Whether the program has refused the record as retracted, which it does only if it is in the root.
    pub shows_retraction: bool,
}

pub(crate) fn passed(detail: impl ToString) -> Conclusion {
    conclude(Outcome::Passed, detail)
}

pub(crate) fn skipped(reason: impl ToString) -> Conclusion {
    conclude(Outcome::Skipped, reason)
}

pub(crate) fn inapplicable(reason: impl ToString) -> Conclusion {
    Ok(Concluded {
        applies: false,
        ..skipped(reason)?
    })
}

pub(crate) fn pending(reason: impl ToString) -> Conclusion {
    conclude(Outcome::Pending, reason)
}

pub(crate) fn failed(cause: impl ToString) -> Conclusion {
    conclude(Outcome::Failed, cause)
}

fn conclude(outcome: Outcome, detail: impl ToString) -> Conclusion {
    Ok(Concluded {
        outcome,
        detail: detail.to_string(),
        remedy: None,
        applies: true,
        shows_retraction: false,
    })
}

impl Check {
    pub(crate) fn new(name: CheckName, conclusion: Conclusion) -> Self {
        let Concluded {
            outcome,
            detail,
            remedy,
            applies,
            shows_retraction,
        } = conclusion.unwrap_or_else(|error| Concluded {
            outcome: match error.status() {
                Status::Invalid | Status::Conflict => Outcome::Failed,
                _ => Outcome::Unknown,
            },
            detail: error.to_string(),
            remedy: error.remedy(),
            applies: true,
            shows_retraction: false,
        });
        Self {
            name,
            outcome,
            detail,
            remedy,
            applies,
            shows_retraction,
        }
    }

    fn status(&self) -> Status {
        match self.outcome {
            Outcome::Passed | Outcome::Skipped => Status::Done,
            Outcome::Failed if self.name == CheckName::Retraction => Status::Retracted,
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
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Claim {
    /// The record's name.
    pub id: RecordId,
    /// Whether it says that the seller delivered.
    pub verdict: Option<VerdictCode>,
    /// What it says was called.
    pub resource_url: Option<String>,
    /// What it says was paid.
    pub payment: Option<Payment>,
    /// The day of the purchase, if it says that this was before the day of its root.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(test, ts(optional))]
    pub late_from: Option<Day>,
    /// The hash that its observer signed, or the hash of the document.
    pub digest: Digest,
    /// Later remarks. Nothing vouches for these, or that there are no others.
    pub corrections: Vec<Correction>,
    /// When it says that its memo landed. This is not signed.
    pub anchored_at: Option<String>,
}

impl Claim {
    pub(crate) fn of(leaf: &Leaf, digest: Digest) -> Self {
        let record = leaf.record();
        Self {
            id: leaf.id(),
            verdict: record.map(|record| record.verdict.code),
            resource_url: record.map(|record| record.resource_url.clone()),
            payment: record.map(|record| record.payment.clone()),
            late_from: record.and_then(|record| record.late_from()),
            digest,
            corrections: record
                .map(|record| record.corrections.clone())
                .unwrap_or_default(),
            anchored_at: leaf.anchor().and_then(|anchor| anchor.anchored_at.clone()),
        }
    }
}

/// Whether a record is genuine. Whether the seller delivered is its claim's `verdict`.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Verification {
    /// The result of all the checks together.
    pub status: Status,
    /// What the record says, unless it is too malformed to say anything.
    pub claim: Option<Claim>,
    /// Every check, whether it was run or not.
    pub checks: Vec<Check>,
    /// Where an explorer shows the memo, the account and the payment.
    pub links: Vec<Link>,
    /// When and why the publisher took the record back, if it has.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(test, ts(optional))]
    pub retraction: Option<Retraction>,
    /// The parts of a disclosure, if they are all this record's.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(test, ts(optional))]
    pub disclosed: Option<Disclosed>,
    /// What was verified, for a page to draw.
    #[doc(hidden)]
    #[serde(skip)]
    pub subject: Option<Subject>,
}

impl Verification {
    /// `reason` says why the checks that are not among `checks` were not run.
    pub(crate) fn new(
        claim: Option<Claim>,
        mut checks: Vec<Check>,
        reason: &str,
        links: Vec<Link>,
    ) -> Self {
        for name in CHECKS {
            if !checks.iter().any(|check| check.name == name) {
                checks.insert(name as usize, Check::new(name, skipped(reason)));
            }
        }
        let mut found = Self {
            status: Status::Consistent,
            claim,
            checks,
            links,
            retraction: None,
            disclosed: None,
            subject: None,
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

    pub(crate) fn malformed(cause: &str) -> Self {
        let failed = Check::new(CheckName::Schema, Err(Error::Invalid(cause.to_owned())));
        Self::new(None, vec![failed], "the record is malformed", Vec::new())
    }

    /// Whether the only fault is in what was shown beside the record.
    #[doc(hidden)]
    pub fn fails_only_in_disclosure(&self) -> bool {
        let failed = self
            .checks
            .iter()
            .filter(|check| check.outcome == Outcome::Failed);
        failed.map(|check| check.name).eq([CheckName::Disclosure])
    }

    pub(crate) fn passed(&self, name: CheckName) -> bool {
        self.checks[name as usize].outcome == Outcome::Passed
    }

    pub(crate) fn fail(&mut self, name: CheckName, cause: String) {
        self.checks[name as usize] = Check::new(name, Err(Error::Invalid(cause)));
        self.status = Status::Invalid;
    }
}

/// A page of an explorer.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Link {
    /// What the page shows, such as `memo`.
    pub label: String,
    /// Its address.
    pub url: String,
}

impl Link {
    pub(crate) fn new(label: &str, url: String) -> Self {
        Self {
            label: label.to_owned(),
            url,
        }
    }
}
