use anchor_lang::prelude::*;
use observation_roots::Day;

/// Followed by the seller and the id as a little-endian `u64`.
pub const BOND_SEED: &[u8] = b"bond";
/// Followed by the bond.
pub const VAULT_SEED: &[u8] = b"vault";
/// Followed by the seller, the payer's token account and the Keccak-256 of the transaction.
pub const REFUND_SEED: &[u8] = b"refund";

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
    /// Claims need this, and withdrawal needs its opposite, so the two never overlap.
    pub(crate) fn claims_are_open(&self) -> Result<bool> {
        Ok(Clock::get()?.unix_timestamp < self.claims_close_at())
    }

    /// A term that ends on no date has never been open.
    pub(crate) fn claims_close_at(&self) -> i64 {
        Day::new(self.last_day).map_or(i64::MIN, |day| day.end() + SECONDS_TO_CLAIM)
    }
}

#[account]
#[derive(Debug, InitSpace)]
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

/// What has been refunded of one payment. Never closed, or it could be refunded again.
#[account]
#[derive(Debug, InitSpace)]
pub struct Refund {
    pub amount: u64,
}
