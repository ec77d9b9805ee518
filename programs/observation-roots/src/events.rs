use anchor_lang::prelude::*;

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
