use anchor_lang::prelude::*;

use crate::{Log, LogCreated, LogKind, LOG_SEED};

#[derive(Accounts)]
#[instruction(name: String)]
pub struct CreateLog<'info> {
    #[account(
        init,
        payer = payer,
        space = Log::DISCRIMINATOR.len() + Log::INIT_SPACE,
        seeds = [LOG_SEED, creator.key().as_ref(), name.as_bytes()],
        bump,
    )]
    pub log: Account<'info, Log>,
    /// Signs, so that nobody else can take the address first. It keeps no power over the log.
    pub creator: Signer<'info>,
    #[account(mut)]
    pub payer: Signer<'info>,
    pub system_program: Program<'info, System>,
}

impl CreateLog<'_> {
    pub(crate) fn handle(
        &mut self,
        name: String,
        kind: LogKind,
        owner: Pubkey,
        authority: Pubkey,
        bump: u8,
    ) -> Result<()> {
        self.log.set_inner(Log {
            creator: self.creator.key(),
            kind,
            owner,
            authority,
            last_day: 0,
            last_sequence: 0,
            bump,
            name,
            pending_owner: None,
            pending_authority: None,
        });
        emit!(LogCreated {
            log: self.log.key(),
            kind,
            owner,
            authority
        });
        Ok(())
    }
}
