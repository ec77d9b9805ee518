//! An example caller. A seller locks tokens, and a record that it was paid and did not deliver
//! refunds that record's payer from them. A plain bond pays at once. A guarded one waits, and
//! honours retractions.

use anchor_lang::prelude::*;
use observation_roots::ObservationFields;

mod claim;
mod guarded;
mod open;
mod refund;
mod state;
mod vault;
mod withdraw;

pub use {claim::*, guarded::*, open::*, state::*, withdraw::*};

declare_id!("De1iveryBond1111111111111111111111111111111");

#[program]
pub mod delivery_bond {
    use super::*;

    /// Locks `amount` under terms that cannot be changed. `id` tells a seller's bonds apart.
    pub fn open(ctx: Context<Open>, id: u64, terms: Terms, amount: u64) -> Result<()> {
        ctx.accounts.handle(id, terms, amount, ctx.bumps.bond)
    }

    /// Refunds the payer of a NOT_DELIVERED record, up to what it paid. Anyone can send it.
    pub fn claim(
        ctx: Context<Claim>,
        day: u32,
        fields: ObservationFields,
        proof: Vec<[u8; 32]>,
    ) -> Result<()> {
        ctx.accounts.handle(day, fields, proof)
    }

    /// Returns what is left to the seller, once claims have closed.
    pub fn withdraw(ctx: Context<Withdraw>) -> Result<()> {
        ctx.accounts.handle()
    }

    /// Locks `amount` as `open` does, in a bond whose claims are filed first and paid after a wait.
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

    /// Shows a guarded bond a NOT_DELIVERED record, which starts the wait. Anyone can send it.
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

    /// Returns what is left of a guarded bond to the seller, once no claim can be paid.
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
