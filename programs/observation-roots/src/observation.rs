//! The signed fields of an x402-observation/v0 record, and their EIP-712 digest.

use anchor_lang::prelude::*;

use crate::eip712::{self, constant, uint256};

#[derive(AnchorSerialize, AnchorDeserialize, Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    Delivered,
    Mismatch,
    NotDelivered,
    Unclear,
}

impl Verdict {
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
#[derive(AnchorSerialize, Clone, Debug, PartialEq, Eq)]
pub enum StrField {
    Raw(String),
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
#[derive(AnchorSerialize, Clone, Debug, PartialEq, Eq)]
pub struct ObservationFields {
    pub version: u64,
    pub id: StrField,
    pub sequence: u64,
    pub verdict: Verdict,
    pub network: StrField,
    pub resource_url: StrField,
    pub payer: StrField,
    pub pay_to: StrField,
    pub asset: StrField,
    pub amount: StrField,
    pub transaction: StrField,
    pub http_status: u64,
    pub response_hash: StrField,
    pub response_hash_alg: StrField,
    pub response_hash_encoding: StrField,
    pub issued_at: u64,
    pub content_hash: [u8; 32],
}

impl ObservationFields {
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
