use anchor_lang::prelude::*;

use crate::{Config, Day, DayRoot, RootPosted, RootsError, CONFIG_SEED, ROOT_SEED};

#[derive(AnchorSerialize, AnchorDeserialize, Clone, Debug, PartialEq, Eq)]
pub struct PostRootArgs {
    /// `yyyymmdd`.
    pub day: u32,
    pub root: [u8; 32],
    pub count: u32,
    pub seq_start: u64,
    /// Inclusive.
    pub seq_end: u64,
    pub observer: [u8; 20],
}

impl PostRootArgs {
    /// A wrong root is permanent, so everything that can be checked is. The order of the checks
    /// decides the error number, and is part of the interface.
    fn validate(&self, now: i64) -> Result<()> {
        let day = Day::new(self.day).ok_or(RootsError::InvalidDay)?;
        require!(now >= day.end(), RootsError::DayStillOpen);
        require!(self.count > 0, RootsError::EmptyRoot);
        require!(
            self.seq_end.checked_sub(self.seq_start) == Some(u64::from(self.count - 1)),
            RootsError::SequenceRangeMismatch
        );
        require!(self.observer != [0; 20], RootsError::InvalidObserver);
        require!(self.root != [0; 32], RootsError::ZeroRoot);
        Ok(())
    }
}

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
        let clock = Clock::get()?;
        args.validate(clock.unix_timestamp)?;
        self.day_root.set_inner(DayRoot {
            day: args.day,
            root: args.root,
            count: args.count,
            seq_start: args.seq_start,
            seq_end: args.seq_end,
            observer: args.observer,
            posted_slot: clock.slot,
            posted_at: clock.unix_timestamp,
            bump,
        });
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
