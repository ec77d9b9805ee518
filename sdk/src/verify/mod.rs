//! Whether a record is genuine.

mod report;
mod simulate;

pub use self::{report::*, simulate::Simulated};
use crate::{Deployment, Digest, Error, Record, Result, Status};

const CHECKS: [CheckName; 9] = {
    use CheckName::*;
    [
        Schema, Key, Signature, Verdict, Merkle, Program, Memo, Payment, Tempo,
    ]
};

/// Checks a record's bytes against themselves and the deployment's observers. At best the result
/// is [`Status::Consistent`]: only the chain can say that the record's root is the day's.
pub fn verify_offline(bytes: &[u8], deployment: &Deployment) -> Result<Verification> {
    let (claim, mut checks, reason) = match Record::parse(bytes) {
        Ok(record) => {
            let claim = Claim::of(&record);
            let checks = offline_checks(&record, claim.digest, deployment);
            (Some(claim), checks, "offline")
        }
        Err(Error::Invalid(cause)) => {
            let failed = Check::new(CheckName::Schema, Outcome::Failed, cause);
            (None, vec![failed], "the record is malformed")
        }
        Err(unreadable) => return Err(unreadable),
    };
    let rest = CHECKS.into_iter().skip(checks.len());
    checks.extend(rest.map(|name| Check::new(name, Outcome::Skipped, reason)));
    let status = checks
        .iter()
        .map(Check::status)
        .fold(Status::Consistent, Status::max);
    Ok(Verification {
        status,
        claim,
        checks,
    })
}

fn offline_checks(record: &Record, digest: Digest, deployment: &Deployment) -> Vec<Check> {
    let key = record.observer.address.parse().and_then(|address| {
        deployment.require_observer(address, record.id.day)?;
        Ok(format!("{address} is an observer of {}", deployment.name))
    });
    let merkle = match &record.anchor {
        Some(anchor) => {
            let place = format!(
                "leaf {} of {} under {}",
                anchor.leaf_index, anchor.count, anchor.root
            );
            Check::from_result(
                CheckName::Merkle,
                record.check_inclusion(digest).map(|()| place),
            )
        }
        None => Check::new(
            CheckName::Merkle,
            Outcome::Pending,
            "the record is in no root yet",
        ),
    };
    vec![
        Check::from_result(
            CheckName::Schema,
            record.check_schema().map(|()| "x402-observation/v0"),
        ),
        Check::from_result(CheckName::Key, key),
        Check::from_result(
            CheckName::Signature,
            record
                .check_signature(digest)
                .map(|()| format!("over digest {digest}")),
        ),
        Check::from_result(
            CheckName::Verdict,
            record
                .check_verdict()
                .map(|()| "follows from the record's checks"),
        ),
        merkle,
    ]
}
