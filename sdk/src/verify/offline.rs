//! The five checks that ask no chain.

use super::{Check, CheckName, Conclusion, Verifier, passed, pending, skipped};
use crate::{Digest, Record, entry::Entry};

impl Verifier {
    pub(super) fn offline_checks(
        &self,
        entry: &Entry,
        digest: Digest,
        has_document: bool,
    ) -> Vec<Check> {
        let of_record = |name, check: &dyn Fn(&Record) -> Conclusion| {
            self.unless_skipped(name, || {
                entry
                    .record()
                    .map_or_else(|| skipped("a document has no observer"), check)
            })
        };
        vec![
            self.unless_skipped(CheckName::Schema, || match entry {
                Entry::Observation(record) => {
                    record.check_schema().and(passed("x402-observation/v0"))
                }
                Entry::Document(proof) => {
                    proof.check_schema()?;
                    proof.require_log(&self.deployment)?;
                    passed(format_args!("a proof for log {}", proof.log))
                }
            }),
            of_record(CheckName::Key, &|record| {
                let (observer, day) = (&record.observer, record.id.day);
                passed(self.trust.check(
                    &self.deployment,
                    observer.address.parse()?,
                    Some(&observer.id),
                    day,
                )?)
            }),
            of_record(CheckName::Signature, &|record| {
                record
                    .check_signature(digest)
                    .and(passed(format_args!("over digest {digest}")))
            }),
            of_record(CheckName::Verdict, &|record| {
                record
                    .check_verdict()
                    .and(passed("follows from the record's checks"))
            }),
            self.unless_skipped(CheckName::Merkle, || {
                check_merkle(entry, digest, has_document)
            }),
        ]
    }
}

fn check_merkle(entry: &Entry, digest: Digest, has_document: bool) -> Conclusion {
    if let Entry::Document(proof) = entry {
        ensure!(
            proof.digest == digest,
            Invalid,
            "the document's digest is {digest}, and the proof is for {}",
            proof.digest
        );
    }
    if entry.anchor().is_none() {
        return pending("the record is in no root yet");
    }
    let anchor = entry.check_inclusion(digest)?;
    let caveat = if has_document || entry.record().is_some() {
        ""
    } else {
        "; of the digest alone, as no document was given"
    };
    passed(format_args!(
        "leaf {} of {} under {}{caveat}",
        anchor.leaf_index, anchor.count, anchor.root
    ))
}
