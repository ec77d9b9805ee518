use anchor_lang::prelude::*;

use crate::{merkle, DayRoot, ObservationFields, RootsError, Verdict};

/// The return data of `verify`.
#[derive(AnchorSerialize, AnchorDeserialize, Clone, Copy, Debug, PartialEq, Eq)]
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

impl Verify<'_> {
    pub(crate) fn handle(
        &self,
        day: u32,
        fields: &ObservationFields,
        proof: &[[u8; 32]],
    ) -> Result<VerifyResult> {
        let root = &self.day_root;
        // The number that a check of the seeds would give.
        require!(root.day == day, ErrorCode::ConstraintSeeds);
        require!(
            proof.len() <= merkle::MAX_PROOF_LEN,
            RootsError::ProofTooLong
        );
        require!(
            (root.seq_start..=root.seq_end).contains(&fields.sequence),
            RootsError::SequenceOutsideRoot
        );
        require!(
            proof.len() == merkle::proof_len(fields.sequence - root.seq_start, root.count.into()),
            RootsError::ProofLengthMismatch
        );
        let digest = fields.digest();
        require!(
            merkle::climb(merkle::leaf(&digest), proof) == root.root,
            RootsError::NotInRoot
        );
        Ok(VerifyResult {
            day,
            verdict: fields.verdict,
            sequence: fields.sequence,
            digest,
        })
    }
}
