//! The bytes of `verify`, read and written by hand where the derived code would cost more than all
//! the hashing. They are Borsh all the same, and the IDL describes them.

use alloc::{string::String, vec, vec::Vec};

use borsh::{
    BorshDeserialize, BorshSerialize,
    io::{self, ErrorKind, Read, Write},
};

pub use crate::bytes::take;
use crate::{
    eip712,
    evidence::Text,
    instruction::VerifyResult,
    observation::{ObservationFields, StrField, Verdict},
};

/// No instruction is longer, even by CPI.
const MAX_BYTES: usize = 10_240;
/// Strings up to this long are read on the stack.
const SHORT_STRING: usize = 128;

/// [`ObservationFields`] as the deployed program takes them: read and hashed in one pass.
#[derive(Clone, Copy)]
pub struct HashedFields {
    pub sequence: u64,
    pub verdict: Verdict,
    pub digest: [u8; 32],
}

/// A `Vec` of steps, read with one copy.
pub struct WholeProof(Vec<u8>);

impl From<ObservationFields> for HashedFields {
    fn from(fields: ObservationFields) -> Self {
        Self {
            sequence: fields.sequence,
            verdict: fields.verdict,
            digest: fields.digest(),
        }
    }
}

impl HashedFields {
    /// Splits the fields off, and hashes each string where it lies.
    #[inline(always)]
    pub fn take(rest: &mut &[u8]) -> Option<Self> {
        let mut words = [[0; 32]; 18];
        words[0] = eip712::TYPE_HASH;
        take_number(rest, &mut words[1])?; // version
        take_strings(rest, &mut words[2..3])?; // id
        let sequence = take_number(rest, &mut words[3])?;
        let verdict = Verdict::from_tag(take::<1>(rest)?[0])?;
        words[4] = verdict.word();
        take_strings(rest, &mut words[5..12])?; // network to transaction
        take_number(rest, &mut words[12])?; // http_status
        take_strings(rest, &mut words[13..16])?; // response_hash to response_hash_encoding
        take_number(rest, &mut words[16])?; // issued_at
        words[17] = *take(rest)?; // content_hash
        let digest = eip712::digest(&words);
        Some(Self {
            sequence,
            verdict,
            digest,
        })
    }
}

#[inline(always)]
fn take_number(rest: &mut &[u8], word: &mut [u8; 32]) -> Option<u64> {
    let number = u64::from_le_bytes(*take(rest)?);
    *word = eip712::uint256(number);
    Some(number)
}

#[inline(never)]
fn take_strings(rest: &mut &[u8], words: &mut [[u8; 32]]) -> Option<()> {
    // A copy stays in registers.
    let mut unread = *rest;
    for word in words {
        match Text::take(&mut unread)? {
            Text::Raw(text) => eip712::write_string(text, word),
            Text::Hashed(hash) => *word = *hash,
        }
    }
    *rest = unread;
    Some(())
}

/// Anchor hands its arguments a reader, which cannot lend its bytes.
impl BorshDeserialize for HashedFields {
    #[inline(never)]
    fn deserialize_reader<R: Read>(wire: &mut R) -> io::Result<Self> {
        let mut words = [[0; 32]; 18];
        let room = &mut [0; SHORT_STRING];
        words[0] = eip712::TYPE_HASH;
        read_number(wire, &mut words[1])?; // version
        read_strings(wire, room, &mut words[2..3])?; // id
        let sequence = read_number(wire, &mut words[3])?;
        let verdict = Verdict::deserialize_reader(wire)?;
        words[4] = verdict.word();
        read_strings(wire, room, &mut words[5..12])?; // network to transaction
        read_number(wire, &mut words[12])?; // http_status
        read_strings(wire, room, &mut words[13..16])?; // response_hash to response_hash_encoding
        read_number(wire, &mut words[16])?; // issued_at
        wire.read_exact(&mut words[17])?; // content_hash
        Ok(Self {
            sequence,
            verdict,
            digest: eip712::digest(&words),
        })
    }
}

impl BorshDeserialize for WholeProof {
    #[inline(always)]
    fn deserialize_reader<R: Read>(wire: &mut R) -> io::Result<Self> {
        let steps = read_length(wire, MAX_BYTES / 32)?;
        read_bytes(wire, steps * 32).map(Self)
    }
}

