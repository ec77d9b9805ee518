//! Stores one Merkle root per UTC day of signed records, and verifies a record against it.
//!
//! A root is written once and can be neither changed nor closed. `verify` only reads, so anyone
//! can simulate it without a wallet, and a program can ask it through `verify_cpi`.
//!
//! A client that uses this crate builds its instructions from the generated types:
//!
//! ```
//! use anchor_lang::{prelude::Pubkey, InstructionData, ToAccountMetas};
//! use observation_roots::{accounts, instruction, CONFIG_SEED, ID};
//!
//! let (config, _) = Pubkey::find_program_address(&[CONFIG_SEED], &ID);
//! let new_authority = Pubkey::new_unique();
//! let accounts = accounts::AcceptAuthority { config, new_authority }.to_account_metas(None);
//!
//! assert!(accounts[1].is_signer);
//! assert_eq!(instruction::AcceptAuthority.data().len(), 8);
//! ```

use anchor_lang::prelude::*;
use observation_roots_interface::instruction as discriminator;

// What Anchor's macros generate has no docs, so the lint goes by module.
#[cfg(feature = "cpi")]
#[deny(missing_docs)]
mod caller;
#[cfg(all(target_os = "solana", feature = "entrypoint", not(feature = "cpi")))]
mod entrypoint;
#[cfg_attr(not(feature = "idl-build"), deny(missing_docs))]
mod error;
#[cfg_attr(not(feature = "idl-build"), deny(missing_docs))]
mod events;
mod growth;
mod instructions;
mod marks;
mod retraction_list;
mod root;
#[doc(hidden)]
pub mod shortcut;
#[cfg_attr(not(feature = "idl-build"), deny(missing_docs))]
mod state;

pub use observation_roots_interface::{
    instruction::{DocumentResult, PostRootArgs, RetractArgs, VerifyResult},
    merkle, Day, ObservationFields, StrField, Verdict,
};

#[cfg(feature = "cpi")]
pub use crate::caller::*;
pub use crate::{error::RootsError, events::*, instructions::*, state::*};

// The bytes are the same either way. The deployed program reads them its own way, and clients,
// callers and the IDL get the plain types.
#[cfg(all(target_os = "solana", feature = "entrypoint", not(feature = "cpi")))]
use {
    entrypoint::own_address,
    observation_roots_interface::wire::{HashedFields as Fields, WholeProof as Proof},
};
#[cfg(not(all(target_os = "solana", feature = "entrypoint", not(feature = "cpi"))))]
use {id as own_address, observation_roots_interface::ObservationFields as Fields};
#[cfg(not(all(target_os = "solana", feature = "entrypoint", not(feature = "cpi"))))]
type Proof = Vec<[u8; 32]>;

#[cfg(feature = "fuzz")]
#[doc(hidden)]
pub use observation_roots_interface::wire::{HashedFields, WholeProof};

// This is for clients and callers. The deployed program runs at any address, and never reads it.
declare_id!("EvDMa6KWbFGT48L9oce8U9SwxCWaAKR2aZEJNX8JeZC3");

#[program]
pub mod observation_roots {
    use super::*;

    // These three are reached only if `shortcut` has not answered, and so give every refusal.

    /// Succeeds only if the record is a leaf of the day's root, and is not retracted.
    #[instruction(discriminator = discriminator::VERIFY)]
    pub fn verify(
        ctx: Context<Verify>,
        day: u32,
        fields: Fields,
        proof: Proof,
    ) -> Result<VerifyResult> {
        ctx.accounts.handle(day, fields.into(), &proof)
    }

    /// Succeeds only if the record is a leaf of that day of that log, and is not retracted.
    #[instruction(discriminator = discriminator::VERIFY_IN_LOG)]
    pub fn verify_in_log(
        ctx: Context<VerifyInLog>,
        log: Pubkey,
        day: u32,
        fields: Fields,
        proof: Proof,
    ) -> Result<VerifyResult> {
        ctx.accounts.observation(&log, day, fields.into(), &proof)
    }

