use anchor_lang::prelude::*;
use observation_roots::Day;

/// Followed by the seller and the id as a little-endian `u64`.
pub const BOND_SEED: &[u8] = b"bond";
/// Followed by the bond.
pub const VAULT_SEED: &[u8] = b"vault";
/// Followed by the seller, the payer's token account and the Keccak-256 of the transaction.
pub const REFUND_SEED: &[u8] = b"refund";

/// Followed by the bond, its `ends_at` as a little-endian `i64`, and the record's digest.
pub const CLAIM_SEED: &[u8] = b"claim";

/// The last claim needs time to be collected once its wait is over.
const SECONDS_TO_COLLECT: i64 = 7 * 86_400;

/// A root arrives after its day, and sometimes days after.
const SECONDS_TO_CLAIM: i64 = 7 * 86_400;

#[derive(AnchorSerialize, AnchorDeserialize, InitSpace, Clone, Debug)]
pub struct Terms {
    /// The log whose records count, or `None` for the original roots.
    pub log: Option<Pubkey>,
    /// The CAIP-2 id that those records give this cluster.
    #[max_len(41)]
    pub network: String,
    /// The first and the last day of purchases that are covered, as `yyyymmdd`.
    pub first_day: u32,
    pub last_day: u32,
}

impl Terms {
    pub(crate) fn claims_are_open(&self) -> Result<bool> {
        Ok(Clock::get()?.unix_timestamp < self.claims_close_at())
    }

    /// A term that ends on no date has never been open.
    pub(crate) fn claims_close_at(&self) -> i64 {
        Day::new(self.last_day).map_or(i64::MIN, |day| day.end() + SECONDS_TO_CLAIM)
    }
}

#[derive(AnchorSerialize, AnchorDeserialize, InitSpace, Clone, Debug)]
pub struct Bond {
    pub seller: Pubkey,
    pub mint: Pubkey,
    pub id: u64,
    pub bump: u8,
    pub terms: Terms,
}

impl Bond {
    pub(crate) fn sign<T>(&self, call: impl FnOnce(&[&[&[u8]]]) -> T) -> T {
        call(&[&[
            BOND_SEED,
            self.seller.as_ref(),
            &self.id.to_le_bytes(),
            &[self.bump],
        ]])
    }
}

/// What a bond asks of a claim, beyond its terms.
#[derive(AnchorSerialize, AnchorDeserialize, InitSpace, Clone, Debug)]
pub struct Guard {
    /// How long after its filing a claim is paid.
    pub wait_seconds: u32,
    /// The key that must have signed each record, if the posting key's word is not enough. That
    /// stops false refunds. The posting key alone can still stop a true one, by retracting it.
    pub observer: Option<[u8; 20]>,
}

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

/// A record that has been shown to a bond.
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

/// What has been refunded of one payment. Never closed, or it could be refunded again.
#[account]
#[derive(Debug, InitSpace)]
pub struct Refund {
    pub amount: u64,
}
