//! The five checks that ask no chain.

use super::{
    report::{Check, CheckName, Conclusion, inapplicable, passed, pending},
    session::Session,
};
use crate::{deployment::Deployment, leaf::Leaf, primitives::Digest};

const UNSIGNED: &str = "a document has no observer";

impl Session<'_> {
    pub(super) async fn offline_checks(
        &self,
        leaf: &Leaf,
        digest: Digest,
        has_document: bool,
    ) -> Vec<Check> {
        vec![
            self.check(CheckName::Schema, async {
                check_schema(leaf, self.deployment)
            })
            .await,
            self.check(CheckName::Key, self.check_key_of(leaf)).await,
            self.check(CheckName::Signature, async {
                check_signature(leaf, digest)
            })
            .await,
            self.check(CheckName::Verdict, async { check_verdict(leaf) })
                .await,
            self.check(CheckName::Merkle, async {
                check_merkle(leaf, digest, has_document)
            })
            .await,
        ]
    }

    async fn check_key_of(&self, leaf: &Leaf) -> Conclusion {
        let Some(record) = leaf.record() else {
            return inapplicable(UNSIGNED);
        };
        let observer = &record.observer;
        let address = observer.address.parse()?;
        passed(
            self.check_key(address, Some(&observer.id), record.id.day)
                .await?,
        )
    }
}

fn check_schema(leaf: &Leaf, deployment: &Deployment) -> Conclusion {
    match leaf {
        Leaf::Observation(record) => {
            record.check_schema()?;
            passed("x402-observation/v0")
        }
        Leaf::Document(proof) => {
            proof.check_schema()?;
            deployment.require_log_of(proof)?;
            passed(format_args!("a proof for log {}", proof.log))
        }
    }
}

fn check_signature(leaf: &Leaf, digest: Digest) -> Conclusion {
    let Some(record) = leaf.record() else {
        return inapplicable(UNSIGNED);
    };
    record.check_signature(digest)?;
    passed(format_args!("over digest {digest}"))
}

fn check_verdict(leaf: &Leaf) -> Conclusion {
    let Some(record) = leaf.record() else {
        return inapplicable(UNSIGNED);
    };
    record.check_verdict()?;
    passed("follows from the record's checks")
}

fn check_merkle(leaf: &Leaf, digest: Digest, has_document: bool) -> Conclusion {
    if let Leaf::Document(proof) = leaf {
        ensure!(
            proof.digest == digest,
            Invalid,
            "the document's digest is {digest}, and the proof is for {}",
            proof.digest
        );
    }
    if leaf.anchor().is_none() {
        return pending("the record is in no root yet");
    }
    let anchor = leaf.check_inclusion(digest)?;
    let caveat = if has_document || leaf.record().is_some() {
        ""
    } else {
        "; of the digest alone, as no document was given"
    };
    passed(format_args!(
        "leaf {} of {} under {}{caveat}",
        anchor.leaf_index, anchor.count, anchor.root
    ))
}
