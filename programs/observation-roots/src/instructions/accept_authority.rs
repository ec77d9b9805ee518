use anchor_lang::prelude::*;

use crate::{AuthorityChanged, Config, RootsError, CONFIG_SEED};

#[derive(Accounts)]
pub struct AcceptAuthority<'info> {
    #[account(
        mut,
        seeds = [CONFIG_SEED],
        bump = config.bump,
        constraint = config.pending_authority == Some(new_authority.key())
            @ RootsError::NotPendingAuthority,
    )]
    pub config: Account<'info, Config>,
    pub new_authority: Signer<'info>,
}

impl AcceptAuthority<'_> {
    pub(crate) fn handle(&mut self) -> Result<()> {
        let authority = self.new_authority.key();
        emit!(AuthorityChanged {
            previous: Some(self.config.authority),
            authority,
        });
        self.config.authority = authority;
        self.config.pending_authority = None;
        Ok(())
    }
}
