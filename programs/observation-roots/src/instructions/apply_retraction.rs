use anchor_lang::prelude::*;
use observation_roots_interface::address::CONFIG_SEED;

use crate::{error::ensure, marks, own_address, DayRoot, LogDay, Retraction, RootsError};

#[derive(Accounts)]
pub struct ApplyRetraction<'info> {
    /// Only `retract` creates one, so its owner and discriminator show that the posting key has signed.
    pub retraction: Account<'info, Retraction>,
    /// CHECK: by `history_of`. It is any day of the retraction's history, since a log of documents may
    /// hold one digest on several days.
    #[account(mut)]
    pub day_account: UncheckedAccount<'info>,
    #[account(mut)]
    pub payer: Signer<'info>,
    pub system_program: Program<'info, System>,
}

impl<'info> ApplyRetraction<'info> {
    pub(crate) fn handle(&'info self) -> Result<()> {
        let (history, size) = history_of(&self.day_account)?;
        ensure!(history == self.retraction.history, RootsError::WrongLog);
        marks::mark(
            &self.day_account,
            size,
            &self.payer,
            &self.retraction.digest,
        )
    }
}

/// Proves that an account is a day, and gives its history and the size of its layout.
fn history_of<'info>(day: &'info AccountInfo<'info>) -> Result<(Pubkey, usize)> {
    if day.data.borrow().starts_with(LogDay::DISCRIMINATOR) {
        return Ok((Account::<LogDay>::try_from(day)?.log, LogDay::SIZE));
    }
    Account::<DayRoot>::try_from(day)?;
    Ok((
        Pubkey::find_program_address(&[CONFIG_SEED], &own_address()).0,
        DayRoot::SIZE,
    ))
}
