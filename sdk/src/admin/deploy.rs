//! Puts a program file on a cluster through the upgradeable loader, and initializes it.

use observation_roots_core::{
    ensure, fail,
    primitives::{Error, Hash32, Pubkey, Result, Status},
};
use observation_roots_interface::account::{Config, Layout};
use solana_instruction::Instruction;
use solana_loader_v3_interface::{instruction as loader, state::UpgradeableLoaderState as State};
use solana_sdk_ids::bpf_loader_upgradeable::ID as LOADER;
use solana_signer::Signer;
use solana_system_interface::instruction as system;

use super::{program_file::ProgramFile, roots::initialize, upload::Upload};
use crate::{
    sandbox::rehearse,
    send::{Connection, Cost, Intent, SendOptions, Submitted, USUAL_FEE, submit},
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
    ensure!(
        !options.unsigned,
        Input,
        "an upload takes hundreds of transactions, so it needs a key"
    );
    require_runnable(connection, file, owner)?;
    if is_deployed(connection, file, 0)? {
        return initialize(connection, payer, posting_key, options);
    }

    // The same payer and file always give the same buffer, which is how an upload resumes.
    let seed = Hash32::sha256(&file.0).to_string()[2..34].to_owned();
    let buffer = Pubkey::create_with_seed(&owner, &seed, &LOADER).expect("the seed is 32 bytes");
    let upload = Upload {
        connection,
        buffer,
        program: &file.0,
        payer,
        options,
    };
    let cost = Some(cost_of(connection, &upload)?);
    let pending = Submitted {
        status: Status::Pending,
        account: address,
        signature: None,
        cost,
        unsigned: None,
    };
    if !options.send || !open_buffer(connection, &upload, &seed)? || !upload.finish()? {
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
fn require_runnable(connection: &Connection, file: &ProgramFile, payer: Pubkey) -> Result<()> {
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
    ensure!(
        same != Some(false),
        Conflict,
        "{} holds another program than this file, and deploying never upgrades one",
        connection.target().program
    );
    Ok(same.is_some())
}

/// What is still to pay, which the payer must hold.
fn cost_of(connection: &Connection, upload: &Upload) -> Result<Cost> {
    let payer = upload.payer.pubkey();
    let sizes = [
        State::size_of_programdata(upload.program.len()),
        State::size_of_program(),
        Config::SIZE,
    ];
    let rent = sizes.into_iter().try_fold(0_u64, |sum, size| {
        connection.rent(size).map(|rent| sum.saturating_add(rent))
    })?;
    let rent = rent.saturating_sub(connection.balance(upload.buffer, 0)?);
    // Four more signatures are paid for: one for the buffer, two to deploy, and one to initialize.
    let fee = USUAL_FEE * (upload.missing(0)?.len() as u64 + 4);
    let balance = connection.balance(payer, 0)?;
    let needed = rent.saturating_add(fee).saturating_add(connection.rent(0)?);
    if balance < needed {
        return Err(Error::Funds {
            payer,
            balance,
            needed,
        });
    }
    Ok(Cost {
        fee,
        rent,
        compute_units: 0,
    })
}

fn open_buffer(connection: &Connection, upload: &Upload, seed: &str) -> Result<bool> {
    let buffer = upload.buffer;
    let payer = upload.payer.pubkey();
    let length = upload.program.len();
    let opened = submit(
        connection,
        buffer,
        &[upload.payer],
        upload.options,
        |slot| {
            if connection
                .account(buffer, slot)?
                .is_some_and(|account| account.owner == LOADER)
            {
                return Ok(None);
            }
            let size = State::size_of_buffer(length);
            let allocate = system::allocate_with_seed(&buffer, &payer, seed, size as u64, &LOADER);
            let instructions = vec![
                top_up(connection, payer, buffer, size, slot)?,
                allocate,
                last(loader::create_buffer(&payer, &buffer, &payer, 0, length)),
            ];
            Ok(Some(Intent {
                fee_payer: payer,
                instructions,
                creates: Some((payer, size)),
                gives: 0,
            }))
        },
    )?;
    Ok(opened.status == Status::Done)
}

/// Funds an address instead of creating its account outright, which anyone could block by sending
/// it a lamport.
fn top_up(
    connection: &Connection,
    payer: Pubkey,
    address: Pubkey,
    size: usize,
    slot: u64,
) -> Result<Instruction> {
    Ok(system::transfer(
        &payer,
        &address,
        connection
            .rent(size)?
            .saturating_sub(connection.balance(address, slot)?),
    ))
}

/// The loader's own instruction, without the creation of the account before it.
fn last<E>(instructions: Result<Vec<Instruction>, E>) -> Instruction {
    instructions
        .ok()
        .and_then(|mut all| all.pop())
        .expect("the loader's builders cannot fail")
}
