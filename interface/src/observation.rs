//! The signed fields of an x402-observation/v0 record, and their EIP-712 digest.

use alloc::string::String;

use crate::{
    eip712::{self, constant, uint256},
    serialize::{Deserialize, Serialize},
};

/// What came back for a payment.
#[derive(Serialize, Deserialize, Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    /// The seller answered as it had declared.
    Delivered,
    /// The seller answered, but not as it had declared.
    Mismatch,
    /// No usable answer came.
    NotDelivered,
    /// The request itself may have been at fault.
    Unclear,
}

impl Verdict {
    /// The verdict that Borsh writes as this byte.
    #[inline(always)]
    pub(crate) fn from_tag(tag: u8) -> Option<Self> {
        let all = [
            Self::Delivered,
            Self::Mismatch,
            Self::NotDelivered,
            Self::Unclear,
        ];
        all.get(usize::from(tag)).copied()
    }

    #[inline(always)]
    pub(crate) fn word(self) -> [u8; 32] {
        match self {
            Self::Delivered => const { constant("DELIVERED") },
            Self::Mismatch => const { constant("MISMATCH") },
            Self::NotDelivered => const { constant("NOT_DELIVERED") },
            Self::Unclear => const { constant("UNCLEAR") },
        }
    }
}

/// A string, or its Keccak-256 where that saves room. Both give the same digest.
#[derive(Serialize, Clone, Debug, PartialEq, Eq)]
pub enum StrField {
    /// The string itself.
    Raw(String),
    /// The string's Keccak-256.
    Hashed([u8; 32]),
}

impl StrField {
    /// The string's EIP-712 encoding.
    pub fn word(&self) -> [u8; 32] {
        match self {
            Self::Raw(text) => eip712::string(text.as_bytes()),
            Self::Hashed(hash) => *hash,
        }
    }

    /// Whether this stands for `expected`, in either form.
    pub fn is(&self, expected: &str) -> bool {
        match self {
            Self::Raw(text) => text == expected,
            Self::Hashed(hash) => *hash == eip712::string(expected.as_bytes()),
        }
    }
}

/// What the observer signs. `content_hash` covers the rest of the record.
#[derive(Serialize, Clone, Debug, PartialEq, Eq)]
pub struct ObservationFields {
    /// The version of the record's format.
    pub version: u64,
    /// The record's id.
    pub id: StrField,
    /// The record's number in its observer's sequence.
    pub sequence: u64,
    /// What came back.
    pub verdict: Verdict,
    /// The chain that the payment was made on, as a CAIP-2 id.
    pub network: StrField,
    /// The URL that was paid for, without its query.
    pub resource_url: StrField,
    /// The buyer's address.
    pub payer: StrField,
    /// The seller's address.
    pub pay_to: StrField,
    /// The token that was paid.
    pub asset: StrField,
    /// The amount in the asset's smallest unit, in decimal digits.
    pub amount: StrField,
    /// The payment's transaction.
    pub transaction: StrField,
    /// The answer's status, or 0 if none came.
    pub http_status: u64,
    /// The hash of the answer's body, or empty.
    pub response_hash: StrField,
    /// The name of that hash, or empty.
    pub response_hash_alg: StrField,
    /// The form in which the body was hashed, or empty.
    pub response_hash_encoding: StrField,
    /// The Unix time at which the record was signed.
    pub issued_at: u64,
    /// The hash of all that is signed in the record.
    pub content_hash: [u8; 32],
}

impl ObservationFields {
    /// The hash that the observer signs, and that names the record.
    pub fn digest(&self) -> [u8; 32] {
        eip712::digest(&[
            eip712::TYPE_HASH,
            uint256(self.version),
            self.id.word(),
            uint256(self.sequence),
            self.verdict.word(),
            self.network.word(),
            self.resource_url.word(),
            self.payer.word(),
            self.pay_to.word(),
            self.asset.word(),
            self.amount.word(),
            self.transaction.word(),
            uint256(self.http_status),
            self.response_hash.word(),
            self.response_hash_alg.word(),
            self.response_hash_encoding.word(),
            uint256(self.issued_at),
            self.content_hash,
        ])
    }
}
