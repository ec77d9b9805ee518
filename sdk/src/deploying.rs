//! The client's part in putting the program on a cluster. It rehearses a file in process first, which is why
//! it comes with the sandbox.

use observation_roots_core::primitives::{Pubkey, Result};
use observation_roots_interface::account::{Layout, Log};
use pollster::block_on;
use solana_signer::Signer;

use crate::{
    admin::{self, ProgramFile, ProgramRoles, UpgradeKeys, Upgraded},
    client::Client,
    send::{Cost, SendOptions, Submitted, USUAL_FEE},
};

impl Client {
    /// Deploys `file` at the deployment's address, which is that of the key `program`, and gives out its
    /// `roles`. It goes on from wherever an earlier call was interrupted, and never replaces a program.
    pub fn deploy(
        &self,
        file: &ProgramFile,
        program: &dyn Signer,
        payer: &dyn Signer,
        roles: impl Into<ProgramRoles>,
        options: &SendOptions,
    ) -> Result<Submitted> {
        admin::deploy(&self.0, file, program, payer, roles.into(), options)
    }

    /// Replaces the deployed program by `file`, and reads the bytes back. It goes on from wherever an
    /// earlier call was interrupted.
    ///
    /// With both `send` and `unsigned`, the payer fills the buffer and hands it to the authority, and
    /// the upgrade itself is returned for that to sign.
    pub fn upgrade<'a>(
        &self,
        file: &ProgramFile,
        keys: impl Into<UpgradeKeys<'a>>,
        options: &SendOptions,
    ) -> Result<Upgraded> {
        admin::upgrade(&self.0, file, keys.into(), options)
    }

    /// Hands the power to replace the program to another key or, with `None`, gives it up for good. A
    /// key with which this deployment posts is refused.
    pub fn set_upgrade_authority<'a>(
        &self,
        new: Option<Pubkey>,
        keys: impl Into<UpgradeKeys<'a>>,
        options: &SendOptions,
    ) -> Result<Submitted> {
        admin::set_upgrade_authority(&self.0, new, keys.into(), options)
    }

    /// Fails unless a program that has logs is deployed.
    #[doc(hidden)]
    pub fn require_logs(&self) -> Result<()> {
        block_on(self.0.reader.require_logs(None))
    }

    /// What is still to pay until `file` is deployed, if there is one, and the log at that address is open.
    #[doc(hidden)]
    pub fn cost_to_start(
        &self,
        file: Option<&ProgramFile>,
        log: Pubkey,
        payer: &dyn Signer,
    ) -> Result<Cost> {
        let of_program = file.map(|file| admin::cost_to_deploy(&self.0, file, payer));
        let mut cost = of_program.transpose()?.flatten().unwrap_or_default();
        if self
            .0
            .account(log, 0)?
            .is_none_or(|account| account.data.is_empty())
        {
            cost.rent += self.0.rent(Log::SIZE)?;
            cost.fee += USUAL_FEE;
        }
        Ok(cost)
    }

    /// Fails with [`Error::Funds`](crate::Error::Funds) unless the wallet can pay that.
    #[doc(hidden)]
    pub fn require_funds(&self, wallet: Pubkey, cost: Cost) -> Result<()> {
        admin::require_funds(&self.0, wallet, cost)
    }

    /// Asks the cluster's faucet, and waits for the lamports. It gives `false` where there is no faucet.
    #[doc(hidden)]
    pub fn airdrop(&self, wallet: Pubkey, lamports: u64) -> Result<bool> {
        admin::airdrop(&self.0, wallet, lamports)
    }
}
