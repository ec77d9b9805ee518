use anchor_lang::prelude::*;

use crate::{merkle, wire::HashedFields, DayRoot, Verdict};

/// The return data of `verify` and `verify_in_log`.
#[derive(AnchorDeserialize, Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(not(target_os = "solana"), derive(AnchorSerialize))]
pub struct VerifyResult {
    pub day: u32,
    pub verdict: Verdict,
    pub sequence: u64,
    pub digest: [u8; 32],
}

#[derive(Accounts)]
pub struct Verify<'info> {
    /// At the seeds `root` and the day. Only `post_root` creates a `DayRoot`, so its owner,
    /// discriminator and stored day identify it without the cost of deriving that address.
    pub day_root: Account<'info, DayRoot>,
}

impl DayRoot {
    #[inline(always)]
    pub(crate) fn verify(
        &self,
        day: u32,
        fields: HashedFields,
        proof: &[[u8; 32]],
    ) -> Result<VerifyResult> {
        let HashedFields {
            sequence,
            verdict,
            digest,
        } = fields;
        self.prove(day, sequence, merkle::leaf(&digest), proof)?;
        Ok(VerifyResult {
            day,
            verdict,
            sequence,
            digest,
        })
    }
}
