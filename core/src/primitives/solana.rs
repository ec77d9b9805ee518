//! Solana's own types, so that a user needs none of its crates to name them.

pub use solana_address::Address as Pubkey;
pub use solana_hash::Hash;
pub use solana_signature::Signature;
