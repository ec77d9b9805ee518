use anchor_lang::{prelude::*, solana_program::program::get_return_data};
use borsh::BorshDeserialize;

use crate::{cpi, ObservationFields, RootsError, VerifyResult, ID};

/// Asks observation-roots whether a record is in the root of `day`.
///
/// Success says only that the record is genuine. The caller must still compare `fields` with the
/// purchase that it cares about, and look at the verdict.
pub fn verify_cpi<'info>(
    ctx: CpiContext<'_, '_, '_, 'info, cpi::accounts::Verify<'info>>,
    day: u32,
    fields: ObservationFields,
    proof: Vec<[u8; 32]>,
) -> Result<VerifyResult> {
    require_keys_eq!(ctx.program_id, ID, RootsError::WrongProgram);
    // The generated `Return::get` panics on bad data, where callers are promised an error number.
    cpi::verify(ctx, day, fields, proof)?;
    get_return_data()
        .filter(|(program, _)| *program == ID)
        .and_then(|(_, data)| VerifyResult::try_from_slice(&data).ok())
        .ok_or_else(|| error!(RootsError::NoReturnData))
}
