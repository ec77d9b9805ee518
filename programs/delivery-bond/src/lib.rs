//! An example caller. A seller locks tokens, and a record that it was paid and did not deliver
//! refunds that record's payer from them.

use anchor_lang::prelude::*;
use observation_roots::ObservationFields;

mod claim;
mod open;
mod state;
mod withdraw;

pub use {claim::*, open::*, state::*, withdraw::*};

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
}
