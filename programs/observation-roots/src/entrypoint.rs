//! Where the runtime enters. Anchor's own entrypoint works at one address alone, and sets up more than a
//! check of a record needs. This one tries the `shortcut`, and hands everything else to Anchor's dispatch.

use core::slice;

use anchor_lang::{
    prelude::Pubkey,
    solana_program::entrypoint::{
        custom_panic_default, deserialize, BumpAllocator, HEAP_LENGTH, HEAP_START_ADDRESS,
        MAX_PERMITTED_DATA_INCREASE, SUCCESS,
    },
};

use crate::shortcut;

// Whoever deploys these bytes writes their own contact over the 160 spaces, which no code reads.
solana_security_txt::security_txt! {
    name: "observation-roots",
    project_url: "none",
    contacts: concat!(
        "                                                                                ",
        "                                                                                ",
    ),
    policy: "Report faults privately to this deployment's operator. No bounty is offered.",
    preferred_languages: "en",
    auditors: "None"
}

/// Anchor asks an account's type for its owner without passing the program's address. A program has no
/// writable globals, so that address is kept in the first bytes of the heap.
const OWN_ADDRESS: *mut Pubkey = HEAP_START_ADDRESS as *mut Pubkey;

// SAFETY: this is the heap that the runtime provides, less those bytes.
#[global_allocator]
static HEAP: BumpAllocator = unsafe {
    BumpAllocator::with_fixed_address_range(
        HEAP_START_ADDRESS as usize + size_of::<Pubkey>(),
        HEAP_LENGTH - size_of::<Pubkey>(),
    )
};

// Solana's own compiler expects a program to define this.
custom_panic_default!();

/// The address at which this copy of the program runs.
#[inline(always)]
pub(crate) fn own_address() -> Pubkey {
    // SAFETY: `through_anchor` has written it, and nothing else writes there.
    unsafe { *OWN_ADDRESS }
}

/// # Safety
///
/// `input` must be what the runtime passes to a program.
#[no_mangle]
pub unsafe extern "C" fn entrypoint(input: *mut u8) -> u64 {
    match sole_account(input).and_then(|(account, data)| shortcut::answer(account, data)) {
        Some(()) => SUCCESS,
        None => through_anchor(input),
    }
}

#[inline(never)]
unsafe fn through_anchor(input: *mut u8) -> u64 {
    let (program, accounts, data) = deserialize(input);
    *OWN_ADDRESS = *program;
    match crate::dispatch(program, &accounts, data) {
        Ok(()) => SUCCESS,
        Err(error) => {
            error.log();
            anchor_lang::prelude::ProgramError::from(error).into()
        }
    }
}

/// How the runtime's input starts. The first account is never a duplicate, so it is always there in full.
#[repr(C)]
struct Start {
    _accounts: u64,
    _flags: u64,
    _address: [u64; 4],
    owner: [u64; 4],
    _lamports: u64,
    data_length: u64,
}

/// The account's data and the instruction's, if there is just one account and this program owns it.
#[inline(always)]
unsafe fn sole_account<'a>(input: *const u8) -> Option<(&'a [u8], &'a [u8])> {
    if *input.cast::<u64>() != 1 {
        return None;
    }
    let start = &*input.cast::<Start>();
    let account = slice::from_raw_parts(input.add(size_of::<Start>()), start.data_length as usize);
    // After the data come room to grow, padding and the rent epoch.
    let padded = account.len().wrapping_add(7) & !7;
    let length = account
        .as_ptr()
        .add(padded)
        .add(MAX_PERMITTED_DATA_INCREASE + 8)
        .cast::<u64>();
    let data = slice::from_raw_parts(length.add(1).cast::<u8>(), *length as usize);
    let program = data.as_ptr_range().end.cast::<[u64; 4]>().read_unaligned();
    (start.owner == program).then_some((account, data))
}
