//! Puts a program file on a cluster through the upgradeable loader, and gives out its roles.

use observation_roots_core::{
    ensure, fail,
    primitives::{Error, Pubkey, Remedy, Result, Status},
};
use observation_roots_interface::account::{Config, Layout};
use solana_loader_v3_interface::{instruction as loader, state::UpgradeableLoaderState as State};
use solana_sdk_ids::bpf_loader_upgradeable::ID as LOADER;
use solana_signer::Signer;
use solana_system_interface::instruction as system;

use super::{
    funding::require_funds,
    program_file::ProgramFile,
    roots::initialize,
    upgrade_authority::{require_fit_holder, set_upgrade_authority},
    upload::{Upload, last, top_up},
};
use crate::{
    sandbox::rehearse,
    send::{Connection, Cost, Intent, SendOptions, Submitted, submit},
};

/// Anchor's error for a program that runs at another address than it was built for.
const DECLARED_ID_MISMATCH: u32 = 4100;

/// Who holds the roles of a new program. A posting key alone converts into these, and leaves the payer
/// as the upgrade authority.
#[derive(Clone, Copy, Debug)]
pub struct ProgramRoles {
    /// Who posts the original roots. A program that is to hold only logs needs nobody.
    pub posting_key: Option<Pubkey>,
    /// Who can replace the program.
    pub upgrade_authority: UpgradeAuthority,
}

/// Who can replace a new program.
#[derive(Clone, Copy, Debug)]
pub enum UpgradeAuthority {
    /// The wallet that deploys it.
    Payer,
    /// Another key, or a multisig's vault. It need not sign.
    Key(Pubkey),
    /// Nobody, for good.
    Nobody,
}

impl From<Pubkey> for ProgramRoles {
    fn from(posting_key: Pubkey) -> Self {
        Self {
            posting_key: Some(posting_key),
            upgrade_authority: UpgradeAuthority::Payer,
        }
    }
}

pub(crate) fn deploy(
    connection: &Connection,
    file: &ProgramFile,
    program: &dyn Signer,
    payer: &dyn Signer,
    roles: ProgramRoles,
    options: &SendOptions,
) -> Result<Submitted> {
    let address = connection.target().program;
    ensure!(
        program.pubkey() == address,
        Input,
        "the program's keypair is for {}, not {address}",
        program.pubkey()
    );
    ensure!(
        address != payer.pubkey(),
        Input,
        "the program needs a keypair of its own, not the payer's"
    );
    ensure!(
        !options.unsigned,
        Input,
        "an upload takes hundreds of transactions, so it needs a key"
    );
    if let UpgradeAuthority::Key(key) = roles.upgrade_authority {
        require_fit_holder(connection, key, roles.posting_key)?;
    }
    require_runnable(connection, file, payer.pubkey())?;

    let mut result = Submitted {
        status: Status::Done,
        account: address,
        signature: None,
        cost: None,
        unsigned: None,
    };
    // Each step says whether the next may follow.
    let mut take = |step: Submitted| {
        result.status = step.status;
        result.signature = step.signature.or(result.signature);
        result.cost = result.cost.or(step.cost);
        step.status == Status::Done
    };
    let mut goes_on = take(put_program(connection, file, program, payer, options)?);
    if let Some(posting_key) = roles.posting_key.filter(|_| goes_on) {
        goes_on = take(initialize(connection, payer, posting_key, options)?);
    }
    // The payer has had to sign as the upgrade authority so far. No root has been posted yet.
    let heir = match roles.upgrade_authority {
        UpgradeAuthority::Payer => None,
        UpgradeAuthority::Key(key) => Some(Some(key)),
        UpgradeAuthority::Nobody => Some(None),
    };
    if let Some(heir) = heir.filter(|_| goes_on) {
        take(set_upgrade_authority(
            connection,
            heir,
            payer.into(),
            options,
        )?);
    }
    Ok(result)
}

