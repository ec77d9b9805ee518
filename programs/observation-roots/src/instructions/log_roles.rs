use anchor_lang::prelude::*;

use crate::{error::ensure, Log, LogRole, LogRoleChanged, LogRoleProposed, RootsError};

#[derive(Accounts)]
pub struct ChangeLogRole<'info> {
    #[account(mut)]
    pub log: Account<'info, Log>,
    /// The log's owner to propose, and the proposed key to accept.
    pub signer: Signer<'info>,
}

impl ChangeLogRole<'_> {
    pub(crate) fn propose(&mut self, role: LogRole, proposed: Option<Pubkey>) -> Result<()> {
        ensure!(self.signer.key() == self.log.owner, RootsError::NotLogOwner);
        *self.log.role(role).1 = proposed;
        emit!(LogRoleProposed {
            log: self.log.key(),
            role,
            proposed
        });
        Ok(())
    }

    pub(crate) fn accept(&mut self, role: LogRole) -> Result<()> {
        let holder = self.signer.key();
        let (held, offered) = self.log.role(role);
        ensure!(
            offered.take() == Some(holder),
            RootsError::NotPendingAuthority
        );
        *held = holder;
        if role == LogRole::Owner {
            // The old owner's offer would otherwise be a way back in.
            self.log.pending_authority = None;
        }
        emit!(LogRoleChanged {
            log: self.log.key(),
            role,
            holder
        });
        Ok(())
    }
}
