//! Adds to a `RetractionList` where it lies, since a long one would not fit on the heap.

use anchor_lang::{
    prelude::*,
    solana_program::{program::invoke_signed, system_instruction},
};
use observation_roots_interface::account::{Layout, RetractionList};

use crate::ID;

const DIGEST_BYTES: usize = 32;

/// `seeds` are those of `list`, with its bump.
pub(crate) fn append<'info>(
    list: &AccountInfo<'info>,
    seeds: &[&[u8]],
    payer: &AccountInfo<'info>,
    digest: &[u8; 32],
) -> Result<()> {
    let old_size = list.data_len().max(RetractionList::SIZE);
    let new_size = old_size + DIGEST_BYTES;
    // A full list must not keep a record from being retracted.
    if new_size > RetractionList::MAX_SIZE {
        return Ok(());
    }
    grow(list, seeds, payer, new_size)?;

    let count = ((new_size - RetractionList::SIZE) / DIGEST_BYTES) as u32;
    let mut data = list.data.borrow_mut();
    data[..8].copy_from_slice(&RetractionList::DISCRIMINATOR);
    data[8..RetractionList::SIZE].copy_from_slice(&count.to_le_bytes());
    data[old_size..].copy_from_slice(digest);
    Ok(())
}

/// Makes the account if need be. Lamports that are at its address already count towards its rent.
fn grow<'info>(
    list: &AccountInfo<'info>,
    seeds: &[&[u8]],
    payer: &AccountInfo<'info>,
    size: usize,
) -> Result<()> {
    let rent_due = Rent::get()?
        .minimum_balance(size)
        .saturating_sub(list.lamports());
    let funding = match *list.owner == ID {
        true => system_instruction::transfer(payer.key, list.key, rent_due),
        false => system_instruction::create_account_allow_prefund(
            list.key,
            Some((payer.key, rent_due)),
            size as u64,
            &ID,
        ),
    };
    invoke_signed(&funding, &[list.clone(), payer.clone()], &[seeds])?;
    Ok(list.resize(size)?)
}
