//! The signed fields of an x402-observation/v0 record, and their EIP-712 digest.

use anchor_lang::prelude::*;
use keccak_const::Keccak256;
use solana_program::keccak;

const DOMAIN_SEPARATOR: [u8; 32] = Keccak256::new()
    .update(&constant(
        "EIP712Domain(string name,string version,uint256 chainId)",
    ))
    .update(&constant("x402 observation"))
    .update(&constant("1"))
    .update(&uint256(1))
    .finalize();

const TYPE_HASH: [u8; 32] = constant(
    "Observation(uint256 version,string id,uint256 sequence,string verdict,string network,\
     string resourceUrl,string payer,string payTo,string asset,string amount,string transaction,\
     uint256 httpStatus,string responseHash,string responseHashAlg,string responseHashEncoding,\
     uint256 issuedAt,bytes32 contentHash)",
);

#[derive(AnchorSerialize, AnchorDeserialize, Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    Delivered,
    Mismatch,
    NotDelivered,
    Unclear,
}

impl Verdict {
    fn word(self) -> [u8; 32] {
        match self {
            Self::Delivered => const { constant("DELIVERED") },
            Self::Mismatch => const { constant("MISMATCH") },
            Self::NotDelivered => const { constant("NOT_DELIVERED") },
            Self::Unclear => const { constant("UNCLEAR") },
        }
    }
}

/// A string, or its Keccak-256 where that saves room. Both give the same digest.
#[derive(AnchorSerialize, AnchorDeserialize, Clone, Debug, PartialEq, Eq)]
pub enum StrField {
    Raw(String),
    Hashed([u8; 32]),
}

impl StrField {
    /// The string's EIP-712 encoding.
    pub fn word(&self) -> [u8; 32] {
        match self {
            Self::Raw(text) => keccak::hash(text.as_bytes()).to_bytes(),
            Self::Hashed(hash) => *hash,
        }
    }

    /// Whether this stands for `expected`, in either form.
    pub fn is(&self, expected: &str) -> bool {
        match self {
            Self::Raw(text) => text == expected,
            Self::Hashed(hash) => *hash == keccak::hash(expected.as_bytes()).to_bytes(),
        }
    }
}

/// What the observer signs. `content_hash` covers the rest of the record.
#[derive(AnchorSerialize, AnchorDeserialize, Clone, Debug, PartialEq, Eq)]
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
        let words = [
            TYPE_HASH,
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
        ];
        let message = keccak::hash(words.as_flattened());
        keccak::hashv(&[b"\x19\x01", &DOMAIN_SEPARATOR, message.as_ref()]).to_bytes()
    }
}

/// For use at compile time: at run time the syscall is far cheaper.
const fn constant(text: &str) -> [u8; 32] {
    Keccak256::new().update(text.as_bytes()).finalize()
}

const fn uint256(value: u64) -> [u8; 32] {
    let mut word = [0; 32];
    word.split_at_mut(24)
        .1
        .copy_from_slice(&value.to_be_bytes());
    word
}
