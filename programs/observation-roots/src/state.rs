use anchor_lang::prelude::*;

pub const CONFIG_SEED: &[u8] = b"config";
/// Followed by the day as a little-endian `u32`.
pub const ROOT_SEED: &[u8] = b"root";

/// Followed by the creator's address and the log's name.
pub const LOG_SEED: &[u8] = b"log";
/// Followed by the log's address and the day as a little-endian `u32`.
pub const LOG_DAY_SEED: &[u8] = b"day";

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

/// What a log's leaves stand for.
#[derive(AnchorSerialize, AnchorDeserialize, InitSpace, Clone, Copy, Debug, PartialEq, Eq)]
pub enum LogKind {
    Observations,
    Documents,
}

#[derive(AnchorSerialize, AnchorDeserialize, Clone, Copy, Debug, PartialEq, Eq)]
pub enum LogRole {
    /// Offers either role to another key.
    Owner,
    /// Posts roots.
    Authority,
}

/// One publisher's history, which can only be added to.
#[account]
#[derive(Debug, InitSpace)]
pub struct Log {
    pub creator: Pubkey,
    pub kind: LogKind,
    pub owner: Pubkey,
    pub authority: Pubkey,
    /// 0 before the first day.
    pub last_day: u32,
    /// 0 before the first day.
    pub last_sequence: u64,
    pub bump: u8,
    #[max_len(32)]
    pub name: String,
    pub pending_owner: Option<Pubkey>,
    pub pending_authority: Option<Pubkey>,
}

impl Log {
    /// Who holds a role, and who has been offered it.
    pub fn role(&mut self, role: LogRole) -> (&mut Pubkey, &mut Option<Pubkey>) {
        match role {
            LogRole::Owner => (&mut self.owner, &mut self.pending_owner),
            LogRole::Authority => (&mut self.authority, &mut self.pending_authority),
        }
    }
}

/// One day of a log. It is a type of its own, so that it can never pass for an original day.
#[account]
#[derive(Debug, InitSpace)]
pub struct LogDay {
    pub log: Pubkey,
    pub kind: LogKind,
    /// The log's day before this one, or 0.
    pub previous_day: u32,
    /// Its observer is all zero in a log of documents.
    pub day_root: DayRoot,
}
