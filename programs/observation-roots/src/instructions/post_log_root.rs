use anchor_lang::prelude::*;

use crate::{
    error::ensure, DayRoot, Log, LogDay, LogRootPosted, PostRootArgs, RootsError, LOG_DAY_SEED,
};

#[derive(Accounts)]
#[instruction(args: PostRootArgs)]
pub struct PostLogRoot<'info> {
    #[account(mut, has_one = authority @ RootsError::NotAuthority)]
    pub log: Account<'info, Log>,
    #[account(
        init,
        payer = payer,
        space = LogDay::DISCRIMINATOR.len() + LogDay::INIT_SPACE,
        seeds = [LOG_DAY_SEED, log.key().as_ref(), &args.day.to_le_bytes()],
        bump,
    )]
    pub log_day: Account<'info, LogDay>,
    pub authority: Signer<'info>,
    #[account(mut)]
    pub payer: Signer<'info>,
    pub system_program: Program<'info, System>,
}

impl PostLogRoot<'_> {
    pub(crate) fn handle(&mut self, args: PostRootArgs, bump: u8) -> Result<()> {
        let log = &mut self.log;
        let day_root = DayRoot::new(&args, log.kind, bump)?;
        ensure!(args.day > log.last_day, RootsError::DayNotLater);
        ensure!(
            args.seq_start == log.last_sequence + 1,
            RootsError::SequenceNotNext
        );
        log.last_sequence = args.seq_end;
        self.log_day.set_inner(LogDay {
            log: log.key(),
            kind: log.kind,
            previous_day: std::mem::replace(&mut log.last_day, args.day),
            day_root,
        });
        emit!(LogRootPosted {
            log: log.key(),
            root: args
        });
        Ok(())
    }
}
