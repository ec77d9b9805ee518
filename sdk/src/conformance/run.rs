use observation_roots_core::{
    fail,
    primitives::{Error, Hash32, Kind, Result, Sol, Status},
};
use observation_roots_interface::account::{Layout, Log, LogDay};
use solana_keypair::Keypair;
use solana_signer::Signer;
use solana_system_interface::instruction::transfer;

use super::{
    cycle::Cycle,
    report::{Conformance, expect},
};
use crate::{
    admin::ProgramFile,
    send::{Connection, Intent, SendOptions, USUAL_FEE, submit},
};

const KINDS: [Kind; 2] = [Kind::Observations, Kind::Documents];
/// Each kind takes one for the log, one for its day, and two for the change of owner.
const TRANSACTIONS: u64 = 4;

pub(crate) fn check_conformance(
    connection: &Connection,
    file: &ProgramFile,
    payer: &dyn Signer,
    options: &SendOptions,
) -> Result<Conformance> {
    let program = connection.target().program;
    let Some(is_same) = file.matches_deployed(connection, 0)? else {
        fail!(Input, "no upgradeable program is deployed at {program}");
    };
    connection.require_logs(payer.pubkey())?;

    let rent = connection
        .rent(Log::SIZE)?
        .saturating_add(connection.rent(LogDay::SIZE)?);
    let for_logs = |fee: u64| {
        rent.saturating_add(fee.saturating_mul(TRANSACTIONS))
            .saturating_mul(KINDS.len() as u64)
    };
    let cost = for_logs(USUAL_FEE).saturating_add(3 * USUAL_FEE);
    let loan = for_logs(options.max_fee).saturating_add(connection.rent(0)?);
    connection.report(format_args!(
        "this costs about {}; a second key gets {}, and returns what is left",
        Sol(cost),
        Sol(loan)
    ));

    let mut report = Conformance {
        status: if options.send {
            Status::Done
        } else {
            Status::Pending
        },
        cost,
        loan,
        steps: Vec::new(),
    };
    report.note(
        connection,
        "the deployed bytes are the file's",
        is_same
            .then_some(())
            .ok_or_else(|| Error::Invalid(format!("{program} holds other bytes"))),
    );
    if !options.send {
        return Ok(report);
    }

    let key = borrower(payer)?;
    if report.note(
        connection,
        "fund a second key",
        set_balance(connection, &key, loan, payer, options),
    ) {
        for kind in KINDS {
            let ran = Cycle::new(connection, kind, &key, payer, options)
                .map(|cycle| cycle.run(&mut report));
            if ran.is_err() {
                report.note(connection, kind, ran);
            }
        }
        report.note(
            connection,
            "return what is left",
            set_balance(connection, &key, 0, payer, options),
        );
    }
    Ok(report)
}

/// The payer always gets the same key, so the next run takes back what a killed one has lent. Nobody
/// else can work it out, since this signature is never shown.
fn borrower(payer: &dyn Signer) -> Result<Keypair> {
    let signature = payer
        .try_sign_message(b"observation-roots conformance: the key that borrows")
        .map_err(|error| Error::Input(error.to_string()))?;
    Ok(Keypair::new_from_array(Hash32::sha256(signature).0))
}

/// Moves lamports from or to `payer` until `key` holds `due`.
fn set_balance(
    connection: &Connection,
    key: &dyn Signer,
    due: u64,
    payer: &dyn Signer,
    options: &SendOptions,
) -> Result<()> {
    let address = key.pubkey();
    let fee_payer = payer.pubkey();
    let moved = submit(connection, address, &[key, payer], options, |slot| {
        let held = connection.balance(address, slot)?;
        Ok(match due {
            0 if held > 0 => Some(Intent::plain(
                fee_payer,
                transfer(&address, &fee_payer, held),
            )),
            _ if held < due => Some(Intent {
                gives: due - held,
                ..Intent::plain(fee_payer, transfer(&fee_payer, &address, due - held))
            }),
            _ => None,
        })
    })?;
    expect(moved.status, Status::Done)
}
