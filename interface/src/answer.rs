//! Reads the program's return data without Borsh, whose errors allocate.
//!
//! Under an allocator that only panics, as Pinocchio's `no_allocator!` is, LLVM can remove such an
//! error path altogether. A short answer then passes for a whole one.

use crate::{
    bytes::take,
    instruction::{DocumentResult, VerifyResult},
    observation::Verdict,
};

/// What the program returns to a caller.
pub trait Answer: Sized {
    /// Reads the Borsh form, which must be whole and have nothing after it.
    fn read(data: &[u8]) -> Option<Self>;
}

impl Answer for VerifyResult {
    fn read(mut data: &[u8]) -> Option<Self> {
        let day = u32::from_le_bytes(*take(&mut data)?);
        let [verdict] = *take(&mut data)?;
        Some(Self {
            day,
            verdict: Verdict::from_tag(verdict)?,
            sequence: u64::from_le_bytes(*take(&mut data)?),
            digest: *data.as_array()?,
        })
    }
}

impl Answer for DocumentResult {
    fn read(mut data: &[u8]) -> Option<Self> {
        Some(Self {
            day: u32::from_le_bytes(*take(&mut data)?),
            sequence: u64::from_le_bytes(*take(&mut data)?),
            digest: *data.as_array()?,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_answer_reads_as_borsh_reads_it() {
        let mut data: [u8; 50] = core::array::from_fn(|position| position as u8);
        for verdict in 0..=u8::MAX {
            data[4] = verdict;
            for length in 0..=data.len() {
                let data = &data[..length];
                assert_eq!(VerifyResult::read(data), borsh::from_slice(data).ok());
                assert_eq!(DocumentResult::read(data), borsh::from_slice(data).ok());
            }
        }
    }
}
