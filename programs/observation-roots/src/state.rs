use anchor_lang::prelude::*;

pub const CONFIG_SEED: &[u8] = b"config";
/// Followed by the day as a little-endian `u32`.
pub const ROOT_SEED: &[u8] = b"root";

/// Who may post roots.
#[account]
#[derive(Debug, InitSpace)]
pub struct Config {
    pub authority: Pubkey,
    pub pending_authority: Option<Pubkey>,
    pub bump: u8,
}

/// The root of one UTC day.
#[account]
#[derive(Debug, InitSpace)]
pub struct DayRoot {
    /// `yyyymmdd`.
    pub day: u32,
    pub root: [u8; 32],
    pub count: u32,
    pub seq_start: u64,
    /// Inclusive.
    pub seq_end: u64,
    /// The Ethereum-style address of the key that signed the day's records.
    pub observer: [u8; 20],
    pub posted_slot: u64,
    pub posted_at: i64,
    pub bump: u8,
}
