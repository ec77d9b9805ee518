//! From a record to what is signed, and to what the program takes.

use observation_roots::{ObservationFields, StrField};

use super::Record;
use crate::{Digest, Hash32, json};

const UNSIGNED_KEYS: [&str; 3] = ["anchor", "corrections", "signature"];

/// Which strings go to the program whole, and which as hashes. The digest is the same either way.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Encoding {
    /// Whichever takes fewer bytes, which leaves the most room for the proof.
    Smallest,
    /// As vet402's client: `network`, `payTo` and `transaction` whole, for callers that read them,
    /// and other strings hashed past 32 bytes.
    Readable,
}

impl Record {
    /// The Keccak-256 of the RFC 8785 form of everything that is signed.
    pub fn content_hash(&self) -> Hash32 {
        let mut body = self.to_value();
        if let Some(members) = body.as_object_mut() {
            members.retain(|key, _| !UNSIGNED_KEYS.contains(&key.as_str()));
        }
        Hash32(solana_program::keccak::hash(&json::canonical(&body)).to_bytes())
    }

    /// The EIP-712 digest, computed by the program's own code.
    pub fn digest(&self) -> Digest {
        Digest(self.fields(Encoding::Smallest).digest())
    }

    /// The record as an argument of `verify`.
    pub fn fields(&self, encoding: Encoding) -> ObservationFields {
        // A whole string also carries a 4-byte length.
        let (limit, readable_limit) = match encoding {
            Encoding::Smallest => (28, 28),
            Encoding::Readable => (32, usize::MAX),
        };
        let text = |text: &str| field(text, limit);
        let readable = |text: &str| field(text, readable_limit);
        let optional = |value: &Option<String>| text(value.as_deref().unwrap_or_default());
        let (payment, response) = (&self.payment, &self.response);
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
            content_hash: self.content_hash().0,
        }
    }
}

fn field(text: &str, longest_whole: usize) -> StrField {
    let whole = StrField::Raw(text.to_owned());
    if text.len() <= longest_whole {
        whole
    } else {
        StrField::Hashed(whole.word())
    }
}
