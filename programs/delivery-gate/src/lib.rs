//! An example caller. Put `require_delivered` first in a transaction, and the rest of it runs
//! only if an anchored record says that the purchase was delivered.

use anchor_lang::prelude::*;
use observation_roots::{cpi::accounts::Verify, verify_cpi, ObservationFields, Verdict};

declare_id!("BTVeASLyz5HvRz1eKChUgBj6hFbn89orEyGuTUW2yrUH");

#[program]
pub mod delivery_gate {
    use super::*;

    pub fn require_delivered(
        ctx: Context<RequireDelivered>,
        network: String,
        pay_to: String,
        transaction: String,
        day: u32,
        fields: ObservationFields,
        proof: Vec<[u8; 32]>,
    ) -> Result<()> {
        // Any genuine record would pass `verify`, so tie this one to the purchase first.
        require!(
            fields.network.is(&network)
                && fields.pay_to.is(&pay_to)
                && fields.transaction.is(&transaction),
            GateError::OtherPurchase
        );
        let day_root = ctx.accounts.day_root.to_account_info();
        let call = CpiContext::new(ctx.accounts.roots_program.key(), Verify { day_root });
        let record = verify_cpi(call, day, fields, proof)?;
        require!(
            record.verdict == Verdict::Delivered,
            GateError::NotDelivered
        );
        Ok(())
    }
}

#[derive(Accounts)]
pub struct RequireDelivered<'info> {
    /// CHECK: by observation-roots.
    pub day_root: UncheckedAccount<'info>,
    /// CHECK: by `verify_cpi`.
    pub roots_program: UncheckedAccount<'info>,
}

#[error_code]
pub enum GateError {
    #[msg("The record is about another purchase")]
    OtherPurchase,
    #[msg("The record's verdict is not DELIVERED")]
    NotDelivered,
}
