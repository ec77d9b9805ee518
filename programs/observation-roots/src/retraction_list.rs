//! Adds to a `RetractionList` where it lies, since a long one would not fit on the heap.

use anchor_lang::prelude::*;
use observation_roots_interface::account::{Layout, RetractionList};

use crate::growth::grow;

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
    grow(list, &[seeds], payer, new_size)?;

    let count = ((new_size - RetractionList::SIZE) / DIGEST_BYTES) as u32;
    let mut data = list.data.borrow_mut();
    data[..8].copy_from_slice(&RetractionList::DISCRIMINATOR);
    data[8..RetractionList::SIZE].copy_from_slice(&count.to_le_bytes());
    data[old_size..].copy_from_slice(digest);
    Ok(())
}
