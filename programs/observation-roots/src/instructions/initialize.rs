use anchor_lang::prelude::*;

use super::upgrade_authority::require_upgrade_authority;
use crate::{AuthorityChanged, Config, ThisProgram, CONFIG_SEED};

#[derive(Accounts)]
pub struct Initialize<'info> {
    #[account(
        init,
        payer = payer,
        space = Config::DISCRIMINATOR.len() + Config::INIT_SPACE,
        seeds = [CONFIG_SEED],
        bump,
    )]
    pub config: Account<'info, Config>,
    /// Must be the upgrade authority, or whoever saw the deployment first could claim it.
    #[account(mut)]
    pub payer: Signer<'info>,
    pub program: Program<'info, ThisProgram>,
    /// CHECK: by `require_upgrade_authority`.
    pub program_data: UncheckedAccount<'info>,
    pub system_program: Program<'info, System>,
}

impl Initialize<'_> {
    pub(crate) fn handle(&mut self, authority: Pubkey, bump: u8) -> Result<()> {
        require_upgrade_authority(&self.program_data, &self.payer)?;
        self.config.set_inner(Config {
            authority,
            pending_authority: None,
            bump,
        });
        emit!(AuthorityChanged {
            previous: None,
            authority,
        });
        Ok(())
    }
}