/// What is still to pay until `file` is deployed, and its roles are given out.
pub(crate) fn cost_to_deploy(
    connection: &Connection,
    file: &ProgramFile,
    payer: &dyn Signer,
) -> Result<Option<Cost>> {
    if is_deployed(connection, file, 0)? {
        return Ok(None);
    }
    let sizes = [
        State::size_of_programdata(file.0.len()),
        State::size_of_program(),
        Config::SIZE,
    ];
    let rent = sizes.into_iter().try_fold(0_u64, |sum, size| {
        connection.rent(size).map(|rent| sum.saturating_add(rent))
    })?;
    // One signature is paid for to open the buffer, two to deploy, one to initialize and one to hand over.
    Upload::find(connection, file, payer, None, &SendOptions::default())?
        .cost(rent, 5)
        .map(Some)
}

/// The payer is the upgrade authority afterwards.
fn put_program(
    connection: &Connection,
    file: &ProgramFile,
    program: &dyn Signer,
    payer: &dyn Signer,
    options: &SendOptions,
) -> Result<Submitted> {
    let (address, owner) = (program.pubkey(), payer.pubkey());
    let file = &file.with_some_contact(None, owner)?;
    let cost = cost_to_deploy(connection, file, payer)?;
    let pending = Submitted {
        status: Status::Pending,
        account: address,
        signature: None,
        cost,
        unsigned: None,
    };
    match cost {
        Some(cost) => require_funds(connection, owner, cost)?,
        None => {
            return Ok(Submitted {
                status: Status::Done,
                ..pending
            });
        }
    }
    let upload = Upload::find(connection, file, payer, None, options)?;
    let buffer = upload.buffer;
    if !options.send || !upload.finish()? {
        return Ok(pending);
    }

    connection.report("deploying");
    let deployed = submit(connection, address, &[payer, program], options, |slot| {
        if is_deployed(connection, file, slot)? {
            return Ok(None);
        }
        let size = State::size_of_program();

        let deploy = loader::deploy_with_max_program_len(
            &owner,
            &address,
            &buffer,
            &owner,
            0,
            file.0.len(),
            true,
        );
        let instructions = vec![
            top_up(connection, owner, address, size, slot)?,
            system::allocate(&address, size as u64),
            system::assign(&address, &LOADER),
            last(deploy),
        ];
        // The buffer's rent comes back, and pays for all of the program's data but its longer
        // header.
        let header = State::size_of_programdata_metadata() - State::size_of_buffer_metadata();
        Ok(Some(Intent {
            fee_payer: owner,
            instructions,
            creates: Some((owner, size + header)),
            gives: 0,
        }))
    })?;
    if deployed.status == Status::Done {
        connection.report("the bytes on chain are those of the file");
    }
    Ok(Submitted { cost, ..deployed })
}

/// Runs `initialize` on the file in process. A build of an earlier release runs at one address alone.
pub(super) fn require_runnable(
    connection: &Connection,
    file: &ProgramFile,
    payer: Pubkey,
) -> Result<()> {
    let target = connection.target();
    let address = connection.target().program;
    let run = rehearse(
        address,
        &file.0,
        &Intent::plain(payer, target.initialize(payer, payer)).bare(),
    )?;
    ensure!(
        run.program_code() != Some(DECLARED_ID_MISMATCH),
        Input,
        "the file was built for another address than {address}; this release's own program runs at any"
    );
    run.refusal().map_or(Ok(()), |reason| {
        fail!(Input, "the file is not observation-roots: {reason}")
    })
}

fn is_deployed(connection: &Connection, file: &ProgramFile, min_slot: u64) -> Result<bool> {
    let same = file.matches_deployed(connection, min_slot)?;
    if same == Some(false) {
        let cause = format!(
            "{} holds another program than this file, and deploying never upgrades one",
            connection.target().program
        );
        return Err(Error::Conflict(cause).with_remedy(Remedy::Upgrade));
    }
    Ok(same.is_some())
}
