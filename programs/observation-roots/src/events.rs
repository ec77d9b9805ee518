use anchor_lang::prelude::*;

use crate::{LogKind, LogRole, PostRootArgs};

#[event]
pub struct AuthorityProposed {
    pub authority: Pubkey,
    pub proposed: Pubkey,
}

#[event]
pub struct AuthorityChanged {
    /// `None` when the program is initialized.
    pub previous: Option<Pubkey>,
    pub authority: Pubkey,
}

#[event]
pub struct RootPosted {
    pub day: u32,
    pub root: [u8; 32],
    pub count: u32,
    pub seq_start: u64,
    pub seq_end: u64,
    pub observer: [u8; 20],
}

#[event]
pub struct LogCreated {
    pub log: Pubkey,
    pub kind: LogKind,
    pub owner: Pubkey,
    pub authority: Pubkey,
}

#[event]
pub struct LogRoleProposed {
    pub log: Pubkey,
    pub role: LogRole,
    /// `None` when an offer is withdrawn.
    pub proposed: Option<Pubkey>,
}

#[event]
pub struct LogRoleChanged {
    pub log: Pubkey,
    pub role: LogRole,
    pub holder: Pubkey,
}

#[event]
pub struct LogRootPosted {
    pub log: Pubkey,
    pub root: PostRootArgs,
}
