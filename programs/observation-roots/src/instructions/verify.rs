use anchor_lang::prelude::*;
use observation_roots_interface::wire::HashedFields;

use crate::{merkle, DayRoot, VerifyResult};

#[derive(Accounts)]
pub struct Verify<'info> {
    /// Its seeds are `root` and the day. Only `post_root` creates a `DayRoot`, so its owner,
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
