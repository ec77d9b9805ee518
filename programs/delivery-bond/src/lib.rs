//! An example caller. A seller locks tokens, and a record that it was paid and did not deliver
//! refunds that record's payer from them. A claim is filed first, in the seller's sight, and is paid
//! only if its record still stands when the wait is over.

use anchor_lang::prelude::*;
use observation_roots::{Deployment, ObservationFields};

mod file_claim;
mod open;
mod pay_claim;
mod refund;
mod state;
mod vault;
mod withdraw;

pub use {file_claim::*, open::*, pay_claim::*, state::*, withdraw::*};

declare_id!("De1iveryBond1111111111111111111111111111111");

/// The deployment whose roots count. Put the address of yours here.
const ROOTS: Deployment = Deployment(pubkey!("EvDMa6KWbFGT48L9oce8U9SwxCWaAKR2aZEJNX8JeZC3"));

#[program]
pub mod delivery_bond {
    use super::*;

    /// Locks `amount` under terms that cannot be changed. `id` tells a seller's bonds apart.
    pub fn open_guarded(
        ctx: Context<OpenGuarded>,
        id: u64,
        terms: Terms,
        guard: Guard,
        amount: u64,
    ) -> Result<()> {
        ctx.accounts
            .handle(id, terms, guard, amount, ctx.bumps.bond)
    }

    /// Shows a bond a NOT_DELIVERED record, which starts the wait. Anyone can send it.
    /// `signature` is the record's, and is needed if the bond pins an observer.
    pub fn file_claim(
        ctx: Context<FileClaim>,
        day: u32,
        fields: ObservationFields,
        proof: Vec<[u8; 32]>,
        signature: Option<[u8; 65]>,
    ) -> Result<()> {
        ctx.accounts.handle(day, fields, proof, signature)
    }

    /// Refunds a filed claim whose wait is over, unless its record has been retracted.
    pub fn pay_claim(ctx: Context<PayClaim>) -> Result<()> {
        ctx.accounts.handle()
    }

    /// Returns what is left of a bond to the seller, once no claim can be paid.
    pub fn withdraw_guarded(ctx: Context<WithdrawGuarded>) -> Result<()> {
        ctx.accounts.handle()
    }
}

#[error_code]
pub enum BondError {
    #[msg("The term is not two dates in order, or its claims have already closed")]
    InvalidTerm,
    #[msg("There is nothing to lock, the vault is empty, or the payment has been refunded")]
    NothingToPay,
    #[msg("Claims have closed")]
    ClaimsClosed,
    #[msg("Claims are still open")]
    ClaimsOpen,
    #[msg("The record's day is outside the term")]
    OutsideTerm,
    #[msg("The record is of a payment to another seller, in another token or on another network")]
    OtherPayment,
    #[msg("The refund is not to the associated token account of the record's payer")]
    NotThePayer,
    #[msg("The record's amount is not given whole, as a number")]
    UnreadableAmount,
    #[msg("The record's verdict is not NOT_DELIVERED")]
    NotRefundable,
    #[msg("The claim's wait is not over")]
    StillWaiting,
}
