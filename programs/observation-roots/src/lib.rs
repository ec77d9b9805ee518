//! Stores one Merkle root per UTC day of signed records, and verifies a record against it.
//!
//! A root is written once and can be neither changed nor closed. `verify` only reads, so anyone
//! can simulate it without a wallet, and a program can ask it through `verify_cpi`.

use anchor_lang::prelude::*;

#[cfg(feature = "cpi")]
mod caller;
mod day;
mod error;
mod events;
mod instructions;
pub mod merkle;
mod observation;
mod state;

#[cfg(feature = "cpi")]
pub use caller::verify_cpi;
pub use {day::Day, error::RootsError, events::*, instructions::*, observation::*, state::*};

declare_id!(Pubkey::from_str_const(
    match option_env!("OBSERVATION_ROOTS_ID") {
        Some(address) => address,
        None => "EvDMa6KWbFGT48L9oce8U9SwxCWaAKR2aZEJNX8JeZC3",
    }
));

#[cfg(not(feature = "no-entrypoint"))]
solana_security_txt::security_txt! {
    name: "observation-roots",
    project_url: "none",
    contacts: "other:the holder of this program's upgrade authority",
    policy: "Report faults privately to whoever deployed this copy. No bounty is offered.",
    preferred_languages: "en",
    auditors: "None"
}

#[program]
pub mod observation_roots {
    use super::*;

    /// Names the first posting key. Signed by the program's upgrade authority.
    pub fn initialize(ctx: Context<Initialize>, authority: Pubkey) -> Result<()> {
        ctx.accounts.handle(authority, ctx.bumps.config)
    }

    /// Offers the posting role to another key, replacing any earlier offer.
    pub fn propose_authority(ctx: Context<ProposeAuthority>, new_authority: Pubkey) -> Result<()> {
        ctx.accounts.handle(new_authority)
    }

    /// Takes up the posting role. Signed by the key that it was offered to.
    pub fn accept_authority(ctx: Context<AcceptAuthority>) -> Result<()> {
        ctx.accounts.handle()
    }

    /// Stores the root of a UTC day that has ended, once and for good.
    pub fn post_root(ctx: Context<PostRoot>, args: PostRootArgs) -> Result<()> {
        ctx.accounts.handle(args, ctx.bumps.day_root)
    }

    /// Succeeds only if the record is a leaf of the day's root.
    pub fn verify(
        ctx: Context<Verify>,
        day: u32,
        fields: ObservationFields,
        proof: Vec<[u8; 32]>,
    ) -> Result<VerifyResult> {
        ctx.accounts.handle(day, &fields, &proof)
    }
}
