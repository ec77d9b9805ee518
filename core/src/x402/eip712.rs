//! The EIP-712 digests of offers and receipts.

use alloy_primitives::{U256, keccak256};
use serde_json::Value;

use crate::primitives::Digest;

const DOMAIN_TYPE: &str = "EIP712Domain(string name,string version,uint256 chainId)";

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Kind {
    Offer,
    Receipt,
}

impl Kind {
    fn domain(self) -> &'static str {
        match self {
            Self::Offer => "x402 offer",
            Self::Receipt => "x402 receipt",
        }
    }

    /// The type's name, and the type and the name of each field. The last field may be left out.
    pub fn fields(self) -> (&'static str, &'static [(&'static str, &'static str)]) {
        match self {
            Self::Offer => (
                "Offer",
                &[
                    ("uint256", "version"),
                    ("string", "resourceUrl"),
                    ("string", "scheme"),
                    ("string", "network"),
                    ("string", "asset"),
                    ("string", "payTo"),
                    ("string", "amount"),
                    ("uint256", "validUntil"),
                ],
            ),
            Self::Receipt => (
                "Receipt",
                &[
                    ("uint256", "version"),
                    ("string", "network"),
                    ("string", "resourceUrl"),
                    ("string", "payer"),
                    ("uint256", "issuedAt"),
                    ("string", "transaction"),
                ],
            ),
        }
    }

    /// It is `None` if the payload lacks a field of this kind, or has one of the wrong type.
    pub fn digest(self, payload: &Value) -> Option<Digest> {
        let (name, fields) = self.fields();
        let members = Vec::from_iter(fields.iter().map(|(kind, field)| format!("{kind} {field}")));
        let mut words = vec![hash(format!("{name}({})", members.join(",")))];
        for (place, &(kind, field)) in fields.iter().enumerate() {
            let is_left_out = payload[field].is_null() && place == fields.len() - 1;
            words.push(match kind {
                "string" => hash(payload[field].as_str().or(is_left_out.then_some(""))?),
                _ => word(whole_number(&payload[field]).or(is_left_out.then_some(0))?),
            });
        }
        // The chain id is 1 on every network.
        let domain = hash([hash(DOMAIN_TYPE), hash(self.domain()), hash("1"), word(1)].concat());
        Some(Digest(hash(
            [&[0x19, 0x01], &domain[..], &hash(words.concat())].concat(),
        )))
    }
}

/// Some libraries write a `uint256` as a string.
pub(super) fn whole_number(value: &Value) -> Option<u64> {
    value.as_u64().or_else(|| value.as_str()?.parse().ok())
}

fn hash(bytes: impl AsRef<[u8]>) -> [u8; 32] {
    keccak256(bytes).0
}

fn word(number: u64) -> [u8; 32] {
    U256::from(number).to_be_bytes()
}
