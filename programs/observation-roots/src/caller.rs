//! For programs that ask by CPI.
//!
//! Success says only that a record is genuine. The caller must still compare `fields` with the
//! purchase that it cares about, and look at the verdict.

use anchor_lang::{prelude::*, solana_program::program::get_return_data};

use crate::{
    cpi::{
        self,
        accounts::{Verify, VerifyInLog},
    },
    DocumentResult, ObservationFields, RootsError, VerifyResult, ID,
};

/// Asks whether a record is in the original root of `day`.
pub fn verify_cpi<'info>(
    ctx: CpiContext<'_, '_, '_, 'info, Verify<'info>>,
    day: u32,
    fields: ObservationFields,
    proof: Vec<[u8; 32]>,
) -> Result<VerifyResult> {
    ask(ctx.program_id, || cpi::verify(ctx, day, fields, proof))
}

/// Asks whether a record is in a day of `trusted_log`. Anyone can open a log and put anything in
/// it, so that address must come from the caller's own code or state, never from its user.
pub fn verify_in_log_cpi<'info>(
    ctx: CpiContext<'_, '_, '_, 'info, VerifyInLog<'info>>,
    trusted_log: Pubkey,
    day: u32,
    fields: ObservationFields,
    proof: Vec<[u8; 32]>,
) -> Result<VerifyResult> {
    ask(ctx.program_id, || {
        cpi::verify_in_log(ctx, trusted_log, day, fields, proof)
    })
}

/// As [`verify_in_log_cpi`], for the digest of a document.
pub fn verify_document_cpi<'info>(
    ctx: CpiContext<'_, '_, '_, 'info, VerifyInLog<'info>>,
    trusted_log: Pubkey,
    day: u32,
    sequence: u64,
    digest: [u8; 32],
    proof: Vec<[u8; 32]>,
) -> Result<DocumentResult> {
    ask(ctx.program_id, || {
        cpi::verify_document(ctx, trusted_log, day, sequence, digest, proof)
    })
}

fn ask<T: AnchorDeserialize>(
    program: Pubkey,
    call: impl FnOnce() -> Result<cpi::Return<T>>,
) -> Result<T> {
    require_keys_eq!(program, ID, RootsError::WrongProgram);
    // The generated `Return::get` panics on bad data, where callers are promised an error number.
    call()?;
    get_return_data()
        .filter(|(program, _)| *program == ID)
        .and_then(|(_, data)| T::try_from_slice(&data).ok())
        .ok_or_else(|| error!(RootsError::NoReturnData))
}
