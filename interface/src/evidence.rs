//! A record and its proof, read where they lie in a caller's instruction data.

use solana_program_error::ProgramError;

use crate::{bytes::take, eip712};

/// The arguments `day`, `fields` and `proof` of `verify`, in Borsh, as a client sends them.
///
/// It shows the strings that name a purchase, and copies nothing. None of them can be believed
/// until [`cpi::verify`](crate::cpi::verify) has passed.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Evidence<'a> {
    /// The chain that the payment was made on, as a CAIP-2 id.
    pub network: Text<'a>,
    /// The URL that was paid for.
    pub resource_url: Text<'a>,
    /// The buyer's address.
    pub payer: Text<'a>,
    /// The seller's address.
    pub pay_to: Text<'a>,
    /// The token that was paid.
    pub asset: Text<'a>,
    /// The amount in the asset's smallest unit, in decimal digits.
    pub amount: Text<'a>,
    /// The payment's transaction.
    pub transaction: Text<'a>,
    pub(crate) bytes: &'a [u8],
}

/// A string of a record, which a client may send whole or as its hash.
#[derive(Clone, Copy, Debug)]
pub enum Text<'a> {
    /// The string's bytes.
    Raw(&'a [u8]),
    /// The string's Keccak-256.
    Hashed(&'a [u8; 32]),
}

impl<'a> Evidence<'a> {
    /// Reads as far as the payment's transaction. The program reads the rest.
    pub fn read(bytes: &'a [u8]) -> Result<Self, ProgramError> {
        Self::try_read(bytes).ok_or(ProgramError::InvalidInstructionData)
    }

    fn try_read(bytes: &'a [u8]) -> Option<Self> {
        let mut rest = bytes;
        let _day: &[u8; 4] = take(&mut rest)?;
        let _version: &[u8; 8] = take(&mut rest)?;
        let _id = Text::take(&mut rest)?;
        let _sequence: &[u8; 8] = take(&mut rest)?;
        let _verdict: &[u8; 1] = take(&mut rest)?;
        Some(Self {
            network: Text::take(&mut rest)?,
            resource_url: Text::take(&mut rest)?,
            payer: Text::take(&mut rest)?,
            pay_to: Text::take(&mut rest)?,
            asset: Text::take(&mut rest)?,
            amount: Text::take(&mut rest)?,
            transaction: Text::take(&mut rest)?,
            bytes,
        })
    }
}

impl<'a> Text<'a> {
    /// Whether this stands for `expected`, in either form.
    pub fn is(self, expected: impl AsRef<[u8]>) -> bool {
        match self {
            Self::Raw(text) => text == expected.as_ref(),
            Self::Hashed(hash) => *hash == eip712::string(expected.as_ref()),
        }
    }

    #[inline(always)]
    pub(crate) fn take(rest: &mut &'a [u8]) -> Option<Self> {
        match take(rest)? {
            [0] => {
                let length = u32::from_le_bytes(*take(rest)?);
                let (text, others) = rest.split_at_checked(length as usize)?;
                *rest = others;
                Some(Self::Raw(text))
            }
            [1] => take(rest).map(Self::Hashed),
            _ => None,
        }
    }
}
