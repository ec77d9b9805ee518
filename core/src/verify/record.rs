//! All the checks of one record, and the one check across several.

use super::{
    disclosed::check_disclosure,
    report::{Check, CheckName, Claim, Outcome, Verification, failed, inapplicable},
    session::Session,
    subject::Subject,
};
use crate::{
    primitives::{Digest, RecordId, Result, Status},
    record::{Record, claims::Claims},
};

impl Session<'_> {
    pub(crate) async fn verify(&self, subject: Subject) -> Result<Verification> {
        let leaf = match &subject.leaf {
            Ok(leaf) => leaf,
            Err(cause) => return Ok(Verification::malformed(cause)),
        };
        let claim = Claim::of(leaf, subject.digest(leaf));
        let mut checks = self
            .offline_checks(leaf, claim.digest, subject.document.is_some())
            .await;
        if !self.options.offline {
            self.require_cluster().await?;
            checks.extend(self.anchor_checks(leaf, claim.digest).await);
            checks.push(
                self.check(CheckName::Payment, self.check_payment(leaf))
                    .await,
            );
            let tempo = self.check_tempo_of(leaf, subject.origin.as_ref());
            checks.push(self.check(CheckName::Tempo, tempo).await);
        } else if let Some(Err(misnamed)) = leaf.record().map(Record::check_asset) {
            checks.push(
                self.check(CheckName::Payment, async { Err(misnamed) })
                    .await,
            );
        }
        if self.options.offline && self.deployment.tempo_sender.is_none() {
            checks.push(Check::new(CheckName::Tempo, inapplicable("offline")));
        }
        checks.push(
            self.check(CheckName::Seller, self.check_seller(&subject, leaf))
                .await,
        );
        let (stands, retraction) = self
            .check_retraction(leaf, claim.digest, subject.origin.as_ref())
            .await;
        let is_refused = checks.iter().any(|check| check.shows_retraction);
        let is_disowned = checks.iter().any(|check| match check.name {
            CheckName::Key => matches!(check.outcome, Outcome::Failed | Outcome::Unknown),
            CheckName::Signature | CheckName::Merkle | CheckName::Program => {
                check.outcome == Outcome::Failed
            }
            _ => false,
        });
        checks.push(if is_refused && retraction.is_none() {
            Check::new(
                CheckName::Retraction,
                failed("the program refuses it as retracted"),
            )
        } else if is_disowned && stands.outcome == Outcome::Passed {
            Check::new(
                CheckName::Retraction,
                inapplicable("nothing shows that the publisher ever stood by this copy"),
            )
        } else {
            stands
        });
        let mut links = self.links_of(leaf);
        links.extend(
            retraction
                .as_ref()
                .and_then(|found| self.retraction_link(found)),
        );
        let mut disclosed = None;
        if subject.disclosed.is_some() || subject.body.is_some() {
            let check = self
                .check(CheckName::Disclosure, async {
                    check_disclosure(&subject, leaf)
                })
                .await;
            disclosed = subject
                .disclosed
                .clone()
                .filter(|_| check.outcome == Outcome::Passed);
            checks.push(check);
        }
        Ok(Verification {
            retraction,
            disclosed,
            subject: Some(subject),
            ..Verification::new(Some(claim), checks, "offline", links)
        })
    }

    /// Verifies each, and fails a record whose payment an earlier one claims. Each result is handed over
    /// before the next subject is taken, so that neither need be kept.
    pub(crate) async fn verify_each(
        &self,
        subjects: impl IntoIterator<Item = Result<Subject>>,
        mut take: impl FnMut(Result<Verification>),
    ) {
        let mut claimed = Claims::default();
        for subject in subjects {
            let mut result = match subject {
                Ok(subject) => self.verify(subject).await,
                Err(unread) => Err(unread),
            };
            if let Ok(found) = &mut result
                && self.runs(CheckName::Payment)
            {
                claim_payment(found, &mut claimed);
            }
            take(result);
        }
    }

    pub(crate) async fn verify_all(
        &self,
        subjects: Vec<Result<Subject>>,
    ) -> Vec<Result<Verification>> {
        let mut results = Vec::new();
        self.verify_each(subjects, |result| results.push(result))
            .await;
        results
    }
}

fn claim_payment(found: &mut Verification, claimed: &mut Claims<(RecordId, Digest)>) {
    // A forgery must not discredit the record that it copies.
    let is_signed = found.passed(CheckName::Key) && found.passed(CheckName::Signature);
    // Nor must a record that has been taken back.
    let stands = is_signed && found.status != Status::Retracted;
    if let Some(claim) = found.claim.as_ref().filter(|_| stands)
        && let Some(payment) = &claim.payment
        && let Some((first, its_digest)) = claimed.claim(payment.id(), (claim.id, claim.digest))
        && its_digest != claim.digest
    {
        found.fail(
            CheckName::Payment,
            format!("{first} claims the same payment"),
        );
    }
}
