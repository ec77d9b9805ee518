//! Answers the three verifying instructions from the bytes where they lie, without Anchor's dispatch.
//!
//! It can only say yes. Whatever it does not pass goes on to Anchor, which decides again and names the
//! error. `tests/program/shortcut.rs` holds the two to each other.

use anchor_lang::solana_program::program::set_return_data;
use observation_roots_interface::{
    account::{DayRoot, Layout, LogDay},
    instruction::{VERIFY, VERIFY_DOCUMENT, VERIFY_IN_LOG},
    wire::{take, HashedFields},
};

use crate::{marks, merkle, root::Leaves, LogKind, VerifyResult};

/// Sets the return data if the instruction passes. The caller has checked that this program owns `account`.
#[inline(always)]
pub fn answer(account: &[u8], mut data: &[u8]) -> Option<()> {
    let instruction = word(take::<8>(&mut data)?);
    let is_document = instruction == word(VERIFY_DOCUMENT);
    let (root, size) = if instruction == word(VERIFY) {
        (after(account, DayRoot::DISCRIMINATOR)?, DayRoot::SIZE)
    } else if is_document || instruction == word(VERIFY_IN_LOG) {
        let kind = if is_document {
            LogKind::Documents
        } else {
            LogKind::Observations
        };
        (root_in(account, take(&mut data)?, kind)?, LogDay::SIZE)
    } else {
        return None;
    };
    let claim = data;
    let day = u32::from_le_bytes(*take(&mut data)?);
    let leaves = leaves_of(root, day).filter(|_| account.len() >= size)?;
    let stands = |digest| account.len() == size || marks::position(account, size, digest).is_err();

    if is_document {
        let sequence = u64::from_le_bytes(*take(&mut data)?);
        let digest = take(&mut data)?;
        let leaf = merkle::document_leaf(sequence, digest);
        leaves.prove(sequence, leaf, proof_in(data)?).ok()?;
        // The answer is the day, the number and the digest, as they came.
        return stands(digest).then(|| set_return_data(&claim[..claim.len() - data.len()]));
    }
    let HashedFields {
        sequence,
        verdict,
        digest,
    } = HashedFields::take(&mut data)?;
    leaves
        .prove(sequence, merkle::leaf(&digest), proof_in(data)?)
        .ok()?;
    let record = VerifyResult {
        day,
        verdict,
        sequence,
        digest,
    };
    stands(&digest).then(|| set_return_data(&record.to_bytes()))
}

/// Eight bytes as one number, since comparing bytes is a syscall.
#[inline(always)]
fn word(bytes: &[u8]) -> Option<u64> {
    bytes.as_array().map(|bytes| u64::from_le_bytes(*bytes))
}

#[inline(always)]
fn after(mut account: &[u8], discriminator: [u8; 8]) -> Option<&[u8]> {
    (word(take::<8>(&mut account)?) == word(&discriminator)).then_some(account)
}

/// The `DayRoot` in a `LogDay` of that log and kind.
#[inline(always)]
fn root_in<'a>(account: &'a [u8], log: &[u8; 32], kind: LogKind) -> Option<&'a [u8]> {
    let mut day = after(account, LogDay::DISCRIMINATOR)?;
    let is_asked_for = take(&mut day)? == log && *take(&mut day)? == [kind as u8];
    let _previous_day: &[u8; 4] = take(&mut day)?;
    is_asked_for.then_some(day)
}

/// Reads a `DayRoot` of that day.
#[inline(always)]
fn leaves_of(mut root: &[u8], day: u32) -> Option<Leaves<'_>> {
    (u32::from_le_bytes(*take(&mut root)?) == day).then_some(())?;
    Some(Leaves {
        root: take(&mut root)?,
        count: u32::from_le_bytes(*take(&mut root)?),
        first: u64::from_le_bytes(*take(&mut root)?),
        last: u64::from_le_bytes(*take(&mut root)?),
    })
}

#[inline(always)]
fn proof_in(mut data: &[u8]) -> Option<&[[u8; 32]]> {
    let steps = u32::from_le_bytes(*take(&mut data)?);
    data.as_chunks().0.get(..steps as usize)
}
