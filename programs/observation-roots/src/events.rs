use anchor_lang::prelude::*;

use crate::{LogKind, LogRole, PostRootArgs};

/// The posting role of the original roots has been offered to a key.
#[event]
pub struct AuthorityProposed {
    /// The posting key, which stays until the offer is accepted.
    pub authority: Pubkey,
    /// The key that may accept.
    pub proposed: Pubkey,
}

/// The original roots have a new posting key.
#[event]
pub struct AuthorityChanged {
    /// The old one, or `None` when the program is initialized.
    pub previous: Option<Pubkey>,
    /// The new one.
    pub authority: Pubkey,
}

/// A day has been added to the original roots.
#[event]
pub struct RootPosted {
    /// The day, as `yyyymmdd`.
    pub day: u32,
    /// The top of the day's tree.
    pub root: [u8; 32],
    /// How many records the tree holds.
    pub count: u32,
    /// The first record's sequence number.
    pub seq_start: u64,
    /// The last record's sequence number.
    pub seq_end: u64,
    /// The address of the key that signed the records.
    pub observer: [u8; 20],
}

/// A log has been opened.
#[event]
pub struct LogCreated {
    /// Its address.
    pub log: Pubkey,
    /// What it holds.
    pub kind: LogKind,
    /// Who can offer its roles to other keys.
    pub owner: Pubkey,
    /// Its posting key.
    pub authority: Pubkey,
}

/// One of a log's roles has been offered to a key.
#[event]
pub struct LogRoleProposed {
    /// The log's address.
    pub log: Pubkey,
    /// Which role it is.
    pub role: LogRole,
    /// The key that may accept, or `None` when an offer is withdrawn.
    pub proposed: Option<Pubkey>,
}

/// One of a log's roles has changed hands.
#[event]
pub struct LogRoleChanged {
    /// The log's address.
    pub log: Pubkey,
    /// Which role it is.
    pub role: LogRole,
    /// Who holds it now.
    pub holder: Pubkey,
}

/// A day has been added to a log.
#[event]
pub struct LogRootPosted {
    /// The log's address.
    pub log: Pubkey,
    /// The day, its root and its records' numbers.
    pub root: PostRootArgs,
}

/// A record has been retracted.
#[event]
pub struct Retracted {
    /// The log that holds the record, or `Config` for the original roots.
    pub history: Pubkey,
    /// The record's digest.
    pub digest: [u8; 32],
}