    /// Succeeds only if a document with that digest has that number in that day of that log, and is
    /// not retracted.
    #[instruction(discriminator = discriminator::VERIFY_DOCUMENT)]
    pub fn verify_document(
        ctx: Context<VerifyInLog>,
        log: Pubkey,
        day: u32,
        sequence: u64,
        digest: [u8; 32],
        proof: Proof,
    ) -> Result<DocumentResult> {
        ctx.accounts.document(
            &log,
            DocumentResult {
                day,
                sequence,
                digest,
            },
            &proof,
        )
    }

    /// Names the first posting key. Signed by the program's upgrade authority.
    #[instruction(discriminator = discriminator::INITIALIZE)]
    pub fn initialize(ctx: Context<Initialize>, authority: Pubkey) -> Result<()> {
        ctx.accounts.handle(authority, ctx.bumps.config)
    }

    /// Offers the posting role to another key, replacing any earlier offer.
    #[instruction(discriminator = discriminator::PROPOSE_AUTHORITY)]
    pub fn propose_authority(ctx: Context<ProposeAuthority>, new_authority: Pubkey) -> Result<()> {
        ctx.accounts.handle(new_authority)
    }

    /// Takes up the posting role. Signed by the key that it was offered to.
    #[instruction(discriminator = discriminator::ACCEPT_AUTHORITY)]
    pub fn accept_authority(ctx: Context<AcceptAuthority>) -> Result<()> {
        ctx.accounts.handle()
    }

    /// Stores the root of a UTC day that has ended, once and for good.
    #[instruction(discriminator = discriminator::POST_ROOT)]
    pub fn post_root(ctx: Context<PostRoot>, args: PostRootArgs) -> Result<()> {
        ctx.accounts.handle(args, ctx.bumps.day_root)
    }

    /// Opens a log for its rent alone. The name is a seed, and so at most 32 bytes.
    #[instruction(discriminator = discriminator::CREATE_LOG)]
    pub fn create_log(
        ctx: Context<CreateLog>,
        name: String,
        kind: LogKind,
        owner: Pubkey,
        authority: Pubkey,
    ) -> Result<()> {
        ctx.accounts
            .handle(name, kind, owner, authority, ctx.bumps.log)
    }

    /// Offers one of a log's roles to a key, or withdraws the offer. Signed by the log's owner.
    #[instruction(discriminator = discriminator::PROPOSE_LOG_ROLE)]
    pub fn propose_log_role(
        ctx: Context<ChangeLogRole>,
        role: LogRole,
        proposed: Option<Pubkey>,
    ) -> Result<()> {
        ctx.accounts.propose(role, proposed)
    }

    /// Takes up one of a log's roles. Signed by the key that it was offered to.
    #[instruction(discriminator = discriminator::ACCEPT_LOG_ROLE)]
    pub fn accept_log_role(ctx: Context<ChangeLogRole>, role: LogRole) -> Result<()> {
        ctx.accounts.accept(role)
    }

    /// Adds a day to a log: a later one than the last, whose sequence starts where that one ended.
    #[instruction(discriminator = discriminator::POST_LOG_ROOT)]
    pub fn post_log_root(ctx: Context<PostLogRoot>, args: PostRootArgs) -> Result<()> {
        ctx.accounts.handle(args, ctx.bumps.log_day)
    }

    /// Marks a record of a posted day as taken back, once and for good. Signed by the posting key.
    #[instruction(discriminator = discriminator::RETRACT)]
    pub fn retract<'info>(
        ctx: Context<'info, Retract<'info>>,
        args: RetractArgs,
        proof: Proof,
    ) -> Result<()> {
        ctx.accounts.handle(args, &proof, ctx.bumps)
    }

    /// Has a day refuse a record that was retracted from its history. Anyone can send it.
    #[instruction(discriminator = discriminator::APPLY_RETRACTION)]
    pub fn apply_retraction<'info>(ctx: Context<'info, ApplyRetraction<'info>>) -> Result<()> {
        ctx.accounts.handle()
    }
}
