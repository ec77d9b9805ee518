use anchor_lang::prelude::*;

use crate::{
    Config, DayRoot, LogKind, PostRootArgs, RootPosted, RootsError, CONFIG_SEED, ROOT_SEED,
};

#[derive(Accounts)]
#[instruction(args: PostRootArgs)]
pub struct PostRoot<'info> {
    #[account(
        seeds = [CONFIG_SEED],
        bump = config.bump,
        has_one = authority @ RootsError::NotAuthority,
    )]
    pub config: Account<'info, Config>,
    /// Can be created only once, which also stops a second memo in the same transaction.
    #[account(
        init,
        payer = authority,
        space = DayRoot::DISCRIMINATOR.len() + DayRoot::INIT_SPACE,
        seeds = [ROOT_SEED, &args.day.to_le_bytes()],
        bump,
    )]
    pub day_root: Account<'info, DayRoot>,
    #[account(mut)]
    pub authority: Signer<'info>,
    pub system_program: Program<'info, System>,
}

impl PostRoot<'_> {
    pub(crate) fn handle(&mut self, args: PostRootArgs, bump: u8) -> Result<()> {
        self.day_root
            .set_inner(DayRoot::new(&args, LogKind::Observations, bump)?);
        emit!(RootPosted {
            day: args.day,
            root: args.root,
            count: args.count,
            seq_start: args.seq_start,
            seq_end: args.seq_end,
            observer: args.observer,
        });
        Ok(())
    }
}
