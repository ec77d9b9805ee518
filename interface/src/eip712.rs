//! The EIP-712 digest of an observation, from the 32-byte words that encode its fields.

use keccak_const::Keccak256;
use solana_keccak_hasher as keccak;

const DOMAIN_SEPARATOR: [u8; 32] = Keccak256::new()
    .update(&constant(
        "EIP712Domain(string name,string version,uint256 chainId)",
    ))
    .update(&constant("x402 observation"))
    .update(&constant("1"))
    .update(&uint256(1))
    .finalize();

pub const TYPE_HASH: [u8; 32] = constant(
    "Observation(uint256 version,string id,uint256 sequence,string verdict,string network,\
     string resourceUrl,string payer,string payTo,string asset,string amount,string transaction,\
     uint256 httpStatus,string responseHash,string responseHashAlg,string responseHashEncoding,\
     uint256 issuedAt,bytes32 contentHash)",
);

/// [`TYPE_HASH`], then a word for each field that it names.
pub type Words = [[u8; 32]; 18];

#[inline(always)]
pub fn digest(words: &Words) -> [u8; 32] {
    let message = keccak::hash(words.as_flattened());
    keccak::hashv(&[b"\x19\x01", &DOMAIN_SEPARATOR, message.as_ref()]).to_bytes()
}

#[inline(always)]
pub fn string(text: &[u8]) -> [u8; 32] {
    match text {
        [] => const { constant("") },
        _ => keccak::hash(text).to_bytes(),
    }
}

/// Does what [`string`] does, and on chain has the runtime write the word where it is wanted.
#[inline(always)]
pub fn write_string(text: &[u8], word: &mut [u8; 32]) {
    #[cfg(target_os = "solana")]
    if !text.is_empty() {
        // SAFETY: the runtime reads one slice and writes 32 bytes, as it does for `keccak::hash`.
        unsafe {
            solana_define_syscall::definitions::sol_keccak256(
                [text].as_ptr().cast(),
                1,
                word.as_mut_ptr(),
            );
        }
        return;
    }
    *word = string(text);
}

/// Hashes at compile time. At run time the syscall is far cheaper.
pub const fn constant(text: &str) -> [u8; 32] {
    Keccak256::new().update(text.as_bytes()).finalize()
}

#[inline(always)]
pub const fn uint256(value: u64) -> [u8; 32] {
    let mut word = [0; 32];
    word.split_at_mut(24)
        .1
        .copy_from_slice(&value.to_be_bytes());
    word
}
