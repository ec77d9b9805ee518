//! Puts a program file on a cluster through the upgradeable loader, and initializes it.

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
    program_file::ProgramFile,
    roots::initialize,
    upload::{Upload, last, top_up},
};
use crate::{
    sandbox::rehearse,
    send::{Connection, Intent, SendOptions, Submitted, submit},
};

/// Anchor's error for a program that runs at another address than it was built for.
const DECLARED_ID_MISMATCH: u32 = 4100;

pub(crate) fn deploy(
    connection: &Connection,
    file: &ProgramFile,
    program: &dyn Signer,
    payer: &dyn Signer,
    posting_key: Pubkey,
    options: &SendOptions,
) -> Result<Submitted> {
    let address = connection.target().program;
    let owner = payer.pubkey();
    ensure!(
        program.pubkey() == address,
        Input,
        "the program's keypair is for {}, not {address}",
        program.pubkey()
    );
    ensure!(
        address != owner,
        Input,
        "the program needs a keypair of its own, not the payer's"
    );
    let upload = Upload::new(connection, file, payer, options)?;
    require_runnable(connection, file, owner)?;
    if is_deployed(connection, file, 0)? {
        return initialize(connection, payer, posting_key, options);
    }

    let buffer = upload.buffer;
    let sizes = [
        State::size_of_programdata(file.0.len()),
        State::size_of_program(),
        Config::SIZE,
    ];
    let rent = sizes.into_iter().try_fold(0_u64, |sum, size| {
        connection.rent(size).map(|rent| sum.saturating_add(rent))
    })?;
    // One signature is paid for to open the buffer, two to deploy, and one to initialize.
    let cost = Some(upload.cost(rent, 4)?);
    let pending = Submitted {
        status: Status::Pending,
        account: address,
        signature: None,
        cost,
        unsigned: None,
    };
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
    if deployed.status != Status::Done {
        return Ok(pending);
    }
    connection.report("the bytes on chain are those of the file; initializing");
    Ok(Submitted {
        account: address,
        cost,
        ..initialize(connection, payer, posting_key, options)?
    })
}

/// Runs `initialize` on the file in process. Anchor refuses to run at any address but its own.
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
        "the file was built for another address; build it with OBSERVATION_ROOTS_ID={address}"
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
