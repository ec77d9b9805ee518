use anchor_lang::prelude::*;

use crate::Bond;

/// Followed by the bond, its `ends_at` as a little-endian `i64`, and the record's digest.
pub const CLAIM_SEED: &[u8] = b"claim";

/// The last claim needs time to be collected once its wait is over.
const SECONDS_TO_COLLECT: i64 = 7 * 86_400;

/// What a guarded bond asks of a claim, beyond its terms.
#[derive(AnchorSerialize, AnchorDeserialize, InitSpace, Clone, Debug)]
pub struct Guard {
    /// How long after its filing a claim is paid.
    pub wait_seconds: u32,
    /// The key that must have signed each record, if the posting key's word is not enough. That
    /// stops false refunds. The posting key alone can still stop a true one, by retracting it.
    pub observer: Option<[u8; 20]>,
}

/// It has the seeds of a `Bond` and a type of its own, so `claim` and `withdraw` refuse it.
#[account]
#[derive(Debug, InitSpace)]
pub struct GuardedBond {
    pub bond: Bond,
    pub guard: Guard,
}

impl GuardedBond {
    /// Claims are paid before this time, and the seller withdraws from it on.
    pub fn ends_at(&self) -> i64 {
        self.bond.terms.claims_close_at() + i64::from(self.guard.wait_seconds) + SECONDS_TO_COLLECT
    }
}

/// A record that has been shown to a guarded bond.
#[account]
#[derive(Debug, InitSpace)]
pub struct FiledClaim {
    pub bond: Pubkey,
    pub digest: [u8; 32],
    pub payer: Pubkey,
    /// The Keccak-256 of the payment's transaction.
    pub transaction: [u8; 32],
    pub amount: u64,
    pub payable_at: i64,
}
