//! Replaces a deployed program's bytes. Its address and its accounts stay as they are.

use observation_roots_core::{
    chain::DeployedProgram,
    ensure, fail,
    primitives::{Pubkey, Result, Status},
};
use pollster::block_on;
use solana_loader_v3_interface::{
    get_program_data_address,
    instruction::{self as loader, MINIMUM_EXTEND_PROGRAM_BYTES},
    state::UpgradeableLoaderState as State,
};
use solana_signer::Signer;

use super::{deploy::require_runnable, program_file::ProgramFile, upload::Upload};
use crate::send::{Connection, Intent, SendOptions, Submitted, submit};

pub(crate) fn upgrade(
    connection: &Connection,
    file: &ProgramFile,
    authority: &dyn Signer,
    options: &SendOptions,
) -> Result<Submitted> {
    let program = connection.target().program;
    let payer = authority.pubkey();
    let upload = Upload::new(connection, file, authority, options)?;
    let deployed = read_program(connection, 0)?;
    let mut result = Submitted {
        status: Status::Done,
        account: program,
        signature: None,
        cost: None,
        unsigned: None,
    };
    if file.is(&deployed) {
        return Ok(result);
    }
    require_upgrade_authority(&deployed, payer)?;
    require_runnable(connection, file, payer)?;

    let growth = growth_for(connection, file, &deployed, 0)?;
    let buffer_rent = connection.rent(State::size_of_buffer(file.0.len()))?;
    // One signature is paid for to open the buffer, one to make room, and one to upgrade.
    result.cost = Some(upload.cost(
        buffer_rent.saturating_add(growth.map_or(0, |growth| growth.rent)),
        3,
    )?);
    result.status = Status::Pending;
    if !options.send || !upload.finish()? || !make_room(connection, file, authority, options)? {
        return Ok(result);
    }

    connection.report("upgrading");
    let upgraded = submit(connection, program, &[authority], options, |slot| {
        // The buffer's rent goes back to the payer.
        let upgrade = loader::upgrade(&program, &upload.buffer, &payer, &payer, true);
        Ok((!file.is(&read_program(connection, slot)?)).then(|| Intent::plain(payer, upgrade)))
    })?;
    if upgraded.status == Status::Done {
        connection.report("the bytes on chain are those of the file");
    }
    Ok(Submitted {
        cost: result.cost,
        ..upgraded
    })
}

fn read_program(connection: &Connection, min_slot: u64) -> Result<DeployedProgram> {
    match block_on(connection.reader.deployed_program(min_slot))? {
        Some(deployed) => Ok(deployed),
        None => fail!(
            Input,
            "there is no program at {} to upgrade",
            connection.target().program
        ),
    }
}

fn require_upgrade_authority(deployed: &DeployedProgram, given: Pubkey) -> Result<()> {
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

/// What has to be added to the program's account.
#[derive(Clone, Copy)]
struct Growth {
    bytes: u32,
    rent: u64,
}

/// Gives `None` if the file fits.
fn growth_for(
    connection: &Connection,
    file: &ProgramFile,
    deployed: &DeployedProgram,
    min_slot: u64,
) -> Result<Option<Growth>> {
    let room = deployed.bytes.len();
    let Some(lacking @ 1..) = file.0.len().checked_sub(room) else {
        return Ok(None);
    };
    let bytes = (lacking as u32).max(MINIMUM_EXTEND_PROGRAM_BYTES);
    let needed = connection.rent(State::size_of_programdata(room + bytes as usize))?;
    let held = connection.balance(
        get_program_data_address(&connection.target().program),
        min_slot,
    )?;
    Ok(Some(Growth {
        bytes,
        rent: needed.saturating_sub(held),
    }))
}

/// Whether the account came to have room for the file in time. The loader does not take this and
/// the upgrade in one slot.
fn make_room(
    connection: &Connection,
    file: &ProgramFile,
    authority: &dyn Signer,
    options: &SendOptions,
) -> Result<bool> {
    let program = connection.target().program;
    let payer = authority.pubkey();
    let extended = submit(connection, program, &[authority], options, |slot| {
        let growth = growth_for(connection, file, &read_program(connection, slot)?, slot)?;
        Ok(growth.map(|growth| Intent {
            gives: growth.rent,
            ..Intent::plain(
                payer,
                loader::extend_program(&program, Some(&payer), growth.bytes),
            )
        }))
    })?;
    Ok(extended.status == Status::Done)
}
