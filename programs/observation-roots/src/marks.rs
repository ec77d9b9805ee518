//! A day's account ends in the digests of its retracted records. So `verify` can refuse those with
//! no further account, and a day without any costs its callers next to nothing.

use anchor_lang::prelude::*;
use observation_roots_interface::account::retracted_digests;

use crate::{error::ensure, growth::grow, RootsError};

/// `size` is that of the day's layout, after which the digests begin.
pub(crate) fn require_unmarked(day: &AccountInfo, size: usize, digest: &[u8; 32]) -> Result<()> {
    ensure!(
        position(&day.data.borrow(), size, digest).is_err(),
        RootsError::Retracted
    );
    Ok(())
}

/// Adds a digest, unless it is there. The caller has checked that `day` is a day of that `size`.
pub(crate) fn mark<'info>(
    day: &AccountInfo<'info>,
    size: usize,
    payer: &AccountInfo<'info>,
    digest: &[u8; 32],
) -> Result<()> {
    let Err(position) = position(&day.data.borrow(), size, digest) else {
        return Ok(());
    };
    let (start, end) = (size + position * digest.len(), day.data_len());
    grow(day, &[], payer, end + digest.len())?;
    let mut data = day.data.borrow_mut();
    data.copy_within(start..end, start + digest.len());
    data[start..][..digest.len()].copy_from_slice(digest);
    Ok(())
}

/// They are kept in order, so that a publisher cannot use up its callers' compute units.
#[inline(never)]
pub(crate) fn position(
    day: &[u8],
    size: usize,
    digest: &[u8; 32],
) -> core::result::Result<usize, usize> {
    let marked = retracted_digests(day, size);
    // The first byte nearly always decides, and comparing all of them is a syscall.
    marked.binary_search_by(|other| other[0].cmp(&digest[0]).then_with(|| other.cmp(digest)))
}
