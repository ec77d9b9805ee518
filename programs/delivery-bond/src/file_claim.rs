use anchor_lang::prelude::*;
use observation_roots::{require_signed_by, ObservationFields, RootsError};

use crate::{BondError, FiledClaim, GuardedBond, CLAIM_SEED, ROOTS};

#[derive(Accounts)]
#[instruction(day: u32, fields: ObservationFields)]
pub struct FileClaim<'info> {
    pub bond: Box<Account<'info, GuardedBond>>,
    /// Its seeds name the bond's end, so that it means nothing to a later bond at the same address.
    #[account(
        init,
        payer = claimant,
        space = FiledClaim::DISCRIMINATOR.len() + FiledClaim::INIT_SPACE,
        seeds = [CLAIM_SEED, bond.key().as_ref(), &bond.ends_at().to_le_bytes(), &fields.digest()],
        bump,
    )]
    pub claim: Box<Account<'info, FiledClaim>>,
    /// CHECK: against the record's payer.
    pub payer: UncheckedAccount<'info>,
    /// CHECK: by observation-roots, against the roots or the log that the bond names.
    pub day_account: UncheckedAccount<'info>,
    /// CHECK: by `require_not_retracted`.
    pub retraction: UncheckedAccount<'info>,
    /// CHECK: by its address.
    #[account(address = ROOTS.0 @ RootsError::WrongProgram)]
    pub roots_program: UncheckedAccount<'info>,
    #[account(mut)]
    pub claimant: Signer<'info>,
    pub system_program: Program<'info, System>,
}

impl FileClaim<'_> {
    pub(crate) fn handle(
        &mut self,
        day: u32,
        fields: ObservationFields,
        proof: Vec<[u8; 32]>,
        signature: Option<[u8; 65]>,
    ) -> Result<()> {
        let GuardedBond { bond, guard } = &**self.bond;
        let claim = FiledClaim {
            bond: self.bond.key(),
            digest: fields.digest(),
            payer: self.payer.key(),
            transaction: fields.transaction.word(),
            amount: bond.covered_amount(day, &fields, self.payer.key)?,
            payable_at: Clock::get()?.unix_timestamp + i64::from(guard.wait_seconds),
        };
        // A stolen posting key could put a signed record of another day into a day of the term.
        require!(
            fields.id.is(&record_id(day, fields.sequence)),
            BondError::OutsideTerm
        );
        bond.require_undelivered(&self.day_account, day, &fields, &proof)?;
        if let Some(observer) = &guard.observer {
            let signature = signature.ok_or(RootsError::NotSignedByObserver)?;
            require_signed_by(observer, &claim.digest, &signature)?;
        }
        ROOTS.require_not_retracted(&self.retraction, bond.terms.log, &claim.digest)?;
        self.claim.set_inner(claim);
        Ok(())
    }
}

fn record_id(yyyymmdd: u32, sequence: u64) -> String {
    let year = yyyymmdd / 10_000;
    let month = yyyymmdd / 100 % 100;
    let day = yyyymmdd % 100;
    format!("obs_{year}-{month:02}-{day:02}_{sequence:06}")
}
