//! Replaces a deployed program's bytes. Its address and its accounts stay as they are.

use observation_roots_core::{
    chain::DeployedProgram,
    primitives::{Pubkey, Result, Status},
};
use serde::Serialize;
use serde_with::{DisplayFromStr, serde_as};
use solana_instruction::Instruction;
use solana_loader_v3_interface::{
    get_program_data_address,
    instruction::{self as loader, MINIMUM_EXTEND_PROGRAM_BYTES},
    state::UpgradeableLoaderState as State,
};
use solana_signer::Signer;

use super::{
    deploy::require_runnable,
    funding::require_funds,
    program_file::ProgramFile,
    upgrade_authority::{UpgradeKeys, read_program, require_upgrade_authority},
    upload::Upload,
};
use crate::send::{Connection, Intent, SendOptions, Submitted, submit};

/// How a request to upgrade ended.
#[serde_as]
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Upgraded {
    /// What became of it. The rent in its cost is mostly the buffer's, which comes back to the payer.
    #[serde(flatten)]
    pub submitted: Submitted,
    /// The account that holds the new bytes until the upgrade, as a multisig's own tools ask for it.
    #[serde_as(as = "DisplayFromStr")]
    pub buffer: Pubkey,
}

pub(crate) fn upgrade(
    connection: &Connection,
    file: &ProgramFile,
    keys: UpgradeKeys,
    options: &SendOptions,
) -> Result<Upgraded> {
    let program = connection.target().program;
    let (payer, authority) = (keys.payer.pubkey(), keys.authority.pubkey());
    let deployed = read_program(connection, 0)?;
    let file = &file.with_some_contact(Some(&deployed), payer)?;
    // The payer does all that it can by itself, and only the last step is left unsigned.
    let signed = &SendOptions {
        unsigned: false,
        ..options.clone()
    };
    let upload = Upload::find(connection, file, keys.payer, Some(authority), signed)?;
    let buffer = upload.buffer;
    let mut submitted = Submitted {
        status: Status::Done,
        account: program,
        signature: None,
        cost: None,
        unsigned: None,
    };
    if file.is(&deployed) {
        return Ok(Upgraded { submitted, buffer });
    }
    require_upgrade_authority(&deployed, authority)?;
    require_runnable(connection, file, payer)?;

    let growth = growth_for(connection, file, &deployed, 0)?.map_or(0, |growth| growth.rent);
    let buffer_rent = connection.rent(State::size_of_buffer(file.0.len()))?;
    // One signature is paid for to open the buffer, one to make room, and two to upgrade.
    let cost = upload.cost(buffer_rent.saturating_add(growth), 4)?;
    require_funds(connection, payer, cost)?;
    submitted.cost = Some(cost);
    submitted.status = Status::Pending;
    if !options.send || !upload.finish()? || !make_room(connection, file, keys.payer, signed)? {
        return Ok(Upgraded { submitted, buffer });
    }

    // The loader takes a buffer only from the upgrade authority.
    let hand_over = |slot| -> Result<Option<Instruction>> {
        let is_due = payer != authority && upload.holder(slot)? == Some(payer);
        Ok(is_due.then(|| loader::set_buffer_authority(&buffer, &payer, &authority)))
    };
    if options.unsigned {
        let intent =
            |slot| Ok(hand_over(slot)?.map(|instruction| Intent::plain(payer, instruction)));
        if submit(connection, buffer, &[keys.payer], signed, intent)?.status != Status::Done {
            return Ok(Upgraded { submitted, buffer });
        }
    }
    connection.report("upgrading");
    let upgraded = submit(
        connection,
        program,
        &[keys.authority, keys.payer],
        options,
        |slot| {
            if file.is(&read_program(connection, slot)?) {
                return Ok(None);
            }
            // The buffer's rent goes back to the payer.
            let upgrade = loader::upgrade(&program, &buffer, &authority, &payer, true);
            let mut intent = Intent::plain(keys.fee_payer(options), upgrade);
            intent.instructions.splice(..0, hand_over(slot)?);
            Ok(Some(intent))
        },
    )?;
    if upgraded.status == Status::Done {
        connection.report("the bytes on chain are those of the file");
    }
    let submitted = Submitted {
        cost: submitted.cost,
        ..upgraded
    };
    Ok(Upgraded { submitted, buffer })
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
    wallet: &dyn Signer,
    options: &SendOptions,
) -> Result<bool> {
    let program = connection.target().program;
    let payer = wallet.pubkey();
    let extended = submit(connection, program, &[wallet], options, |slot| {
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
