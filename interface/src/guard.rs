//! Two further checks for a program that has asked about a record. Give each the `digest` of the
//! answer, and never one from your user.
//!
//! ```
//! use observation_roots_interface::{Address, ID, guard, instruction::VerifyResult};
//! use solana_program_error::ProgramResult;
//!
//! const TRUSTED_LOG: Address = Address::new_from_array([7; 32]);
//! const OBSERVER: [u8; 20] = [8; 20];
//!
//! fn require_standing(
//!     record: &VerifyResult,
//!     retraction: &impl guard::RetractionAccount,
//!     signature: &[u8; 65],
//! ) -> ProgramResult {
//!     guard::require_not_retracted(&ID, Some(&TRUSTED_LOG), &record.digest, retraction)?;
//!     guard::require_signed_by(&OBSERVER, &record.digest, signature)?;
//!     Ok(())
//! }
//! ```

use solana_address::Address;
use solana_keccak_hasher as keccak;

use crate::error::RootsError;

/// The account at a retraction's address, as the caller's framework holds it. The features
/// `account-info` and `account-view` implement this for Solana's two types.
pub trait RetractionAccount {
    /// Its address.
    fn address(&self) -> &Address;
    /// The program that owns it.
    fn owner(&self) -> &Address;
}

/// Fails if the record has been retracted from `trusted_log` or, with `None`, from the original
/// roots. `verify` refuses such a record by itself, so this is for checking again later, by its digest.
///
/// The address is derived here, so no other empty account can stand in for the retraction's.
/// Off chain that takes the feature `client`, without which every account is refused.
pub fn require_not_retracted(
    program: &Address,
    trusted_log: Option<&Address>,
    digest: &[u8; 32],
    retraction: &impl RetractionAccount,
) -> Result<(), RootsError> {
    if retraction_address(program, trusted_log, digest).as_ref() != Some(retraction.address()) {
        return Err(RootsError::WrongRetractionAccount);
    }
    // Anyone can send lamports to the address, and only the program can come to own it.
    if retraction.owner() == program {
        return Err(RootsError::Retracted);
    }
    Ok(())
}

/// Fails unless the key with the Ethereum-style address `observer` signed `digest`. `signature` is
/// the record's own: `r`, `s` and `v`. It takes about 25,000 compute units.
///
/// With it a stolen posting key cannot make a record count, though it can still retract one. The
/// runtime does the arithmetic, so off chain every signature is refused.
pub fn require_signed_by(
    observer: &[u8; 20],
    digest: &[u8; 32],
    signature: &[u8; 65],
) -> Result<(), RootsError> {
    let [r_and_s @ .., v] = signature;
    let public_key = match v {
        0 | 27 => recover(digest, r_and_s, 0),
        1 | 28 => recover(digest, r_and_s, 1),
        _ => None,
    };
    match public_key.map(|key| keccak::hash(&key).to_bytes()) {
        Some(hash) if hash.ends_with(observer) => Ok(()),
        _ => Err(RootsError::NotSignedByObserver),
    }
}

#[cfg(any(feature = "client", target_os = "solana"))]
fn retraction_address(
    program: &Address,
    log: Option<&Address>,
    digest: &[u8; 32],
) -> Option<Address> {
    use crate::address::{history, retraction};

    Some(retraction(program, &history(program, log), digest))
}

/// Off chain, only the feature `client` can derive an address.
#[cfg(not(any(feature = "client", target_os = "solana")))]
fn retraction_address(_: &Address, _: Option<&Address>, _: &[u8; 32]) -> Option<Address> {
    None
}

#[cfg(target_os = "solana")]
fn recover(digest: &[u8; 32], r_and_s: &[u8; 64], recovery_id: u64) -> Option<[u8; 64]> {
    let mut public_key = [0; 64];
    // SAFETY: the runtime reads 32 bytes of the digest and 64 of the signature, and writes 64.
    let failure = unsafe {
        solana_define_syscall::definitions::sol_secp256k1_recover(
            digest.as_ptr(),
            recovery_id,
            r_and_s.as_ptr(),
            public_key.as_mut_ptr(),
        )
    };
    (failure == 0).then_some(public_key)
}

/// Off chain there is no runtime to ask, so no signature holds.
#[cfg(not(target_os = "solana"))]
fn recover(_: &[u8; 32], _: &[u8; 64], _: u64) -> Option<[u8; 64]> {
    None
}

#[cfg(feature = "account-info")]
impl RetractionAccount for solana_account_info::AccountInfo<'_> {
    fn address(&self) -> &Address {
        self.key
    }

    fn owner(&self) -> &Address {
        self.owner
    }
}

#[cfg(feature = "account-view")]
impl RetractionAccount for solana_account_view::AccountView {
    fn address(&self) -> &Address {
        Self::address(self)
    }

    fn owner(&self) -> &Address {
        Self::owner(self)
    }
}
