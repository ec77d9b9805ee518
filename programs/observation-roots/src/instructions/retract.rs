use anchor_lang::prelude::*;

use crate::{
    error::ensure, marks, merkle, retraction_list, Config, DayRoot, Log, LogDay, LogKind,
    RetractArgs, Retracted, Retraction, RootsError, RETRACTION_LIST_SEED, RETRACTION_SEED,
};

#[derive(Accounts)]
#[instruction(args: RetractArgs)]
pub struct Retract<'info> {
    /// CHECK: by `prove`. It is a `Log`, or `Config` for the original roots.
    pub history: UncheckedAccount<'info>,
    /// CHECK: by `prove`. It is a `LogDay` of that log, or else a `DayRoot`.
    #[account(mut)]
    pub day_account: UncheckedAccount<'info>,
    #[account(
        init,
        payer = payer,
        space = Retraction::DISCRIMINATOR.len() + Retraction::INIT_SPACE,
        seeds = [RETRACTION_SEED, history.key().as_ref(), &args.digest],
        bump,
    )]
    pub retraction: Account<'info, Retraction>,
    /// CHECK: by its seeds. It is the history's `RetractionList`, which the first retraction makes.
    #[account(mut, seeds = [RETRACTION_LIST_SEED, history.key().as_ref()], bump)]
    pub list: UncheckedAccount<'info>,
    pub authority: Signer<'info>,
    #[account(mut)]
    pub payer: Signer<'info>,
    pub system_program: Program<'info, System>,
}

impl<'info> Retract<'info> {
    pub(crate) fn handle(
        &'info mut self,
        args: RetractArgs,
        proof: &[[u8; 32]],
        bumps: RetractBumps,
    ) -> Result<()> {
        let history = self.history.key();
        let (posting_key, day_size) = prove(&self.history, &self.day_account, &args, proof)?;
        ensure!(
            self.authority.key() == posting_key,
            RootsError::NotAuthority
        );

        let clock = Clock::get()?;
        self.retraction.set_inner(Retraction {
            history,
            digest: args.digest,
            day: args.day,
            sequence: args.sequence,
            reason_hash: args.reason_hash,
            retracted_slot: clock.slot,
            retracted_at: clock.unix_timestamp,
        });
        marks::mark(&self.day_account, day_size, &self.payer, &args.digest)?;
        let seeds = [RETRACTION_LIST_SEED, history.as_ref(), &[bumps.list]];
        retraction_list::append(&self.list, &seeds, &self.payer, &args.digest)?;
        emit!(Retracted {
            history,
            digest: args.digest
        });
        Ok(())
    }
}

/// Proves that the record is in a day of `history`, and gives that history's posting key and the
/// size of the day's layout.
fn prove<'info>(
    history: &'info AccountInfo<'info>,
    day: &'info AccountInfo<'info>,
    record: &RetractArgs,
    proof: &[[u8; 32]],
) -> Result<(Pubkey, usize)> {
    let prove_in = |day_root: &DayRoot, kind| {
        let leaf = match kind {
            LogKind::Observations => merkle::leaf(&record.digest),
            LogKind::Documents => merkle::document_leaf(record.sequence, &record.digest),
        };
        day_root.prove(record.day, record.sequence, leaf, proof)
    };
    if history.data.borrow().starts_with(Log::DISCRIMINATOR) {
        let log = Account::<Log>::try_from(history)?;
        prove_in(
            Account::<LogDay>::try_from(day)?.root_in(history.key, log.kind)?,
            log.kind,
        )?;
        Ok((log.authority, LogDay::SIZE))
    } else {
        let posting_key = Account::<Config>::try_from(history)?.authority;
        prove_in(&*Account::<DayRoot>::try_from(day)?, LogKind::Observations)?;
        Ok((posting_key, DayRoot::SIZE))
    }
}
