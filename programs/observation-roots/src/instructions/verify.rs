use anchor_lang::prelude::*;
use observation_roots_interface::wire::HashedFields;

use crate::{marks::require_unmarked, merkle, DayRoot, VerifyResult};

#[derive(Accounts)]
pub struct Verify<'info> {
    /// Its seeds are `root` and the day. Only `post_root` creates a `DayRoot`, so its owner,
    /// discriminator and stored day identify it without the cost of deriving that address.
    pub day_root: Account<'info, DayRoot>,
}

impl Verify<'_> {
    pub(crate) fn handle(
        &self,
        day: u32,
        fields: HashedFields,
        proof: &[[u8; 32]],
    ) -> Result<VerifyResult> {
        let record = self.day_root.verify(day, fields, proof)?;
        require_unmarked(self.day_root.as_ref(), DayRoot::SIZE, &record.digest)?;
        Ok(record)
    }
}

impl DayRoot {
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
