//! Lets a native or a Pinocchio program ask about a record.
//!
//! Success says only that the record is genuine. The caller must still compare it with the purchase
//! that it cares about, and look at the verdict:
//!
//! ```
//! use observation_roots_interface::{Evidence, ID, Verdict, cpi};
//! use solana_program_error::ProgramError;
//!
//! fn was_delivered(
//!     day_root: &impl cpi::DayAccount,
//!     payment: &str,
//!     data: &[u8],
//! ) -> Result<bool, ProgramError> {
//!     let evidence = Evidence::read(data)?;
//!     let record = cpi::verify(&ID, day_root, &evidence)?;
//!     Ok(evidence.transaction.is(payment) && record.verdict == Verdict::Delivered)
//! }
//! ```
//!
//! `program` and `trusted_log` say whom the caller trusts. They must come from its own code or
//! state, never from its user. Nothing here allocates, except to call through an `AccountInfo`.

use solana_address::Address;
use solana_program_error::{ProgramError, ProgramResult};

pub use crate::answer::Answer;
use crate::{
    error::RootsError,
    evidence::Evidence,
    instruction::{self, DocumentResult, VerifyResult},
};

// A caller that is built with this variable means another deployment than `ID`, and must not trust that one.
#[cfg(any(feature = "account-info", feature = "account-view"))]
const _: () = assert!(
    !cfg!(target_os = "solana") || option_env!("OBSERVATION_ROOTS_ID").is_none(),
    "OBSERVATION_ROOTS_ID is not read: unset it, and name the deployment's address in your own code"
);

/// Room for the deepest proof and any record in its smallest encoding, within a 4 KB stack frame.
const MAX_DATA_BYTES: usize = 2_048;
/// This is longer than any of the program's answers.
const MAX_ANSWER_BYTES: usize = 64;

/// A day's account, as the caller's framework holds it. The features `account-info` and
/// `account-view` implement this for Solana's two types.
pub trait DayAccount {
    /// Calls `program` with `data`, and with this account as its only one, read-only.
    fn invoke(&self, program: &Address, data: &[u8]) -> ProgramResult;
}

/// Asks whether a record is in the original root of its day.
pub fn verify(
    program: &Address,
    day_root: &impl DayAccount,
    evidence: &Evidence,
) -> Result<VerifyResult, ProgramError> {
    call(program, day_root, &[instruction::VERIFY, evidence.bytes])
}

/// Asks whether a record is in its day of `trusted_log`.
pub fn verify_in_log(
    program: &Address,
    trusted_log: &Address,
    log_day: &impl DayAccount,
    evidence: &Evidence,
) -> Result<VerifyResult, ProgramError> {
    let data = [
        instruction::VERIFY_IN_LOG,
        trusted_log.as_ref(),
        evidence.bytes,
    ];
    call(program, log_day, &data)
}

/// Asks whether `trusted_log` holds a document with the day, the number and the digest of `claim`.
pub fn verify_document(
    program: &Address,
    trusted_log: &Address,
    log_day: &impl DayAccount,
    claim: &DocumentResult,
    proof: &[[u8; 32]],
) -> Result<DocumentResult, ProgramError> {
    let data = [
        instruction::VERIFY_DOCUMENT,
        trusted_log.as_ref(),
        &claim.day.to_le_bytes(),
        &claim.sequence.to_le_bytes(),
        &claim.digest,
        &(proof.len() as u32).to_le_bytes(),
        proof.as_flattened(),
    ];
    call(program, log_day, &data)
}

/// What `program` has just returned. It is `None` if the return data is malformed or another
/// program's, so that stale data can never pass for an answer.
pub fn answer_of<A: Answer>(program: &Address) -> Option<A> {
    let mut data = [0; MAX_ANSWER_BYTES];
    let (setter, length) = return_data(&mut data);
    let answer = data.get(..length).filter(|_| setter == *program)?;
    A::read(answer)
}

// The buffer gets a stack frame of its own, apart from the caller's.
#[inline(never)]
fn call<A: Answer>(
    program: &Address,
    account: &impl DayAccount,
    parts: &[&[u8]],
) -> Result<A, ProgramError> {
    let mut data = [0; MAX_DATA_BYTES];
    let mut length = 0;
    for part in parts {
        data.get_mut(length..length + part.len())
            .ok_or(ProgramError::InvalidInstructionData)?
            .copy_from_slice(part);
        length += part.len();
    }
    account.invoke(program, &data[..length])?;
    answer_of(program).ok_or(RootsError::NoReturnData.into())
}

/// Fills `data` with the start of the return data, and gives its setter and its whole length.
#[cfg(target_os = "solana")]
fn return_data(data: &mut [u8]) -> (Address, usize) {
    let mut setter = [0; 32];
    // SAFETY: the runtime writes at most `data.len()` bytes of data, and 32 of the address.
    let length = unsafe {
        solana_define_syscall::definitions::sol_get_return_data(
            data.as_mut_ptr(),
            data.len() as u64,
            setter.as_mut_ptr(),
        )
    };
    (Address::new_from_array(setter), length as usize)
}

/// Off chain no program has run, so nothing was returned.
#[cfg(not(target_os = "solana"))]
fn return_data(_: &mut [u8]) -> (Address, usize) {
    (Address::default(), 0)
}

#[cfg(feature = "account-info")]
impl DayAccount for solana_account_info::AccountInfo<'_> {
    fn invoke(&self, program: &Address, data: &[u8]) -> ProgramResult {
        use solana_instruction::{AccountMeta, Instruction};

        let instruction = Instruction {
            program_id: *program,
            accounts: alloc::vec![AccountMeta::new_readonly(*self.key, false)],
            data: data.to_vec(),
        };
        // The account is only read, so there is no borrow to check.
        solana_cpi::invoke_unchecked(&instruction, core::slice::from_ref(self))
    }
}

#[cfg(feature = "account-view")]
impl DayAccount for solana_account_view::AccountView {
    fn invoke(&self, program: &Address, data: &[u8]) -> ProgramResult {
        use solana_instruction_view::{InstructionAccount, InstructionView, cpi};

        let instruction = InstructionView {
            program_id: program,
            accounts: &[InstructionAccount::readonly(self.address())],
            data,
        };
        cpi::invoke(&instruction, &[self])
    }
}
