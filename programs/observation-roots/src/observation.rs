//! The signed fields of an x402-observation/v0 record, and their EIP-712 digest.

use std::io::{self, Read, Write};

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
        self.hashed().digest
    }

    pub(crate) fn hashed(&self) -> HashedFields {
        let wire = borsh::to_vec(self).expect("a vector takes any write");
        borsh::from_slice(&wire).expect("both types have one wire form")
    }
}

/// [`ObservationFields`], read and hashed in one pass. Decoding strings only to hash them would
/// cost more than all the hashing.
#[derive(Clone, Copy)]
pub struct HashedFields {
    pub sequence: u64,
    pub verdict: Verdict,
    pub digest: [u8; 32],
}

impl HashedFields {
    #[cfg(all(target_os = "solana", not(feature = "no-entrypoint")))]
    pub(crate) fn hashed(self) -> Self {
        self
    }
}

impl AnchorDeserialize for HashedFields {
    fn deserialize_reader<R: Read>(wire: &mut R) -> io::Result<Self> {
        let mut words = [[0; 32]; 18];
        words[0] = TYPE_HASH;
        read_number(wire, &mut words[1])?; // version
        read_strings(wire, &mut words[2..3])?; // id
        let sequence = read_number(wire, &mut words[3])?;
        let verdict = Verdict::deserialize_reader(wire)?;
        words[4] = verdict.word();
        read_strings(wire, &mut words[5..12])?; // network to transaction
        read_number(wire, &mut words[12])?; // http_status
        read_strings(wire, &mut words[13..16])?; // response_hash to response_hash_encoding
        read_number(wire, &mut words[16])?; // issued_at
        wire.read_exact(&mut words[17])?; // content_hash

        let message = keccak::hash(words.as_flattened());
        let digest = keccak::hashv(&[b"\x19\x01", &DOMAIN_SEPARATOR, message.as_ref()]).to_bytes();
        Ok(Self {
            sequence,
            verdict,
            digest,
        })
    }
}

/// Anchor wants every argument to be writable too, though the program only reads this one.
impl AnchorSerialize for HashedFields {
    fn serialize<W: Write>(&self, _: &mut W) -> io::Result<()> {
        Err(io::ErrorKind::Unsupported.into())
    }
}

fn read_number(wire: &mut impl Read, word: &mut [u8; 32]) -> io::Result<u64> {
    let number = u64::from_le_bytes(read(wire)?);
    word[24..].copy_from_slice(&number.to_be_bytes());
    Ok(number)
}

/// Reads a [`StrField`] for each word.
fn read_strings(wire: &mut impl Read, words: &mut [[u8; 32]]) -> io::Result<()> {
    for word in words {
        match read(wire)? {
            [0] => match u32::from_le_bytes(read(wire)?) {
                0 => *word = const { constant("") },
                length => {
                    let mut text = vec![0; length as usize];
                    wire.read_exact(&mut text)?;
                    *word = keccak::hash(&text).to_bytes();
                }
            },
            [1] => wire.read_exact(word)?,
            _ => return Err(io::ErrorKind::InvalidData.into()),
        }
    }
    Ok(())
}

#[inline(always)]
fn read<const N: usize>(wire: &mut impl Read) -> io::Result<[u8; N]> {
    let mut bytes = [0; N];
    wire.read_exact(&mut bytes).map(|()| bytes)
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
