use anchor_lang::prelude::*;
use observation_roots_interface::wire::HashedFields;

use crate::{marks::require_unmarked, merkle, DocumentResult, LogDay, LogKind, VerifyResult};

#[derive(Accounts)]
pub struct VerifyInLog<'info> {
    /// Its seeds are `day`, the log and the day. Only `post_log_root` creates a `LogDay`, so the
    /// log and the day that it stores identify it.
    pub log_day: Account<'info, LogDay>,
}

impl VerifyInLog<'_> {
    pub(crate) fn observation(
        &self,
        log: &Pubkey,
        day: u32,
        fields: HashedFields,
        proof: &[[u8; 32]],
    ) -> Result<VerifyResult> {
        let record = self
            .log_day
            .root_in(log, LogKind::Observations)?
            .verify(day, fields, proof)?;
        require_unmarked(self.log_day.as_ref(), LogDay::SIZE, &record.digest)?;
        Ok(record)
    }

    pub(crate) fn document(
        &self,
        log: &Pubkey,
        claim: DocumentResult,
        proof: &[[u8; 32]],
    ) -> Result<DocumentResult> {
        let leaf = merkle::document_leaf(claim.sequence, &claim.digest);
        self.log_day.root_in(log, LogKind::Documents)?.prove(
            claim.day,
            claim.sequence,
            leaf,
            proof,
        )?;
        require_unmarked(self.log_day.as_ref(), LogDay::SIZE, &claim.digest)?;
        Ok(claim)
    }
}
