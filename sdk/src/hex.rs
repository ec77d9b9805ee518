//! Hashes and addresses that are written in hex.

use std::{fmt, str::FromStr};

use alloy_primitives::hex;
use serde_with::{DeserializeFromStr, SerializeDisplay};
use sha2::{Digest as _, Sha256};

use crate::{Error, Result};

pub(crate) fn decode<const N: usize>(text: &str) -> Result<[u8; N]> {
    match hex::decode_to_array(text) {
        Ok(bytes) if text.starts_with("0x") => Ok(bytes),
        _ => fail!(Input, "expected 0x and {} hex digits", N * 2),
    }
}

macro_rules! hex_type {
    ($(#[$doc:meta])* $name:ident, $len:literal, $encode:expr) => {
        $(#[$doc])*
        #[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[derive(SerializeDisplay, DeserializeFromStr)]
        pub struct $name(pub [u8; $len]);

        impl FromStr for $name {
            type Err = Error;

            fn from_str(text: &str) -> Result<Self> {
                decode(text).map(Self)
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str(&$encode(self.0))
            }
        }

        impl fmt::Debug for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                fmt::Display::fmt(self, f)
            }
        }
    };
}

hex_type! {
    /// What names a record: the hash that its observer signs.
    Digest, 32, hex::encode_prefixed
}
hex_type! {
    /// The top of a day's tree.
    Root, 32, hex::encode_prefixed
}
hex_type! {
    /// Any other 32-byte hash, such as a step of a proof.
    Hash32, 32, hex::encode_prefixed
}
hex_type! {
    /// The Ethereum-style address of a secp256k1 key. Read in any case, written as in EIP-55.
    EthAddress, 20, |bytes| alloy_primitives::Address::new(bytes).to_checksum(None)
}

impl Hash32 {
    pub(crate) fn sha256(bytes: impl AsRef<[u8]>) -> Self {
        Self(Sha256::digest(bytes).into())
    }
}

pub(crate) fn random_bytes() -> [u8; 32] {
    let mut bytes = [0; 32];
    getrandom::fill(&mut bytes).expect("the operating system supplies randomness");
    bytes
}
