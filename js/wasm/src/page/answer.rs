//! Sorts a verification into the answers that a visitor must be able to tell apart.

use observation_roots_core::{
    primitives::{Remedy, Status},
    verify::{Check, CheckName, Outcome, Subject, Verification},
};
use serde::Serialize;

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Answer {
    /// Every check that applies holds.
    Genuine,
    /// It is signed, and the day's account holds it. Its memo or its payment could not be confirmed.
    GenuineInPart,
    /// A proof is anchored, and no document was compared with it.
    ProofAlone,
    /// It holds together, and no chain was asked.
    Consistent,
    Pending,
    /// It is not what was signed or anchored.
    Altered,
    /// It is intact, and something that it claims is disproved.
    Invalid,
    /// Its publisher has taken it back.
    Retracted,
    /// What is shown beside the record does not belong to it.
    WrongParts,
    UncheckedParts,
    UnknownSigner,
    /// It belongs to another cluster or log than the one that is trusted.
    OtherPublisher,
    Unchecked,
}

impl Answer {
    pub fn of(found: &Verification) -> Self {
        use CheckName::*;
        let any = |names: &[CheckName], outcome| {
            let is_it = |check: &Check| names.contains(&check.name) && check.outcome == outcome;
            found.checks.iter().any(is_it)
        };
        let is_foreign = |check: &Check| {
            matches!(
                check.remedy,
                Some(Remedy::CheckDeployment | Remedy::CheckKind)
            )
        };
        let holds_by_itself = [Outcome::Unknown, Outcome::Pending]
            .into_iter()
            .all(|open| !any(&[Schema, Key, Signature, Verdict, Merkle], open));
        // A record that may have been retracted is not to be called genuine.
        let is_anchored = holds_by_itself
            && any(&[Program], Outcome::Passed)
            && !any(&[Retraction], Outcome::Unknown);
        let lacks_document = found.subject.as_ref().is_some_and(Subject::lacks_document);

        match found.status {
            Status::Invalid if any(&[Schema, Signature, Merkle], Outcome::Failed) => Self::Altered,
            Status::Invalid if any(&[Verdict, Payment, Seller], Outcome::Failed) => Self::Invalid,
            _ if found.retraction.is_some() => Self::Retracted,
            Status::Invalid if found.fails_only_in_disclosure() => Self::WrongParts,
            // Another publisher's record is not in this one's roots, and is no forgery for that.
            _ if any(&[Key], Outcome::Unknown) => Self::UnknownSigner,
            Status::Invalid => Self::Invalid,
            _ if found.checks.iter().any(is_foreign) => Self::OtherPublisher,
            status if lacks_document && (is_anchored || status == Status::Verified) => {
                Self::ProofAlone
            }
            Status::Verified => Self::Genuine,
            Status::Consistent => Self::Consistent,
            // Something that was given to be compared with the record could not be.
            _ if any(&[Disclosure], Outcome::Unknown) => Self::UncheckedParts,
            _ if is_anchored => Self::GenuineInPart,
            Status::Pending => Self::Pending,
            _ => Self::Unchecked,
        }
    }
}
