use anchor_lang::prelude::*;

use super::upgrade_authority::require_upgrade_authority;
use crate::{AuthorityProposed, Config, ThisProgram, CONFIG_SEED};

#[derive(Accounts)]
pub struct ProposeAuthority<'info> {
    #[account(mut, seeds = [CONFIG_SEED], bump = config.bump)]
    pub config: Account<'info, Config>,
    /// This is not the posting key, which may be the very thing that was lost or stolen.
    pub upgrade_authority: Signer<'info>,
    pub program: Program<'info, ThisProgram>,
    /// CHECK: by `require_upgrade_authority`.
    pub program_data: UncheckedAccount<'info>,
}

impl ProposeAuthority<'_> {
    pub(crate) fn handle(&mut self, proposed: Pubkey) -> Result<()> {
        require_upgrade_authority(&self.program_data, &self.upgrade_authority)?;
        self.config.pending_authority = Some(proposed);
        emit!(AuthorityProposed {
            authority: self.config.authority,
            proposed,
        });
        Ok(())
    }
}
