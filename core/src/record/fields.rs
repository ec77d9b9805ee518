//! Works out what is signed of a record, and what the program takes.

use alloy_primitives::keccak256;
use observation_roots_interface::{ObservationFields, StrField};

use super::observation::Record;
use crate::{
    json,
    primitives::{Digest, Hash32},
};

const UNSIGNED_KEYS: [&str; 3] = ["anchor", "corrections", "signature"];
/// Most records fit in this, and then need no second buffer.
const USUAL_BYTES: usize = 2_560;

/// Which strings go to the program whole, and which as hashes. The digest is the same either way.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Encoding {
    /// This takes whichever is shorter, which leaves the most room for the proof.
    Smallest,
    /// This sends `network`, `payTo` and `transaction` whole, for callers that read them,
    /// and hashes other strings past 32 bytes, as vet402's client does.
    Readable,
}

impl Record {
    /// The Keccak-256 of the RFC 8785 form of everything that is signed.
    pub fn content_hash(&self) -> Hash32 {
        content_hash_of(str::from_utf8(&self.to_compact()).expect("JSON is UTF-8"))
    }

    /// The record's JSON on one line, with its keys in their usual order.
    pub(crate) fn to_compact(&self) -> Vec<u8> {
        let mut bytes = Vec::with_capacity(USUAL_BYTES);
        serde_json::to_writer(&mut bytes, self).expect("a record is plain JSON");
        bytes
    }

    /// The EIP-712 digest, computed by the program's own code.
    pub fn digest(&self) -> Digest {
        Digest(self.fields(Encoding::Smallest).digest())
    }

    /// The same, for one who has the record's compact text.
    pub(super) fn digest_by_text(&self, compact: &str) -> Digest {
        Digest(
            self.fields_with(Encoding::Smallest, content_hash_of(compact))
                .digest(),
        )
    }

    /// The record as an argument of `verify`.
    pub fn fields(&self, encoding: Encoding) -> ObservationFields {
        self.fields_with(encoding, self.content_hash())
    }

    fn fields_with(&self, encoding: Encoding, content_hash: Hash32) -> ObservationFields {
        // A whole string also carries a 4-byte length.
        let (limit, readable_limit) = match encoding {
            Encoding::Smallest => (28, 28),
            Encoding::Readable => (32, usize::MAX),
        };
        let text = |text: &str| field(text, limit);
        let readable = |text: &str| field(text, readable_limit);
        let optional = |value: &Option<String>| text(value.as_deref().unwrap_or_default());
        let payment = &self.payment;
        let response = &self.response;
        ObservationFields {
            version: self.version,
            id: text(&self.id.to_string()),
            sequence: self.observer.sequence,
            verdict: self.verdict.code.into(),
            network: readable(&payment.network),
            resource_url: text(&self.resource_url),
            payer: text(&payment.payer),
            pay_to: readable(&payment.pay_to),
            asset: text(&payment.asset),
            amount: text(&payment.amount),
            transaction: readable(&payment.transaction),
            http_status: response.status.unwrap_or(0),
            response_hash: optional(&response.response_hash),
            response_hash_alg: optional(&response.response_hash_alg),
            response_hash_encoding: optional(&response.response_hash_encoding),
            issued_at: self.issued_at,
            content_hash: content_hash.0,
        }
    }
}

fn content_hash_of(compact: &str) -> Hash32 {
    let mut canonical = Vec::with_capacity(compact.len());
    write_signed(compact, &UNSIGNED_KEYS, &mut canonical);
    Hash32(keccak256(&canonical).0)
}

/// Our own keys are ASCII, our numbers whole and our arrays flat, so sorting each object's members
/// is all that RFC 8785 still asks of a record's compact text. Artifacts can hold anything.
fn write_signed(object: &str, unsigned: &[&str], out: &mut Vec<u8>) {
    let mut separator = b'{';
    for (key, value) in json::sorted_members(object)
        .into_iter()
        .filter(|(key, _)| !unsigned.contains(key))
    {
        out.extend([separator, b'"']);
        out.extend(key.as_bytes());
        out.extend(b"\":");
        match (key, value) {
            (_, plain) if !plain.starts_with('{') => out.extend(plain.as_bytes()),
            ("offer" | "sellerReceipt", artifact) => out.extend(json::canonical(
                &serde_json::from_str(artifact).expect("we wrote it"),
            )),
            (_, part) => write_signed(part, &[], out),
        }
        separator = b',';
    }
    out.push(b'}');
}

fn field(text: &str, longest_whole: usize) -> StrField {
    match text.len() <= longest_whole {
        true => StrField::Raw(text.to_owned()),
        false => StrField::Hashed(keccak256(text).0),
    }
}
