//! Who can replace the program, and so rewrite every history on it.

use observation_roots_core::{
    chain::DeployedProgram,
    ensure, fail,
    primitives::{Pubkey, Result},
};
use pollster::block_on;
use solana_loader_v3_interface::instruction as loader;
use solana_sdk_ids::system_program;
use solana_signer::Signer;

use crate::send::{Connection, Intent, SendOptions, Submitted, submit};

/// The upgrade authority, and the wallet that pays for it, so that a key which is kept away needs no
/// funds. One signer converts into both.
#[derive(Clone, Copy)]
pub struct UpgradeKeys<'a> {
    /// With [`SendOptions::unsigned`], only its address is used.
    pub authority: &'a dyn Signer,
    /// Pays the fees and the rent.
    pub payer: &'a dyn Signer,
}

impl<'a> From<&'a dyn Signer> for UpgradeKeys<'a> {
    fn from(key: &'a dyn Signer) -> Self {
        Self {
            authority: key,
            payer: key,
        }
    }
}

impl<'a, Key: Signer> From<&'a Key> for UpgradeKeys<'a> {
    fn from(key: &'a Key) -> Self {
        Self::from(key as &dyn Signer)
    }
}

impl UpgradeKeys<'_> {
    /// An unsigned transaction is for the authority alone, since a multisig can sign for nobody else.
    pub(super) fn fee_payer(&self, options: &SendOptions) -> Pubkey {
        if options.unsigned {
            self.authority
        } else {
            self.payer
        }
        .pubkey()
    }
}

pub(crate) fn set_upgrade_authority(
    connection: &Connection,
    new: Option<Pubkey>,
    keys: UpgradeKeys,
    options: &SendOptions,
) -> Result<Submitted> {
    let program = connection.target().program;
    let authority = keys.authority.pubkey();
    if let Some(new) = new {
        let (_, control) = block_on(connection.reader.control(0))?;
        require_fit_holder(connection, new, control.posting_key)?;
    }
    submit(
        connection,
        program,
        &[keys.authority, keys.payer],
        options,
        |slot| {
            let deployed = read_program(connection, slot)?;
            if deployed.upgrade_authority == new {
                return Ok(None);
            }
            require_upgrade_authority(&deployed, authority)?;
            let instruction = loader::set_upgrade_authority(&program, &authority, new.as_ref());
            Ok(Some(Intent::plain(keys.fee_payer(options), instruction)))
        },
    )
}

/// A hot key can be stolen, and an account with data seldom signs at all.
pub(super) fn require_fit_holder(
    connection: &Connection,
    key: Pubkey,
    posting_key: Option<Pubkey>,
) -> Result<()> {
    ensure!(
        !connection.deployment().is_hot_key(key, posting_key),
        Input,
        "{key} is a hot key of this deployment, so it cannot be the upgrade authority; name another"
    );
    ensure!(
        connection
            .account(key, 0)?
            .is_none_or(|account| account.owner == system_program::ID),
        Input,
        "{key} is no wallet; of a multisig, name the vault, and for any other account that can sign use `solana program set-upgrade-authority`"
    );
    Ok(())
}

pub(super) fn read_program(connection: &Connection, min_slot: u64) -> Result<DeployedProgram> {
    match block_on(connection.reader.deployed_program(min_slot))? {
        Some(deployed) => Ok(deployed),
        None => fail!(
            Input,
            "there is no program at {} to upgrade",
            connection.target().program
        ),
    }
}

pub(super) fn require_upgrade_authority(deployed: &DeployedProgram, given: Pubkey) -> Result<()> {
    let Some(expected) = deployed.upgrade_authority else {
        fail!(Input, "the program is frozen, so nobody can upgrade it");
    };
    ensure!(
        given == expected,
        Input,
        "the upgrade authority is {expected}, not {given}"
    );
    Ok(())
}