/// Callers read this form, because they want the text.
impl BorshDeserialize for ObservationFields {
    // It gets a frame of its own, because a caller's handler has only 4 KB of stack.
    #[inline(never)]
    fn deserialize_reader<R: Read>(wire: &mut R) -> io::Result<Self> {
        Ok(Self {
            version: u64::from_le_bytes(read(wire)?),
            id: StrField::deserialize_reader(wire)?,
            sequence: u64::from_le_bytes(read(wire)?),
            verdict: Verdict::deserialize_reader(wire)?,
            network: StrField::deserialize_reader(wire)?,
            resource_url: StrField::deserialize_reader(wire)?,
            payer: StrField::deserialize_reader(wire)?,
            pay_to: StrField::deserialize_reader(wire)?,
            asset: StrField::deserialize_reader(wire)?,
            amount: StrField::deserialize_reader(wire)?,
            transaction: StrField::deserialize_reader(wire)?,
            http_status: u64::from_le_bytes(read(wire)?),
            response_hash: StrField::deserialize_reader(wire)?,
            response_hash_alg: StrField::deserialize_reader(wire)?,
            response_hash_encoding: StrField::deserialize_reader(wire)?,
            issued_at: u64::from_le_bytes(read(wire)?),
            content_hash: read(wire)?,
        })
    }
}

impl BorshDeserialize for StrField {
    #[inline(always)]
    fn deserialize_reader<R: Read>(wire: &mut R) -> io::Result<Self> {
        match read(wire)? {
            [0] => read_text(wire).map(Self::Raw),
            [1] => read(wire).map(Self::Hashed),
            _ => Err(ErrorKind::InvalidData.into()),
        }
    }
}

#[cfg(target_os = "solana")]
impl BorshSerialize for VerifyResult {
    fn serialize<W: Write>(&self, out: &mut W) -> io::Result<()> {
        out.write_all(&self.to_bytes())
    }
}

impl VerifyResult {
    #[doc(hidden)]
    #[inline(always)]
    pub fn to_bytes(&self) -> [u8; 45] {
        let mut bytes = [0; 45];
        bytes[..4].copy_from_slice(&self.day.to_le_bytes());
        bytes[4] = self.verdict as u8;
        bytes[5..13].copy_from_slice(&self.sequence.to_le_bytes());
        bytes[13..].copy_from_slice(&self.digest);
        bytes
    }
}

impl core::ops::Deref for WholeProof {
    type Target = [[u8; 32]];

    fn deref(&self) -> &Self::Target {
        self.0.as_chunks().0
    }
}

// Anchor wants every argument to be writable too, though the program only reads these.
impl BorshSerialize for HashedFields {
    fn serialize<W: Write>(&self, _: &mut W) -> io::Result<()> {
        Err(ErrorKind::Other.into())
    }
}

impl BorshSerialize for WholeProof {
    fn serialize<W: Write>(&self, out: &mut W) -> io::Result<()> {
        self[..].serialize(out)
    }
}

#[inline(always)]
fn read_number(wire: &mut impl Read, word: &mut [u8; 32]) -> io::Result<u64> {
    let number = u64::from_le_bytes(read(wire)?);
    *word = eip712::uint256(number);
    Ok(number)
}

/// Reads a [`StrField`] for each word.
#[inline(never)]
fn read_strings(wire: &mut impl Read, room: &mut [u8], words: &mut [[u8; 32]]) -> io::Result<()> {
    for word in words {
        match read(wire)? {
            [0] => match read_length(wire, MAX_BYTES)? {
                0 => *word = eip712::string(b""),
                length @ ..=SHORT_STRING => {
                    wire.read_exact(&mut room[..length])?;
                    *word = eip712::string(&room[..length]);
                }
                length => *word = eip712::string(&read_bytes(wire, length)?),
            },
            [1] => wire.read_exact(word)?,
            _ => return Err(ErrorKind::InvalidData.into()),
        }
    }
    Ok(())
}

#[inline(always)]
fn read_text(wire: &mut impl Read) -> io::Result<String> {
    let bytes = match read_length(wire, MAX_BYTES)? {
        0 => return Ok(String::new()),
        length => read_bytes(wire, length)?,
    };
    // `from_utf8` takes a short string a byte at a time, and this takes eight.
    if bytes.is_ascii() {
        // SAFETY: ASCII is UTF-8.
        return Ok(unsafe { String::from_utf8_unchecked(bytes) });
    }
    String::from_utf8(bytes).map_err(|_| ErrorKind::InvalidData.into())
}

#[inline(always)]
fn read_bytes(wire: &mut impl Read, length: usize) -> io::Result<Vec<u8>> {
    let mut bytes = vec![0; length];
    wire.read_exact(&mut bytes).map(|()| bytes)
}

/// Bounded, so that a false length is an error rather than a failed allocation.
#[inline(always)]
fn read_length(wire: &mut impl Read, most: usize) -> io::Result<usize> {
    match u32::from_le_bytes(read(wire)?) as usize {
        length if length <= most => Ok(length),
        _ => Err(ErrorKind::InvalidData.into()),
    }
}

#[inline(always)]
fn read<const N: usize>(wire: &mut impl Read) -> io::Result<[u8; N]> {
    let mut bytes = [0; N];
    wire.read_exact(&mut bytes).map(|()| bytes)
}
