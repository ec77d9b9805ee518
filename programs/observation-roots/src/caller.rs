//! Lets an Anchor program ask by CPI.
//!
//! Success says only that a record is genuine. The caller must still compare `fields` with the
//! purchase that it cares about, and look at the verdict.

use anchor_lang::prelude::*;
use observation_roots_interface::{
    cpi::{answer_of, Answer, DayAccount},
    guard,
};

use crate::{
    cpi::accounts::{Verify, VerifyInLog},
    instruction, DocumentResult, ObservationFields, RootsError, VerifyResult, ID,
};

/// What fits in a legacy transaction, so that the data is written without growing.
const USUAL_BYTES: usize = 1_232;

/// The deployment that a caller trusts, by its program's address. That address must come from the
/// caller's own code or state, never from its user. The program must be among the instruction's accounts.
///
/// ```
/// use anchor_lang::prelude::*;
/// use observation_roots::Deployment;
///
/// const ROOTS: Deployment = Deployment(pubkey!("EvDMa6KWbFGT48L9oce8U9SwxCWaAKR2aZEJNX8JeZC3"));
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Deployment(pub Pubkey);

impl Deployment {
    /// Asks whether a record is in the original root of `day`.
    pub fn verify(
        self,
        day_root: &AccountInfo,
        day: u32,
        fields: &ObservationFields,
        proof: &[[u8; 32]],
    ) -> Result<VerifyResult> {
        self.ask::<instruction::Verify, _>(day_root, (day, fields), proof)
    }

    /// Asks whether a record is in a day of `trusted_log`. Anyone can open a log and put anything in
    /// it, so that address too must come from the caller's own code or state.
    pub fn verify_in_log(
        self,
        log_day: &AccountInfo,
        trusted_log: Pubkey,
        day: u32,
        fields: &ObservationFields,
        proof: &[[u8; 32]],
    ) -> Result<VerifyResult> {
        self.ask::<instruction::VerifyInLog, _>(log_day, (trusted_log, day, fields), proof)
    }

    /// Asks whether `trusted_log` holds a document with the day, the number and the digest of `claim`.
    pub fn verify_document(
        self,
        log_day: &AccountInfo,
        trusted_log: Pubkey,
        claim: &DocumentResult,
        proof: &[[u8; 32]],
    ) -> Result<DocumentResult> {
        self.ask::<instruction::VerifyDocument, _>(log_day, (trusted_log, claim), proof)
    }

    /// Fails if the record whose answer had this `digest` has been retracted from `trusted_log` or, with
    /// `None`, from the original roots. No account but the right one passes as `retraction`. `verify`
    /// refuses such a record by itself, so this is for checking again later, by its digest.
    pub fn require_not_retracted(
        self,
        retraction: &AccountInfo,
        trusted_log: Option<Pubkey>,
        digest: &[u8; 32],
    ) -> Result<()> {
        guard::require_not_retracted(&self.0, trusted_log.as_ref(), digest, retraction)
            .map_err(|refusal| RootsError::from(refusal).into())
    }

    /// The generated `cpi` module is not used, since it costs more and panics on a bad answer, where
    /// callers are promised an error number.
    fn ask<Which: Discriminator, A: Answer>(
        self,
        day_account: &AccountInfo,
        claim: impl AnchorSerialize,
        proof: &[[u8; 32]],
    ) -> Result<A> {
        let mut data = Vec::with_capacity(USUAL_BYTES);
        data.extend_from_slice(Which::DISCRIMINATOR);
        (claim, proof.len() as u32).serialize(&mut data)?;
        data.extend_from_slice(proof.as_flattened());
        day_account.invoke(&self.0, &data)?;
        answer_of(&self.0).ok_or_else(|| error!(RootsError::NoReturnData))
    }
}

/// The context's program is the user's choice, so only the one at [`ID`] passes.
fn on_mainnet(program: Pubkey) -> Result<Deployment> {
    require_keys_eq!(program, ID, RootsError::WrongProgram);
    Ok(Deployment(ID))
}

/// [`Deployment::verify`] of the program at [`ID`].
pub fn verify_cpi<'info>(
    ctx: CpiContext<'_, '_, '_, 'info, Verify<'info>>,
    day: u32,
    fields: ObservationFields,
    proof: Vec<[u8; 32]>,
) -> Result<VerifyResult> {
    on_mainnet(ctx.program_id)?.verify(&ctx.accounts.day_root, day, &fields, &proof)
}

/// [`Deployment::verify_in_log`] of the program at [`ID`].
pub fn verify_in_log_cpi<'info>(
    ctx: CpiContext<'_, '_, '_, 'info, VerifyInLog<'info>>,
    trusted_log: Pubkey,
    day: u32,
    fields: ObservationFields,
    proof: Vec<[u8; 32]>,
) -> Result<VerifyResult> {
    on_mainnet(ctx.program_id)?.verify_in_log(
        &ctx.accounts.log_day,
        trusted_log,
        day,
        &fields,
        &proof,
    )
}

/// [`Deployment::verify_document`] of the program at [`ID`].
pub fn verify_document_cpi<'info>(
    ctx: CpiContext<'_, '_, '_, 'info, VerifyInLog<'info>>,
    trusted_log: Pubkey,
    day: u32,
    sequence: u64,
    digest: [u8; 32],
    proof: Vec<[u8; 32]>,
) -> Result<DocumentResult> {
    let claim = DocumentResult {
        day,
        sequence,
        digest,
    };
    on_mainnet(ctx.program_id)?.verify_document(&ctx.accounts.log_day, trusted_log, &claim, &proof)
}

/// [`Deployment::require_not_retracted`] of the program at [`ID`].
pub fn require_not_retracted(
    retraction: &AccountInfo,
    trusted_log: Option<Pubkey>,
    digest: &[u8; 32],
) -> Result<()> {
    Deployment(ID).require_not_retracted(retraction, trusted_log, digest)
}

/// Fails unless `observer` signed the record whose answer had this `digest`, so that a stolen posting
/// key alone cannot make a record count. That address must come from the caller's own code or state.
/// Like `require_not_retracted`, it works only on chain.
pub fn require_signed_by(
    observer: &[u8; 20],
    digest: &[u8; 32],
    signature: &[u8; 65],
) -> Result<()> {
    guard::require_signed_by(observer, digest, signature)
        .map_err(|refusal| RootsError::from(refusal).into())
}
