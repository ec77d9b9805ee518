//! What an operator does: each step looks at the chain first, and so can be repeated.

#[cfg(feature = "sandbox")]
mod deploy;
mod logs;
mod program_file;
mod roles;
#[cfg(feature = "sandbox")]
mod upload;

pub use self::{
    logs::{LogState, NewLog},
    program_file::ProgramFile,
    roles::Role,
};

use observation_roots::Config;

use crate::{
    Client, Pubkey, Result, SendOptions, Signer, Submitted, Summary,
    send::Intent,
    target::{Posted, account_size},
};

impl Client {
    /// Names the deployment's first posting key. Repeating it with the same key changes nothing.
    pub fn initialize(
        &self,
        upgrade_authority: &dyn Signer,
        posting_key: Pubkey,
        options: &SendOptions,
    ) -> Result<Submitted> {
        let (target, payer) = (self.target(), upgrade_authority.pubkey());
        ensure!(
            target.log.is_none(),
            Input,
            "this deployment names a log, which needs no `init`"
        );
        let address = target.head_address();
        self.submit(address, &[upgrade_authority], options, |slot| {
            let (_, accounts) = self.chain()?.accounts(&[target.program, address], slot)?;
            let program = target.program;
            ensure!(
                accounts[0].is_some(),
                Input,
                "no program is deployed at {program}"
            );
            match target.decode::<Config>(accounts[1].as_ref())? {
                Some(Config { authority, .. }) if authority == posting_key => Ok(None),
                Some(Config { authority, .. }) => {
                    fail!(
                        Conflict,
                        "the program is already initialized, with posting key {authority}"
                    )
                }
                None => Ok(Some(Intent {
                    fee_payer: payer,
                    instructions: vec![target.initialize(payer, posting_key)],
                    creates: Some((payer, account_size::<Config>())),
                    gives: 0,
                })),
            }
        })
    }

    /// Posts a day's account alone, with no memo and no look at its records. A root is permanent.
    /// Repeating it with the same values changes nothing.
    pub fn post_root(
        &self,
        summary: &Summary,
        posting_key: &dyn Signer,
        options: &SendOptions,
    ) -> Result<Submitted> {
        let (target, authority) = (self.target(), posting_key.pubkey());
        ensure!(
            summary.kind() == target.kind,
            Input,
            "this deployment holds {}: observations take an observer, and documents take none",
            target.kind
        );
        ensure!(
            summary.first() >= 1,
            Input,
            "sequence numbers start at 1, so no record could be proven against this root"
        );
        self.submit(
            target.day_address(summary.day),
            &[posting_key],
            options,
            |slot| {
                if let Some(posted) = self
                    .view(summary.day, slot)?
                    .posted_unless_passed(summary.day)?
                {
                    return self.require_same(&posted, summary).map(|()| None);
                }
                self.require_posting_key(authority)?;
                Ok(Some(Intent {
                    fee_payer: authority,
                    instructions: vec![target.post(summary, authority)],
                    creates: Some((authority, target.day_size())),
                    gives: 0,
                }))
            },
        )
    }

    pub(crate) fn require_posting_key(&self, given: Pubkey) -> Result<()> {
        let expected = self.posting_key()?;
        ensure!(
            given == expected,
            Input,
            "the posting key is {expected}, not {given}"
        );
        Ok(())
    }

    pub(crate) fn require_same(&self, posted: &Posted, ours: &Summary) -> Result<()> {
        ensure!(
            posted.summary == *ours,
            Conflict,
            "account {} already holds `{}`, and we have `{ours}`; a root cannot be replaced, so \
             find the records that it was made from",
            self.target().day_address(ours.day),
            posted.summary
        );
        Ok(())
    }
}
