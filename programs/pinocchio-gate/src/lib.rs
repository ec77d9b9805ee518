//! An example caller without Anchor, and without a heap. Put it first in a transaction, and the rest
//! runs only if an anchored record says that the purchase was delivered.
//!
//! Its accounts are the day's and the observation-roots program. Its data is Borsh: the purchase's
//! network, payee and transaction as strings, and then `day`, `fields` and `proof`.

#![no_std]

use observation_roots_interface::{cpi, Evidence, Verdict, ID};
use pinocchio::{error::ProgramError, AccountView, Address, ProgramResult};

/// The record is about another purchase.
const OTHER_PURCHASE: ProgramError = ProgramError::Custom(6000);
/// The record's verdict is not DELIVERED.
const NOT_DELIVERED: ProgramError = ProgramError::Custom(6001);

pinocchio::program_entrypoint!(require_delivered, 2);
pinocchio::no_allocator!();
pinocchio::nostd_panic_handler!();

fn require_delivered(_: &Address, accounts: &mut [AccountView], mut data: &[u8]) -> ProgramResult {
    let [day_root, _roots_program] = accounts else {
        return Err(ProgramError::NotEnoughAccountKeys);
    };
    let network = take_string(&mut data)?;
    let pay_to = take_string(&mut data)?;
    let transaction = take_string(&mut data)?;
    let evidence = Evidence::read(data)?;

    // Any genuine record would pass `verify`, so tie this one to the purchase first.
    let is_this_purchase = evidence.network.is(network)
        && evidence.pay_to.is(pay_to)
        && evidence.transaction.is(transaction);
    if !is_this_purchase {
        return Err(OTHER_PURCHASE);
    }
    match cpi::verify(&ID, day_root, &evidence)?.verdict {
        Verdict::Delivered => Ok(()),
        _ => Err(NOT_DELIVERED),
    }
}

fn take_string<'a>(data: &mut &'a [u8]) -> Result<&'a [u8], ProgramError> {
    let length = data.split_off(..4).and_then(<[u8]>::as_array);
    length
        .and_then(|length| data.split_off(..u32::from_le_bytes(*length) as usize))
        .ok_or(ProgramError::InvalidInstructionData)
}
